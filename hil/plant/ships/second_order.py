"""Linear steering with two states: that of `nomoto2` and `clarke`, and of others linearised."""

from hil.base.maths import Maths
from hil.base.units import KNOT
from hil.plant.integrators import INTEGRATORS, Derivative, Vector
from hil.plant.ships.interface import Ship, ShipSettings, Weather
from hil.plant.ships.linear_steering import LinearSteering


class SecondOrderSettings(ShipSettings, kw_only=True):
    runs_on_arrays = True

    def steering_at(self, speed: float, xp: Maths) -> LinearSteering:
        raise NotImplementedError

    def scales_with_speed(self) -> bool:
        """Whether its turn dies away with its speed, as a real hull's does."""
        return True

    def steering(self) -> LinearSteering:
        return self.steering_at(self.speed_kn * KNOT, self._maths())

    def build(self, dt: float, xp: Maths) -> Ship:
        return SecondOrderShip(self, dt, xp)

    def yaw_response(self, s: complex) -> complex:
        return self.steering().response(s)


class SecondOrderShip(Ship):
    def __init__(self, settings: SecondOrderSettings, dt: float, xp: Maths) -> None:
        super().__init__(settings, dt, xp)
        self._settings, self._second = settings, 0.0
        self._integrate = INTEGRATORS.get(settings.method, self._bilinear)
        self.set_speed(self.speed)

    def set_speed(self, speed: float) -> None:
        if self._settings.scales_with_speed():
            share = self._slowed_to(speed)
            self.yaw_rate, self._second = self.yaw_rate * share, self._second * share
        self.speed = speed
        self._steering = self._settings.steering_at(speed, self.xp)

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
