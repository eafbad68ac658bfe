"""Radians and SI inside; degrees and knots in files, on screen and on the wire."""

import math

DEG = math.pi / 180
KNOT = 1852 / 3600
NAUTICAL_MILE = 1852.0
GRAVITY = 9.81


def short_way(angle: float) -> float:
    """The same angle within ±π. It works on arrays too."""
    return (angle + math.pi) % math.tau - math.pi


def compass_deg(angle: float, decimals: int) -> float:
    """Degrees from 0 up to 360. Rounding comes first, so that 359.96 never prints as 360.0."""
    return round(angle / DEG % 360, decimals) % 360


def significant(value: float, digits: int) -> float:
    """Rounded to this many significant digits."""
    return float(f"{value:.{digits}g}")
