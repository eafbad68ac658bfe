"""The two ways to wait for a tick. Both serve the port while they wait."""

from collections.abc import Callable
from time import perf_counter

from hil.base.state import SEQUENCES
from hil.base.system import SLEEP_OVERSHOOT_S
from hil.link.inbox import Inbox
from hil.link.link import READ_BYTES
from hil.realtime.endings import SilenceWatch, TrialEnded

Serve = Callable[[float, int], object]
"""Waits for the port for at most so many seconds, and handles at most so many bytes."""

LONGEST_SLEEP_S = 0.1
_DEAF_S = 20e-6  # handling a reply takes about this long, so none is begun later
_JUNK_BYTES_S = 500_000  # a slow guess at how fast the worst input is parsed
MIN_BYTES = 64


class RealTimeClock:
    """Tick k is due at start + k·dt. It sleeps until just before that, and then spins."""

    def __init__(self, rate_hz: float, serve: Serve, fifo: bool = False) -> None:
        self._period, self._serve = 1 / rate_hz, serve
        # A core wakes more slowly from a long sleep, and a long period can afford more spinning.
        self._spin = min(max(self._period / 50, SLEEP_OVERSHOOT_S), 1e-3)
        if fifo:  # or nothing else would ever run on this core
            self._spin = min(self._spin, self._period / 2)
        self._start = 0.0

    def wait(self, tick: int) -> float:
        """Returns how late the tick starts, in seconds. Tick 0 starts the clock."""
        now = perf_counter()
        if not tick:
            self._start = now + self._spin
        due = self._start + tick * self._period
        while True:  # at least once, or a loop that has fallen behind would never hear an order
            left = due - now
            budget = min(max(int(left * _JUNK_BYTES_S), MIN_BYTES), READ_BYTES)
            self._serve(min(left - self._spin, LONGEST_SLEEP_S), budget)
            now = perf_counter()
            if due - now < _DEAF_S:
                break
        while now < due:
            now = perf_counter()
        return now - due


class LockstepClock:
    """Tick k+1 starts when sequence k has been echoed, so no tick is ever late."""

    def __init__(
        self, inbox: Inbox, patience_s: float, serve: Serve, silence: SilenceWatch
    ) -> None:
        self._inbox, self._patience_s = inbox, patience_s
        self._serve, self._silence = serve, silence

    def wait(self, tick: int) -> float:
        awaited, waited, now = (tick - 1) % SEQUENCES, 0.0, perf_counter()
        while tick and self._inbox.last_echo != awaited:
            if waited > self._patience_s:
                raise self._no_echo(awaited)
            self._serve(LONGEST_SLEEP_S, READ_BYTES)
            before, now = now, perf_counter()
            waited += min(now - before, LONGEST_SLEEP_S)  # a stall of ours is not the autopilot's
        return 0.0

    def _no_echo(self, sequence: int) -> TrialEnded:
        if not self._inbox.echoes:
            return TrialEnded.invalid(
                "never-echoes",
                "The autopilot sends orders but no echo, which lockstep needs. Answer each $PHILT "
                'with $PHILA and its sequence number, or set loop.clock = "realtime".',
            )
        silence = f"The autopilot did not answer sequence {sequence} in {self._patience_s:g} s."
        if self._silence.excused:
            remedy = "Lockstep needs the echo also during a fault, with or without an order."
            return TrialEnded.invalid("no-echo-in-fault", f"{silence} {remedy}", final=True)
        return self._silence.fault("no-echo", f"{silence} {self._inbox.echo_trouble}".strip())
