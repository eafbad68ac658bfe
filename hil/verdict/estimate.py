"""A measure that has an uncertainty."""

import math

from msgspec import Struct


class Estimate(Struct, frozen=True):
    """A value with its 95 % uncertainty; or only bounds; or nothing at all."""

    value: float | None = None
    uncertainty: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    @property
    def span(self) -> tuple[float, float]:
        if self.value is not None and self.uncertainty is not None:
            return self.value - self.uncertainty, self.value + self.uncertainty
        return (
            -math.inf if self.at_least is None else self.at_least,
            math.inf if self.at_most is None else self.at_most,
        )

    def __str__(self) -> str:
        if self.value is not None and self.uncertainty:
            decimals = max(1 - math.floor(math.log10(self.uncertainty)), 0)
            return f"{self.value:.{decimals}f} ± {self.uncertainty:.{decimals}f}"
        if self.at_least is None:
            return "unknown"
        if self.at_most is None:
            return f"at least {self.at_least:.3g}"
        return f"between {self.at_least:.3g} and {self.at_most:.3g}"
