"""The numerical defaults, held to the built-in models' own figures, and checks on arrays."""

import numpy as np
import pytest
from msgspec.structs import replace

from hil.base.errors import SettingError
from hil.base.units import DEG
from hil.plant.ships.interface import Ship, ShipSettings
from tests.support.ships import COASTER, MARINER, preset_ship, ship_settings

LINEAR = {
    "default": {},
    "unstable": {"K": -0.1, "T": -40.0},
    "quick": {"K": 2.0, "T": 0.2},
    "slow": {"K": 0.02, "T": 400.0},
    "mariner": MARINER,
    "no lead": MARINER | {"T3": 0.0},
    "tanker": preset_ship("tanker-linear"),
    "clarke": COASTER,
}
NONLINEAR = {name: preset_ship(name) for name in ("frigate", "kvlcc2", "ferry", "auv")}


@pytest.mark.parametrize("name", LINEAR)
def test_the_fit_finds_a_linear_models_own_figures(name):
    ship = ship_settings(LINEAR[name])
    fit = ShipSettings.steering(ship)
    assert fit.nomoto() == pytest.approx(ship.nomoto(), rel=0.01)
    assert fit.fastest_pole() == pytest.approx(ship.fastest_pole(), rel=0.01)


@pytest.mark.parametrize("name", NONLINEAR)
def test_the_fit_finds_how_quickly_a_nonlinear_model_starts_to_turn(name):
    ship = ship_settings(NONLINEAR[name])
    fit = ShipSettings.steering(ship)
    (K, T), (own_K, own_T) = fit.nomoto(), ship.nomoto()
    assert pytest.approx(own_K / own_T, rel=0.02) == K / T  # K alone is lost near neutral stability
    assert fit.fastest_pole() < 1.02 * ship.fastest_pole()


class Loose(ShipSettings, kw_only=True):
    K: float = 0.2

    def build(self, dt, xp):
        ship = LooseShip(self, dt, xp)
        ship.K = self.K
        return ship


class LooseShip(Ship):
    """It has a dead band, and turns by itself."""

    def step(self, before, after, weather):
        rudder = after[0] if abs(after[0]) > DEG else 0.0
        self.yaw_rate += (self.K * rudder + 0.001 - self.yaw_rate) * self.dt / 5


def test_the_fit_sees_past_a_dead_band_and_a_bias():
    assert Loose().nomoto() == pytest.approx((0.2, 5), rel=0.01)


@pytest.mark.parametrize("K", [0.0, -0.2])
def test_a_model_that_does_not_turn_to_starboard_is_refused(K):
    with pytest.raises(SettingError) as refusal:
        Loose(K=K).fastest_pole()
    assert refusal.value.key == "ship.model"


@pytest.mark.parametrize(
    ("name", "key", "wrong"),
    [
        ("default", "T", -1.0),
        ("mariner", "T2", -1.0),
        ("clarke", "speed_kn", 0.0),
        ("clarke", "xg_m", 40.0),
        ("frigate", "speed_kn", None),
        ("kvlcc2", "Nr", 1.0),
        ("ferry", "N_delta", -1.0),
        ("ferry", "GM_m", None),
        ("auv", "Y_vdot", 1e6),
    ],
)
def test_a_sweep_checks_all_its_runs_at_once(name, key, wrong):
    ship = ship_settings((LINEAR | NONLINEAR)[name])
    values = getattr(ship, key) * np.array([0.9, 1.0, 1.1])
    many = replace(ship, **{key: values})
    many.check()
    singly = [replace(ship, **{key: value}).fastest_pole() for value in values.tolist()]
    np.testing.assert_allclose(many.fastest_pole(), singly, rtol=1e-5)
    if wrong is not None:
        with pytest.raises(SettingError):
            replace(ship, **{key: np.append(values, wrong)}).check()
