"""What describes a sea, and what it gives. This needs no numpy."""

from typing import NamedTuple

Effects = list[list[float]]
"""The value and the rate of: elevation, yaw, and then either helm or X, Y, K and N."""


class SeaState(NamedTuple):
    """In SI and radians."""

    height: float
    period: float
    towards: float
    spread: float
    spectrum: str
    yaw: float | None

    @property
    def has_waves(self) -> bool:
        return self.height + (0.0 if self.yaw is None else abs(self.yaw)) > 0

    def mirrored(self) -> "SeaState":
        """About its mean direction."""
        return self._replace(spread=-self.spread, yaw=None if self.yaw is None else -self.yaw)
