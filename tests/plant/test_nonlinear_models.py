"""Norrbin and MMG against scipy and published figures. Their manoeuvres are tested apart."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from hil.base.units import DEG
from tests.support.ships import build_ship, preset_ship, ship_settings, steer

FRIGATE, KVLCC2 = preset_ship("frigate"), preset_ship("kvlcc2")


def test_frigate_matches_scipy():
    times = np.arange(0, 100, 0.1)
    rates, _ = steer(build_ship(FRIGATE, dt=0.1), [30 * DEG] * len(times))
    theirs = solve_ivp(
        lambda _, r: (0.18 * 30 - r - 0.6 * r**3) / 27, (0, 100), [0], t_eval=times, rtol=1e-9
    )
    np.testing.assert_allclose(np.degrees(rates), theirs.y[0], atol=1e-5)
    assert rates[-1] / DEG == pytest.approx(1.81, abs=0.01)


def test_norrbin_pole_covers_a_hard_turn():
    rate = max(np.roots([0.6, 0, 1, -0.18 * 35]).real)
    in_turn = (1 + 3 * 0.6 * rate**2) / 27
    assert in_turn <= ship_settings(FRIGATE).fastest_pole() < 1.5 * in_turn


def test_unstable_norrbin_settles_into_a_turn_with_the_rudder_amidships():
    ship = build_ship(model="norrbin", K=-0.1, T=-20.0, n3=-4.0, dt=0.1)
    rates, _ = steer(ship, [DEG] * 10 + [0.0] * 3000)
    assert rates[-1] / DEG == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize(("rps", "speed"), [(None, 1.179), (11.85, 1.179), (17.95, 1.79)])
def test_kvlcc2_speed_on_a_straight_course(rps, speed):
    ship = build_ship(KVLCC2, propeller_rps=rps, dt=0.5)
    steer(ship, [0.0] * 800)
    assert ship.speed == pytest.approx(speed, abs=0.005)
    assert ship.heading == ship.east == 0


def test_kvlcc2_linearisation_tells_how_a_small_swing_grows():
    settings = ship_settings(KVLCC2, gammaR_minus=0.5, gammaR_plus=0.5)
    K, T = settings.nomoto()
    assert max(K, T) < 0
    ship = build_ship(KVLCC2, gammaR_minus=0.5, gammaR_plus=0.5, dt=0.1)
    rates, _ = steer(ship, [1e-7] * 1001)
    # After the fast mode has gone, r + |K|·δ grows as one exponential, of about 1/|T|.
    growth = np.log((rates[1000] - K * 1e-7) / (rates[500] - K * 1e-7)) / 50
    assert growth == pytest.approx(-1 / T, rel=0.15)
