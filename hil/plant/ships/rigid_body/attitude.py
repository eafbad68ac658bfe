"""J(η): how a hull's attitude is held, and how it changes. The two ways have the same methods."""

import math
from dataclasses import dataclass

from hil.base.maths import Maths
from hil.base.units import short_way
from hil.plant.integrators import Vector
from hil.plant.ships.rigid_body.matrices import Matrix

_VERTICAL = 1e-9  # the cosine of a pitch at which the bow points to no heading


@dataclass
class Level:
    """Roll and heading, for a hull that is held level fore and aft."""

    xp: Maths

    def from_angles(self, roll: float, pitch: float, heading: float) -> Vector:
        return roll, heading

    def angles(self, attitude: Vector, last_heading: float) -> Vector:
        """Roll, pitch, and a heading that goes on from the last one without wrapping."""
        return attitude[0], 0.0, attitude[1]

    def rotation(self, attitude: Vector) -> Matrix:
        """From the hull's axes to north, east and down."""
        xp, (roll, heading) = self.xp, attitude
        cos, sin, upright, heeled = xp.cos(heading), xp.sin(heading), xp.cos(roll), xp.sin(roll)
        return (
            (cos, -sin * upright, sin * heeled),
            (sin, cos * upright, -cos * heeled),
            (0.0, heeled, upright),
        )

    def rates(self, attitude: Vector, p: float, q: float, r: float) -> Vector:
        return p, r * self.xp.cos(attitude[0])


@dataclass
class Quaternion:
    """Any attitude. The quaternion's length does not matter, so its drift does no harm."""

    xp: Maths

    def from_angles(self, roll: float, pitch: float, heading: float) -> Vector:
        (cr, sr), (cp, sp), (ch, sh) = (
            (self.xp.cos(angle / 2), self.xp.sin(angle / 2)) for angle in (roll, pitch, heading)
        )
        return (
            cr * cp * ch + sr * sp * sh,
            sr * cp * ch - cr * sp * sh,
            cr * sp * ch + sr * cp * sh,
            cr * cp * sh - sr * sp * ch,
        )

    def angles(self, attitude: Vector, last_heading: float) -> Vector:
        xp, (north, east, down) = self.xp, self.rotation(attitude)
        swing = short_way(xp.atan2(east[0], north[0]) - last_heading)
        # Over the top of a loop, pitch goes on past 90°, in place of heading and roll jumping.
        over_the_top = (down[2] < 0) & (abs(swing) > math.pi / 2)
        swing = xp.where(over_the_top, short_way(swing + math.pi), swing)
        heading = last_heading + xp.where(xp.hypot(north[0], east[0]) < _VERTICAL, 0.0, swing)
        cos, sin = xp.cos(heading), xp.sin(heading)
        roll = xp.atan2(north[2] * sin - east[2] * cos, east[1] * cos - north[1] * sin)
        return roll, xp.atan2(-down[0], north[0] * cos + east[0] * sin), heading

    def rotation(self, attitude: Vector) -> Matrix:
        w, x, y, z = attitude
        s = 2 / (w * w + x * x + y * y + z * z)
        return (
            (1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)),
            (s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)),
            (s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)),
        )

    def rates(self, attitude: Vector, p: float, q: float, r: float) -> Vector:
        w, x, y, z = attitude
        return (
            (-x * p - y * q - z * r) / 2,
            (w * p + y * r - z * q) / 2,
            (w * q + z * p - x * r) / 2,
            (w * r + x * q - y * p) / 2,
        )
