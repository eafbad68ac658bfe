"""The suite passes sound autopilots, and each trial fails one that lacks its function."""

import sys

import pytest

import hil
from hil.studies.suite.plan import plan_suite
from hil.trial.load import load_config
from tests.support import ROOT

LOCKSTEP = {"loop": {"clock": "lockstep", "rate_hz": 2}, "output": {"report": False}}
LACKS = {
    "turns": ["arcs", "unconfirmed"],
    "turn-confirmed": ["wheel-over-line"],
    "wheel-over-warning": ["warning", "warning-in-time", "warning-when-due"],
    "wheel-over-alarm": ["wheel-over"],
    "position-monitor": ["position-monitor"],
    "heading-monitor": ["heading-monitor"],
    "heading-failure": ["heading-alarm"],
    "position-failure": ["position-alarm"],
    "dead-reckoning": ["reckoning"],
    "leaves-track-control": ["leaving"],
    "faulty-position": ["position-flag"],
    "faulty-heading": ["heading-flag"],
    "cross-track-alarm": ["cross-track"],
    "course-difference": ["course-difference"],
    "low-speed": ["low-speed"],
    "cross-current": ["current"],
    "falling-speed": ["speed"],
}
NEED_NEXT = {"wheel-over-warning", "wheel-over-alarm"}


def outside(trial, design, lack, out):
    command = [sys.executable, "-S", str(ROOT / "tests/support/track_autopilot.py"), design, lack]
    wiring = {"link": {"command": command, "clock": "ship", "timeout_s": 10}}
    result = hil.run(f"track-control/{trial}", LOCKSTEP, wiring, out=out / f"{design}-{lack}")
    assert result.ending.kind == "completed", result.reasons  # a crash would be a FAIL too
    return result


def test_each_trial_has_an_autopilot_that_fails_it():
    trials = {path.stem for path in (ROOT / "bench_configs/track-control").glob("[!_]*.toml")}
    assert trials == LACKS.keys()


@pytest.mark.parametrize("trial", LACKS)
def test_a_trial_passes_with_its_function_and_fails_without(trial, tmp_path):
    outside(trial, "own", "nothing", tmp_path).assert_passed()
    for lack in LACKS[trial]:
        assert outside(trial, "own", lack, tmp_path).verdict == "FAIL", lack


@pytest.mark.parametrize("trial", ["turns", "falling-speed", "faulty-position"])
def test_an_autopilot_that_steers_by_apb_passes_too(trial, tmp_path):
    outside(trial, "apb", "nothing", tmp_path).assert_passed()


@pytest.mark.parametrize("trial", ["turns", "turn-confirmed", "faulty-position", "dead-reckoning"])
def test_an_autopilot_that_only_follows_the_bearing_fails(trial, tmp_path):
    result = outside(trial, "bearing", "nothing", tmp_path)
    assert result.verdict == "FAIL" and "reversed" not in result.codes


def test_a_flagged_cross_track_error_is_wrong_too(tmp_path):
    assert outside("faulty-position", "apb", "position-flag", tmp_path).verdict == "FAIL"


@pytest.mark.timeout(600)  # a whole suite, also on a busy machine
@pytest.mark.parametrize("layer", ["demo", "mariner", "operator-modbus", "operator-text"])
def test_the_emulator_passes(layer, tmp_path):
    suite = hil.suite("track-control", layers=[layer, LOCKSTEP], out=tmp_path)
    missed = {
        each.name: each.skipped or each.reasons for each in suite.entries if each.outcome != "PASS"
    }
    assert missed == {}


def skipped(*layers):
    entries = plan_suite(["track-control"], *layers, {"loop": {"clock": "lockstep"}}).suite.entries
    return {entry.name: entry.skipped for entry in entries if entry.skipped}


def test_a_wiring_that_does_not_tell_the_next_waypoint_skips_the_warnings():
    reasons = skipped({"link": {"send_hz": {"HDT": 2, "HTC": 1, "APB": 1, "RTE": 1}}})
    assert all(reasons[name].endswith("Add WPL.") for name in NEED_NEXT)
    assert "turns" not in reasons
    assert skipped({"link": {"protocol": "nmea2000"}}).keys() >= NEED_NEXT


def test_no_trial_is_judged_on_a_route_that_was_put_over_it():
    reasons = skipped({"route": {"waypoints_m": [[100, 0], [100, 100]]}})
    assert reasons.keys() == LACKS.keys()


def test_a_vessel_skips_the_trials_that_are_beyond_its_speed():
    assert skipped({"ship": {"speed_kn": 6}}).keys() == {"cross-current", "falling-speed"}
    assert skipped("motor-boat").keys() <= {"cross-current", "falling-speed"}


def test_the_route_its_limits_and_its_times_stretch_to_the_ship():
    config = load_config("track-control/turns", "mariner")  # 28 s to turn 20°, at 15 kn
    assert config.route.radius_m == 400 * 2.8 * 1.5
    assert config.criteria["cross_track_max_m"].max == 40 * 2.8 * 1.5
    assert config.loop.duration_s == 400 * 2.8
    assert load_config(config.as_layer()) == config
