"""Everything before tick 0: open the port, and repeat the initial state until the pilot answers."""

import copy
import math
from collections.abc import Callable
from itertools import cycle
from time import perf_counter

from hil.base.errors import PortError
from hil.base.state import FIRST_CONNECT_SEQUENCE, SEQUENCES, State
from hil.link.inbox import Inbox
from hil.link.link import FASTEST_CONNECT_HZ, REPEAT_OPENING_S, Link
from hil.link.link_diagnosis import HEARD_BYTES, explain_silence
from hil.link.ports import PortAbsent
from hil.link.settings import LinkSettings
from hil.realtime.endings import TrialEnded
from hil.realtime.parent import Parent
from hil.record.summary import LinkFigures

REOPEN_S = 0.1
SETTLE_S = 0.25
LINGER_S = 0.05
MAX_UNANSWERED = 2


class Connector:
    """After `connect`, or an exception from it, `link` is the open link if there is one."""

    def __init__(
        self, settings: LinkSettings, rate_hz: float, state: State, parent: Parent
    ) -> None:
        self.link: Link | None = None
        self._settings, self._parent, self._state = settings, parent, copy.copy(state)
        self._period = 1 / min(rate_hz, FASTEST_CONNECT_HZ)
        self._sequences = cycle(range(FIRST_CONNECT_SEQUENCE, SEQUENCES))
        self._heard = b""
        self._opening_heard = False
        self._next_opening = self._next_offer = self._draining_s = 0.0
        self._offers = 0

    def connect(self, open_link: Callable[[], Link]) -> Link:
        """A port that is missing, or drops off as a board reboots, gets until the time-out."""
        deadline = perf_counter() + self._settings.connect_timeout_s
        while True:
            try:
                self.link = open_link()
                self._await_start(self.link, deadline)
                return self.link
            except PortError as error:
                if self.link:
                    self.link.port.close()
                may_return = self.link or isinstance(error, PortAbsent)
                self.link = None
                if not may_return or perf_counter() > deadline:
                    raise
                self._parent.tell(f"Waiting for {self._settings.port}")
                self._parent.listen(REOPEN_S)

    def figures(self) -> LinkFigures:
        tap, rejected = self._parent.tap, self.link.inbox.rejected if self.link else {}
        return LinkFigures(
            rejected=dict(rejected), bytes_sent=tap.bytes_sent, bytes_received=tap.bytes_received
        )

    def _await_start(self, link: Link, deadline: float) -> None:
        settings, inbox, parent = self._settings, link.inbox, self._parent
        self._next_opening = self._next_offer = perf_counter()
        self._offers = 0
        if settings.start != "order":
            self._await_person(link)
            deadline = perf_counter() + settings.connect_timeout_s
        self._draining_s = 0.0  # the bench's own backlog does not use up the autopilot's time
        parent.tell(f"Waiting for the first order on {link.port.address}")
        while not (link.inbox.link_is_up and self._settle(link)):
            if perf_counter() > deadline + self._draining_s:
                raise TrialEnded.invalid(
                    "no-first-order", *explain_silence(settings, self._heard, inbox)
                )
            self._repeat_state(link)
        if not self._opening_heard:  # the board may have been booting when it went out
            link.begin()
            self._offer(link)
            self._settle(link)
        if inbox.heard_counts or inbox.signals:
            self._linger(link)
            inbox.keep_standing()

    def _await_person(self, link: Link) -> None:
        parent, patience_s = self._parent, self._settings.start_timeout_s
        by_enter, deadline = self._settings.start == "enter", perf_counter() + patience_s
        parent.tell("Waiting for Enter" if by_enter else "Waiting for the pilot to engage")
        while not (parent.said_go if by_enter else link.inbox.is_engaged):
            if perf_counter() > deadline:
                awaited = "Enter was not pressed" if by_enter else "The pilot did not engage"
                raise TrialEnded.invalid(
                    "not-started",
                    f"{awaited} in {patience_s:g} s (link.start_timeout_s).",
                    *(() if by_enter else self._why_not_engaged(link)),
                )
            self._repeat_state(link)

    def _why_not_engaged(self, link: Link) -> list[str]:
        if not self._heard:
            return explain_silence(self._settings, self._heard, link.inbox)
        return [
            "It must report that itself: in HTD's steering mode, or by a signal named `engaged`. "
            'For one that cannot, set link.start = "enter".'
        ]

    def _settle(self, link: Link) -> bool:
        """Let the first order's echo come, which may show it stale, and queued frames drain."""
        inbox, until = link.inbox, perf_counter() + SETTLE_S
        while inbox.last_answered is None and perf_counter() < until:
            self._serve(link, until)
        if inbox.last_answered is not None:
            self._drain_by_echo(link)
        elif not inbox.echoes:
            self._drain_by_count(link)
        return inbox.link_is_up

    def _drain_by_echo(self, link: Link) -> None:
        """Wait for the echo of the last frame, for as long as echoes keep coming.

        If they stop, that frame may have been lost, so another goes out. The patience doubles
        each time, or a slow autopilot would never catch up.
        """
        inbox, started, patience_s = link.inbox, perf_counter(), SETTLE_S
        added, fewest, until = 0, _unanswered(inbox), started + patience_s
        while inbox.last_answered != inbox.last_sent:
            self._serve(link, until)
            if _unanswered(inbox) - added < fewest:
                fewest, until = _unanswered(inbox) - added, perf_counter() + patience_s
            elif perf_counter() >= until:
                if fewest <= 0 or patience_s > (self._settings.timeout_s or REPEAT_OPENING_S):
                    break
                before = _unanswered(inbox)
                self._offer(link)
                added, patience_s = added + _unanswered(inbox) - before, 2 * patience_s
                until = perf_counter() + patience_s
        self._draining_s += perf_counter() - started

    def _drain_by_count(self, link: Link) -> None:
        """With no echo, wait until the orders stop, or there has been one for each frame.

        An autopilot that orders at a rate of its own never stops, so it still gets a few frames.
        """
        inbox, quiet_s = link.inbox, max(SETTLE_S, self._period)
        deadline = perf_counter() + self._settings.connect_timeout_s
        until = next_offer = perf_counter() + quiet_s
        while inbox.orders < self._offers and (now := perf_counter()) < min(until, deadline):
            if now >= next_offer:
                self._offer(link)
                next_offer = now + 1.6 * quiet_s
            before = inbox.orders
            self._serve(link, min(until, next_offer))
            if inbox.orders != before:
                until = perf_counter() + quiet_s

    def _linger(self, link: Link) -> None:
        """For lines that follow the echo."""
        until = perf_counter() + LINGER_S
        while perf_counter() < until:
            self._serve(link, until)

    def _offer(self, link: Link) -> None:
        self._state.sequence = next(self._sequences)
        self._offers += 1
        link.offer(self._state, perf_counter())

    def _repeat_state(self, link: Link) -> None:
        now = perf_counter()
        if now >= self._next_opening:
            self._opening_heard = not link.begin() or link.inbox.link_is_up
            self._next_opening = now + REPEAT_OPENING_S
        if self._opening_heard and link.inbox.link_is_up:
            self._next_opening = math.inf
        if now >= self._next_offer:
            self._offer(link)
            self._next_offer = now + self._period
        answered = link.inbox.last_answered
        self._serve(link, self._next_offer)
        if link.inbox.last_answered != answered and _unanswered(link.inbox) > MAX_UNANSWERED:
            self._drain_by_echo(link)

    def _serve(self, link: Link, until: float) -> None:
        parent = self._parent
        try:
            link.serve(min(until - perf_counter(), REOPEN_S), [parent.pipe.fileno()])
            link.port.check()
        finally:
            self._heard = (self._heard + parent.tap.unread_input())[-HEARD_BYTES:]
            parent.hand_over(self.figures())
        parent.check_backlog()
        parent.listen()


def _unanswered(inbox: Inbox) -> int:
    """How many frames have gone out since the one last echoed."""
    if inbox.last_sent is None or inbox.last_answered is None:
        return 0
    return (inbox.last_sent - inbox.last_answered) % (SEQUENCES - FIRST_CONNECT_SEQUENCE)
