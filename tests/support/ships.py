"""Ships for tests, and a way to steer one with no gear."""

import tomllib
from importlib.resources import files
from itertools import pairwise

import msgspec

from hil.base.maths import FLOATS
from hil.plant.ships import SHIPS
from hil.plant.ships.interface import Weather

MARINER = {"model": "nomoto2", "K": 0.185, "T1": 118.0, "T2": 7.8, "T3": 18.5}
COASTER = {
    "model": "clarke",
    "length_m": 100.0,
    "beam_m": 12.0,
    "draught_m": 6.0,
    "block_coefficient": 0.55,
    "rudder_area_m2": 12.0,
    "speed_kn": 7 * 3600 / 1852,
}


def preset_ship(name):
    return tomllib.loads((files("bench_configs") / f"{name}.toml").read_text("utf-8"))["ship"]


def ship_settings(table=(), **keys):
    table = dict(table) | keys
    settings = msgspec.convert(table, SHIPS.get(table.get("model", "nomoto1")))
    settings.check()
    return settings


def steer(ship, rudder, weather=None):
    """Take the ship through these rudder angles, one a row. Gives its yaw rate and heading."""
    rates, headings = [ship.yaw_rate], [ship.heading]
    for before, after in pairwise(rudder):
        ship.step((before,), (after,), weather or Weather())
        rates.append(ship.yaw_rate)
        headings.append(ship.heading)
    return rates, headings


def build_ship(table=(), dt=0.05, **keys):
    return ship_settings(table, **keys).build(dt, FLOATS)
