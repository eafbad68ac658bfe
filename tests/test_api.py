"""The studies, called from Python."""

import json
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import hil
from hil.base import system
from hil.trial.prompts import Prompter
from tests.support import suites, sweeps

QUICK = tomllib.loads(suites.QUICK)
ALONE = ["loop.clock=realtime"]  # a suite runs such a trial on the main thread


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_nothing_heavy_loads_before_it_is_needed():
    code = (
        "import sys, hil; assert 'sweep' in dir(hil) and not hasattr(hil, 'swep');"
        "assert not any(name.startswith('hil.studies') for name in sys.modules);"
        "import hil.studies.sweep.command, hil.studies.identify.command;"
        "assert 'numpy' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_suite():
    suites.write_suite(good=suites.PASSES, bad=suites.FAILS, other=suites.SKIPPED)
    result = hil.suite(Path("suite"), layers=QUICK, labels=["firmware=2"], out="out", junit="j.xml")
    assert (result.verdict, result.passed, result.folder) == ("FAIL", False, Path("out"))
    assert {name: each.outcome for name, each in result.trials.items()} == suites.verdicts("out")
    assert result.trials["bad"].result.codes[0] == "limit-missed"
    assert result.trials["good"].result.labels == {"firmware": "2"} and Path("j.xml").exists()


def test_sweep_columns_are_the_stored_rows():
    result = hil.sweep(QUICK, vary="emulator.kp=0,2", sets="emulator.ki=0", out="map")
    rows, columns = sweeps.rows_in(Path("map")), result.columns
    assert result.complete and result.verdicts == {"FAIL": 1, "PASS": 1}
    assert list(columns) == list(rows[0]) and columns["run"].tolist() == [0, 1]
    assert columns["emulator.kp"][columns["verdict"] == "PASS"].tolist() == [2]
    np.testing.assert_array_equal(columns["rise_s"], [np.nan, float(rows[1]["rise_s"])])


def test_margins_runs_share_their_workers(monkeypatch):
    started, spawn = [], system.spawn
    monkeypatch.setattr(system, "spawn", lambda name: started.append(name) or spawn(name))
    result = hil.margins(QUICK, sets=["sensors.heading.noise_deg=0.2"], out="out")
    stored = json.loads(Path("out/margins.json").read_text())
    assert (result.verdict, result.status) == ("PASS", "measured")
    assert result.figures["phase_margin_deg"] == stored["phase_margin_deg"] > 30
    assert len(result.runs) > 1 and len(started) <= 2  # the loop, and the emulator


def test_a_manoeuvre_identifies_its_ship():
    zigzag = hil.manoeuvre("zigzag", QUICK, sets=["ship.K=0.2", "ship.T=8"], rudder_deg=20)
    assert zigzag.codes == [] and len(zigzag.figures["overshoots_deg"]) == 4
    assert zigzag.tracks["zigzag"].samples["rudder_deg"].max() == pytest.approx(20)
    fit = hil.identify(zigzag.folder / "samples.csv", columns={"rudder": 3}, to_s=999)
    assert fit.verdict == "not validated" and fit.files["config"].exists()
    assert (fit.figures["K"], fit.figures["T"]) == pytest.approx((0.2, 8), rel=0.02)
    assert hil.identify is hil.studies.identify.identify


@pytest.mark.parametrize(
    "call",
    [
        lambda: hil.suite("demo", layers=QUICK, out="out", sets=ALONE),
        lambda: hil.margins(QUICK, out="out"),
    ],
)
def test_ctrl_c_saves_the_trial_and_then_takes_its_course(call, monkeypatch):
    monkeypatch.setattr(Prompter, "begin", lambda *_: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        call()
    (stored,) = Path("out").glob("*/trial.json")
    assert hil.load(stored.parent).ending.kind == "interrupted"


@pytest.mark.parametrize(
    "call",
    [
        lambda: hil.suite(),
        lambda: hil.suite({"seed": 1}),
        lambda: hil.suite("demo", jobs=0),
        lambda: hil.suite("demo", resume=True),
        lambda: hil.sweep(vary=[]),
        lambda: hil.sweep(vary={"ship.K": [1, 2]}),
        lambda: hil.sweep(vary=["ship.K=0.1:0.2"], samples=2.5),
        lambda: hil.margins(sets=["ship.k_=1"]),
        lambda: hil.manoeuvre("mariner"),
        lambda: hil.manoeuvre("turn", rudder_deg="hard"),
        lambda: hil.identify(),
        lambda: hil.identify(suites.FIRST_RELEASE, method="best"),
        lambda: hil.identify(suites.FIRST_RELEASE, rate_hz=0),
    ],
)
def test_a_wrong_call_raises_and_stores_nothing(call):
    with pytest.raises(hil.UsageError):
        call()
    assert not list(Path().iterdir())
