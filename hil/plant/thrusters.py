"""Thrusters, and the one map from any actuator's position to its force on the hull."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from hil.base.errors import SettingError
from hil.base.maths import Maths
from hil.base.settings import NotNegative, Positive
from hil.base.state import ACTUATORS, AZIMUTHS, MAX_THRUSTERS, THRUSTERS, Channel
from hil.base.units import DEG
from hil.plant.gear import ActuatorSettings, Gear, SlewingGear
from hil.plant.integrators import Vector

FORCES, PLANE = "XYZKMN", "XYN"


class AzimuthSettings(ActuatorSettings, kw_only=True):
    """The steering of an azimuth thruster, which turns without end."""

    unit, to_si = "deg", DEG

    rate_deg_s: float
    limit_deg: float = 90.0  # the longest way to any line of thrust

    def channel(self, name: str) -> Channel:
        return Channel(name, self.unit, self.to_si, limit=360.0, plausible=360.0)

    def build(self, dt: float, xp: Maths) -> Gear:
        return SlewingGear(math.pi, self.rate_deg_s * DEG, self.lag_s, dt, xp)


class ThrusterSettings(ActuatorSettings, kw_only=True):
    """One `[[thruster]]` of a rigid body. The order is a fraction n of full shaft speed, and the
    thrust is `limit_n`·n·|n|. The thrusters of a later config replace all earlier ones."""

    unit, to_si = "pct", 0.01

    kind: Literal["tunnel", "main", "azimuth"]
    """With positive speed, a `tunnel` pushes the hull to starboard, a `main` pushes it ahead, and
    an `azimuth` pushes it in the ordered direction."""
    number: Annotated[int, Meta(ge=1, le=MAX_THRUSTERS)] | None = None
    """Its number in messages and faults, as in `thruster3`; its position in the list if not given.
    NMEA has odd numbers at the bow, and even ones at the stern."""
    x_m: float = 0.0
    """Its position, ahead of the origin."""
    y_m: float = 0.0
    """Its position, to starboard of the origin."""
    z_m: float = 0.0
    """Its position, below the origin."""
    limit_n: Positive
    """Thrust at full speed, either way."""
    limit_rpm: Positive | None = None
    """Full speed. Only an order by TRC in rpm needs it."""
    rate_pct_s: NotNegative = 0.0
    """Fastest change of speed, as a percentage of full speed; 0 for no rate limit."""
    rate_deg_s: NotNegative | None = None
    """How fast an azimuth turns; 12 if not given, and 0 for no rate limit."""

    @property
    def limit_and_rate(self) -> tuple[float, float]:
        return 100.0, self.rate_pct_s

    def channel(self, name: str) -> Channel:
        return replace(super().channel(name), full_rpm=self.limit_rpm)

    def actuators(self) -> dict[str, ActuatorSettings]:
        """By channel: its shaft, and then the steering of an azimuth."""
        assert self.number, "`numbered` fills it in"
        actuators: dict[str, ActuatorSettings] = {THRUSTERS[self.number]: self}
        if self.kind == "azimuth":
            rate = 12.0 if self.rate_deg_s is None else self.rate_deg_s
            actuators[AZIMUTHS[self.number]] = AzimuthSettings(rate_deg_s=rate)
        return actuators

    def effector(self) -> "Effector":
        x, y, z, thrust = self.x_m, self.y_m, self.z_m, self.limit_n
        ahead = thrust, 0.0, 0.0, 0.0, z * thrust, -y * thrust
        abeam = 0.0, thrust, 0.0, -z * thrust, 0.0, x * thrust
        columns = {"tunnel": (abeam,), "main": (ahead,), "azimuth": (ahead, abeam)}[self.kind]
        shaft, *steering = self.actuators()
        return Effector(shaft, columns, "propeller", *steering)


def numbered(thrusters: Sequence[ThrusterSettings]) -> list[ThrusterSettings]:
    """The same, checked, and each with its number."""
    if len(thrusters) > MAX_THRUSTERS:
        raise SettingError("thruster", f"has {len(thrusters)}. Give at most {MAX_THRUSTERS}.")
    found: dict[int, ThrusterSettings] = {}
    for index, thruster in enumerate(thrusters):
        key, number = f"thruster[{index}]", thruster.number or index + 1
        if number in found:
            raise SettingError(f"{key}.number", f"two thrusters have {number}. Give each its own.")
        if thruster.kind != "azimuth" and thruster.rate_deg_s is not None:
            problem = f"is for an azimuth. The rate of a {thruster.kind} is rate_pct_s."
            raise SettingError(f"{key}.rate_deg_s", problem)
        found[number] = replace(thruster, number=number)
    return list(found.values())


class Effector(NamedTuple):
    """What an actuator puts on the hull: an amount, times a column of X, Y, Z, K, M and N.

    The amount is the position p of a `force`, p·|p| for a `propeller`, and |u|·u·p for a `surface`.
    An azimuth at the angle α has cos α of its first column and sin α of its second.
    """

    channel: str
    columns: Sequence[Vector]
    law: Literal["force", "propeller", "surface"]
    azimuth: str = ""  # the channel of α

    def in_plane(self, gear: ActuatorSettings) -> list[Vector]:
        """The X, Y and N of each column, with the gear at its limit."""
        axes = [FORCES.index(axis) for axis in PLANE]
        return [[column[axis] * gear.limit_si for axis in axes] for column in self.columns]


def force_effectors(
    channels: Sequence[str], thrusters: Sequence[ThrusterSettings]
) -> list[Effector]:
    """Those that work at any speed: the thrusters, and the channels that are a force or moment."""
    return [
        Effector(name, [[float(axis in kind.axes) for axis in FORCES]], "force")
        for name, kind in ACTUATORS.items()
        if name in channels and not kind.lifts
    ] + [thruster.effector() for thruster in thrusters]


def controls(effectors: Sequence[Effector], axes: str) -> bool:
    """Whether together they can push on each of these axes without pushing on the others."""
    rows: list[list[float]] = []
    for axis in map(FORCES.index, axes):
        row = whole = [column[axis] for each in effectors for column in each.columns]
        for earlier in rows:  # Gram and Schmidt
            share = sum(a * b for a, b in zip(row, earlier, strict=True))
            row = [a - share * b for a, b in zip(row, earlier, strict=True)]
        if (size := math.hypot(*row)) <= 1e-6 * math.hypot(*whole):
            return False
        rows.append([a / size for a in row])
    return True
