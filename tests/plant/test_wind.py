import math

import numpy as np
import pytest

from hil.base.maths import FLOATS
from hil.base.units import DEG, KNOT
from hil.plant.ships.blendermann import air_load
from hil.plant.ships.loads import Load, Weather, Windage
from tests.support.ships import COASTER, MARINER, build_ship, preset_ship, ship_settings
from tests.support.simulate import drift, simulate

BEAM_GALE = {"sea": {"wind_kn": 40, "wind_from_deg": 270}}


@pytest.mark.parametrize("from_deg", [0, 30, 90, 135, 180, -30, -135])
def test_the_load_is_that_of_blendermanns_formulas(from_deg):
    angle, side = abs(from_deg) * DEG, math.copysign(1, from_deg)
    pressure, along = 0.5 * 1.224 * 20**2, 0.55 if abs(from_deg) <= 90 else 0.80
    divisor = 1 - 0.55 / 2 * (1 - along * 300 / 800 / 0.9) * math.sin(2 * angle) ** 2
    X = -pressure * 300 * along * math.cos(angle) / divisor
    Y = -side * pressure * 800 * 0.9 * math.sin(angle) / divisor
    N = Y * 80 * (8 / 80 - 0.18 * (angle - math.pi / 2))
    windage = Windage("offshore-supply", 80, 300, 800, 8, 5)
    found = air_load(windage, 20 * math.cos(angle), side * 20 * math.sin(angle), FLOATS)
    assert found == pytest.approx((X, Y, 0, 5 * Y, 0, N), abs=1e-6)


def test_a_vessel_at_rest_meets_the_whole_wind():
    sea = {"wind_kn": 10 / KNOT, "wind_from_deg": 90, "gust_pct": 0, "current_kn": 0}
    rows = simulate("dp-vessel", {"sea": sea, "ship": {"log_terms": True}})
    found = [rows[name][1] for name in ("wind_x_n", "wind_y_n", "wind_n_nm")]
    assert found == pytest.approx((0, -61.2 * 0.9 * 800, -61.2 * 0.9 * 800 * 8), abs=0.1)


@pytest.mark.parametrize("table", [COASTER, preset_ship("kvlcc2"), preset_ship("ferry")])
def test_a_load_on_a_hull_moves_its_mass_and_added_mass(table):
    hull = ship_settings(table).dimensions()
    pushed, turned, calm = (build_ship(table, dt=1e-3) for _ in range(3))
    pushed.step([0], [0], Weather(wind_load=Load(Y=hull.mass)))
    turned.step([0], [0], Weather(wave_load=Load(N=hull.mass * (hull.length / 4) ** 2)))
    calm.step([0], [0], Weather())
    assert 0.45 < (pushed.east_rate - calm.east_rate) / 1e-3 < 0.7
    assert 0.45 < (turned.yaw_rate - calm.yaw_rate) / 1e-3 < 0.7


def test_a_breath_of_wind_is_as_good_as_none():
    calm = drift({"ship": COASTER})
    breath = drift({"ship": COASTER, "sea": {"wind_kn": 1e-6, "wind_from_deg": 45}})
    np.testing.assert_allclose(breath["heading_deg"], calm["heading_deg"], atol=1e-5)


def test_a_hull_with_no_areas_has_them_estimated_unless_it_has_weather_helm():
    estimated = drift({"ship": COASTER}, BEAM_GALE, seconds=5)
    assert estimated["sway_m_s"][-1] > 0.05
    assert not estimated["weather_helm_deg"].any()
    assert ship_settings(COASTER, weather_helm_deg=0.4).windage()[2:4] == (0, 0)


def test_dimensions_are_given_estimated_or_absent():
    assert ship_settings(MARINER).dimensions() is None
    ferry = preset_ship("ferry")
    assert ship_settings(ferry).dimensions() == (120, 20, 5, 7e6)
    estimated = ship_settings(ferry, beam_m=None, draught_m=None).dimensions()
    assert estimated == pytest.approx((120, 20, 5, 7e6), rel=0.2)
