"""Everything before tick 0: open the port, and repeat the initial state until an order comes."""

import copy
from collections.abc import Callable
from time import perf_counter
from typing import TypeVar

from hil.base.errors import PortError
from hil.base.state import State
from hil.link.link import Link
from hil.link.link_diagnosis import HEARD_BYTES, explain_silence
from hil.link.ports.interface import PortAbsent
from hil.link.settings import LinkSettings
from hil.realtime.endings import TrialEnded
from hil.realtime.engaging import MODE_UNKNOWN, await_person, engage
from hil.realtime.handshake import REOPEN_S, handshake_for
from hil.realtime.parent import Parent, Prompt
from hil.record.summary import LinkFigures

T = TypeVar("T")


def retry_while_absent(
    attempt: Callable[[], T], deadline: float, pause: Callable[[float], None]
) -> T:
    while True:
        try:
            return attempt()
        except PortAbsent:
            if perf_counter() > deadline:
                raise
        pause(REOPEN_S)


class Connector:
    """After `connect`, or an exception from it, `link` is the open link if there is one."""

    def __init__(
        self, settings: LinkSettings, rate_hz: float, state: State, parent: Parent
    ) -> None:
        self.link: Link | None = None
        self.mode_was_unknown = False
        self._settings, self._rate_hz, self._parent = settings, rate_hz, parent
        self._state, self._heard = copy.copy(state), b""
        self._state.sequence = 0

    def connect(self, open_link: Callable[[], Link]) -> Link:
        """A port that is missing, or drops off as a board reboots, gets until the time-out."""
        deadline = perf_counter() + self._settings.connect_timeout_s

        def attempt() -> Link:
            link = self.link = open_link()
            try:
                self._await_start(link, deadline)
            except PortError as error:
                self._hand_over()
                link.port.close()
                self.link = None
                raise PortAbsent(str(error)) from error
            return link

        return retry_while_absent(attempt, deadline, self._pause)

    def figures(self) -> LinkFigures:
        tap, rejected = self._parent.tap, self.link.inbox.rejected if self.link else {}
        return LinkFigures(
            rejected=dict(rejected), bytes_sent=tap.bytes_sent, bytes_received=tap.bytes_received
        )

    def _await_start(self, link: Link, deadline: float) -> None:
        settings, pipe = self._settings, [self._parent.pipe.fileno()]
        handshake = handshake_for(settings)(
            link, settings, self._rate_hz, self._state, self._poll, pipe
        )
        if settings.steps_device:
            deadline = link.clock() + settings.connect_timeout_s
        if settings.commands_in_use.engage:
            self._parent.tell("Engaging the autopilot")
            self.mode_was_unknown = not engage(link, settings, handshake.repeat_state, deadline)
            if self.mode_was_unknown:
                self._parent.pipe.send(Prompt(MODE_UNKNOWN))
            deadline = link.clock() + settings.connect_timeout_s
        if settings.start != "order":
            parent, by_enter = self._parent, settings.start == "enter"
            parent.tell("Waiting for Enter" if by_enter else "Waiting for the autopilot to engage")
            await_person(
                link, settings, handshake.repeat_state, lambda: parent.said_go, lambda: self._heard
            )
            deadline = link.clock() + settings.connect_timeout_s
        self._parent.tell(f"Waiting for the first order on {link.port.address}")
        if not handshake.await_order(deadline):
            code, sentences = explain_silence(settings, self._heard, link.inbox)
            if code == "garbled-line":
                sentences = [" ".join([*sentences, "`hil check` tries the usual rates."])]
            raise TrialEnded.invalid("no-first-order", *sentences)

    def _pause(self, seconds: float) -> None:
        self._parent.tell(f"Waiting for {self._settings.port}")
        self._parent.listen(seconds)

    def _hand_over(self) -> None:
        self._heard = (self._heard + self._parent.tap.unread_input())[-HEARD_BYTES:]
        self._parent.hand_over(self.figures())

    def _poll(self) -> None:
        self._hand_over()
        self._parent.check_backlog()
        self._parent.listen()
