"""Norrbin: T·ṙ + r + n3·r³ = K·δ, with r in °/s and δ in degrees."""

from typing import ClassVar, Literal

from hil.base.maths import Maths, anywhere
from hil.base.units import DEG
from hil.plant.integrators import Vector
from hil.plant.ships.coefficients import Coefficient
from hil.plant.ships.interface import Ship
from hil.plant.ships.nomoto1 import Nomoto1, Nomoto1Settings

HARD_OVER_DEG = 35


class NorrbinSettings(Nomoto1Settings, kw_only=True):
    """Norrbin: T·ṙ + r + n3·r³ = K·δ, with r in °/s and δ in degrees."""

    symbols: ClassVar[dict[str, str]] = {"K": "1/s", "T": "s", "n3": "(s/°)²"}

    method: Literal["euler", "rk4"] = "rk4"
    """The integrator."""
    n3: Coefficient | None = None
    """Cubic damping, in (s/°)²: divide a value for rad/s by 3283. It has the sign of T."""

    def build(self, dt: float, xp: Maths) -> Ship:
        return Norrbin(self, dt, xp)

    def fastest_pole(self) -> float:
        # The ship is stiffest in a hard turn. Each term of the damping alone bounds its rate.
        K, T, n3 = map(abs, self.at_start())
        cubic = n3 * (K * HARD_OVER_DEG) ** 2
        return (1 + 3 * self._maths().minimum(cubic, cubic ** (1 / 3))) / T

    def _check_values(self, values: list[float]) -> None:
        super()._check_values(values)
        _, T, n3 = values
        if anywhere(n3 * T < 0):
            raise self._wrong(
                "n3", "differs from T in sign, so it would speed a turn up. Give it the sign of T."
            )


class Norrbin(Nomoto1):
    def _slope(self, state: Vector, inputs: Vector) -> Vector:
        rate = state[1]
        rate_deg_s = rate / DEG
        damping = rate * (1 + self._nonlinear[0] * rate_deg_s * rate_deg_s)
        return rate, (self._K * inputs[0] - damping) / self._T
