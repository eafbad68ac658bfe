import pytest

from hil.base.errors import SettingError
from hil.report.reasons import sentence
from hil.trial.load import load_config
from hil.trial.valid_range import outside_range
from tests.support.simulate import LOCKSTEP, judged, run

SLOW = {"loop": {"rate_hz": 5}}


def bounds_passed(*layers):
    config = load_config(LOCKSTEP, *layers)
    return {c.figures["key"]: c.figures for c in outside_range(config.ship, run(config).rows)}


def test_a_trial_outside_the_range_says_so_and_keeps_its_verdict():
    summary, _ = judged(load_config(LOCKSTEP, "mariner-linear", SLOW))
    (cause,) = (each for each in summary.causes if each.code == "outside-range")
    assert summary.verdict == "PASS"
    assert sentence(cause) in summary.reasons
    assert "ship.valid_rudder_deg: 5" in sentence(cause)


@pytest.mark.parametrize("name", ["demo", "mariner", "tanker", "frigate", "bulk-carrier"])
def test_a_usual_turn_is_within_the_range(name):
    assert not bounds_passed(name, SLOW)


def test_each_bound_is_watched():
    slowed = {"event": [{"at_s": 10, "speed_kn": 4}], "loop": {"duration_s": 20}}
    passed = bounds_passed("frigate", slowed)["valid_speed_kn"]
    assert (passed["value"], passed["at_s"]) == pytest.approx((4, 10))
    tight = {"ship": {"valid_drift_deg": 1, "valid_radius_lengths": 20}}
    assert bounds_passed("mariner", SLOW, tight).keys() == {
        "valid_drift_deg",
        "valid_radius_lengths",
    }


def test_wave_yaw_is_no_turn():
    sea = {"sea": {"wave_yaw_deg": 10, "wave_period_s": 3}, "loop": {"duration_s": 20}, "event": []}
    assert not bounds_passed("bulk-carrier", sea)


def test_a_range_of_speeds_in_the_wrong_order_is_refused():
    with pytest.raises(SettingError, match=r"valid_speed_kn.*lower first"):
        load_config({"ship": {"valid_speed_kn": [10, 5]}})
