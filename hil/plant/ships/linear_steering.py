"""A ship's steering on a straight course, as two linear states, and its fit to any model."""

import cmath
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from hil.base.errors import SettingError
from hil.base.maths import anywhere
from hil.base.units import DEG

TEST_ANGLES = (0.01 * DEG, 5 * DEG)  # the second is for a model with a dead band
SAMPLE_PERIODS_S = tuple(2.0**n for n in range(-7, 10))


class LinearSteering(NamedTuple):
    """ṙ = rr·r + rx·x + rd·δ and ẋ = xr·r + xx·x + xd·δ, where x is the second state."""

    rr: float
    rx: float
    rd: float
    xr: float
    xx: float
    xd: float

    @property
    def determinant(self) -> float:
        """Positive for a course-stable ship."""
        return self.rr * self.xx - self.rx * self.xr

    @property
    def drive(self) -> float:
        """K times the determinant. Unlike K, it is smooth through neutral stability."""
        return self.rx * self.xd - self.xx * self.rd

    @property
    def damping(self) -> float:
        return -(self.rr + self.xx)

    @property
    def steers(self) -> bool:
        """Starboard rudder turns it to starboard, and at most one mode is unstable."""
        return not anywhere((self.rd <= 0) | (self.drive <= 0) | (self.damping <= 0))

    def fastest_pole(self) -> float:
        mean = self.damping / 2
        return abs(abs(mean) + (mean * mean - self.determinant + 0j) ** 0.5)

    def nomoto(self) -> tuple[float, float]:
        """K, and T = T1 + T2 − T3."""
        K, T3 = self.drive / self.determinant, self.rd / self.drive
        T = self.damping / self.determinant - T3
        if T3 * self.fastest_pole() > 1:
            # A T3 past T1 could make that sum 0. The ship is no quicker than its first swing.
            T = K * max(T / K, 1 / self.rd)
        return K, T

    def response(self, s: complex) -> complex:
        return (self.rd * s + self.drive) / (s * s + self.damping * s + self.determinant)


def fit_steering(yaw_rates: Callable[[float, float], list[float]]) -> LinearSteering:
    """`yaw_rates(angle, period)` gives five samples from when the rudder is put over.

    The period doubles until they span enough of the response for its poles to show.
    """
    for angle in TEST_ANGLES:
        for period in SAMPLE_PERIODS_S:
            # To both sides, so that a turn which the ship makes by itself cancels.
            sides = zip(yaw_rates(angle, period), yaw_rates(-angle, period), strict=True)
            rises = [b - a for a, b in pairwise((x - y) / (2 * angle) for x, y in sides)]
            _, second, third, last = rises
            if max(rises) < 0:  # it turns to port
                break
            if min(second, third) <= 0:
                continue
            if last < 0.7 * max(rises) or last / third > max(1.2, 0.99 * third / second):
                return _prony(rises, period)
    raise SettingError(
        "ship.model",
        "this model does not turn to starboard with starboard rudder, or has no time constant. "
        "Check its figures, or give its settings class the methods fastest_pole and nomoto.",
    )


def _prony(rises: list[float], period: float) -> LinearSteering:
    """Each mode's share of the rises shrinks by its own ratio from one sample to the next."""
    a, b, c, d = rises
    spread = a * c - b * b
    if abs(spread) > 1e-4 * b * b:
        mean, product = (a * d - b * c) / spread / 2, (b * d - c * c) / spread
        if min(mean, product) > 0:
            half = cmath.sqrt(mean * mean - product) or 1e-6
            ratios = mean + half, mean - half
            first = (b - a * ratios[1]) / (2 * half)
            g1, g2 = first / (1 - ratios[0]), (a - first) / (1 - ratios[1])
            p1, p2 = (cmath.log(ratio) / period for ratio in ratios)
            rd, drive = -(g1 * p1 + g2 * p2).real, ((g1 + g2) * p1 * p2).real
            return LinearSteering((p1 + p2).real, 1.0, rd, -(p1 * p2).real, 0.0, drive)
    pole = cmath.log(c / b).real / period
    return LinearSteering(pole, 0.0, -pole * (a + b / (1 - c / b)), 0.0, pole, 0.0)
