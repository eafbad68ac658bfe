"""The closest point of approach to a ship that holds its course and speed.

Positions and velocities are complex numbers, north + i·east, so a bearing is their angle.
"""

import cmath
from dataclasses import dataclass

import msgspec
import numpy as np

from hil.base.units import DEG, KNOT, NAUTICAL_MILE
from hil.studies.manoeuvre.figures import Track

SAME_VELOCITY = 1e-6  # m/s


@dataclass(frozen=True)
class TargetShip:
    """The other ship, at the moment of the order. Bearing and course are true."""

    range_nm: float
    bearing_deg: float
    course_deg: float
    speed_kn: float

    @property
    def position(self) -> complex:
        return cmath.rect(self.range_nm * NAUTICAL_MILE, self.bearing_deg * DEG)

    @property
    def velocity(self) -> complex:
        return cmath.rect(self.speed_kn * KNOT, self.course_deg * DEG)


class ClosestApproach(msgspec.Struct):
    """`tcpa_s` counts from the order. It is negative when the closest point is already past."""

    dcpa_m: float
    dcpa_nm: float
    tcpa_s: float


def standing_on(track: Track, target: TargetShip) -> ClosestApproach:
    """If the ship kept its first course and speed."""
    return _straight(target.position, target.velocity - track.velocity[0], 0.0)


def following(track: Track, target: TargetShip) -> ClosestApproach:
    """If the ship follows the track, and then keeps its last course and speed."""
    apart = target.position + target.velocity * track.time - track.position
    hops = np.diff(apart)
    shares = np.clip(-(apart[:-1] * hops.conj()).real / np.maximum(abs(hops) ** 2, 1e-18), 0, 1)
    distances = abs(apart[:-1] + shares * hops)
    row = int(distances.argmin())
    during = _approach(distances[row], track.time[row] + shares[row] * track.dt)
    later = _straight(apart[-1], target.velocity - track.velocity[-1], track.time[-1])
    if later.tcpa_s > track.time[-1] and later.dcpa_m < during.dcpa_m:
        return later
    past = standing_on(track, target)
    return past if during.tcpa_s == 0 and past.tcpa_s < 0 else during


def _straight(apart: complex, closing: complex, now: float) -> ClosestApproach:
    wait = -(apart / closing).real if abs(closing) > SAME_VELOCITY else 0.0
    return _approach(abs(apart + closing * wait), now + wait)


def _approach(distance: float, time: float) -> ClosestApproach:
    metres = round(float(distance), 3)
    return ClosestApproach(metres, metres / NAUTICAL_MILE, round(float(time), 3) + 0.0)
