"""Thrusters on a rigid body: their forces, drives and faults, and what a vessel can hold."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from hil.base.errors import SettingError
from hil.trial.load import load_config
from tests.support.simulate import LOCKSTEP, run

TUNNEL = {"kind": "tunnel", "x_m": 30, "limit_n": 2e5}
AZIMUTH = {"kind": "azimuth", "x_m": -35, "y_m": 5, "limit_n": 4e5, "rate_deg_s": 10}
MAINS = [{"kind": "main", "y_m": y, "limit_n": 8e5} for y in (-8, 8)]
UNDER_WAY = {"ship": {"speed_kn": 4}, "link": {"protocol": "text"}}


def ordered(order, *layers, seconds=10):
    short = {"event": [], "loop": {"duration_s": seconds}, "ship": {"log_terms": True}}
    config = load_config("supply-vessel", LOCKSTEP, short, *layers)
    idle = dict.fromkeys(config.ship.channels(), 0)
    return run(config, lambda _: idle | order).rows


def fault(kind, target, **more):
    return {"event": [{"at_s": 5, "fault": kind, "target": target, **more}]}


@pytest.mark.parametrize(
    "rpm", [(0, 0, 0, 0, 100, 100), (40, 30, 20, 35, 0, 0), (30, 0, 0, -20, 15, -10)]
)
def test_the_supply_vessel_follows_the_published_linear_model(rpm):
    """Straight ahead, or gently: that model leaves out the Coriolis terms."""
    length, mass = 76.2, 6e6
    s = np.diag([1, 1, length])
    m = mass * s @ [[1.1274, 0, 0], [0, 1.8902, -0.0744], [0, -0.0744, 0.1278]] @ s
    d = s @ [[0.0358, 0, 0], [0, 0.1183, -0.0124], [0, -0.0041, 0.0308]] @ s
    d *= mass * np.sqrt(9.81 / length)
    columns = np.array([[0, 0, 0, 0, 1, 1], [1, 1, 1, 1, 0, 0], [30, 22, -22, -30, 8, -8]])
    gains, full = np.array([3.2] * 4 + [31.2] * 2), np.array([250] * 4 + [160] * 2)

    def slope(time, velocity):
        n = np.array(rpm) * (1 - np.exp(-time))
        return np.linalg.solve(m, columns @ (gains * n * abs(n)) - d @ velocity)

    expected = solve_ivp(slope, (0, 40), [0, 0, 0], rtol=1e-9, atol=1e-12).y[:, -1]
    names = [f"thruster{number}" for number in (1, 3, 2, 4, 6, 8)]
    rows = ordered(dict(zip(names, 100 * np.array(rpm) / full, strict=True)), seconds=40)
    got = rows["surge_m_s"][-1], rows["sway_m_s"][-1], np.radians(rows["yaw_rate_deg_s"][-1])
    assert s @ got == pytest.approx(s @ expected, abs=0.01 * abs(s @ expected).max())


def test_an_azimuth_turns_the_short_way_and_pushes_where_it_points():
    rows = ordered({"thruster1": -50, "azimuth1": 300}, {"thruster": [AZIMUTH, TUNNEL]})
    assert rows["azimuth1_deg"] == pytest.approx(np.maximum(-10 * rows["t_s"], -60))
    x, y = -1e5 * np.cos(np.radians(300)), -1e5 * np.sin(np.radians(300))
    got = [rows[f"control_{axis}"][-1] for axis in ("x_n", "y_n", "n_nm")]
    assert got == pytest.approx([x, y, -35 * y - 5 * x])
    assert rows["thruster1_n"][-1] == pytest.approx(-1e5)


def test_a_thruster_below_the_origin_heels_the_hull():
    hull = {"ship": {"dof": 4, "Ix": 3e8, "GM_m": 2}, "thruster": [TUNNEL | {"z_m": 4}, *MAINS]}
    assert ordered({"thruster1": 100}, hull, seconds=1)["control_k_nm"][-1] == pytest.approx(-8e5)


def test_limit_rate_and_lag_are_each_thrusters_own():
    thrusters = {"thruster": [TUNNEL | {"rate_pct_s": 20}, MAINS[0] | {"lag_s": 2}, MAINS[1]]}
    rows = ordered({"thruster1": 300, "thruster2": -40}, thrusters)
    assert rows["thruster1_pct"] == pytest.approx(np.minimum(20 * rows["t_s"], 100))
    assert rows["thruster2_pct"] == pytest.approx(-40 * (1 - np.exp(-rows["t_s"] / 2)))
    assert not rows["thruster3_pct"].any()


@pytest.mark.parametrize(
    ("kind", "target", "expected"),
    [
        ("power-loss", "thruster1", (0, 100, 100)),
        ("jammed", "thruster1", (49, 100, 100)),
        ("slow", "thruster1", (61.75, 100, 100)),
        ("power-loss", "azimuth1", (100, 49, 100)),
        ("hard-over", "azimuth1", (100, -2, 100)),
    ],
)
def test_each_fails_alone(kind, target, expected):
    thrusters = {"thruster": [each | {"rate_pct_s": 10} for each in (AZIMUTH, TUNNEL)]}
    side = {"side": "port"} if kind == "hard-over" else {}
    order = {"thruster1": 100, "azimuth1": 170, "thruster2": 100}
    rows = ordered(order, thrusters, fault(kind, target, **side))
    got = [rows[name][-1] for name in ("thruster1_pct", "azimuth1_deg", "thruster2_pct")]
    assert got == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("layers", "targets"),
    [
        ([], {"position", "heading"}),
        ([{"thruster": [AZIMUTH, TUNNEL]}], {"position", "heading"}),
        ([UNDER_WAY], {"speed", "heading"}),
        ([UNDER_WAY, {"thruster": [AZIMUTH]}], {"speed", "heading"}),
        ([UNDER_WAY, {"thruster": MAINS}], {"speed", "heading"}),
        ([UNDER_WAY, {"thruster": [TUNNEL]}], {"heading"}),
    ],
)
def test_what_a_vessel_holds_follows_from_its_actuators(layers, targets):
    config = load_config("supply-vessel", *layers)
    assert config.ship.holds().keys() == targets
    assert load_config(config.as_layer()) == config


@pytest.mark.parametrize(
    ("layer", "words"),
    [
        ({"thruster": MAINS[:1]}, "no actuator that can turn"),
        ({"thruster": []}, "no actuator that can turn"),
        ({"thruster": [TUNNEL, TUNNEL | {"number": 1}]}, "two thrusters have 1"),
        ({"thruster": [TUNNEL | {"x_m": 3000}]}, r"x_m.*in metres"),
        ({"thruster": [TUNNEL] * 17}, "at most 16"),
        ({"thruster": [TUNNEL | {"rate_deg_s": 5}]}, "rate_pct_s"),
        ({"thruster": [TUNNEL], "event": [{"at_s": 1, "east_m": 3}]}, "sideways and turn it"),
        ({"ship": {"model": "nomoto1"}}, "rigid-body"),
        ({"ship": {"thruster": [TUNNEL]}}, r"\[\[thruster]]"),
        (fault("power-loss", "thruster5"), "cannot act on thruster5"),
        (fault("off", "thruster1"), "power-loss"),
        (fault("slow", "thruster1"), "rate_pct_s"),
        (UNDER_WAY | {"ship": {"speed_kn": 50}}, "over its 1.597e"),
    ],
)
def test_what_cannot_work_is_refused(layer, words):
    with pytest.raises(SettingError, match=words):
        load_config("supply-vessel", layer)
