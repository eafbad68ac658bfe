"""In lockstep, waits for an answer without sleeping, for as long as that pays.

A program on another core answers in tens of µs, and to sleep and wake again adds several. But if it
is slower, or anything needs this core, a spin only wastes time. So each spin that ends in that way
doubles the number of waits that go without one.
"""

from collections.abc import Callable
from time import perf_counter

MAX_SPIN_S = 60e-6
PREEMPTED_S = 10e-6  # between two looks at the port
MAX_SKIPS = 255


class AnswerSpin:
    def __init__(self, is_silent: Callable[[], bool]) -> None:
        self._is_silent = is_silent
        self._skips = self._skips_left = 0

    def wait(self) -> None:
        if self._skips_left:
            self._skips_left -= 1
        elif self._spin():
            self._skips //= 2
        else:
            self._skips_left = self._skips = min(2 * self._skips + 1, MAX_SKIPS)

    def _spin(self) -> bool:
        """Whether the answer came in time, with the core to this process alone."""
        if not self._is_silent():  # it has run on this core, or the port cannot tell
            return False
        start = before = perf_counter()
        while True:
            is_silent, now = self._is_silent(), perf_counter()
            if now - before > PREEMPTED_S or now - start > MAX_SPIN_S:
                return False
            if not is_silent:
                return True
            before = now
