"""Criteria on the autopilot's states, and measures of turns, on rows with known answers."""

import numpy as np
import pytest

from hil.record.summary import COMPLETED
from hil.verdict.judge import Terms, judge
from hil.verdict.limits import Limit
from hil.verdict.series import Series

TIME = np.arange(1001) / 10
ZERO = 0 * TIME
PLAIN = ("setpoint_deg", "heading_deg", "order_deg", "rudder_deg", "north_m", "east_m")


def between(start_s, end_s):
    return ((start_s <= TIME) & (end_s > TIME)) * 1.0


def judged(name, limit, allowance_s=0.0, **columns):
    series = Series({"t_s": TIME} | dict.fromkeys(PLAIN, ZERO) | columns, 0.0, 35.0, 7.0, 100.0)
    terms = Terms({name: Limit(**limit)}, len(TIME), allowance_s=allowance_s)
    judgement = judge(terms, series, COMPLETED)
    verdict, causes = judgement.verdict()
    return verdict, causes[0].code if causes else "", float(judgement.outcomes[0].value)


OFF = {"max": 5, "signal": "alert_off_heading", "when": "heading_max_deg", "above": 10}
DRIFT = TIME / 2  # past 10° at 20 s


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"alert_off_heading": between(23, 60)}, ("PASS", "", 3)),
        ({"alert_off_heading": between(26, 60)}, ("FAIL", "limit-missed", 6)),
        ({"alert_off_heading": between(19, 60)}, ("PASS", "", -1)),
        ({"alert_off_heading": between(5, 6)}, ("FAIL", "no-value", np.nan)),
        ({"alert_off_heading": ZERO + 1}, ("FAIL", "no-value", np.nan)),
        ({}, ("FAIL", "no-value", np.nan)),
        ({"alert_unknown": between(22, 60)}, ("INVALID", "alert-unknown", np.nan)),
        ({"heading_deg": ZERO}, ("INVALID", "not-provoked", np.nan)),
        ({"heading_deg": 12 * between(20, 23)}, ("INVALID", "not-provoked", np.nan)),
    ],
)
def test_a_reaction_is_timed_from_the_crossing(columns, expected):
    found = judged("reaction_s", OFF, **{"heading_deg": DRIFT, "order_deg": TIME} | columns)
    assert found == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("alarm", "expected"),
    [
        (between(10, 52), ("PASS", "", 2)),
        (between(10, 52) + between(70, 71), ("FAIL", "limit-missed", 21)),
        (between(10, 101), ("FAIL", "no-value", np.nan)),
        (ZERO, ("FAIL", "no-value", np.nan)),
    ],
)
def test_an_alarm_must_have_stood_and_must_end_for_good(alarm, expected):
    found = judged("clear_s", {"max": 3, "signal": "alarm", "from_s": 50}, alarm=alarm)
    assert found == pytest.approx(expected, nan_ok=True)


def test_a_mode_that_is_never_reported_fails_and_a_person_gets_time():
    standby = {"max": 3, "signal": "mode", "value": "standby", "from_s": 10}
    assert judged("reaction_s", standby)[:2] == ("FAIL", "not-reported")
    assert judged("reaction_s", standby, mode=2 * between(0, 18))[0] == "FAIL"
    assert judged("reaction_s", standby, 10, mode=2 * between(0, 18))[0] == "PASS"


def test_rate_and_radius_of_two_circles():
    heading = np.interp(TIME, [0, 10, 40, 50, 95], [0, 0, -60, -60, 30 - 45])
    turns = {
        "setpoint_deg": (-60 * between(10, 50) - 15 * between(50, 101)) % 360,
        "heading_deg": heading % 360,
        "order_deg": TIME,
        "north_m": np.cumsum(5 * np.cos(np.radians(heading))) / 10,
        "east_m": np.cumsum(5 * np.sin(np.radians(heading))) / 10,
    }
    assert judged("turn_rate_deg_min", {"max": 0}, **turns)[2] == pytest.approx(120)
    assert judged("turn_rate_deg_min", {"min": 0}, **turns)[2] == pytest.approx(60)
    assert judged("turn_radius_m", {"max": 0}, **turns)[2] == pytest.approx(5 / np.radians(1))
    assert judged("turn_radius_m", {"min": 0}, **turns)[2] == pytest.approx(5 / np.radians(2))


def test_the_step_is_the_autopilots_and_not_the_helmsmans():
    order = 30 * between(10, 20) + 2 * between(20, 51) + 9 * between(51, 52) + 20 * between(60, 70)
    rows = {"by_hand": between(10, 50), "order_deg": order, "rudder_deg": order}
    rows["standby_order_deg"] = ZERO
    assert judged("mode_change_step_deg", {"max": 5}, **rows) == ("FAIL", "limit-missed", 7)


WHEEL = 20 * np.sin(TIME / 5)


@pytest.mark.parametrize(
    ("order", "verdict"),
    [
        (ZERO + 12, "PASS"),
        (np.maximum(30 - TIME, 0), "PASS"),
        (np.roll(WHEEL, 5), "PASS"),
        (np.maximum(-TIME, -35), "FAIL"),
    ],
)
def test_an_autopilot_in_standby_may_hold_centre_or_follow_but_not_steer(order, verdict):
    rows = {"by_hand": between(1, 90), "rudder_deg": WHEEL, "standby_order_deg": order}
    assert judged("standby_steering_deg", {"max": 5}, **rows)[0] == verdict


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("alert_off_heading", {"max": 0, "to_s": 50}),
        ("alert_off_heading", {"min": 1, "from_s": 25, "to_s": 50}),
        ("alarm_count", {"max": 0, "signal": "alert_off_heading", "to_s": 50}),
    ],
)
def test_an_alert_with_no_name_earns_neither_a_pass_nor_a_fail(name, limit):
    assert judged(name, limit, alert_unknown=between(20, 60))[:2] == ("INVALID", "alert-unknown")
    decided = "FAIL" if "min" in limit else "PASS"
    assert judged(name, limit, alert_unknown=between(55, 60))[0] == decided
    known = {"alert_off_heading": between(70, 80)}  # so the other is another
    assert judged(name, limit, alert_unknown=between(20, 60), **known)[0] == decided


def test_a_state_that_is_required_throughout_and_never_reported_says_so():
    assert judged("alive", {"min": 1})[:2] == ("FAIL", "not-reported")


def test_a_measure_with_no_value_is_one_cause_for_both_its_bounds():
    series = Series({"t_s": TIME} | dict.fromkeys(PLAIN, ZERO), 0.0, 35.0, 7.0, 100.0)
    terms = Terms({"reaction_s": Limit(min=1, max=3, signal="alarm")}, len(TIME))
    verdict, causes = judge(terms, series, COMPLETED).verdict()
    assert (verdict, [cause.code for cause in causes]) == ("FAIL", ["no-value"])
