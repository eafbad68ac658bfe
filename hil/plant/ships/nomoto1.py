"""First-order Nomoto: T·ṙ + r = K·δ."""

from typing import ClassVar, Literal

from hil.base.maths import Maths
from hil.plant.integrators import INTEGRATORS, Vector
from hil.plant.ships.coefficients import Coefficient, CoefficientSettings
from hil.plant.ships.interface import Ship, Weather


class Nomoto1Settings(CoefficientSettings, kw_only=True):
    """First-order Nomoto: T·ṙ + r = K·δ."""

    symbols: ClassVar[dict[str, str]] = {"K": "1/s", "T": "s"}

    method: Literal["bilinear", "euler", "rk4"] = "bilinear"
    """The integrator."""
    K: Coefficient = 0.25
    """Steady yaw rate for each degree of rudder, in 1/s."""
    T: Coefficient = 10.0
    """Time constant in s. A course-unstable ship has K and T both negative."""
    K_prime: float | None = None
    """K′, in place of K. Then K = K′·U/L follows the speed U, with L from `length_m`."""
    T_prime: float | None = None
    """T′, in place of T. Then T = T′·L/U."""

    def build(self, dt: float, xp: Maths) -> Ship:
        return Nomoto1(self, dt, xp)

    def fastest_pole(self) -> float:
        return 1 / abs(self.nomoto()[1])

    def nomoto(self) -> tuple[float, float]:
        K, T, *_ = self.at_start()
        return K, T

    def _check_values(self, values: list[float]) -> None:
        self._check_signs(values[0], values[1], "T")


class Nomoto1(Ship):
    def __init__(self, settings: Nomoto1Settings, dt: float, xp: Maths) -> None:
        super().__init__(settings, dt, xp)
        self._settings = settings
        self._integrate = INTEGRATORS.get(settings.method)
        self.set_speed(self.speed)

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self._K, self._T, *self._nonlinear = self._settings.coefficients(speed, self.xp)
        ratio = 2 * self._T / self.dt
        self._decay, self._gain = (ratio - 1) / (ratio + 1), self._K / (ratio + 1)

    def step(self, before: Vector, after: Vector, weather: Weather) -> None:
        rate = self.yaw_rate
        if self._integrate:
            self.heading, self.yaw_rate = self._integrate(
                self._slope, (self.heading, rate), before, after, self.dt
            )
        else:
            self.yaw_rate = self._decay * rate + self._gain * (before[0] + after[0])
            self.heading = self.heading + (rate + self.yaw_rate) * (self.dt / 2)
        self._sail(weather)

    def _slope(self, state: Vector, inputs: Vector) -> Vector:
        rate = state[1]
        return rate, (self._K * inputs[0] - rate) / self._T
