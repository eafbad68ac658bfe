import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hil.base.maths import FLOATS
from hil.base.units import DEG
from hil.plant.gear import RudderSettings
from tests.support.simulate import simulate


@given(
    limit=st.floats(1, 90),
    rate=st.floats(0.1, 100),
    lag=st.sampled_from([0, 0.01, 2]),
    drive=st.sampled_from(["angle", "speed", "relay"]),
    backlash=st.sampled_from([0, 0.5]),
    orders=st.lists(st.floats(allow_nan=False), max_size=60),
)
def test_the_rudder_never_passes_its_limit_or_rate(limit, rate, lag, drive, backlash, orders):
    settings = RudderSettings(
        limit_deg=limit, rate_deg_s=rate, lag_s=lag, drive=drive, backlash_deg=backlash
    )
    gear = settings.build(0.1, FLOATS)
    angles = np.array([0, *(gear.step(order) for order in orders)]) / DEG
    assert abs(angles).max() <= limit + 1e-9
    assert abs(np.diff(angles)).max(initial=0) <= rate * 0.1 + 1e-9


def test_the_lag_is_first_order():
    rows = simulate({"rudder": {"lag_s": 2, "rate_deg_s": 0}}, order=lambda _: 10)
    assert rows["rudder_deg"] == pytest.approx(10 * (1 - np.exp(-rows["t_s"] / 2)))


@pytest.mark.parametrize(
    ("drive", "order", "rate"), [("speed", 0.5, 3.5), ("relay", -0.5, -7), ("speed", 0.2, 0)]
)
def test_a_motor_integrates_its_order_after_the_delay_and_the_play(drive, order, rate):
    gear = {"drive": drive, "dead_band": 0.2, "delay_s": 1, "backlash_deg": 1}
    rows = simulate({"rudder": gear}, order=lambda _: order)
    ram = np.clip(abs(rate) * (rows["t_s"] - 1), 0, 35)
    assert rows["rudder_deg"] == pytest.approx(np.sign(rate) * np.maximum(ram - 0.5, 0), abs=1e-9)
    assert np.isnan(rows["order_deg"]).all()
    assert rows["motor_order"][-1] == order


@pytest.mark.parametrize("drive", ["speed", "relay"])
def test_the_emulator_steers_through_a_motor(drive):
    gear = {"drive": drive, "dead_band": 0.1, "delay_s": 0.1, "backlash_deg": 0.5}
    assert simulate({"rudder": gear})["heading_deg"][-1] == pytest.approx(20, abs=2.5)


@pytest.mark.parametrize(
    ("fault", "angle"),
    [
        ({"fault": "jammed"}, 7),
        ({"fault": "slow", "share_pct": 50}, 7 + 7),
        ({"fault": "hard-over", "side": "port"}, 7 - 14),
    ],
)
def test_gear_faults_act_for_their_time(fault, angle):
    rows = simulate({"event": [{"at_s": 1.05, "for_s": 2, **fault}]}, order=lambda _: 30)
    assert rows["rudder_deg"][60] == pytest.approx(angle)
    assert rows["rudder_deg"][-1] == pytest.approx(30)
    assert rows["faults"].sum() == 40


MOTOR = {"drive": "speed", "rate_deg_s": 7, "running_current_a": 2, "stall_current_a": 10}


@pytest.mark.parametrize("play", [{}, {"backlash_deg": 1}])
def test_the_motors_current_rises_at_a_stop_and_falls_on_leaving_it(play):
    told = {}

    def order(state):
        told[round(state.time, 2)] = state.motor_current
        return -0.5 if state.time < 12 else 1 if state.time < 14 else 0

    rows = simulate({"rudder": MOTOR | play}, order=order)
    times = [5, 9.9, 10.1, 13, 15]  # half of 7°/s reaches 35° in 10 s
    assert np.interp(times, rows["t_s"], rows["motor_current_a"]).tolist() == [-1, -1, -5, 2, 0]
    assert [told[time] for time in times] == [1, 1, 5, 2, 0]


@pytest.mark.parametrize(
    ("fault", "amps"),
    [
        ({"fault": "jammed"}, 10),
        ({"fault": "slow", "share_pct": 50}, 6),
        ({"fault": "power-loss"}, 0),
    ],
)
def test_gear_faults_show_in_the_motors_current(fault, amps):
    event = {"at_s": 1, "for_s": 1, **fault}
    rows = simulate({"rudder": MOTOR, "event": [event]}, order=lambda _: 1)
    assert np.interp([0.5, 1.5, 2.5], rows["t_s"], rows["motor_current_a"]).tolist() == [2, amps, 2]
