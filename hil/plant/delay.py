"""A pure delay of a whole number of ticks."""

from collections import deque
from typing import Annotated

from msgspec import Meta

DelaySeconds = Annotated[float, Meta(ge=0, le=60)]


class DelayLine:
    def __init__(self, delay_s: float, dt: float, first: float) -> None:
        self._line = deque([first] * round(delay_s / dt))

    def __call__(self, value: float) -> float:
        self._line.append(value)
        return self._line.popleft()
