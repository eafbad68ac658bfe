"""The linear models against closed forms and python-control."""

import math

import control
import numpy as np
import pytest

from hil.base.units import DEG, KNOT
from tests.support.ships import COASTER, MARINER, build_ship, preset_ship, ship_settings, steer

KVLCC2 = {
    "model": "clarke",
    "length_m": 320.0,
    "beam_m": 58.0,
    "draught_m": 20.8,
    "block_coefficient": 0.81,
    "rudder_area_m2": 112.5,
    "xg_m": 11.2,
    "speed_kn": 7.97 / KNOT,
}
LINEAR = {  # settings, then K, T1, T2 and T3
    "first order": ({"K": 0.3, "T": 8.0}, (0.3, 8.0, 0, 0)),
    "unstable first order": ({"K": -0.05, "T": -60.0}, (-0.05, -60.0, 0, 0)),
    "mariner": (MARINER, (0.185, 118, 7.8, 18.5)),
    "equal poles": (MARINER | {"T1": 7.8, "T3": 0.0}, (0.185, 7.8, 7.8, 0)),
    "tanker": (preset_ship("tanker-linear"), (-0.019, -124.1, 16.4, 46.0)),
    "clarke": (COASTER, (0.1692, 39.50, 5.41, 9.96)),
    "unstable clarke": (KVLCC2, (-0.0686, -253.6, 16.85, 36.24)),
}


def step_error(method, dt):
    times = np.arange(round(16 / dt) + 1) * dt
    rates, _ = steer(build_ship(K=0.3, T=8.0, method=method, dt=dt), [10 * DEG] * len(times))
    return np.abs(rates - 0.3 * 10 * DEG * (1 - np.exp(-times / 8))).max()


@pytest.mark.parametrize(
    ("method", "worst_deg_s", "gain"),
    [("euler", 4e-3, 2), ("bilinear", 4e-6, 4), ("rk4", 2e-11, 16)],
)
def test_step_response_converges_to_the_closed_form(method, worst_deg_s, gain):
    assert step_error(method, 0.05) < worst_deg_s * DEG
    assert step_error(method, 0.2) / step_error(method, 0.1) == pytest.approx(gain, rel=0.03)


def transfer(K, T1, T2, T3):
    return control.tf([K * T3, K], np.polymul([T1, 1], [T2, 1]))


@pytest.mark.parametrize("method", ["bilinear", "rk4"])
@pytest.mark.parametrize("name", LINEAR)
def test_matches_python_control(name, method):
    table, constants = LINEAR[name]
    times = np.arange(0, 120, 0.1)
    rudder = np.clip(np.sin(times / 9) * 30, -15, 20) * DEG
    rates, headings = steer(build_ship(table, method=method, dt=0.1), rudder)
    share = 1e-3 if "clarke" in name else 3e-5  # Clarke's constants are known to four figures
    for ours, system in ((rates, 1), (headings, 1 / control.tf("s"))):
        theirs = control.forced_response(transfer(*constants) * system, times, rudder).outputs
        np.testing.assert_allclose(ours, theirs, atol=share * np.abs(theirs).max())


def test_bilinear_second_order_is_tustin():
    rudder = np.r_[0, np.random.default_rng(1).normal(0, 0.2, 200)]
    rates, _ = steer(build_ship(MARINER, dt=0.5), rudder)
    system = control.c2d(transfer(0.185, 118, 7.8, 18.5), 0.5, "tustin")
    np.testing.assert_allclose(rates, control.forced_response(system, U=rudder).outputs, atol=1e-12)


@pytest.mark.parametrize("name", LINEAR)
def test_pole_first_order_ship_and_frequency_response(name):
    table, (K, T1, T2, T3) = LINEAR[name]
    settings = ship_settings(table)
    assert settings.fastest_pole() == pytest.approx(1 / abs(T2 or T1), rel=1e-3)
    assert settings.nomoto() == pytest.approx((K, T1 + T2 - T3), rel=1e-3)
    s = 1j * np.logspace(-3, 1, 9)
    np.testing.assert_allclose(settings.yaw_response(s), transfer(K, T1, T2, T3)(s), rtol=2e-3)


def test_a_long_lead_still_gives_a_usable_first_order_ship():
    K, T = ship_settings(MARINER, T1=10.0, T2=2.0, T3=12.0).nomoto()
    assert math.isclose(K / T, 0.185 * 12 / (10 * 2))


def test_clarke_ship_drifts_outward_in_a_turn():
    ship = build_ship(COASTER, dt=0.5)
    steer(ship, [5 * DEG] * 1000)
    (sway,) = ship.row()
    pivot_m = -sway / ship.yaw_rate
    assert 20 < pivot_m < 50  # ships pivot between a fifth of their length ahead and the bow
    course = math.atan2(ship.east_rate, ship.north_rate)
    assert math.sin(course - ship.heading) == pytest.approx(sway / 7, rel=0.01)


def test_clarke_needs_no_rudder_area():
    table = {key: value for key, value in COASTER.items() if key != "rudder_area_m2"}
    assert ship_settings(table).nomoto()[0] == pytest.approx(0.1692 * 8.16 / 12, rel=1e-3)
