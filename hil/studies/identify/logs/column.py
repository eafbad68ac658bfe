"""What a reader hands on, and what a user can tell it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hil.base.errors import UsageError, suggest
from hil.base.units import DEG, KNOT
from hil.record.samples import Array

_ANGLES = {"deg": DEG, "rad": 1.0}
UNITS = {
    "time": {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0},
    "heading": _ANGLES,
    "rudder": _ANGLES,
    "yaw_rate": {"deg/s": DEG, "deg/min": DEG / 60, "rad/s": 1.0},
    "speed": {"kn": KNOT, "m/s": 1.0, "km/h": 1 / 3.6},
}
"""By role, the size of each unit in radians and SI."""

LEFT_OUT = "none"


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


@dataclass(frozen=True)
class LogOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    invert_rudder: bool = False
    from_s: float | None = None
    to_s: float | None = None
    rate_hz: float | None = None

    def __post_init__(self) -> None:
        for option, roles in (("--column", self.columns), ("--unit", self.units)):
            for role in roles.keys() - UNITS.keys():
                raise UsageError(f"{option}: there is no {role!r}. {suggest(role, UNITS)}")
        for role, unit in self.units.items():
            if unit not in UNITS[role]:
                raise UsageError(f"--unit: {role} is not in {unit!r}. {suggest(unit, UNITS[role])}")
