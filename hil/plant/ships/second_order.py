"""Linear steering with two states: what `nomoto2`, `clarke` and a linearised `mmg` share."""

import cmath
from abc import abstractmethod
from typing import NamedTuple

from hil.base.maths import Maths
from hil.plant.integrators import INTEGRATORS, Derivative, Vector
from hil.plant.ships.interface import Ship, ShipSettings, Weather


class Steering(NamedTuple):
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
        return min(self.rd, self.drive, self.damping) > 0

    def fastest_pole(self) -> float:
        mean = self.damping / 2
        spread = cmath.sqrt(mean * mean - self.determinant)
        return max(abs(mean + spread), abs(mean - spread))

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


class SecondOrderSettings(ShipSettings, kw_only=True):
    runs_on_arrays = True

    def steering(self) -> Steering:
        """On a straight course at `speed_kn`."""
        raise NotImplementedError

    def fastest_pole(self) -> float:
        return self.steering().fastest_pole()

    def nomoto(self) -> tuple[float, float]:
        return self.steering().nomoto()

    def yaw_response(self, s: complex) -> complex:
        return self.steering().response(s)


class SecondOrderShip(Ship):
    def __init__(self, settings: ShipSettings, dt: float, xp: Maths) -> None:
        super().__init__(settings, dt, xp)
        self._second = 0.0
        self._integrate = INTEGRATORS.get(settings.method, self._bilinear)
        self.set_speed(self.speed)

    @abstractmethod
    def _steering_at(self, speed: float) -> Steering: ...

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self._steering = self._steering_at(speed)

    def step(self, before: Vector, after: Vector, weather: Weather) -> None:
        self.heading, self.yaw_rate, self._second = self._integrate(
            self._slope, (self.heading, self.yaw_rate, self._second), before, after, self.dt
        )
        self._sail(weather, self._course())

    def _course(self) -> float:
        return self.heading

    def _slope(self, state: Vector, inputs: Vector) -> Vector:
        rr, rx, rd, xr, xx, xd = self._steering
        (_, r, x), rudder = state, inputs[0]
        return r, rr * r + rx * x + rd * rudder, xr * r + xx * x + xd * rudder

    def _bilinear(
        self, slope: Derivative, state: Vector, before: Vector, after: Vector, dt: float
    ) -> Vector:
        """The trapezoid rule, solved: (I − A·dt/2)·change = dt·slope at the mean rudder."""
        rr, rx, _, xr, xx, _ = self._steering
        _, dr, dx = slope(state, ((before[0] + after[0]) / 2,))
        half = dt / 2
        keep_r, keep_x = 1 - rr * half, 1 - xx * half
        scale = dt / (keep_r * keep_x - rx * xr * half * half)
        heading, r, x = state
        new_r = r + (keep_x * dr + rx * half * dx) * scale
        return heading + (r + new_r) * half, new_r, x + (keep_r * dx + xr * half * dr) * scale
