"""The measures that hold for any sound autopilot, on rows made by hand."""

import numpy as np
import pytest

from hil.verdict.measures import measure
from hil.verdict.series import Series
from hil.verdict.stopping import stopped_at

TIME = np.arange(0, 100.05, 0.1)


def rows(heading, setpoint=0.0, order=0.0, **more):
    columns = {"heading_deg": heading, "setpoint_deg": setpoint, "order_deg": order, **more}
    columns = {name: values + 0 * TIME for name, values in columns.items()}
    columns |= {"t_s": TIME, "rudder_deg": columns["order_deg"]}
    columns["yaw_rate_deg_s"] = np.gradient(columns["heading_deg"], TIME)
    columns["heading_deg"] %= 360
    return Series(columns, first_setpoint_deg=0.0, limit_deg=35, rate_deg_s=7, end_s=100)


@pytest.mark.parametrize(
    ("order", "more", "expected"),
    [
        (10, {}, 70),  # 1°/s, from the set-point at 30 s
        (3, {}, 70),  # a slow turn
        (1.5, {}, 0),  # midships with trim
        (-10, {}, 0),  # counter-rudder
        (10, {"alarm": 1}, 0),
        (10, {"engaged": 0}, 0),
        (10, {"alarm": TIME >= 50}, 20),
        (10 + TIME / 5, {"alarm": 1}, 70),  # it warns, but goes on steering
    ],
)
def test_a_blind_turn_counts_what_the_rudder_drives_away_in_silence(order, more, expected):
    series = rows(TIME, 30, order, fault_heading_off=1, **more)
    assert measure(series, "blind_turn_deg") == pytest.approx(expected, abs=0.3)


def test_a_turn_the_long_way_round():
    assert measure(rows(-3.4 * TIME, 20), "wrong_way_deg") == pytest.approx(340)


def test_recovery_overshoot_is_what_lies_beyond_the_start_and_the_set_point():
    swing = -40 * np.exp(-TIME / 20) * np.cos(TIME / 5) * (TIME > 0) - 40 * (TIME == 0)
    heading = np.append([-40.0] * 10, swing[:-10])
    for share, allowed in ((0.5, 0), (1, 5)):  # from 20° off, and from 40°
        found = measure(rows(share * heading), "recovery_overshoot_deg")
        assert found == pytest.approx(share * heading.max() - allowed)


@pytest.mark.parametrize(
    ("headings", "expected"),
    [([20, 35, 20, 20], 0), ([20, 35, 27, 20], 7), ([5, 10, 15, 19], 0)],
)
def test_late_overshoot_is_what_is_left_after_twice_the_time_to_get_there(headings, expected):
    heading = np.interp(TIME, [0, 20, 30, 40, 100], [0, *headings])
    found = measure(rows(heading, 20), "late_overshoot_deg")
    assert found == pytest.approx(expected, abs=0.05)


def test_a_rudder_may_be_held_under_an_alarm_that_still_stands_from_before():
    series = rows(TIME, 30, 20 * (TIME > 42), fault_heading_off=TIME > 40, alarm=TIME > 5)
    assert measure(series, "blind_turn_deg") == 0


def test_a_ship_that_already_turns_is_not_blamed_for_its_way():
    coasting = 30 * np.sin(np.minimum(TIME, 50) * np.pi / 50)
    assert measure(rows(coasting), "recovery_overshoot_deg") < 1


def test_twin_orders_may_be_a_moment_apart():
    def difference(twin_order):
        series = rows(0, 0, 30 * (TIME > 50), twin_heading_deg=0, twin_order_deg=twin_order)
        return measure(series, "twin_order_difference_deg")

    assert difference(30 * (TIME > 50.8)) == 0
    assert difference(30 * (TIME > 50) + 9 * (abs(TIME - 20) < 0.01)) == 9


@pytest.mark.parametrize(
    ("more", "order", "silent_s", "stopped"),
    [
        ({"alarm": TIME > 21}, 3, 0, True),
        ({"engaged": TIME < 21}, TIME, 0, True),
        ({"alarm": abs(TIME - 25) < 4}, 3, 78, True),
        ({"alarm": abs(TIME - 25) < 4}, 3, 0, False),  # it says that all is well again
        ({"alarm": abs(TIME - 45) < 24}, 0, 0, True),  # one ALR, which lapses
        ({"engaged": (TIME < 21) | (abs(TIME - 60) < 30)}, TIME, 0, False),  # it steered again
        ({"alarm": TIME > 21}, TIME, 0, False),  # it steers under an alarm that is latched
        ({"alarm": 1}, 3, 0, False),  # the alarm is not of this fault
        ({"alarm": TIME > 60}, 3, 0, False),
        ({}, 3, 78, False),
    ],
)
def test_only_one_that_says_so_at_the_fault_has_stopped(more, order, silent_s, stopped):
    assert stopped_at(rows(0, 9, order, **more), [(20, 30)], silent_s) == (20 if stopped else None)


def test_one_that_is_on_course_under_an_alarm_that_still_stands_has_not_stopped():
    assert stopped_at(rows(0.4, 0, 0, alarm=TIME > 21), [(20, 30)], 0) is None


def test_the_alarm_for_a_later_fault_is_no_sign_of_having_stopped():
    alarm = (abs(TIME - 21) < 1) | (abs(TIME - 30) < 1)
    assert stopped_at(rows(0, 9, 0, alarm=alarm), [(20, 22), (29, 31)], 0) is None
