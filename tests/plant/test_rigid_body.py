"""The model against closed forms and the laws of mechanics."""

import math

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from hil.base.errors import SettingError
from hil.base.maths import FLOATS, arrays
from hil.base.units import DEG, GRAVITY, KNOT
from hil.plant.ships.loads import Load, Weather
from hil.plant.ships.rigid_body.hull import FREE_AXES
from tests.support.ships import build_ship, preset_ship, ship_settings

AUV, AUV6, DP, FERRY = map(preset_ship, ("auv", "auv-6dof", "dp-vessel", "ferry"))
BARE = {
    "model": "rigid-body",
    "dof": 6,
    "actuators": ["thrust", "moment_n"],
    "speed_kn": 0.0,
    **{"length_m": 2.0, "mass_kg": 50.0, "Ix": 2.0, "Iy": 7.0, "Iz": 6.0},
}


def run(ship, positions, seconds, read=lambda ship: 0.0, weather=None):
    rows = [read(ship)]
    for _ in range(round(seconds / ship.dt)):
        ship.step(positions, positions, weather or Weather())
        rows.append(read(ship))
    return np.array(rows)


@pytest.mark.parametrize(
    ("table", "positions", "speed", "time_constant"),
    [(AUV, (0, 12.0), 1.0, 4.125), (DP, (2e5, 0, 0), 4.0, 108.0)],
)
def test_a_straight_run_from_rest(table, positions, speed, time_constant):
    ship = build_ship(table, dt=time_constant / 50, speed_kn=0.0)
    u, v, r = run(ship, positions, 8 * time_constant, lambda s: (*s.row()[1:], s.yaw_rate)).T
    np.testing.assert_allclose(u, speed * -np.expm1(-np.arange(len(u)) / 50), atol=1e-7)
    assert (np.diff(u) > 0).all()
    assert not v.any() and not r.any()


def test_a_steady_turn_has_a_radius_of_speed_over_yaw_rate():
    ship, helm = build_ship(AUV), (15 * DEG, 20.0)
    run(ship, helm, 60)
    track = run(ship, helm, 40, lambda s: (s.north, s.east))
    assert ship.yaw_rate > 0
    np.testing.assert_allclose(np.ptp(track, axis=0) / 2, ship.speed / ship.yaw_rate, rtol=1e-4)


def between(low, high):
    return st.floats(low, high, allow_subnormal=False)


@st.composite
def moving_hulls(draw, damped=False):
    """A hull with every coupling of M, and its kinetic and potential energy."""
    table = BARE | {"dof": draw(st.sampled_from([3, 4, 6]))}
    table |= {key: draw(between(-40, 0)) for key in ("X_udot", "Y_vdot", "Z_wdot")}
    table |= {key: draw(between(-3, 0)) for key in ("K_pdot", "M_qdot", "N_rdot")}
    table |= {key: draw(between(-2, 2)) for key in ("Y_rdot", "Y_pdot", "Z_qdot", "net_buoyancy_n")}
    table |= {key: draw(between(-0.1, 0.1)) for key in ("xg_m", "zg_m")}
    table |= {key: draw(between(0.001, 0.05)) for key in ("GM_m", "GML_m", "waterplane_m2")}
    if damped:
        keys = "X_u Y_v Z_w K_p M_q N_r X_uu Y_vv Z_ww K_pp M_qq N_rr Y_uv Z_uw K_up M_uq N_ur"
        table |= {key: draw(between(-5, -0.1)) for key in keys.split()}
    ship, free = build_ship(table, dt=0.005), FREE_AXES[table["dof"]]
    velocity = [draw(between(-1, 1)) * (axis in free) for axis in range(6)]
    ship.place(velocity, 0.3 * (table["dof"] > 3), 0.2, 0.0)
    weight, mass = 50 * GRAVITY, np.array(ship.forces.mass)

    def energy(ship):
        nu, tilt = np.array(ship.state[:6]), math.cos(ship.roll) * math.cos(ship.pitch)
        trim = (table["GML_m"] - table["GM_m"]) * math.sin(ship.pitch) ** 2 / 2
        lift = table["net_buoyancy_n"] + 1025 * GRAVITY * table["waterplane_m2"] * ship.depth / 2
        return nu @ mass @ nu / 2 + weight * (table["GM_m"] * (1 - tilt) + trim) + lift * ship.depth

    return ship, energy


@settings(max_examples=40)
@given(moving_hulls())
def test_coriolis_does_no_work_and_energy_is_kept(hull):
    ship, energy = hull
    velocity = ship.state[:6]
    assert np.dot(velocity, ship.forces.coriolis(velocity)) == pytest.approx(0, abs=1e-11)
    energies = run(ship, (0, 0), 1, energy)
    np.testing.assert_allclose(energies, energies[0], rtol=1e-6, atol=1e-8)


@settings(max_examples=30)
@given(moving_hulls(damped=True))
def test_with_damping_energy_only_falls(hull):
    ship, energy = hull
    assert (np.diff(run(ship, (0, 0), 1, energy)) <= 1e-10).all()


def test_a_free_body_keeps_the_momenta_of_its_centre_of_gravity():
    """Newton and Euler, with no use of M: energy alone would miss a wrong sign in it or in C."""
    centre, inertia = np.array([0.2, 0.0, 0.1]), np.array([2.0, 7.0, 6.0])
    ship = build_ship(BARE, dt=0.01, xg_m=0.2, zg_m=0.1, GM_m=1e-15)
    ship.place((1.0, 0.2, -0.3, 0.9, -0.5, 0.7), 0.1, 0.2, 0.0)

    def momenta(ship):
        to_earth = Rotation.from_euler("ZYX", [ship.heading, ship.pitch, ship.roll])
        velocity, spin = np.array(ship.state[:3]), np.array(ship.state[3:6])
        return to_earth.apply([velocity + np.cross(spin, centre), inertia * spin]).ravel()

    found = run(ship, (0, 0), 8, momenta)
    np.testing.assert_allclose(found - found[0], 0, atol=1e-7)


@pytest.mark.parametrize(
    ("keys", "motion", "inertia", "stiffness"),
    [
        ({"dof": 4, "K_pdot": -1.0}, "roll", 3.0, 50 * 0.05),
        ({"K_pdot": -1.0}, "roll", 3.0, 50 * 0.05),
        ({"M_qdot": -3.0}, "pitch", 10.0, 50 * 0.05),
        ({"GML_m": 0.4}, "pitch", 7.0, 50 * 0.4),
        ({"Z_wdot": -30.0, "waterplane_m2": 0.1}, "depth", 80.0, 1025 * 0.1),
    ],
)
def test_natural_periods(keys, motion, inertia, stiffness):
    ship = build_ship(BARE, dt=0.01, GM_m=0.05, **keys)
    ship.place((0.0,) * 6, *(0.001 * (name == motion) for name in ("roll", "pitch", "depth")))
    period = math.tau * math.sqrt(inertia / (stiffness * GRAVITY))
    swing = run(ship, (0, 0), 2 * period, lambda s: getattr(s, motion))
    expected = 0.001 * np.cos(math.tau * np.arange(len(swing)) * ship.dt / period)
    np.testing.assert_allclose(swing, expected, atol=1e-7)


def test_six_degrees_in_the_plane_give_three():
    def track(table, positions):
        ship = build_ship(table, dt=0.02, xg_m=0.05, Y_rdot=1.5, heading_deg=300.0)
        read = lambda s: (s.north, s.east, s.heading, s.yaw_rate, s.speed, s.roll, s.pitch)  # noqa: E731
        return run(ship, positions, 30, read, Weather(0.3, -0.2))

    level = AUV6 | {"zg_m": 0.0, "GM_m": 0.01, "net_buoyancy_n": 0.0}
    flat = track(AUV, (0.3, 20.0))
    assert flat[-1, 2] > 600 * DEG
    np.testing.assert_allclose(track(level, (0.3, 0.0, 20.0)), flat, atol=1e-7)


@pytest.mark.parametrize("dof", [3, 6])
def test_the_linearisation_gives_the_mariners_nomoto_figures(dof):
    """The published matrices, less what C adds. Their M is not quite symmetric, which moves T."""
    L, U = 160.93, 7.7175
    m11, m22, m23, m33 = 840 * L**3, 1546 * L**3, -16 * L**4, 83 * L**5
    mariner = ship_settings(
        {"model": "rigid-body", "dof": dof, "length_m": L, "speed_kn": U / KNOT, "mass_kg": m11},
        **{"Ix": m33, "Iy": m33, "Iz": m33, "Y_vdot": m11 - m22},
        **{"actuators": ["rudder"], "Y_rdot": 9 * L**4, "N_vdot": 23 * L**4},
        **{"Y_uv": -1160 * L**2, "Y_ur": m11 - 499 * L**3, "Y_delta": -278 * L**2},
        **{"N_uv": m22 - m11 - 264 * L**3, "N_ur": m23 - 166 * L**4, "N_delta": 139 * L**3},
    )
    K, T = mariner.nomoto()
    assert pytest.approx(0.185, rel=1e-3) == K
    assert pytest.approx(107.3, rel=0.01) == T
    assert mariner.fastest_pole() == pytest.approx(1 / 7.76, rel=0.01)
    ship = mariner.build(2.0, FLOATS)
    run(ship, (1e-6,), 1500)
    assert ship.yaw_rate == pytest.approx(K * 1e-6, rel=1e-3)
    assert ship.heading == pytest.approx(ship.yaw_rate * (1500 - T), rel=1e-3)


@pytest.mark.parametrize("table", [AUV, AUV6, DP, FERRY])
def test_the_fastest_pole_is_numpys(table):
    hull = ship_settings(table)
    poles = np.linalg.eigvals(np.array(hull.linearised())[:, :9])
    assert hull.fastest_pole() == pytest.approx(abs(poles).max(), rel=1e-5)
    assert poles.real.max() < 1e-6


def test_fins_steady_the_hull_that_the_munk_moment_upsets():
    def stable(table, speed):
        rows = ship_settings(table, speed_kn=speed / KNOT).linearised()
        return np.linalg.eigvals(np.array(rows)[:, :9]).real.max() < 1e-6

    bare = AUV | dict.fromkeys(("Y_uv", "Y_ur", "N_uv", "N_ur"), 0.0)
    assert [stable(bare, speed) for speed in (1.0, 1.03)] == [True, False]
    assert all(stable(AUV, speed) for speed in (0, 1, 3, 10))
    assert 1 / ship_settings(AUV, speed_kn=0.0).fastest_pole() == pytest.approx(0.49, abs=0.005)


@pytest.mark.parametrize("heading", [0.0, 130.0])
@pytest.mark.parametrize("way", [1, -1])
def test_a_loop_passes_through_the_vertical(heading, way):
    ship = build_ship(BARE, dt=0.01, heading_deg=heading)
    rate = way * 90 * DEG  # so that a step ends on the vertical itself
    ship.place((0, 0, 0, 0, rate, 0), 0.0, 0.0, 0.0)
    roll, pitch, yaw = run(ship, (0, 0), 4, lambda s: (s.roll, s.pitch, s.heading)).T
    np.testing.assert_allclose(np.unwrap(pitch), rate * np.arange(401) * 0.01, atol=1e-8)
    np.testing.assert_allclose(yaw, heading * DEG, atol=1e-6)
    np.testing.assert_allclose(roll, 0, atol=1e-6)


def test_the_angles_of_a_tumbling_hull_are_true():
    ship, spin = build_ship(BARE, dt=0.01, Ix=6.0, Iy=6.0), np.array([0.3, 1.5, 0.01])
    ship.place((0, 0, 0, *spin), 0.0, 0.0, 0.0)
    angles = run(ship, (0, 0), 20, lambda s: (s.heading, s.pitch, s.roll))
    true = Rotation.from_rotvec(np.outer(np.arange(len(angles)) * 0.01, spin))
    assert (Rotation.from_euler("ZYX", angles) * true.inv()).magnitude().max() < 1e-6
    upright = true.as_matrix()[:, 2, 2] > 1e-6
    assert (np.cos(angles[upright, 1]) > 0).all(), "upright, the heading is where the bow points"


def test_a_ship_heels_outward_in_a_turn():
    ship = build_ship(FERRY, dt=0.2)
    run(ship, (20 * DEG,), 600)
    u, v, r = ship.state[0], ship.state[1], ship.yaw_rate
    upsetting = 4.5e5 * u * v - 9e6 * u * r + 1.25e6 * v * abs(v) + 1e5 * u * u * 20 * DEG
    assert -15 * DEG < ship.roll < -2 * DEG
    assert math.sin(ship.roll) == pytest.approx(upsetting / (7e6 * GRAVITY * 1.2), rel=1e-3)


def test_a_current_takes_hold_of_a_vessel_on_station_through_its_drag():
    ship = build_ship(DP, dt=0.5, heading_deg=90.0)
    run(ship, (0, 0, 0), 47.5, weather=Weather(current_north=1.0))  # sway's time constant
    assert (ship.north_rate, ship.east_rate) == pytest.approx((1 - 1 / math.e, 0), abs=1e-7)


def test_a_current_only_carries_a_vessel_under_way():
    calm, carried = build_ship(AUV6, dt=0.02), build_ship(AUV6, dt=0.02)
    run(calm, (0.2, 0.1, 15), 5)
    run(carried, (0.2, 0.1, 15), 5, weather=Weather(0.5, -1.0))
    assert carried.row() == calm.row()
    assert (carried.north - calm.north, carried.east - calm.east) == pytest.approx((2.5, -5))


def test_the_logged_terms_add_up_to_the_acceleration():
    ship = build_ship(AUV6, dt=0.002, log_terms=True)
    helm, weather = (0.2, -0.1, 30.0), Weather(wind_load=Load(Y=2, K=0.1), wave_load=Load(1, 2, 3))
    rows = run(ship, helm, 1, lambda s: (*s.state[:6], *s.row()[9:]), weather)
    force = np.array(ship.forces.mass) @ (rows[-1, :6] - rows[-3, :6]) / (2 * ship.dt)
    np.testing.assert_allclose(rows[-2, 6:].reshape(6, 6).sum(axis=0), force, atol=1e-4)


def test_a_speed_event_gives_a_ship_without_thrust_that_speed():
    ship = build_ship(FERRY, dt=0.2)
    ship.set_speed(4.0)
    np.testing.assert_allclose(run(ship, (0,), 60, lambda s: s.speed), 4.0)


@pytest.mark.parametrize("table", [AUV6, DP, FERRY])
def test_arrays_give_what_floats_give(table):
    hull = ship_settings(table)
    numbers = {k: v for k, v in msgspec.structs.asdict(hull).items() if isinstance(v, float)}

    def sailed(scale, xp):
        scaled = {key: value * scale for key, value in numbers.items()}
        ship = msgspec.structs.replace(hull, **scaled).build(0.02, xp)
        positions = [0.2] * len(hull.channels())
        run(ship, positions, 0.5, weather=Weather(0.1, 0.2, wind_load=Load(3.0, 4.0)))
        ship.set_speed(1.0)
        run(ship, positions, 0.5)
        return ship.heading, ship.north, ship.east, *ship.row()

    scales = np.array([0.9, 1.1])
    singly = [sailed(float(scale), FLOATS) for scale in scales]
    np.testing.assert_allclose(np.transpose(sailed(scales, arrays())), singly, rtol=1e-9)


@pytest.mark.parametrize(
    ("table", "key", "words"),
    [
        (AUV | {"Y_vdot": 45.0}, "Y_vdot", "positive definite"),
        (AUV | {"Y_rdot": 28.0}, "N_rdot", "positive definite"),
        (AUV | {"dof": 4}, "Ix", "missing"),
        (AUV | {"N_delta": -10.0}, "N_delta", "starboard"),
        (AUV | {"Y_delta": 900.0}, "Y_v", "signs"),
        (AUV | {"actuators": ["thrust"]}, "actuators", "rudder or moment_n"),
        (AUV6 | {"dof": 3}, "dof", "stern_plane"),
        (AUV6 | {"M_delta": 10.0}, "M_delta", "dives"),
        (AUV6 | {"zg_m": -0.01}, "GM_m", "capsizes"),
        (AUV6 | {"waterplane_m2": 0.1}, "waterplane_m2", "surface"),
        (DP | {"weather_helm_deg": 0.4}, "weather_helm_deg", "rudder"),
        (FERRY | {"speed_kn": 0.0}, "speed_kn", "when the ship moves"),
    ],
)
def test_wrong_settings_name_their_key(table, key, words):
    with pytest.raises(SettingError, match=words) as error:
        ship_settings(table)
    assert error.value.key == f"ship.{key}"
