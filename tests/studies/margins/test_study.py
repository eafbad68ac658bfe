"""The study against python-control, and on loops that have no margins to give."""

import math
import re

import numpy as np
import pytest

from tests.support.margins import Pid, dead_band, study, theory

GAINS = (2, 0.04, 14)
NOISE = {"sensors": {"heading": {"noise_deg": 0.05}, "yaw_rate": {"noise_deg_s": 0.005}}}
ROUNDING = {"sensors": {"heading": {"resolution_deg": 0.1}}}


def assert_matches(result, expected):
    margins = result.finding.margins
    assert result.trial.verdict == "PASS", result.reasons
    assert margins["phase_margin_deg"].value == pytest.approx(expected["phase_margin_deg"], abs=2)
    for name in ("gain_margin_db", "downward_gain_margin_db"):
        if expected[name] and expected[name] <= 20:
            assert margins[name].value == pytest.approx(expected[name], abs=1)
    for name, value in expected.items():
        low, high = margins[name].span
        assert value is None or low <= value <= high, name


@pytest.mark.parametrize(
    "pid",
    [(*GAINS, 0), (*GAINS, 0.5), (*GAINS, 3), (1, 0, 0, 0), (0.1, 0, 0, 5), (200, 0, 300, 0.05)],
    ids=["plain", "delayed", "near the edge", "proportional", "slow", "fast"],
)
def test_a_known_pid_matches_theory(tmp_path, pid):
    assert_matches(study(tmp_path, Pid(*pid)), theory(*pid))


@pytest.mark.parametrize(
    ("layer", "step"),
    [(NOISE, 0.001), (ROUNDING, 0.1), ({"sea": {"rudder_bias_deg": 5}}, 0.001)],
    ids=["noise", "rounding", "weather helm"],
)
def test_imperfections_do_not_move_the_margins(tmp_path, layer, step):
    assert_matches(study(tmp_path, Pid(*GAINS, 1, step=step), layer), theory(*GAINS, 1))


def test_delays_of_the_gear_and_the_sensors_are_part_of_the_loop(tmp_path):
    late = {"delay_s": 0.4}
    layer = {"rudder": {"delay_s": 0.6}, "sensors": {"heading": late, "yaw_rate": late}}
    assert_matches(study(tmp_path, Pid(*GAINS), layer), theory(*GAINS, 1))


def test_an_unstable_ship_gets_its_downward_margin(tmp_path):
    ship, pid = {"K": -0.05, "T": -60}, (1, 0, 60, 0.3)
    expected = theory(*pid, **ship)
    assert expected["downward_gain_margin_db"] < 10
    assert_matches(study(tmp_path, Pid(*pid), {"ship": ship}), expected)


def test_a_loop_that_rings_is_given_time_to_show_that_it_is_stable(tmp_path):
    ship, pid = {"K": 0.48, "T": 8.4}, (2.1, 0.042, 0.52, 0.8)
    expected = theory(*pid, **ship)
    assert 0 < expected["phase_margin_deg"] < 5
    assert_matches(study(tmp_path, Pid(*pid), {"ship": ship}), expected)


def test_a_slow_sampler_goes_unstable_at_its_gain_margin(tmp_path):
    """Its aliases cost about 8 dB, which a probe out of step with it would not see."""
    margin_db = study(tmp_path / "a", Pid(*GAINS, every=20)).finding.margins["gain_margin_db"].value
    instant = {"rudder": {"rate_deg_s": 0}}
    for name, change_db, verdict in (("below", -1, "PASS"), ("above", 1, "FAIL")):
        gains = np.array(GAINS) * 10 ** ((margin_db + change_db) / 20)
        assert study(tmp_path / name, Pid(*gains, every=20), instant).trial.verdict == verdict


def test_with_a_motor_the_heading_loop_is_measured(tmp_path):
    gains = {"emulator": dict(zip(("kp", "ki", "kd"), GAINS, strict=True))}
    result = study(tmp_path, None, gains, {"rudder": {"drive": "speed"}})
    lagged = theory(*GAINS, delay_s=0.05)  # the emulator's servo lags by about a tick
    found = result.finding.margins["phase_margin_deg"].value
    assert found == pytest.approx(lagged["phase_margin_deg"], abs=1)


def test_waves_that_saturate_the_gear_are_calmed_and_that_is_said(tmp_path):
    result = study(tmp_path, Pid(*GAINS, 1), {"sea": {"state": 4, "wave_from_deg": 45}})
    assert [status for _, status, _ in result.runs] == ["disturbed", "measured"]
    assert "calm water" in " ".join(result.reasons)
    assert_matches(result, theory(*GAINS, 1))


@pytest.mark.parametrize(
    ("pilot", "layer", "status", "exit_code"),
    [
        (Pid(*GAINS, 5), {}, "unstable", 1),
        (Pid(*GAINS, 4.1), {}, "unstable", 1),
        (Pid(-2, 0, -14), {}, "unstable", 1),
        (Pid(2, -0.04, 14), {}, "unstable", 1),
        (Pid(0.3, 0, 5), {"ship": {"K": -0.1, "T": -20}}, "unstable", 1),
        (lambda *_: 0.0, {}, "no-answer", 1),
        (lambda _, error, rate: 5 * np.sign(error - 7 * rate), {}, "nonlinear", 3),
        (Pid(*GAINS, shape=dead_band(1)), {}, "nonlinear", 3),
        (None, {"rudder": {"drive": "relay"}}, "nonlinear", 3),
    ],
    ids=[
        "long delay",
        "just unstable",
        "wrong sign",
        "integral of the wrong sign",
        "too weak for the ship",
        "always 0",
        "bang-bang",
        "dead band",
        "relay drive",
    ],
)
def test_a_loop_with_no_margins_never_gets_a_number(tmp_path, pilot, layer, status, exit_code):
    result = study(tmp_path, pilot, layer)
    assert (result.finding.status, result.trial.exit_code) == (status, exit_code)
    assert result.trial.measures.get("phase_margin_deg") is None
    assert not result.finding.margins


@pytest.mark.parametrize(
    ("limit", "verdict"), [({"min": 10}, "PASS"), ({"min": 38}, "INVALID"), ({"max": 5}, "FAIL")]
)
def test_a_bound_meets_a_limit_only_by_itself(tmp_path, limit, verdict):
    result = study(tmp_path, Pid(*GAINS, step=0.5), {"criteria": {"gain_margin_db": limit}})
    assert theory(*GAINS)["gain_margin_db"] is None  # over 30 dB, and lost in this rounding
    assert result.trial.measures["gain_margin_db"] is None
    assert [check.value for check in result.trial.criteria] == [None]
    assert result.trial.criteria[0].known_to_be.startswith(("at least", "between"))
    assert result.trial.verdict == verdict


def test_a_limit_within_the_uncertainty_is_not_met(tmp_path):
    limit = {"phase_margin_deg": {"min": theory(*GAINS, rate_hz=5)["phase_margin_deg"] - 0.05}}
    result = study(tmp_path, Pid(*GAINS, rate_hz=5), {"loop": {"rate_hz": 5}, "criteria": limit})
    assert result.trial.verdict == "INVALID"


def test_what_a_config_has_beyond_a_steady_course_is_named(tmp_path):
    layer = {"event": [{"at_s": 9, "turn_deg": 30}], "criteria": {"overshoot_deg": {"max": 1}}}
    result = study(tmp_path, Pid(*GAINS), layer)
    assert "left out criteria.overshoot_deg, the event at 9 s" in result.reasons[-1]
    assert_matches(result, theory(*GAINS))


def test_a_weak_integral_of_the_wrong_sign_is_unstable(tmp_path):
    result = study(tmp_path, Pid(2, -0.01, 10))
    pole = np.roots([10, 1 + 0.25 * 10, 0.25 * 2, 0.25 * -0.01]).real.max()
    assert (result.trial.verdict, result.finding.margins) == ("FAIL", {})
    doubling_s = float(re.search(r"every (\d+) s", result.finding.reason)[1])
    assert doubling_s == pytest.approx(math.log(2) / pole, rel=0.05)


def test_a_jammed_gear_is_not_the_pilots_fault(tmp_path):
    jammed = {"event": [{"at_s": 0, "fault": "jammed"}]}
    assert study(tmp_path, Pid(*GAINS), jammed).trial.verdict == "INVALID"
