"""Gets a waiting process back onto a busy core, with no privilege. Only for 64-bit Linux.

The scheduler chooses again only when some task wakes on a core, or at the kernel's tick, which may
be 4 ms away. A process that is passed over as it wakes, or is preempted, waits that long even if it
has a short time slice. So a helper process sleeps on the same core, and a timer wakes it if the
process has not run by when it should have. The helper does nothing: its waking is what counts.
"""

import ctypes
import os
import struct
import subprocess
import sys
from contextlib import suppress

from hil.base import system

_HELPER_SLICE_S = 3e-3  # a long one, or it would go before the process that it is to help
_HELPER = """
import os, select, sys
timer = int(sys.argv[1])
print(flush=True)
while 0 not in select.select([0, timer], (), ())[0]:
    try:
        os.read(timer, 8)
    except BlockingIOError:  # it was set again meanwhile
        pass
"""
_CLOCK_MONOTONIC = 1
_TIMER_SPEC = struct.Struct("llll")  # seconds and nanoseconds, of the interval and the first expiry


class SchedulerAlarm:
    """The helper ends with `close`, or with this process. Raises `OSError` if it cannot start."""

    def __init__(self) -> None:
        libc = ctypes.PyDLL(None)
        self._set_timer, self._current_cpu, self._cpu = libc.timerfd_settime, libc.sched_getcpu, -1
        self._timer = libc.timerfd_create(_CLOCK_MONOTONIC, os.O_NONBLOCK | os.O_CLOEXEC)
        if self._timer < 0:
            raise OSError("no timer")
        self._helper = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _HELPER, str(self._timer)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[self._timer],
        )
        assert self._helper.stdout
        self._helper.stdout.readline()
        system.request_slice(_HELPER_SLICE_S, self._helper.pid)

    def set(self, after_s: float, then_every_s: float) -> None:
        """It replaces the times set before. 0 turns it off."""
        every, first = divmod(int(then_every_s * 1e9), 10**9), divmod(int(after_s * 1e9), 10**9)
        self._set_timer(self._timer, 0, _TIMER_SPEC.pack(*every, *first), None)
        if (cpu := self._current_cpu()) != self._cpu:
            self._cpu = cpu
            with suppress(OSError, ValueError):
                os.sched_setaffinity(self._helper.pid, {cpu})

    def close(self) -> None:
        self._helper.communicate()
        os.close(self._timer)
