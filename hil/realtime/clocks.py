"""The two ways to wait for a tick. Both serve the port while they wait."""

from collections.abc import Callable
from time import perf_counter

from hil.base.scheduler_alarm import SchedulerAlarm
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
_WAKE_S = 60e-6  # from the end of a sleep until the loop has set its alarm again
_REST_S = 250e-6  # after the loop has run, the scheduler owes the core to others for this long
_PHASE_S = 400e-6  # Linux's own timer ticks on whole milliseconds, and may take the core then
_IDLE_SPIN_S = 160e-6  # more would take over 30 % of a core at 1 kHz
_SPIN_MARGIN, _SPIN_STEP = 6, 1.02  # the spin settles at this many times a sleep's usual overshoot
_FIRST_WORK_S = 200e-6
_LEAD_MARGIN = 1.4
_COLD_S = 12e-6  # more for a tick whose core has meanwhile run something else, such as the recorder
_RISE, _FALL = 1.018, 0.998  # such steps settle where one tick in ten needs longer


class RealTimeClock:
    """Frame k is due at start + k·dt. Its tick starts earlier by `lead`, which follows the time
    that recent ticks have needed. The clock sleeps until just before that, and then spins."""

    def __init__(
        self, rate_hz: float, serve: Serve, fifo: bool = False, alarm: SchedulerAlarm | None = None
    ) -> None:
        self._period, self._serve, self._alarm = 1 / rate_hz, serve, None if fifo else alarm
        # A core wakes more slowly from a long sleep, and a long period can afford more spinning.
        self._spin = min(max(self._period / 25, SLEEP_OVERSHOOT_S), 1e-3)
        self._min_spin, self._max_spin = self._spin, max(self._spin, _IDLE_SPIN_S)
        if fifo:  # or nothing else would ever run on this core
            self._max_spin = min(self._max_spin, self._period / 4)
            self._spin = self._min_spin = min(self._spin, self._max_spin)
        self._cold = min(_COLD_S, self._period / 80)  # a faster loop hardly leaves its core
        self._max_work = (MAX_LEAD_SHARE * self._period - self._cold) / _LEAD_MARGIN
        self._usual_work = min(self._spin / 2, _FIRST_WORK_S)
        self.start = self.due = self.lead = self._began = self._work = 0.0

    def wait(self, tick: int) -> float:
        """Returns how late the tick starts, in seconds. Tick 0 starts the clock."""
        usual = self._usual_work * (_RISE if self._work > self._usual_work else _FALL)
        self._usual_work = min(usual, self._max_work)
        self.lead, now = self._usual_work * _LEAD_MARGIN + self._cold, perf_counter()
        if not tick:
            self.start = now + self._spin + self.lead
            self.start += (_PHASE_S - self.start) % 1e-3
        self.due = self.start + tick * self._period
        begin, alarm = self.due - self.lead, self._alarm
        while True:  # at least once, or a loop that has fallen behind would never hear an order
            left = begin - now
            budget = min(max(int(left * _JUNK_BYTES_S), MIN_BYTES), READ_BYTES)
            self._serve(min(left - self._spin, MAX_SLEEP_S), budget)
            now = perf_counter()
            sleep_s = begin - now - self._spin
            if alarm and self._set_alarm(alarm, sleep_s):
                alarm = None
            if left > self._spin and sleep_s < 0:
                self._follow_overshoot(-sleep_s)
            if begin - now < _POLL_S:
                break
        while (now := perf_counter()) < begin:
            pass
        self._began = now
        return now - begin

    def _follow_overshoot(self, overshoot_s: float) -> None:
        """An idle core wakes slowly. A busy one is awake, and a long spin there may lose it."""
        step = _SPIN_STEP if overshoot_s * _SPIN_MARGIN > self._spin else 1 / _SPIN_STEP
        self._spin = min(max(self._spin * step, self._min_spin), self._max_spin)

    def _set_alarm(self, alarm: SchedulerAlarm, sleep_s: float) -> bool:
        """For just after the loop should next have run. Returns whether its sleep is over."""
        if sleep_s > 0:
            alarm.set(sleep_s + _WAKE_S, _REST_S)
            return False
        # The write wakes others, and so does a quick answer. The next sleep may not be cut short.
        until_due_s = max(sleep_s + self._spin + self.lead, 0.0)
        next_wake_s = self._period - self.lead - self._spin + _WAKE_S
        alarm.set(until_due_s + _REST_S, max(next_wake_s - _REST_S, _REST_S))
        return True

    def hold(self) -> None:
        """The tick's frame is ready. Returns when it is due."""
        due, self._work = self.due, perf_counter() - self._began
        while perf_counter() < due:
            pass


class LockstepClock:
    """Tick k+1 starts when sequence k has been echoed, so no tick is ever late."""

    start = 0.0

    def __init__(self, inbox: Inbox, timeout_s: float, serve: Serve, silence: SilenceWatch) -> None:
        self._inbox, self._timeout_s = inbox, timeout_s
        self._serve, self._silence = serve, silence

    def wait(self, tick: int) -> float:
        awaited, waited = (tick - 1) % SEQUENCES, 0.0
        while tick and self._inbox.last_echo != awaited:
            if waited > self._timeout_s:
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
        silence = f"The autopilot did not answer sequence {sequence} in {self._timeout_s:g} s."
        if self._silence.is_allowed:
            remedy = "Lockstep needs the echo also during a fault, with or without an order."
            return TrialEnded.invalid("no-echo-in-fault", f"{silence} {remedy}", final=True)
        return self._silence.fault("no-echo", f"{silence} {self._inbox.echo_trouble}".strip())
