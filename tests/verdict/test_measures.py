import control
import numpy as np
import pytest

from hil.verdict.criteria import hold_to
from hil.verdict.limits import Limit
from hil.verdict.measures import measure_all
from hil.verdict.series import Series

TIME = np.arange(6001) / 100


def judge(criteria, rows):
    return [outcome.check() for outcome in hold_to(criteria, rows, {})]


def series(setpoint, heading, first=0.0, **more):
    zeros = np.zeros_like(heading)
    columns = {"t_s": TIME, "rudder_deg": zeros, "order_deg": zeros} | more
    columns |= {"setpoint_deg": (setpoint + zeros) % 360, "heading_deg": heading % 360}
    return Series(columns, first, limit_deg=35, rate_deg_s=7, end_s=60)


def second_order(damping):
    system = control.tf([1], [1, 2 * damping, 1])
    return control.step_response(system, TIME).outputs


@pytest.mark.parametrize(("start", "turn"), [(0, 20), (350, 20), (10, -20), (200, -170), (0, 180)])
def test_step_figures_match_python_control_on_any_course(start, turn):
    shape = second_order(0.5)
    expected = control.step_info(shape, TIME, SettlingTimeThreshold=0.05)
    found = measure_all(series(start + turn, start + turn * shape, first=start))
    assert found["overshoot_deg"] == pytest.approx(expected["Overshoot"] / 100 * abs(turn))
    assert found["rise_s"] == pytest.approx(expected["RiseTime"])
    assert found["settling_s"] == pytest.approx(expected["SettlingTime"])
    assert found["heading_max_deg"] == pytest.approx(abs(turn))
    assert found["final_error_deg"] < 1e-6


def test_several_steps_give_the_worst_and_a_window_picks_one():
    there, back = second_order(0.9)[:3000], second_order(0.3)[:3001]
    rows = series(20 * (TIME < 30), np.concatenate([20 * there, 20 - 20 * back]))
    found = measure_all(rows)
    assert found["overshoot_deg"] == pytest.approx(20 * (back.max() - 1))
    assert found["rise_s"] == pytest.approx(control.step_info(there, TIME[:3000])["RiseTime"])
    first = measure_all(rows.window(None, 30))
    assert first["overshoot_deg"] == pytest.approx(20 * (there.max() - 1))
    assert first["final_error_deg"] < 1e-6


def test_a_ship_that_never_turns_has_no_rise_and_misses_that_criterion():
    rows = series(20, 0 * TIME)
    assert measure_all(rows)["overshoot_deg"] == 0
    checks = judge({"rise_s": Limit(max=100), "settling_s": Limit(min=0)}, rows)
    assert [(check.value, check.met) for check in checks] == [(None, False)] * 2


def test_with_no_step_there_is_no_overshoot():
    assert np.isnan(measure_all(series(0, np.sin(TIME)))["overshoot_deg"])


def test_a_swing_that_ends_inside_the_band_has_not_settled():
    rows = series(20, 20 - 20 * np.cos(TIME * np.pi * 4.5 / 60))
    assert np.isnan(measure_all(rows)["settling_s"])


def test_rudder_figures_match_closed_forms():
    rudder = 10 * np.sin(TIME * np.pi / 5)
    found = measure_all(
        series(0, 3 * np.sin(TIME * np.pi), rudder_deg=rudder, order_deg=7 * rudder)
    )
    assert found["heading_rms_deg"] == pytest.approx(3 / np.sqrt(2), 1e-3)
    assert found["rudder_rms_deg"] == pytest.approx(10 / np.sqrt(2), 1e-3)
    assert found["rudder_travel_deg"] == pytest.approx(6 * 40)
    assert found["reversals_per_min"] == 12
    assert found["saturated_pct"] == pytest.approx(200 / 3, abs=0.2)
    assert found["rate_limited_pct"] == 0


def test_dither_is_no_reversal_and_a_ramp_is_rate_limited():
    rudder = np.minimum(7 * TIME, 21) + (TIME > 10) * (0.05 + 0.002 * np.sin(TIME * 100))
    found = measure_all(series(0, 0 * TIME, rudder_deg=rudder))
    assert found["reversals_per_min"] == 0
    assert found["rate_limited_pct"] == pytest.approx(5)


def test_many_runs_at_once_give_the_same_as_each_alone():
    headings = np.array([20 * second_order(damping) for damping in (0.02, 0.4, 3)])
    together = measure_all(series(20, headings, rudder_deg=headings))
    for run, heading in enumerate(headings):
        for name, value in measure_all(series(20, heading, rudder_deg=heading)).items():
            assert together[name][run] == pytest.approx(value, nan_ok=True), name


def test_recovery_counts_from_the_window():
    rows = series(0, 10 * np.exp(-abs(TIME - 20) / 5))
    (check,) = judge({"recovery_s": Limit(max=10, from_s=20, band_deg=2)}, rows)
    assert check.value == pytest.approx(5 * np.log(5), abs=0.011)


@pytest.mark.parametrize(("on_at", "value"), [(22.5, 2.5), (0, None), (20, None), (99, None)])
def test_an_alarm_must_come_after_its_cause(on_at, value):
    on = (on_at <= TIME) * 1.0
    rows = series(0, 0 * TIME, alarm=on, heard_1=np.cumsum(on))
    limits = [Limit(max=3, from_s=20, signal="alarm"), Limit(max=3, from_s=20, sentence="ALR")]
    checks = judge({"reaction_s": limits}, rows)
    assert [(check.value, check.met) for check in checks] == [(value, value is not None)] * 2


def heard_at(*times, faults=()):
    in_force = sum(((start <= TIME) & (start + 3 > TIME) for start in faults), 0.0 * TIME)
    return series(
        0,
        0 * TIME,
        faults=in_force,
        heard_1=sum((time <= TIME + 1e-9) * 1.0 for time in (*times, 99)),
    )


@pytest.mark.parametrize(
    ("times", "reaction_s"),
    [
        ((1, 31), None),  # too soon to tell from a repeat
        ((1, 11, 21, 31, 41, 51), None),
        ((0, 12, 21, 35, 44), None),  # not on time
        ((0, 21, 51), None),  # first heard while connecting
        ((1, 11, 31, 41, 51), None),  # one repeat was lost
        ((3, 3.05, 21, 21.05, 39, 39.05, 57), None),  # two alarms at a time
        ((2, 7, 22, 27, 42, 47), None),  # two alarms in turn
        ((0, 21, 22, 23, 24), 1),  # as a board raises one until its first heading
        ((5, 6, 7, 8, 22, 23, 24), 2),  # an earlier fault
        ((10, 21), 1),  # each is sent once
    ],
)
def test_a_repeat_of_a_standing_alarm_is_no_reaction(times, reaction_s):
    limit = Limit(max=15, from_s=20, sentence="ALR")
    (check,) = judge({"reaction_s": limit}, heard_at(*times))
    assert check.value == reaction_s


@pytest.mark.parametrize(
    ("times", "faults", "reaction_s"),
    [
        ((11, 51), (10, 50), 1),
        ((31, 41, 51), (30, 40, 50), 1),
        ((11, 31, 51), (10, 50), None),  # the first fault's alarm went on
        ((47, 51, 55, 59), (46, 50), None),
    ],
)
def test_each_fault_may_raise_the_alarm_once(times, faults, reaction_s):
    limit = Limit(max=3, from_s=50, sentence="ALR")
    (check,) = judge({"reaction_s": limit}, heard_at(*times, faults=faults))
    assert check.value == reaction_s


@pytest.mark.parametrize("times", [(0, 25, 50), (5, 27), (0, 13, 26)])
def test_a_standing_alarm_counts_between_its_repeats(times):
    limit = Limit(max=0, from_s=30, to_s=35, sentence="ALR")
    (check,) = judge({"alarm_count": limit}, heard_at(*times))
    assert check.value == (times != (5, 27))  # which was sent twice, and then no more


@pytest.mark.parametrize(
    ("times", "count"),
    [((), 0), ((0, 5), 0), ((30, 31, 32), 1), ((19, 20.5), 1), ((21, 22, 40), 2)],
)
def test_alarms_can_be_forbidden(times, count):
    limit = Limit(max=0, from_s=20, sentence="ALR")
    (check,) = judge({"alarm_count": limit}, heard_at(*times))
    assert (check.value, check.met) == (count, not count)


def test_a_signal_that_was_never_read_does_not_show_that_no_alarm_came():
    rows = series(0, 0 * TIME, quiet=0 * TIME, unread=TIME * np.nan, loud=0 * TIME + 1)
    limits = [Limit(max=0, signal=name) for name in ("quiet", "unread", "loud")]
    assert [check.value for check in judge({"alarm_count": limits}, rows)] == [0, None, 1]


def test_a_signal_is_held_to_its_bounds_over_the_window():
    rows = series(0, 0 * TIME, auto=np.where(TIME < 40, 1.0, 0.0), unread=TIME * np.nan)
    criteria = {"auto": [Limit(min=1, to_s=39), Limit(min=1)], "unread": Limit(max=1)}
    assert [check.met for check in judge(criteria, rows)] == [True, False, False]


def test_a_motor_starts_from_rest_or_into_reverse_and_not_when_it_stalls():
    current = np.zeros((2, len(TIME)))
    current[0, 101:401], current[0, 401:701], current[0, 701:1001] = 2, 15, -2
    current[0, 3001:3601] = -2
    measures = measure_all(series(0, current * 0, motor_current_a=current))
    assert measures["motor_starts_per_min"].tolist() == [3, 0]
    assert measures["motor_duty_pct"].tolist() == [25, 0]
    assert "motor_duty_pct" not in measure_all(series(0, TIME * 0))
