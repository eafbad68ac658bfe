import math
import random

import numpy as np
import pytest

from hil.base.errors import SettingError
from hil.base.units import KNOT
from hil.plant.ships.abkowitz_derivatives import EVEN_TERMS, ODD_TERMS
from hil.trial.load import load_config
from tests.support.ships import build_ship, preset_ship, ship_settings, steer

MARINER = preset_ship("mariner")
RUDDER = np.sin(np.arange(300) / 50) * 0.5


def test_each_derivative_multiplies_what_its_name_says():
    draw = random.Random(1).uniform
    terms = {"X": EVEN_TERMS, "Y": ODD_TERMS, "N": ODD_TERMS}
    table = {axis + term: draw(-1e-3, 1e-3) for axis in terms for term in terms[axis]} | MARINER
    length, speed = 160.93, math.hypot(6.0, -1.0)
    motion = {"0": 1, "u": (6 - 15 * KNOT) / speed, "v": -1 / speed, "r": 0.01 * length / speed}
    motion["d"] = -0.3
    X, Y, N = (
        sum(table[axis + term] * math.prod(motion[c] for c in term) for term in terms[axis])
        for axis in terms
    )
    dv, dr = np.linalg.solve(np.array([[1546, -9.0], [-23.0, 83.0]]) * 1e-5, [Y, N])
    expected = np.array([X / 840e-5, dv, dr / length]) * speed**2 / length
    found = build_ship(table).slope((0.0, 6.0, -1.0, 0.01), (0.3,))[1:]
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_its_linearisation_is_the_published_nomoto_model():
    assert ship_settings(MARINER).nomoto() == pytest.approx((0.185, 107.3), rel=2e-3)


def test_derivatives_for_either_sign_of_the_rudder_give_one_ship():
    odd_in_rudder = {k: -v for k, v in MARINER.items() if k[0] in "XYN" and k.count("d") % 2}
    flipped = {k: v for k, v in odd_in_rudder.items() if not k.endswith("dot")}
    assert steer(build_ship(MARINER | flipped), RUDDER) == steer(build_ship(MARINER), RUDDER)


def test_the_model_can_add_the_centripetal_terms():
    m, xG = MARINER["m"], MARINER["xG"]
    bare = {"Xrv": 0.0, "Xrr": 18e-5 - m * xG, "Yr": -499e-5 + m, "Nr": -166e-5 + m * xG}
    state = 0.0, 15 * KNOT, -0.01, 0.001
    added = build_ship(MARINER | bare, includes_centripetal=False).slope(state, (0.1,))
    assert added == pytest.approx(build_ship(MARINER).slope(state, (0.1,)), rel=1e-5)


@pytest.mark.parametrize("key", ["Yvvd", "Ydvv", "yvdv", "Y_vvdelta"])
def test_a_derivatives_letters_may_come_in_any_order(key):
    assert load_config("mariner", sets=[f"ship.{key}=0.01"]).ship.Yvvd == 0.01


@pytest.mark.parametrize(
    ("wrong", "key"),
    [
        ({"m": 798.0}, "m"),
        ({"Yvdot": 1546e-5}, "Yvdot"),
        ({"Yrdot": 0.1}, "Yrdot"),
        ({"Xu": 184e-5}, "Xu"),
        ({"Yv": 1160e-5}, "Yv"),
        ({"Nd": 0.0, "Yd": 0.0}, "Yv"),
        ({"speed_kn": 0.0}, "speed_kn"),
    ],
)
def test_wrong_settings_name_their_key(wrong, key):
    with pytest.raises(SettingError) as error:
        ship_settings(MARINER | wrong)
    assert error.value.key == f"ship.{key}"
