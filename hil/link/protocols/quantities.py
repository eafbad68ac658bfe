"""The numbers that a protocol with a free layout can carry, by name and in wire units."""

import math
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from hil.base.state import SENSORS, Leg, Sensor, State
from hil.base.units import DEG, KNOT
from hil.link.protocols.interface import Context, Need
from hil.link.settings import LinkSettings

# Modbus's default map has its orders in this sequence, so only ever add at the end.
CHANNELS = ("rudder", "stern_plane", "thrust", "force_x", "force_y", "moment_n")

VALID_FLAGS: dict[str, Sensor] = {f"{sensor}_valid": sensor for sensor in SENSORS}
"""Values that are 1 while their sensor is neither off nor invalid."""


class Quantity(NamedTuple):
    unit: str
    read: Callable[[State], float]
    write: Callable[[State, float], None]
    sensor: Sensor | None = None
    wraps: bool = False  # runs from 0 up to 360, so wrap it again after rounding


def _field(name: str, unit: str, to_si: float = 1.0, sensor: Sensor | None = None) -> Quantity:
    get: Callable[[State], float] = attrgetter(name)
    return Quantity(
        unit,
        lambda state: get(state) / to_si,
        lambda state, value: setattr(state, name, value * to_si),
        sensor,
    )


def _bearing(name: str, sensor: Sensor | None = None) -> Quantity:
    get: Callable[[State], float] = attrgetter(name)
    plain = _field(name, "deg", DEG, sensor)
    # Twice, because a tiny negative angle modulo 360 is 360.0.
    return plain._replace(read=lambda state: get(state) / DEG % 360 % 360, wraps=True)


def _write_sequence(state: State, value: float) -> None:
    state.sequence = round(value) if math.isfinite(value) else 0


def leg_of(state: State) -> Leg:
    """The state's leg, for a device side to fill in. It is made on first use."""
    if state.leg is None:
        state.leg = Leg("", "", 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, False)
    return state.leg


QUANTITIES: dict[str, Quantity] = {
    "sequence": Quantity("", attrgetter("sequence"), _write_sequence),
    "time": _field("time", "ms", 0.001)._replace(read=lambda state: round(state.time * 1000, 6)),
    "heading": _bearing("heading", "heading"),
    "yaw_rate": _field("yaw_rate", "deg/s", DEG, "yaw_rate"),
    "rudder": _field("rudder", "deg", DEG, "rudder"),
    "setpoint": _bearing("setpoint"),
    "speed": _field("speed", "kn", KNOT),
    "north": _field("north", "m", sensor="position"),
    "east": _field("east", "m", sensor="position"),
    "surge": _field("surge", "m/s"),
    "sway": _field("sway", "m/s"),
    "heave": _field("heave", "m/s"),
    "depth": _field("depth", "m"),
    "roll": _field("roll", "deg", DEG),
    "pitch": _field("pitch", "deg", DEG),
    "roll_rate": _field("roll_rate", "deg/s", DEG),
    "pitch_rate": _field("pitch_rate", "deg/s", DEG),
    "target_north": _field("target_north", "m"),
    "target_east": _field("target_east", "m"),
    "target_depth": _field("target_depth", "m"),
    "target_speed": _field("target_speed", "kn", KNOT),
    "cross_track": Quantity(
        "m",
        lambda state: state.leg.cross_track if state.leg else 0.0,
        lambda state, value: setattr(leg_of(state), "cross_track", value),
        "position",
    ),
    "wind_speed": _field("wind_speed", "kn", KNOT),
    "wind_angle": _bearing("wind_angle"),
}

_CALLED_FOR: dict[Need, tuple[str, ...]] = {
    "heading": ("heading",),
    "yaw_rate": ("yaw_rate",),
    "rudder": ("rudder",),
    "position": ("north", "east"),
    "route": ("setpoint", "cross_track"),
    "motion": ("roll", "pitch"),
    "station": (
        *("heading", "yaw_rate", "setpoint", "north", "east", "surge", "sway"),
        *("target_north", "target_east"),
    ),
    "depth": ("depth", "heave", "pitch", "pitch_rate", "target_depth"),
    "speed": ("speed", "target_speed"),
    "validity": (),  # flags, which each protocol carries in its own way
}


def needed_quantities(context: Context) -> list[str]:
    """The quantities that the trial's needs call for, in the order of `QUANTITIES`."""
    needed = {name for need in context.needs for name in _CALLED_FOR[need]}
    return [name for name in QUANTITIES if name in needed]


def without_own_setpoint(names: list[str], settings: LinkSettings, context: Context) -> list[str]:
    """A pilot that has a set-point of its own gets none from the bench, except on a route."""
    if settings.setpoint == "bench" or "route" in context.needs:
        return names
    return [name for name in names if name != "setpoint"]
