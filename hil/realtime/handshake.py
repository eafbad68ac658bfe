"""Repeats the initial state on an open link, until the autopilot gives an order."""

import math
from collections.abc import Callable, Sequence
from time import perf_counter

from hil.base.errors import PortError
from hil.base.state import FIRST_CONNECT_SEQUENCE, SEQUENCES, State
from hil.link.inbox import Inbox
from hil.link.link import Link
from hil.link.settings import LinkSettings
from hil.realtime.quiet_line import QuietLine

MAX_CONNECT_HZ = 20.0  # more would only pile up in front of a board that is still booting
REPEAT_OPENING_S = 2.0
REOPEN_S = 0.1
SETTLE_S = 0.25
LINGER_S = 0.05
MAX_UNANSWERED = 2


class Handshake:
    """Repeats a state on an open link until the autopilot answers, for trials and `hil check`.

    `poll` is called after each wait, and may raise. A descriptor in `also` cuts a wait short.
    """

    def __init__(
        self,
        link: Link,
        settings: LinkSettings,
        rate_hz: float,
        state: State,
        poll: Callable[[], None],
        also: Sequence[int] = (),
    ) -> None:
        self.link, self.offers = link, 0
        self.offered_at = self.line_free_at = -math.inf
        self._settings, self._state, self._poll, self._also = settings, state, poll, also
        self._period = 1 / min(rate_hz, MAX_CONNECT_HZ)
        self._opening_heard = False
        self._next_opening = self._draining_s = 0.0
        self._quiet = QuietLine(link, settings, perf_counter())

    def await_order(self, deadline: float, give_up: Callable[[], bool] = lambda: False) -> bool:
        """Whether a valid order came. If so, no frame is left in a queue."""
        inbox = self.link.inbox
        self._draining_s = 0.0  # the bench's own backlog does not use up the autopilot's time
        self._quiet.end_by(deadline)
        while not (inbox.link_is_up and self._settle()):
            if perf_counter() > deadline + self._draining_s or give_up():
                return False
            awaits_first_reading = inbox.polled_echo is None
            self.repeat_state()
            if awaits_first_reading and inbox.polled_echo == self._state.sequence:
                self.offer()  # that reading never counts, but it shows that the device has started
        if not self._opening_heard:  # the board may have been booting when it went out
            self.link.begin()
            self.offer()
            self._settle()
        if inbox.heard_counts or inbox.signals:
            self.listen(LINGER_S)  # for lines that follow the echo
            inbox.keep_standing()
        return True

    def outwait_bootloader(self) -> None:
        """Send nothing for `link.boot_quiet_s`, or until the autopilot is heard."""
        self._quiet.keep_quiet(self._settings.boot_quiet_s, perf_counter())
        while self.link.quiet:
            self.serve(math.inf)

    def repeat_state(self) -> None:
        if self.link.quiet:
            return self.serve(math.inf)
        inbox, now = self.link.inbox, perf_counter()
        if now >= self._next_opening:
            self._opening_heard = not self.link.begin() or inbox.link_is_up
            self._next_opening = now + REPEAT_OPENING_S
        if self._opening_heard and inbox.link_is_up:
            self._next_opening = math.inf
        if now >= self.next_offer(self._period):
            self.offer()
        answered = inbox.last_answered
        self.serve(self.next_offer(self._period))
        if inbox.last_answered != answered and _unanswered(inbox) > MAX_UNANSWERED:
            self._drain_by_echo()

    def next_offer(self, period_s: float) -> float:
        return max(self.offered_at + period_s, self.line_free_at)

    def offer(self) -> None:
        state, tap, now = self._state, self.link.tap, perf_counter()
        state.sequence = max((state.sequence + 1) % SEQUENCES, FIRST_CONNECT_SEQUENCE)
        before = tap.bytes_sent
        self.link.offer(state, now)
        self.offered_at, self.offers = now, self.offers + 1
        self.line_free_at = now + self._settings.line_time_s(tap.bytes_sent - before)

    def serve(self, until: float) -> None:
        self.link.serve(min(until - perf_counter(), REOPEN_S), self._also)
        self._quiet.update(perf_counter(), self.line_free_at)
        self.link.port.check()
        self._poll()

    def listen(self, seconds: float) -> None:
        """Offer nothing for a while."""
        until = perf_counter() + seconds
        while perf_counter() < until:
            self.serve(until)

    def _settle(self) -> bool:
        """Let the first order's echo come, which may show it stale, and queued frames drain."""
        inbox, until = self.link.inbox, perf_counter() + SETTLE_S
        while inbox.last_answered is None and perf_counter() < until:
            self.serve(until)
        if inbox.last_answered is not None:
            self._drain_by_echo()
        elif not inbox.echoes:
            self._drain_by_count()
        return inbox.link_is_up

    def _drain_by_echo(self) -> None:
        """Wait for the echo of the last frame, for as long as echoes keep coming.

        If they stop, that frame may have been lost, so another goes out. The time-out doubles
        each time, or a slow autopilot would never catch up.
        """
        inbox, started, timeout_s = self.link.inbox, perf_counter(), SETTLE_S
        added, min_unanswered, until = 0, _unanswered(inbox), started + timeout_s
        while inbox.last_answered != inbox.last_sent:
            self.serve(until)
            if _unanswered(inbox) - added < min_unanswered:
                min_unanswered, until = _unanswered(inbox) - added, perf_counter() + timeout_s
            elif perf_counter() >= until:
                max_timeout_s = self._settings.timeout_s or REPEAT_OPENING_S
                if min_unanswered <= 0 or timeout_s > max_timeout_s:
                    break
                before = _unanswered(inbox)
                self.offer()
                added, timeout_s = added + _unanswered(inbox) - before, 2 * timeout_s
                until = perf_counter() + timeout_s
        self._draining_s += perf_counter() - started

    def _drain_by_count(self) -> None:
        """With no echo, wait until the orders stop, or there has been one for each frame.

        An autopilot that orders at a rate of its own never stops, so it still gets a few frames.
        """
        inbox, quiet_s = self.link.inbox, max(SETTLE_S, self._period)
        deadline = perf_counter() + self._settings.connect_timeout_s
        until = next_offer = perf_counter() + quiet_s
        while inbox.orders < self.offers and (now := perf_counter()) < min(until, deadline):
            if now >= next_offer:
                self.offer()
                next_offer = now + 1.6 * quiet_s
            before = inbox.orders
            self.serve(min(until, next_offer))
            if inbox.orders != before:
                until = perf_counter() + quiet_s


class SteppedHandshake(Handshake):
    """With a virtual board, whose time passes only with each state. Nothing is decided by the
    wall clock, so the board is in the same state at tick 0 of every run."""

    def await_order(self, deadline: float, give_up: Callable[[], bool] = lambda: False) -> bool:
        while self._next_opening < math.inf:
            if self.link.clock() > deadline or give_up():
                return False
            self.repeat_state()
        self.link.inbox.keep_standing()
        return True

    def repeat_state(self) -> None:
        link, inbox = self.link, self.link.inbox
        if link.clock() >= self._next_opening or (
            inbox.link_is_up and self._next_opening < math.inf
        ):
            link.begin()
            self._next_opening = math.inf if inbox.link_is_up else link.clock() + REPEAT_OPENING_S
        self.offer()
        until = perf_counter() + self._settings.connect_timeout_s
        while inbox.last_answered != self._state.sequence:
            if perf_counter() > until:
                raise PortError(
                    f"{link.port.address} does not answer as a virtual board does. With link.pins, "
                    'link.command must be like ["virtual-board", "firmware.hex"].'
                )
            self.serve(until)


def handshake_for(settings: LinkSettings) -> type[Handshake]:
    return SteppedHandshake if settings.steps_device else Handshake


def _unanswered(inbox: Inbox) -> int:
    """How many frames have gone out since the one last echoed."""
    if inbox.last_sent is None or inbox.last_answered is None:
        return 0
    return (inbox.last_sent - inbox.last_answered) % (SEQUENCES - FIRST_CONNECT_SEQUENCE)
