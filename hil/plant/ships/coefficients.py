"""The coefficients of a Nomoto-type ship: fixed, from a speed table, or non-dimensional."""

from itertools import pairwise
from typing import ClassVar, cast

import msgspec

from hil.base.errors import SettingError
from hil.base.maths import FLOATS, Maths, anywhere
from hil.base.settings import NotNegative
from hil.base.units import KNOT
from hil.plant.ships.interface import STOPPED, ShipSettings

Coefficient = float | list[float]


class CoefficientSettings(ShipSettings, kw_only=True):
    """A model whose `symbols` are each a number, a list by speed, or given as `SYMBOL_prime`."""

    runs_on_arrays = True
    symbols: ClassVar[dict[str, str]]  # with their units; K, then the slow time constant

    speeds_kn: list[NotNegative] = []
    """The rising speeds of a table. A coefficient that is a list has a value for each: it is
    linear between them, and held beyond the ends."""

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
            ship_length_s = cast(float, self.length_m) / xp.maximum(speed, STOPPED)
            return prime / ship_length_s if symbol == "K" else prime * ship_length_s
        given: Coefficient = getattr(self, symbol)
        if not isinstance(given, list):
            return given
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
                f"is a list of {len(given)}, and speeds_kn of {len(self.speeds_kn)}. "
                "Give one number, or a value for each speed.",
            )
        if min(given) < 0 < max(given):
            raise self._wrong(symbol, "changes sign, so it would be 0 between two speeds.")
