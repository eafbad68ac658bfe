import math
from itertools import pairwise

import numpy as np
import pytest
from scipy.signal import periodogram

from hil.base.maths import FLOATS
from hil.base.units import DEG, KNOT
from hil.plant.waves.field import WaveField
from hil.plant.waves.spectrum import components
from hil.trial.load import load_config
from tests.support.simulate import drift, simulate

G, RHO = 9.81, 1025
AT_REST = {"ship": {"speed_kn": 0}}
ONE_KNOT_A_TICK = {"loop": {"rate_hz": 2}}


def spectrum_of(record, rate_hz):
    hz, density = periodogram(record, rate_hz)
    return math.tau * hz[1:], density[1:] / math.tau


@pytest.mark.parametrize("spectrum", ["jonswap", "pierson-moskowitz"])
def test_the_record_has_the_height_and_the_spectrum_of_the_formula(spectrum):
    sea = {"wave_height_m": 3, "wave_period_s": 9, "spectrum": spectrum}
    record = drift(AT_REST, ONE_KNOT_A_TICK, {"sea": sea}, seconds=3000)["wave_elevation_m"]
    assert 4 * record.std() == pytest.approx(3, rel=0.03)

    omega, density = spectrum_of(record, 2)
    formula = 487 * 3**2 / 9**4 * omega**-5 * np.exp(-1949 / (9 * omega) ** 4)
    x = omega * 9 / math.tau
    if spectrum == "jonswap":
        width = np.where(x < 1, 0.07, 0.09)
        formula *= (1 - 0.287 * math.log(3.3)) * 3.3 ** np.exp(-((x - 1) ** 2) / (2 * width**2))
    for low, high in [(0.6, 0.9), (0.9, 1.1), (1.1, 1.5), (1.5, 2), (2, 3.5)]:
        band = (low < x) & (x <= high)
        assert density[band].sum() == pytest.approx(formula[band].sum(), rel=0.15)


def test_directions_spread_as_cosine_squared_and_frequencies_are_uneven():
    unit = components("jonswap", 3)
    variance = np.average(unit.direction**2, weights=unit.amplitude**2)
    assert variance == pytest.approx(1 / 3 - 2 / math.pi**2, rel=0.15)
    gaps = np.diff(unit.frequency)
    assert len(set(gaps.round(6))) == len(gaps)


@pytest.mark.parametrize(("from_deg", "following"), [(0, -1), (90, 0), (180, 1)])
def test_a_given_yaw_has_its_size_at_the_encounter_frequency(from_deg, following):
    sea = {"wave_yaw_deg": 1.5, "wave_period_s": 8, "wave_from_deg": from_deg, "wave_spread_deg": 0}
    rows = drift({"sea": sea}, ONE_KNOT_A_TICK, seconds=3000)
    assert rows["heading_deg"] == pytest.approx(rows["wave_yaw_deg"])
    assert rows["heading_deg"].std() == pytest.approx(1.5, rel=0.08)
    omega, density = spectrum_of(rows["heading_deg"], 2)
    peak = math.tau / 8
    median = omega[np.searchsorted(density.cumsum(), density.sum() / 2)]
    assert median == pytest.approx(peak - peak**2 * 10 * KNOT * following / G, rel=0.05)


@pytest.mark.parametrize(("ship", "rate_hz"), [("demo", 5), ("motor-boat", 5), ("kvlcc2", 20)])
def test_the_sea_is_the_same_at_any_loop_rate(ship, rate_hz):
    sea = {"sea": {"state": 3, "wave_from_deg": 30}}
    slow, fast = (drift(ship, sea, {"loop": {"rate_hz": hz}}, seconds=20) for hz in (rate_hz, 100))
    for name in ("wave_elevation_m", "wave_yaw_deg", "heading_deg"):
        assert (slow[name] - fast[name][:: 100 // rate_hz]).std() < 0.03 * fast[name].std()


@pytest.mark.parametrize("ship", ["demo", "kvlcc2"])
def test_yaw_rate_is_the_derivative_of_heading_through_every_change(ship):
    events = [
        {"at_s": 3.3, "sea": {"state": 2, "wave_from_deg": 60}},
        {"at_s": 7, "sea": {"wave_yaw_deg": 2, "wave_from_deg": 200}},
        {"at_s": 9, "turn_deg": 90},
        {"at_s": 16, "sea": {"state": 0}},
    ]
    events += [{"at_s": 12, "speed_kn": 20}] if ship == "demo" else []
    rows = simulate(ship, {"event": events, "loop": {"rate_hz": 200, "duration_s": 26}})
    rate, yaw = rows["yaw_rate_deg_s"], rows["wave_yaw_deg"]
    assert np.diff(rows["heading_deg"]) * 200 == pytest.approx(
        (rate[1:] + rate[:-1]) / 2, abs=0.005
    )
    assert abs(np.diff(rate)).max() * 200 < 30
    assert abs(yaw).max() > 1
    assert not yaw[:660].any() and not yaw[-200:].any()


@pytest.mark.parametrize("from_deg", [0, 90, 135])
def test_a_boat_yaws_more_in_each_higher_sea(from_deg):
    def yaw(state):
        sea = {"state": state, "wave_from_deg": from_deg}
        rows = simulate("motor-boat", {"sea": sea, "loop": {"rate_hz": 5, "duration_s": 300}})
        return rows["wave_yaw_deg"].std()

    sizes = [yaw(state) for state in (2, 3, 5, 8)]
    assert all(1.15 * low < high for low, high in pairwise(sizes))


def test_long_crests_from_ahead_give_no_yaw_and_a_long_ship_yaws_less():
    def yaw(length, from_deg):
        sea = {"state": 5, "wave_from_deg": from_deg, "wave_spread_deg": 0}
        rows = drift({"sea": sea, "ship": {"length_m": length}}, ONE_KNOT_A_TICK, seconds=100)
        return rows["wave_yaw_deg"].std()

    assert yaw(50, 0) < 1e-6 < yaw(300, 45) < yaw(50, 45) / 3


def test_forces_are_the_pressure_summed_over_a_box():
    """Beside a plain quadrature. The difference of two opposite seas leaves the drift out."""
    sea = {"wave_height_m": 1, "wave_period_s": 10, "wave_from_deg": 130, "wave_spread_deg": 0}
    config = load_config("ferry", {"sea": sea})
    ship, state = config.ship.build(0.05, FLOATS), config.sea.waves()
    length, beam, draught, mass, gm = config.ship.dimensions()
    ours, opposite = (
        np.array(WaveField(state._replace(height=height), config.ship, 0).effects(ship, 7.0, 0.0))
        for height in (1.0, -1.0)
    )
    _, yaw, X, Y, K, N = ((ours - opposite) / 2)[:, 0]

    unit, towards = components("jonswap", 0), -50 * DEG
    omega = unit.frequency * math.tau / 10
    k, cells = omega**2 / G, (np.arange(60) + 0.5) / 60
    x, y, z = (each[..., None] for each in np.meshgrid(cells - 0.5, cells[1::3] - 0.5, cells[1::3]))
    along = x * length * math.cos(towards) + y * beam * math.sin(towards)
    push = mass * G * k * unit.amplitude / 4 * np.exp(-k * z * draught)
    push = push * np.sin(k * along - omega * 7 + unit.phase)
    force, moment = push.mean((0, 1, 2)), (push * x * length).mean((0, 1, 2)) * math.sin(towards)
    assert pytest.approx(force.sum() * np.array([math.cos(towards), math.sin(towards)]), 0.02) == (
        X,
        Y,
    )
    assert pytest.approx(gm) == K / Y
    met = 1 - k * ship.speed * math.cos(towards) / omega
    assert N / (moment * (1 - met**2) / (1 + met**2)).sum() == pytest.approx(1, abs=0.02)
    free = -moment / (mass * length**2 / 12) / omega**2
    assert yaw == pytest.approx((free * 2 / (1 + met**2)).sum(), rel=0.02)


def test_a_beam_sea_rolls_a_hull_and_sets_it_to_leeward():
    sea = {"state": 5, "wave_from_deg": 90}
    rows = simulate("ferry", {"sea": sea, "event": [], "loop": {"rate_hz": 5, "duration_s": 300}})
    assert 1 < rows["roll_deg"].std() < 8
    assert rows["sway_m_s"].mean() < -0.02


def test_short_waves_push_as_on_a_wall():
    sea = {"wave_height_m": 0.5, "wave_period_s": 1.5, "wave_from_deg": 270, "wave_spread_deg": 0}
    config = load_config("dp-vessel", {"sea": sea})
    field, ship = WaveField(config.sea.waves(), config.ship, 0), config.ship.build(0.05, FLOATS)
    sway = np.mean([field.effects(ship, time, 0.0)[3][0] for time in np.arange(0, 600, 0.31)])
    assert sway == pytest.approx(RHO * G * (0.5 / 4) ** 2 * 80, rel=0.03)


def test_a_storm_moves_a_vessel_on_station():
    def farthest(state):
        trial = {"sea": {"state": state}, "event": [], "loop": {"rate_hz": 5, "duration_s": 120}}
        rows = simulate("dp-vessel", trial)
        return np.hypot(rows["north_m"], rows["east_m"]).max()

    assert farthest(2) < 1 < 5 < farthest(9)


def test_waves_die_away_with_depth():
    def yaw(depth_m):
        sea = {"wave_height_m": 0.3, "wave_from_deg": 45}
        trial = {"sea": sea, "ship": {"depth_m": depth_m}}
        config = load_config("auv-6dof", trial)
        field, ship = WaveField(config.sea.waves(), config.ship, 0), config.ship.build(0.02, FLOATS)
        return np.std([field.effects(ship, time, 0.0)[1][0] for time in range(50)])

    assert yaw(20) < yaw(1) / 50


@pytest.mark.parametrize("ship", ["demo", "bulk-carrier"])
def test_following_seas_cost_an_autopilot_that_filters_too_much(ship):
    kp, kd, slow_s = {"demo": (1.0, 6.0, 12.0), "bulk-carrier": (1.5, 30.0, 30.0)}[ship]

    def error(filter_s, from_deg):
        order = 0.0

        def autopilot(state):
            nonlocal order
            wanted = -(kp * state.heading + kd * state.yaw_rate) / DEG
            order += (wanted - order) * 0.5 / filter_s
            return order

        trial = {"sea": {"state": 5, "wave_from_deg": from_deg}, "event": []}
        rows = simulate(ship, trial, {"loop": {"rate_hz": 2, "duration_s": 900}}, order=autopilot)
        return np.sqrt(np.mean(rows["heading_deg"] ** 2))

    following = error(slow_s, 160) - error(2, 160)
    assert following > 0.3 * error(2, 160)
    assert following > 1.5 * (error(slow_s, 0) - error(2, 0))
