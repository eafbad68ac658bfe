import numpy as np
import pytest

from hil.base.errors import SettingError
from hil.trial.load import load_config
from tests.support.simulate import LOCKSTEP, missed, simulate

OFF = {"emulator": {"wave_filter": False}}
SLOW_LOOP = {"loop": {"rate_hz": 5}}


def forces(config):
    return [gear for name, gear in config.actuators().items() if name != "rudder"]


def at_full_rate_pct(rows, ship):
    rates = abs(np.diff(rows["rudder_deg"]) / np.diff(rows["t_s"]))
    return 100 * np.mean(rates > 0.999 * load_config(ship).rudder.rate_deg_s)


@pytest.mark.parametrize(
    ("ship", "state", "from_deg"),
    [
        ("demo", 5, 60),
        ("motor-boat", 3, 150),
        ("sailing-yacht", 3, 120),
        ("bulk-carrier", 5, 100),
        ("frigate", 5, 200),
        ("ferry", 5, 250),
        ("kvlcc2", 3, 20),
        ("mariner", 5, 135),
        ("tanker", 5, 300),
        ("tanker-linear", 5, 90),
    ],
)
def test_the_mean_heading_is_held_and_the_gear_is_spared(ship, state, from_deg):
    sea = {"state": state, "wave_from_deg": from_deg}
    rows = simulate(ship, SLOW_LOOP, {"sea": sea, "event": [], "loop": {"duration_s": 400}})
    assert len(rows["t_s"]) == 2001
    assert abs(rows["heading_deg"].mean()) < 1
    assert at_full_rate_pct(rows, ship) < 5


@pytest.mark.parametrize(
    ("vessel", "state", "layer", "columns"),
    [
        ("dp-vessel", 5, {"loop": {"rate_hz": 5}}, ["force_x_n", "force_y_n", "moment_n_nm"]),
        ("auv", 3, {"route": {"waypoints_m": [[500, 0]]}}, ["thrust_n"]),
    ],
)
def test_thrust_does_not_chase_the_waves(vessel, state, layer, columns):
    seconds = 600 if vessel == "dp-vessel" else 100
    trial = {"sea": {"state": state}, "event": [], "loop": {"duration_s": seconds}}
    ours, plain = simulate(vessel, layer, trial), simulate(vessel, layer, trial, OFF)
    assert abs(ours["heading_deg"].mean()) < 1
    for column, gear in zip(columns, forces(load_config(vessel)), strict=True):
        rates = [abs(np.diff(rows[column]) / np.diff(rows["t_s"])) for rows in (ours, plain)]
        assert np.mean(rates[0] > 0.999 * gear.limit_and_rate[1]) < 0.05
        assert rates[0].mean() < rates[1].mean() / 2
    if vessel == "dp-vessel":
        assert np.hypot(ours["north_m"], ours["east_m"]).mean() < 2


def test_a_vessel_in_calm_water_moves_as_it_does_with_no_filter():
    ours = simulate("dp-vessel", SLOW_LOOP, {"emulator": {"wave_filter": True}})
    assert ours["north_m"] == pytest.approx(simulate("dp-vessel", SLOW_LOOP)["north_m"], abs=0.01)


def test_acceptance_fails_an_autopilot_that_chases_the_waves():
    layers = LOCKSTEP, "mariner-linear", "acceptance/waves", SLOW_LOOP
    assert missed(load_config(*layers)) == set()
    assert missed(load_config(*layers, OFF)) == {"rate_limited_pct"}


def test_given_gains_turn_it_off_unless_it_is_asked_for():
    trial = {"sea": {"state": 5}, "emulator": {"kd": 13}, "loop": {"duration_s": 60}}
    given, off = simulate(trial)["order_deg"], simulate(trial, OFF)["order_deg"]
    asked = simulate(trial, {"emulator": {"wave_filter": True}})["order_deg"]
    assert (given == off).all()
    assert abs(np.diff(asked)).sum() < abs(np.diff(off)).sum() / 3


@pytest.mark.parametrize("ship", ["demo", "mariner"])
def test_it_is_off_until_waves_come_and_after_they_go(ship):
    events = [
        {"at_s": 1, "turn_deg": 40},
        {"at_s": 200, "sea": {"state": 5, "wave_from_deg": 120}},
        {"at_s": 400, "sea": {"state": 0}},
        {"at_s": 800, "turn_deg": -40},
    ]
    trial = SLOW_LOOP, {"event": events, "loop": {"duration_s": 1000}}
    ours, plain = simulate(ship, *trial), simulate(ship, *trial, OFF)
    assert (ours["order_deg"][:1000] == plain["order_deg"][:1000]).all()
    stormy = [{name: each[1300:2000] for name, each in rows.items()} for rows in (ours, plain)]
    assert at_full_rate_pct(stormy[0], ship) < 5 < at_full_rate_pct(stormy[1], ship)
    assert ours["heading_deg"][4000:] == pytest.approx(plain["heading_deg"][4000:], abs=0.05)


def test_a_turn_in_waves_is_as_quick_as_in_calm_water():
    turn = "bulk-carrier", SLOW_LOOP, {"loop": {"duration_s": 200}}
    calm, rough = simulate(*turn), simulate(*turn, {"sea": {"wave_yaw_deg": 0.5}})
    assert rough["heading_deg"] - rough["wave_yaw_deg"] == pytest.approx(calm["heading_deg"], abs=1)


def test_a_model_that_is_no_ship_is_refused():
    with pytest.raises(SettingError, match=r"emulator\.nomoto.*one sign"):
        load_config({"emulator": {"nomoto": [0.2, -10, 0, 0]}})
