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
        return self.height + (0.0 if self.yaw is None else self.yaw) > 0
