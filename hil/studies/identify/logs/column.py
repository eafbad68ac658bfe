"""What a reader hands on, and what a user can tell it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hil.base.errors import UsageError, suggest
from hil.base.units import DEG, KNOT
from hil.record.samples import Array

_ANGLES = {"deg": DEG, "rad": 1.0}
_SPEEDS = {"kn": KNOT, "m/s": 1.0, "km/h": 1 / 3.6}
_PLACES = {"m": 1.0, "km": 1000.0, "deg": 1.0}  # latitude and longitude are charted later
UNITS = {
    "time": {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0, "d": 86400.0},
    "heading": _ANGLES,
    "rudder": _ANGLES,
    "yaw_rate": {"deg/s": DEG, "deg/min": DEG / 60, "rad/s": 1.0},
    "speed": _SPEEDS,
    "surge": _SPEEDS,
    "sway": _SPEEDS,
    "north": _PLACES,
    "east": _PLACES,
}
"""By role, the size of each unit in radians and SI."""

TRACK_ROLES = ("surge", "sway", "north", "east")
LEFT_OUT = "none"


class Reading(NamedTuple):
    """What a message's value is. With no role, it only marks that the message came."""

    source: str
    role: str = ""
    unit: str = ""
    rank: int = 0  # within a role, the least is the best


@dataclass(frozen=True)
class Column:
    """One quantity as it was logged. Only its times have been converted, to seconds."""

    label: str
    unit: str | None  # None where the log does not say
    time: Array
    values: Array


@dataclass(frozen=True)
class Columns:
    by_role: dict[str, Column]
    clock: str  # where the times came from
    notes: list[str] = field(default_factory=list)
    seconds_assumed: bool = False  # nothing gave the time's unit
    standard_units: bool = False  # so a reading that disagrees is the sensor's fault


@dataclass(frozen=True)
class LogOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    invert_rudder: bool = False
    from_s: float | None = None
    to_s: float | None = None
    rate_hz: float | None = None
    with_track: bool = False

    @property
    def roles(self) -> list[str]:
        return [role for role in UNITS if self.with_track or role not in TRACK_ROLES]

    def __post_init__(self) -> None:
        for option, roles in (("--column", self.columns), ("--unit", self.units)):
            for role in roles.keys() - UNITS.keys():
                raise UsageError(f"{option}: there is no {role!r}. {suggest(role, UNITS)}")
        for role, unit in self.units.items():
            if unit not in UNITS[role]:
                raise UsageError(f"--unit: {role} is not in {unit!r}. {suggest(unit, UNITS[role])}")
