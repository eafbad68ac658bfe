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

MAX_SLEEP_S = 0.1
MIN_BYTES = 64
MAX_LEAD_SHARE = 0.4  # of the period
_POLL_S = 5e-6  # one look at the port takes about this long, so none is begun later
_JUNK_BYTES_S = 500_000  # a slow guess at how fast the worst input is parsed
_LEAD_MARGIN, _LEAD_GROWTH, _LEAD_DECAY = 1.1, 1.2, 0.998  # the last two are for one tick
_STALL_LEADS = 5  # a tick that takes longer than this was interrupted, which no lead would cure


class RealTimeClock:
    """Frame k is due at start + k·dt. Its tick starts earlier by `lead`, which follows the longest
    that recent ticks have needed. The clock sleeps until just before that, and then spins."""

    def __init__(self, rate_hz: float, serve: Serve, fifo: bool = False) -> None:
        self._period, self._serve = 1 / rate_hz, serve
        # A core wakes more slowly from a long sleep, and a long period can afford more spinning.
        self._spin = min(max(self._period / 50, SLEEP_OVERSHOOT_S), 1e-3)
        if fifo:  # or nothing else would ever run on this core
            self._spin = min(self._spin, self._period / 4)
        self._max_lead = MAX_LEAD_SHARE * self._period
        self.lead = min(self._spin / 2, self._max_lead)
        self.due = self._start = self._began = 0.0
        self._work = self.lead / _LEAD_MARGIN

    def wait(self, tick: int) -> float:
        """Returns how late the tick starts, in seconds. Tick 0 starts the clock."""
        if self._work < _STALL_LEADS * self.lead:
            needed = min(self._work * _LEAD_MARGIN, self.lead * _LEAD_GROWTH, self._max_lead)
            self.lead = max(needed, self.lead * _LEAD_DECAY)
        now = perf_counter()
        if not tick:
            self._start = now + self._spin + self.lead
        self.due = self._start + tick * self._period
        begin = self.due - self.lead
        while True:  # at least once, or a loop that has fallen behind would never hear an order
            left = begin - now
            budget = min(max(int(left * _JUNK_BYTES_S), MIN_BYTES), READ_BYTES)
            self._serve(min(left - self._spin, MAX_SLEEP_S), budget)
            now = perf_counter()
            if begin - now < _POLL_S:
                break
        while now < begin:
            now = perf_counter()
        self._began = now
        return now - begin

    def hold(self) -> None:
        """The tick's frame is ready. Returns when it is due."""
        due, self._work = self.due, perf_counter() - self._began
        while perf_counter() < due:
            pass


class LockstepClock:
    """Tick k+1 starts when sequence k has been echoed, so no tick is ever late."""

    def __init__(
        self, inbox: Inbox, patience_s: float, serve: Serve, silence: SilenceWatch
    ) -> None:
        self._inbox, self._patience_s = inbox, patience_s
        self._serve, self._silence = serve, silence

    def wait(self, tick: int) -> float:
        awaited, waited = (tick - 1) % SEQUENCES, 0.0
        while tick and self._inbox.last_echo != awaited:
            if waited > self._patience_s:
                raise self._no_echo(awaited)
            before = perf_counter()
            self._serve(MAX_SLEEP_S, READ_BYTES)
            if self._inbox.last_echo != awaited:  # a stall of ours is not the autopilot's
                waited += min(perf_counter() - before, MAX_SLEEP_S)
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
