"""The wind's load on a hull, by Blendermann (1994)."""

import math

from hil.base.maths import Maths
from hil.plant.ships.loads import Load, Windage

AIR_DENSITY = 1.224
LEAD = 0.18  # lengths that the centre of effort moves for each radian off the beam

# The drag from abeam, from ahead and from astern, and the cross-force parameter δ.
COEFFICIENTS = {
    "car-carrier": (0.95, 0.55, 0.60, 0.80),
    "cargo": (0.85, 0.65, 0.55, 0.40),
    "cargo-with-containers": (0.85, 0.55, 0.50, 0.40),
    "container": (0.90, 0.55, 0.55, 0.40),
    "destroyer": (0.85, 0.60, 0.65, 0.65),
    "diving-support": (0.90, 0.60, 0.80, 0.55),
    "drilling": (1.00, 0.85, 0.925, 0.10),
    "ferry": (0.90, 0.45, 0.50, 0.80),
    "fishing": (0.95, 0.70, 0.70, 0.40),
    "lng-tanker": (0.70, 0.60, 0.65, 0.50),
    "offshore-supply": (0.90, 0.55, 0.80, 0.55),
    "passenger-liner": (0.90, 0.40, 0.40, 0.80),
    "research": (0.85, 0.55, 0.65, 0.60),
    "speed-boat": (0.90, 0.55, 0.60, 0.60),
    "tanker": (0.70, 0.90, 0.55, 0.40),
    "tanker-in-ballast": (0.70, 0.75, 0.55, 0.40),
    "tender": (0.85, 0.55, 0.55, 0.65),
}


def air_load(windage: Windage, ahead: float, abeam: float, xp: Maths) -> Load:
    """On a hull that moves through the air at these speeds, forward and to starboard."""
    kind, length, front_area, side_area, side_centre, side_height = windage
    from_abeam, from_ahead, from_astern, cross_force = COEFFICIENTS[kind]
    angle = xp.atan2(abs(abeam), ahead)
    front, side = front_area * xp.where(ahead < 0, from_astern, from_ahead), side_area * from_abeam
    # With no side area the formula has no value, and the front meets plain drag.
    ratio = xp.where(side > 0, front / xp.maximum(side, 1e-12), 1.0)
    divisor = 1 - cross_force / 2 * (1 - ratio) * xp.sin(2 * angle) ** 2
    pressure = -AIR_DENSITY / 2 * xp.hypot(ahead, abeam) / divisor
    force = pressure * side * abeam
    arm = side_centre + LEAD * length * (math.pi / 2 - angle)
    return Load(pressure * front * ahead, force, 0.0, force * side_height, 0.0, force * arm)
