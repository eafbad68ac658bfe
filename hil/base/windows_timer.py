"""Waiting on time under Windows, whose usual timer ticks only every 15.6 ms."""

import select
import struct
import sys
from collections.abc import Sequence
from time import perf_counter, sleep

TIMER_TICK_S = 0.016
POLL_S = 0.0005  # the step of the high-resolution timer, on which Python sleeps

_PROCESS_POWER_THROTTLING = 4
_EXECUTION_SPEED, _IGNORE_TIMER_RESOLUTION = 1, 4


def select_on_time(
    readers: Sequence[int], writers: Sequence[int], errors: Sequence[int], timeout_s: float
) -> tuple[list[int], list[int], list[int]]:
    """`select` may time out a whole tick late, so the last tick is spent in short sleeps."""
    deadline = perf_counter() + timeout_s
    ready = select.select(readers, writers, errors, max(timeout_s - TIMER_TICK_S, 0.0))
    while not any(ready) and (left := deadline - perf_counter()) > 0:
        sleep(min(left, POLL_S))
        ready = select.select(readers, writers, errors, 0.0)
    return ready


def request_fine_timer() -> None:
    """A tick of 1 ms for this process's other waits, such as one thread's for another."""
    if sys.platform == "win32":
        import ctypes

        ctypes.WinDLL("winmm").timeBeginPeriod(1)
        # Windows 11 would ignore that, and slow the process down, since it shows no window.
        state = struct.pack("III", 1, _EXECUTION_SPEED | _IGNORE_TIMER_RESOLUTION, 0)
        this_process = ctypes.c_void_p(-1)
        if set_information := getattr(ctypes.WinDLL("kernel32"), "SetProcessInformation", None):
            set_information(this_process, _PROCESS_POWER_THROTTLING, state, len(state))
