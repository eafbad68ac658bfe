import hashlib
import json
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pytest

import hil
from hil.base.errors import SettingError
from hil.base.units import KNOT
from hil.trial.load import load_config
from tests.support.fmu import build_fmu
from tests.support.simulate import drift, simulate

QUICK = {"loop": {"clock": "lockstep", "rate_hz": 5}, "output": {"report": False}}
LOADS = {"force_y": "Y", "moment_n": "N"}
SWAY = {"sway": {"name": "v", "unit": "m/s"}}


@pytest.fixture(scope="module")
def fmu(tmp_path_factory):
    return build_fmu(tmp_path_factory.mktemp("fmu") / "ship.fmu")


def ship(file, inputs=(), outputs=(), **keys):
    return {
        "ship": {
            **{"model": "fmu", "file": str(file), "length_m": 50.0, "timeout_s": 30.0},
            "inputs": {"rudder": {"name": "delta", "sign": -1}, "speed": "speed"} | dict(inputs),
            "outputs": {"heading": "psi", "yaw_rate": "r", "surge": "u"} | dict(outputs),
        }
        | keys
    }


def cli(*words):
    command = [sys.executable, "-m", "hil", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True)


def assert_turns_as_the_default_ship(layer, tolerance_deg=0.01):
    circles = {"event": [], "loop": {"duration_s": 80}, "ship": {"heading_deg": 350}}
    found, expected = (simulate(each, circles, order=lambda _: 25.0) for each in (layer, {}))
    assert np.ptp(expected["heading_deg"]) > 360
    np.testing.assert_allclose(found["heading_deg"], expected["heading_deg"], atol=tolerance_deg)
    np.testing.assert_allclose(found["east_m"], expected["east_m"], atol=tolerance_deg * 10)


@pytest.mark.parametrize("without", [None, "heading", "yaw_rate"])
def test_it_turns_as_the_same_ship_built_in(fmu, without):
    assert_turns_as_the_default_ship(ship(fmu, outputs={without: None} if without else {}))


def test_fmi_3_with_a_step_that_does_not_divide_the_tick(tmp_path):
    file = build_fmu(tmp_path / "ship.fmu", version=3, fixed_step=0.02)
    assert_turns_as_the_default_ship(ship(file, parameters={"fault": 0}), tolerance_deg=0.1)


def test_parameters_and_speed_reach_it(fmu):
    config = load_config(ship(fmu, parameters={"K": 0.1, "T": 20}, speed_kn=5.0))
    assert config.ship.nomoto() == pytest.approx((0.05, 20), rel=0.01)
    rows = drift(ship(fmu), {"event": [{"at_s": 10, "speed_kn": 4}]}, seconds=20)
    assert rows["north_m"][-1] == pytest.approx(140 * KNOT, abs=0.3)


def test_wind_is_a_force_on_one_that_takes_a_load_and_weather_helm_on_any_other(fmu):
    gale = {
        "sea": {"wind_kn": 20 / KNOT, "wind_from_deg": 270},
    }
    slow = {"ship": {"speed_kn": 0.01, "parameters": {"K": 250}}}
    hull = ship(fmu, LOADS, SWAY, mass_kg=5e5, side_area_m2=100.0)
    assert drift(hull, gale, slow, seconds=1)["sway_m_s"][1] == pytest.approx(
        0.612 * 0.4 * 0.085, 0.01
    )
    assert drift(ship(fmu), gale, seconds=1)["weather_helm_deg"][-1] < 0


@pytest.mark.parametrize(
    ("change", "key", "words"),
    [
        ({"inputs": {"rudder": "delta"}}, "inputs.rudder", "sign = -1"),
        ({"inputs": {"rudder": "Delt"}}, "inputs.rudder", "Did you mean delta"),
        ({"inputs": {"rudder": "psi"}}, "inputs.rudder", "not an input"),
        ({"outputs": {"sway": "v"}}, "outputs.sway", "no unit"),
        ({"outputs": {"heading": "u"}}, "outputs.heading", "cannot be in 'm/s'"),
        (
            {"outputs": {"yaw_rate": {"name": "r", "unit": "°/s"}}},
            "outputs.yaw_rate",
            "integrates to",
        ),
        ({"outputs": {"heading": None, "yaw_rate": None}}, "outputs", "heading or yaw_rate"),
        ({"inputs": {"speed": None}, "speed_kn": 15}, "speed_kn", "starts at 10 kn"),
        ({"inputs": LOADS}, "inputs", "mass_kg"),
        ({"parameters": {"psi": 1}}, "parameters.psi", "start value"),
        ({"parameters": {"fault": 0.5}}, "parameters.fault", "Integer"),
        ({"file": "no-such.fmu"}, "file", "not a file"),
        ({"file": __file__}, "file", "cannot be read as an FMU"),
    ],
)
def test_a_wrong_mapping_names_its_key(fmu, change, key, words):
    with pytest.raises(SettingError, match=re.escape(words)) as error:
        load_config(ship(**{"file": fmu} | change))
    assert error.value.key == f"ship.{key}"


def test_a_speed_event_needs_its_input(fmu):
    with pytest.raises(SettingError, match=r"inputs\.speed"):
        load_config(ship(fmu, {"speed": None}), {"event": [{"at_s": 1, "speed_kn": 5}]})


def test_one_for_another_computer_says_so(fmu, tmp_path):
    with zipfile.ZipFile(fmu) as ours, zipfile.ZipFile(tmp_path / "a.fmu", "w") as other:
        other.writestr("modelDescription.xml", ours.read("modelDescription.xml"))
        other.writestr("binaries/win32/ship.dll", "")
    with pytest.raises(SettingError, match="it has: win32"):
        load_config(ship(tmp_path / "a.fmu"))


@pytest.mark.parametrize(
    ("fault", "at_s", "words"),
    [
        (1, 100, "at 100 s: it crashed (Segmentation fault"),
        (2, 100, "no answer for 2 s"),
        (1, 0, "before the trial"),
        (3, 0, "fmi2DoStep failed"),
        (4, 0, "gave nan"),
        (5, 0, "exit code 7"),
    ],
)
def test_a_crash_or_a_stall_is_invalid(fmu, tmp_path, fault, at_s, words):
    faulty = ship(fmu, parameters={"fault": fault, "fault_at": at_s - 0.01, "T": 5})
    faulty["ship"]["timeout_s"] = 2 if fault == 2 else 30
    result = hil.run(faulty, QUICK, {"loop": {"duration_s": 120}}, out=tmp_path)
    assert (result.verdict, result.codes[0]) == ("INVALID", "ship-model")
    assert words in result.reasons[0]


def test_a_stored_trial_has_the_hash_and_runs_the_fmu_only_with_consent(fmu, tmp_path):
    file, trial = Path(shutil.copy(fmu, tmp_path)), tmp_path / "trial"
    result = hil.run(ship(file), QUICK, out=trial)
    result.assert_passed()
    assert result.programs == {str(file): hashlib.sha256(file.read_bytes()).hexdigest()}
    again = cli("rerun", trial, "--allow-command", "--json", "--out", tmp_path / "again")
    assert again.returncode == 0, again.stderr
    assert json.loads(again.stdout)["measures"] == result.measures

    file.unlink()  # so that any use of it would be an error
    refused = cli("rerun", trial)
    assert refused.returncode == 2
    assert f"run ship.file: {file}" in refused.stderr
    assert cli("judge", trial, "--set", "criteria.overshoot_deg.max=0.1").returncode == 1


def test_a_sweep_goes_on_after_a_crash(fmu, tmp_path):
    layer = ship(fmu, parameters={"fault": 0, "fault_at": 0})
    result = hil.sweep(layer, QUICK, vary=["ship.parameters.fault=0,1"], out=tmp_path, jobs=1)
    assert list(result.columns["verdict"]) == ["PASS", "INVALID"]


def test_the_manuals_example_loads(fmu, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/fmu.md").read_text("utf-8")
    monkeypatch.chdir(fmu.parent)
    config = load_config(tomllib.loads(re.search(r"```ini(.*?)```", manual, re.S)[1]))
    assert config.ship.nomoto() == pytest.approx((0.3, 12), rel=0.01)
