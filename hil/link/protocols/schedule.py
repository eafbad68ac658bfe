"""Which messages are due, when each has a rate of its own."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from hil.base.state import FIRST_CONNECT_SEQUENCE, State

T = TypeVar("T")


class Schedule(Generic[T]):
    """Rates on ship time, or on wall time while connecting, when ship time stands still.

    A message is due once in each of its periods, so skipped ticks cause neither drift nor a burst.
    """

    def __init__(self, rates: Iterable[tuple[T, float]], loop_hz: float) -> None:
        self._rates = [(message, hz if hz < loop_hz else None) for message, hz in rates]
        self._all = [message for message, _ in self._rates]
        self._every_tick = all(hz is None for _, hz in self._rates)
        self._connecting: bool | None = None
        self._wall_start = 0.0
        self._last_periods: list[int] = []

    def due(self, state: State, now: float) -> list[T]:
        if self._every_tick:
            return self._all
        connecting = state.time == 0 and state.sequence >= FIRST_CONNECT_SEQUENCE
        if connecting != self._connecting:
            self._connecting, self._wall_start = connecting, now
            self._last_periods = [-1] * len(self._rates)
        clock = now - self._wall_start if connecting else state.time
        due = []
        for index, (message, hz) in enumerate(self._rates):
            if hz is not None:
                period = int(clock * hz + 1e-6)
                if period == self._last_periods[index]:
                    continue
                self._last_periods[index] = period
            due.append(message)
        return due
