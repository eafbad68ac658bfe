"""Nomoto's and Norrbin's models. Coefficients are fixed, from a speed table, or non-dimensional."""

from itertools import pairwise
from typing import ClassVar, Literal, cast

import msgspec

from hil.base.errors import SettingError
from hil.base.maths import FLOATS, Maths, anywhere
from hil.base.settings import NotNegative, Positive
from hil.base.units import DEG, KNOT
from hil.plant.integrators import INTEGRATORS, Vector
from hil.plant.ships.interface import (
    LINEAR_RANGE,
    MIN_SPEED,
    Ship,
    ShipSettings,
    ValidRange,
    Weather,
)

Coefficient = float | list[float]

HARD_OVER_DEG = 35
_POWERS_OF_SPEED = {"K": 1, "n3": -2}  # and −1 for the time constants


class CoefficientSettings(ShipSettings, kw_only=True):
    """A model whose `symbols` are each a number, a list by speed, or given as `SYMBOL_prime`."""

    runs_on_arrays = True
    usual_range = LINEAR_RANGE
    symbols: ClassVar[dict[str, str]]  # with their units; K, then the slow time constant

    speeds_kn: list[NotNegative] = []
    """The speeds of a table, lowest first. A coefficient that is a list has a value for each speed.
    It is interpolated between them, and constant outside them."""
    design_speed_kn: Positive | None = None
    """The speed at which the coefficients are valid. If it is given, K grows with speed and the
    time constants get shorter. With a table, this applies only outside `speeds_kn`."""

    def scales_with_speed(self) -> bool:
        return self.design_speed_kn is not None or self._prime("K") is not None

    def coefficients(self, speed: float, xp: Maths = FLOATS) -> list[float]:
        """The values of `symbols` at a speed in m/s."""
        return [self._coefficient(symbol, speed, xp) for symbol in self.symbols]

    def at_start(self) -> list[float]:
        return self.coefficients(self.speed_kn * KNOT, self._maths())

    def check(self) -> None:
        if any(low >= high for low, high in pairwise(self.speeds_kn)):
            raise SettingError("ship.speeds_kn", "must rise from each speed to the next.")
        if any(self._prime(symbol) is not None for symbol in self.symbols):
            self._check_primes()
        if self.design_speed_kn is not None:
            self._require_headway()
        for symbol in self.symbols:
            self._check_given(symbol)
        for speed_kn in (self.speed_kn, *self.speeds_kn):
            self._check_values(self.coefficients(speed_kn * KNOT, self._maths()))

    def describe(self) -> str:
        values = zip(self.symbols.items(), self.at_start(), strict=True)
        figures = (f"{symbol} {value:.4g} {unit}" for (symbol, unit), value in values)
        return ", ".join((self.model, *figures))

    def _check_values(self, values: list[float]) -> None:
        """Refuse the coefficients at one speed, if they make no ship."""
        gain, lag, *_ = values
        _, symbol, *_ = self.symbols
        for name, value in (("K", gain), (symbol, lag)):
            if anywhere(value == 0):
                raise self._wrong(name, "cannot be 0. Give the ship's own value.")
        if anywhere((gain < 0) != (lag < 0)):
            raise self._wrong(
                "K" if gain < 0 else symbol,
                f"K and {symbol} differ in sign, so starboard rudder would turn the ship to port. "
                "Make both positive, or both negative for a course-unstable ship.",
            )

    def _wrong(self, symbol: str, problem: str) -> SettingError:
        suffix = "" if self._prime(symbol) is None else "_prime"
        return SettingError(f"ship.{symbol}{suffix}", problem)

    def _prime(self, symbol: str) -> float | None:
        return getattr(self, f"{symbol}_prime", None)

    def _coefficient(self, symbol: str, speed: float, xp: Maths) -> float:
        prime = self._prime(symbol)
        if prime is not None:
            ship_length_s = cast(float, self.length_m) / xp.maximum(speed, MIN_SPEED)
            return prime / ship_length_s if symbol == "K" else prime * ship_length_s
        given: Coefficient = getattr(self, symbol)
        value = self._from_table(given, speed, xp) if isinstance(given, list) else given
        if self.design_speed_kn is None:
            return value
        speed, holds_at = xp.maximum(speed, MIN_SPEED), self.design_speed_kn * KNOT
        if isinstance(given, list):
            holds_at = xp.clip(speed, self.speeds_kn[0] * KNOT, self.speeds_kn[-1] * KNOT)
        return value * (speed / xp.maximum(holds_at, MIN_SPEED)) ** _POWERS_OF_SPEED.get(symbol, -1)

    def _from_table(self, given: list[float], speed: float, xp: Maths) -> float:
        value = given[0]
        for (slow, fast), (low, high) in zip(
            pairwise(self.speeds_kn), pairwise(given), strict=True
        ):
            value = value + (high - low) * xp.clip((speed / KNOT - slow) / (fast - slow), 0, 1)
        return value

    def _check_primes(self) -> None:
        defaults = {field.name: field.default for field in msgspec.structs.fields(self)}
        for symbol in (symbol for symbol in self.symbols if f"{symbol}_prime" in defaults):
            if self._prime(symbol) is None:
                raise SettingError(
                    f"ship.{symbol}_prime",
                    "is missing. Give all the non-dimensional coefficients, or none.",
                )
            if getattr(self, symbol) != defaults[symbol]:
                raise SettingError(f"ship.{symbol}", f"is also given as {symbol}_prime. Keep one.")
        if self.length_m is None:
            raise SettingError("ship.length_m", "is missing. K_prime needs the ship's length.")
        self._require_headway()

    def _check_given(self, symbol: str) -> None:
        given = getattr(self, symbol)
        if given is None and self._prime(symbol) is None:
            raise self._wrong(symbol, f"is missing. {self.model} needs {', '.join(self.symbols)}.")
        if not isinstance(given, list):
            return
        if not given or len(given) != len(self.speeds_kn):
            raise self._wrong(
                symbol,
                f"has {len(given)} values, and speeds_kn has {len(self.speeds_kn)}. "
                "Give one number, or a value for each speed.",
            )
        if min(given) < 0 < max(given):
            raise self._wrong(
                symbol, "changes sign, so it would be 0 between two speeds. Use one sign."
            )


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


class Nomoto1(Ship):
    def __init__(self, settings: Nomoto1Settings, dt: float, xp: Maths) -> None:
        super().__init__(settings, dt, xp)
        self._settings = settings
        self._integrate = INTEGRATORS.get(settings.method)
        self.set_speed(self.speed)

    def set_speed(self, speed: float) -> None:
        if self._settings.scales_with_speed():
            self.yaw_rate = self.yaw_rate * self._slowed_to(speed)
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


class NorrbinSettings(Nomoto1Settings, kw_only=True):
    """Norrbin: T·ṙ + r + n3·r³ = K·δ, with r in °/s and δ in degrees."""

    usual_range = ValidRange()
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
