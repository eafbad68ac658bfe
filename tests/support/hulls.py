"""Manoeuvres of the bench's own ships, as logs for `hil identify`."""

import math

import numpy as np

from hil.base.units import DEG
from hil.config.sources import Layer
from hil.trial.load import load_config
from hil.trial.runner import run_one

SLOW_LOOP = Layer("loop", {"loop": {"rate_hz": 2}})


def zigzag(rudder_deg, heading_deg, reversals):
    side, left = math.copysign(1, rudder_deg), reversals

    def helm(time, heading, rate):
        nonlocal side, left
        if side * heading > heading_deg:
            side, left = -side, left - 1
        return None if left < 0 else side * abs(rudder_deg)

    return helm


def turn(rudder_deg, start_s, to_deg=300):
    return lambda time, heading, _: None if abs(heading) > to_deg else rudder_deg * (time > start_s)


def autopilot(turn_s, courses):
    def helm(time, heading, rate):
        leg = int(time / turn_s / 6)
        return None if leg == len(courses) else 2 * (courses[leg] - heading - 0.8 * turn_s * rate)

    return helm


def sail(layers, helm, lead_s=0.0, lead_deg=0.0, limit_s=3000.0):
    """The bench's rows. The log starts after `lead_s` of rudder, so the ship may be turning."""
    config = load_config(*layers)
    start = []

    def order(state):
        if state.time < lead_s:
            return config.ship.helm_order(lead_deg * DEG)
        start.append(state.heading)
        angle = helm(state.time - lead_s, (state.heading - start[0]) / DEG, state.yaw_rate / DEG)
        return None if angle is None else config.ship.helm_order(angle * DEG)

    rows = run_one(config, order, int(limit_s * config.loop.rate_hz)).rows
    return {name: values[rows["t_s"] >= lead_s] for name, values in rows.items()}


def as_log(rows):
    return np.array([rows[name] for name in ("t_s", "heading_deg", "rudder_deg", "yaw_rate_deg_s")])


def tactical_diameter(layers, rudder_deg):
    rows = sail(layers, turn(rudder_deg, 0, to_deg=185))
    return abs(np.interp(180, np.abs(rows["heading_deg"]), rows["east_m"]))


def save_mariner(folder, seed=0, sea=None, noise=1.0):
    """Two zig-zags and a 35° turn. Noise is 0.1° on heading and rudder, and 1 m on position."""
    rng, paths = np.random.default_rng(seed), []
    for k, helm in enumerate([zigzag(10, 10, 4), zigzag(20, 20, 4), turn(35, 20, to_deg=540)]):
        rows = sail(["mariner", SLOW_LOOP, Layer("sea", {"sea": sea or {}})], helm)
        names = {"t_s": 0, "heading_deg": 0.1, "rudder_deg": 0.1, "north_m": 1, "east_m": 1}
        names |= {"surge_m_s": 0.03, "sway_m_s": 0.03}
        table = [rng.normal(rows[name], size * noise) for name, size in names.items()]
        paths.append(folder / f"{k}.csv")
        np.savetxt(paths[-1], np.transpose(table), "%.3f", ",", header=",".join(names))
    return paths
