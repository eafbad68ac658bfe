"""Nomoto's second-order model."""

from typing import ClassVar, Literal

from hil.base.maths import Maths, anywhere
from hil.plant.ships.linear_steering import LinearSteering
from hil.plant.ships.nomoto import Coefficient, CoefficientSettings
from hil.plant.ships.second_order import SecondOrderSettings


class Nomoto2Settings(CoefficientSettings, SecondOrderSettings, kw_only=True):
    """Second-order Nomoto: T1·T2·r̈ + (T1 + T2)·ṙ + r = K·(δ + T3·δ̇)."""

    symbols: ClassVar[dict[str, str]] = {"K": "1/s", "T1": "s", "T2": "s", "T3": "s"}

    method: Literal["bilinear", "euler", "rk4"] = "bilinear"
    """The integrator."""
    K: Coefficient | None = None
    """Steady yaw rate for each degree of rudder, in 1/s."""
    T1: Coefficient | None = None
    """The slow time constant in s. A course-unstable ship has K and T1 both negative."""
    T2: Coefficient | None = None
    """The fast time constant in s, above 0."""
    T3: Coefficient | None = None
    """The time constant of the rudder's lead in s, 0 or more."""
    K_prime: float | None = None
    """K′, in place of K. Then K = K′·U/L follows the speed U, with L from `length_m`."""
    T1_prime: float | None = None
    """T1′, in place of T1. Then T1 = T1′·L/U."""
    T2_prime: float | None = None
    """T2′, in place of T2."""
    T3_prime: float | None = None
    """T3′, in place of T3."""

    def steering_at(self, speed: float, xp: Maths) -> LinearSteering:
        """T1·ẋ + x = K·δ and T2·ṙ + r = x + T3·ẋ, so the rudder is never differenced."""
        K, T1, T2, T3 = self.coefficients(speed, xp)
        xx, xd = -1 / T1, K / T1
        return LinearSteering(-1 / T2, (1 + T3 * xx) / T2, T3 * xd / T2, xr=0.0, xx=xx, xd=xd)

    def _check_values(self, values: list[float]) -> None:
        _, _, T2, T3 = values
        if anywhere(T2 <= 0):
            raise self._wrong("T2", "must be above 0. For an unstable ship, make T1 negative.")
        if anywhere(T3 < 0):
            raise self._wrong("T3", "cannot be negative: the ship would first turn the wrong way.")
        super()._check_values(values)
