"""Models from other packages, installed the way that the manual says."""

import csv
import json
import os
import re
import subprocess
import sys

import pytest

from tests.support import ROOT

MANUAL = (ROOT / "docs" / "extending.md").read_text("utf-8").split("## Adding a ship model")[1]
BLOCKS = dict(re.findall(r"```(python|ini)\n(.*?)```", MANUAL, re.DOTALL))
OWN_FIGURES = """
BargeSettings.fastest_pole = lambda self: 1 / self.T
BargeSettings.nomoto = lambda self: (self.K, self.T)
"""
WITH_IF = """
import os

from hil.plant.ships.interface import Ship, ShipSettings


def note(word):
    with open(os.environ["SHIP_LOG"], "a") as log:
        print(word, file=log)


class BargeSettings(ShipSettings, kw_only=True):
    K: float = 0.2
    T: float = 8.0

    def build(self, dt, xp):
        note("built")
        ship = Barge(self, dt, xp)
        ship.K, ship.T = self.K, self.T
        return ship


class Barge(Ship):
    def step(self, before, after, weather):
        wanted = self.K * after[0]
        if abs(wanted) > 0.05:
            wanted = 0.05 if wanted > 0 else -0.05
        self.yaw_rate += (wanted - self.yaw_rate) * self.dt / self.T
        self.heading += self.yaw_rate * self.dt
        self._sail(weather)

    def close(self):
        note("closed")
"""


def install(folder, source):
    """Gives a function that runs a command on that model."""
    (folder / "my_ships.py").write_text(source)
    installed = folder / "my_ships-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: my-ships\nVersion: 1\n")
    entry_points = BLOCKS["ini"].replace("project.entry-points.", "").replace('"', "")
    (installed / "entry_points.txt").write_text(entry_points)
    path = os.pathsep.join((str(folder), str(ROOT)))
    environment = os.environ | {"PYTHONPATH": path, "SHIP_LOG": str(folder / "ships.log")}

    def hil(words):
        quiet = "--set ship.model=barge --set output.report=false --set loop.clock=lockstep --json"
        command = [sys.executable, "-m", "hil", *words.split(), *quiet.split()]
        return json.loads(subprocess.check_output(command, cwd=folder, env=environment))

    return hil


@pytest.mark.parametrize("more", ["", OWN_FIGURES], ids=["fitted", "own figures"])
def test_the_manuals_model_runs_by_entry_point(tmp_path, more):
    hil = install(tmp_path, BLOCKS["python"] + more)
    assert hil("manoeuvre turn")["steady_yaw_rate_deg_s"] == pytest.approx(1.0, rel=1e-3)
    assert hil("run")["verdict"] == "PASS"


@pytest.fixture
def hil(tmp_path):
    """For a model that has only `build` and `step`, and uses `if`. Each ship must be closed."""
    yield install(tmp_path, WITH_IF)
    words = (tmp_path / "ships.log").read_text().split()
    assert words.count("closed") == words.count("built") > 0


def test_a_model_with_if_passes_a_trial(hil):
    assert hil("run")["verdict"] == "PASS"


def test_a_model_with_if_turns(hil):
    assert hil("manoeuvre turn")["steady_yaw_rate_deg_s"] == pytest.approx(2.865, rel=1e-3)


def test_a_model_with_if_is_swept(hil, tmp_path):
    hil("sweep --vary ship.T=6:10:12 --out swept")
    rows = list(csv.DictReader((tmp_path / "swept" / "results.csv").read_text().splitlines()))
    assert [row["verdict"] for row in rows] == ["PASS"] * 12
    assert len({row["heading_rms_deg"] for row in rows}) == 12


def test_a_model_with_if_is_tuned(hil):
    assert hil("tune --spread 0 --set loop.rate_hz=2")["settles"]


def run_broken(folder, source):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        install(folder, source)("run --set loop.rate_hz=30")
    return failure.value


@pytest.mark.parametrize(
    ("method", "bug"),
    [("step", "self.nothing"), ("step", "1 / 0"), ("step", "int('x')"), ("row", "[][0]")],
)
def test_a_bug_in_a_model_during_a_trial_is_blamed_on_the_model(tmp_path, method, bug):
    # The bench's own test turns, before the trial, have another step.
    source = f"""{WITH_IF}
if {method == "row"}:
    Barge.columns, Barge.row = ("extra",), lambda self: (0.0,)

def broken(self, *args, sound=Barge.{method}):
    if self.dt == 1 / 30 and self.heading > 0.1:
        {bug}
    return sound(self, *args)

Barge.{method} = broken
"""
    result = json.loads(run_broken(tmp_path, source).output)
    assert result["verdict"] == "INVALID"
    assert re.match(r"The plug-in my_ships failed at .*my_ships\.py:\d+ with", result["reasons"][0])


@pytest.mark.parametrize(
    ("bug", "code", "message"),
    [
        ("Barge.step = lambda *_: 1 / 0", 3, "The plug-in my_ships failed at"),
        ("BargeSettings.check = lambda self: self.nothing", 3, "The plug-in my_ships failed at"),
        ("if", 2, "The plug-in my_ships:BargeSettings cannot be loaded: SyntaxError"),
    ],
)
def test_a_bug_in_a_model_before_a_trial_is_blamed_on_the_model(
    tmp_path, capfd, bug, code, message
):
    assert run_broken(tmp_path, WITH_IF + bug).returncode == code
    printed = capfd.readouterr().err
    assert message in printed
    assert "bug in hil-bench" not in printed
