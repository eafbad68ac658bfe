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


L7, MARINER_SCALE, COASTER_SCALE = 1025 * 3.27, 1025 / 2 * 160.93**3, 1025 / 2 * 100**3
MASSES = {  # in sway and yaw, about the origin, worked out from each source
    "kvlcc2": [[L7 + 0.223 * 11552, L7 / 4], [L7 / 4, L7 * 3.125 + 0.011 * 11552 * 49]],
    "ferry": [[11.5e6, 0], [0, 9.8e9]],
    "mariner": MARINER_SCALE
    * 1e-5
    * np.array([[1546, -9 * 160.93], [-23 * 160.93, 83 * 160.93**2]]),
    "clarke": COASTER_SCALE * np.array([[0.020390, 0.07600], [0.05655, 12.007]]),
}


@pytest.mark.parametrize("name", MASSES)
def test_a_load_on_a_hull_moves_its_mass_and_added_mass(name):
    table = COASTER if name == "clarke" else preset_ship(name)
    length, _, _, mass = ship_settings(table).dimensions()[:4]
    Y, N = mass, mass * length / 10
    pushed, calm = (build_ship(table, dt=1e-3) for _ in range(2))
    pushed.step([0], [0], Weather(wind_load=Load(Y=Y), wave_load=Load(N=N)))
    calm.step([0], [0], Weather())
    gained = np.array([pushed.east_rate - calm.east_rate, pushed.yaw_rate - calm.yaw_rate]) / 1e-3
    np.testing.assert_allclose(np.array(MASSES[name]) @ gained, (Y, N), rtol=2e-3)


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
    assert ship_settings(ferry).dimensions()[:4] == (120, 20, 5, 7e6)
    estimated = ship_settings(ferry, beam_m=None, draught_m=None).dimensions()[:4]
    assert estimated == pytest.approx((120, 20, 5, 7e6), rel=0.2)


@pytest.mark.parametrize("name", ["mariner", "tanker", "ferry"])
def test_a_gale_sets_a_ship_to_leeward_as_the_balance_of_forces_says(name):
    hold = {"event": [], "loop": {"duration_s": 1500, "rate_hz": 10 if name == "ferry" else 2}}
    rows = simulate(name, BEAM_GALE, hold)
    assert abs(rows["heading_deg"][-1]) < 0.5
    assert 0.004 < rows["east_m"][-1] / rows["north_m"][-1] < 0.1
    if name == "mariner":  # Y′v·v′ + Y′δ·δ + Y′ = 0 and the same in yaw, with the source's figures
        u, v = rows["surge_m_s"][-1], rows["sway_m_s"][-1]
        wind = air_load(ship_settings(preset_ship(name)).windage(), u, v - 40 * KNOT, FLOATS)
        force = 1025 / 2 * 160.93**2 * u * u
        pushes = wind.Y / force - 4e-5, wind.N / force / 160.93 + 3e-5
        drift_angle, _ = np.linalg.solve([[1160e-5, 278e-5], [264e-5, -139e-5]], pushes)
        assert v / u == pytest.approx(drift_angle, rel=0.1)
