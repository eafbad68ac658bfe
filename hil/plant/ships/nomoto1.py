"""First-order Nomoto: T·ṙ + r = K·δ."""

from typing import Literal

from hil.base.errors import SettingError
from hil.base.maths import Maths
from hil.plant.integrators import INTEGRATORS, Vector
from hil.plant.ships.interface import Ship, ShipSettings, Weather


class Nomoto1Settings(ShipSettings, kw_only=True):
    """First-order Nomoto: T·ṙ + r = K·δ."""

    method: Literal["bilinear", "euler", "rk4"] = "bilinear"
    K: float = 0.25
    """Steady yaw rate for each degree of rudder, in 1/s."""
    T: float = 10.0
    """Time constant in s. A course-unstable ship has K and T both negative."""

    def check(self) -> None:
        for key, value in (("K", self.K), ("T", self.T)):
            if value == 0:
                raise SettingError(f"ship.{key}", "cannot be 0. Give the ship's own value.")
        if self.K * self.T < 0:
            raise SettingError(
                "ship.K" if self.K < 0 else "ship.T",
                "K and T differ in sign, so starboard rudder would turn the ship to port. "
                "Make both positive, or both negative for a course-unstable ship.",
            )

    def build(self, dt: float, xp: Maths) -> Ship:
        return Nomoto1(self, dt, xp)

    def fastest_pole(self) -> float:
        return 1 / abs(self.T)

    def nomoto(self) -> tuple[float, float]:
        return self.K, self.T

    def describe(self) -> str:
        return f"nomoto1, K {self.K:g} 1/s, T {self.T:g} s"


class Nomoto1(Ship):
    def __init__(self, settings: Nomoto1Settings, dt: float, xp: Maths) -> None:
        super().__init__(settings, dt, xp)
        self._K, self._T = settings.K, settings.T
        self._integrate = INTEGRATORS.get(settings.method)

    def step(self, before: Vector, after: Vector, weather: Weather) -> None:
        rate = self.yaw_rate
        if self._integrate:
            self.heading, self.yaw_rate = self._integrate(
                self._slope, (self.heading, rate), before, after, self.dt
            )
        else:
            ratio = 2 * self._T / self.dt
            self.yaw_rate = ((ratio - 1) * rate + self._K * (before[0] + after[0])) / (ratio + 1)
            self.heading = self.heading + (rate + self.yaw_rate) * (self.dt / 2)
        self._sail(weather)

    def _slope(self, state: Vector, inputs: Vector) -> Vector:
        rate = state[1]
        return rate, (self._K * inputs[0] - rate) / self._T
