"""Simulated logs of many kinds of ship, for `benchmarks.identify`. A seed gives a fleet."""

import math
from itertools import product

import numpy as np

from hil.config.sources import Layer
from hil.trial.load import load_config
from tests.support.hulls import autopilot, sail, turn, zigzag

SHIPS = {  # a preset, and other keys. Those that are named here or in VARIED differ with the seed.
    "kvlcc2": ("kvlcc2", {}),
    "tanker": ("tanker", {}),
    "stable hull": ("kvlcc2", {"Nr": -0.062, "Nv": -0.11, "rudder_area_m2": 0.07}),
    "mariner": ("mariner", {}),
    "ferry": ("ferry", {}),
    "frigate": ("frigate", {}),
    "unstable": ("bulk-carrier", {"model": "norrbin", "K": -0.06, "T": -70.0, "n3": -6.0}),
    "second order": ("frigate", {"model": "nomoto2", "K": 0.15, "T1": 30.0, "T2": 3.0, "T3": 8.0}),
    "small craft": ("motor-boat", {"K": 0.5, "T": 2.0}),
}
VARIED = {"mmg": ("Nr", "Nv", "Yv", "Nvvr", "Nrrr", "f_alpha"), "abkowitz": ("Nr", "Nv", "Nd")}
SEAS = ("basin", "sensors", "wind", "wind and waves")
ZIGZAGS = ((10, 10), (-20, 20), (15, 3), (-30, 10), (35, 20))  # rudder, and heading to reverse at


def _ship(name, rng):
    preset, keys = SHIPS[name]
    ship = load_config(preset).ship
    keys = {key: getattr(ship, key) for key in VARIED.get(ship.model, ())} | keys
    varied = {k: v if k == "model" else v * rng.uniform(0.9, 1.1) for k, v in keys.items()}
    layers = [preset, Layer(name, {"ship": varied | {"speed_kn": ship.speed_kn}})]
    turn_s = sail(layers, turn(10, 0, to_deg=10))["t_s"][-1]
    rate_hz = max(30 / turn_s, 10.1 * load_config(*layers).ship.fastest_pole())
    return [*layers, Layer("rate", {"loop": {"rate_hz": rate_hz}})], turn_s, ship


def _weather(sea, ship, turn_s, rng):
    """A wind of 1.5 to 2.5 times the ship's speed, and waves of a third of its length or more."""
    keys = {}
    if "wind" in sea:
        keys = {"wind_kn": ship.speed_kn * rng.uniform(1.5, 2.5), "gust_pct": 20.0}
        keys |= {"wind_from_deg": rng.uniform(0, 360), "gust_time_s": turn_s * rng.uniform(0.5, 2)}
    if "waves" in sea:
        period = min(10, math.sqrt(ship.length_m * rng.uniform(0.35, 1) / 1.56))
        keys |= {"wave_period_s": period, "wave_height_m": period**2 / 35}
        keys |= {"wave_from_deg": keys["wind_from_deg"]}
    return Layer("sea", {"sea": keys, "seed": int(rng.integers(10**6))})


def _logged(rows, sea, delay_s, rng):
    """Time, heading, rudder and yaw rate in degrees, as the sensors give them."""
    time = rows["t_s"] - rows["t_s"][0]
    heading, rate = (
        np.interp(time - delay_s, time, rows[name]) for name in ("heading_deg", "yaw_rate_deg_s")
    )
    noise = rng.normal(size=(3, len(time))) * (0.01 if sea == "basin" else 0.15)
    noise *= [[1], [1], [np.std(rate) / 3]]
    log = np.array([heading, rows["rudder_deg"] + rng.normal(0, 0.5), rate]) + noise
    log[:2] = log[:2].round(3 if sea == "basin" else 1)
    return np.array([time, *log])


def fleet(seed):
    """By ship and sea, the logs of five zig-zags, a turn and course changes under an autopilot."""
    rng, logs = np.random.default_rng(seed), {}
    for name, sea in product(SHIPS, SEAS):
        layers, turn_s, ship = _ship(name, rng)
        reversals = int(rng.integers(2, 5) if sea == "basin" else rng.integers(4, 7))
        helms = {f"zig-zag {d}/{h}": zigzag(d, h, reversals) for d, h in ZIGZAGS}
        helms["turn"] = turn(25, turn_s)
        helms["autopilot"] = autopilot(turn_s, [0, *rng.uniform(-30, 30, 4).cumsum()])
        delay_s = turn_s * rng.uniform(0.03, 0.12) * (sea == "sensors")
        logs[name, sea] = {}
        for run, helm in helms.items():
            weather = _weather(sea, ship, turn_s, rng)
            lead = (turn_s / 2, rng.uniform(-4, 4)) if sea == "basin" else (0, 0)
            rows = sail([*layers, weather], helm, *lead, limit_s=40 * turn_s)
            logs[name, sea][run] = _logged(rows, sea, delay_s, rng)
    return logs
