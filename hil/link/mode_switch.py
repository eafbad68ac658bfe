"""Engages an autopilot or puts it in standby, safely also by a key that toggles."""

import math
from collections.abc import Callable
from typing import Literal

from hil.link.commands import CommandSettings, messages
from hil.link.protocols.interface import OneMessage
from hil.link.states import States

MAX_TRIES = 3

Progress = Literal["confirmed", "waiting", "unconfirmed", "refused"]


class ModeSwitch:
    """One change of mode. A command goes out only while the reported mode differs.

    The caller's clock may be the ship's or the wall's.
    """

    def __init__(
        self,
        commands: CommandSettings,
        states: States,
        send: Callable[[list[OneMessage]], None],
        engage: bool,
    ) -> None:
        self.tries = 0
        self._commands, self._states, self._send, self._engage = commands, states, send, engage
        self._seen, self._sent_at = 0, -math.inf

    @property
    def is_as_asked(self) -> bool:
        return self._states.engaged == self._engage

    def step(self, now: float) -> Progress:
        """`unconfirmed` is for an autopilot that has not reported its mode at all."""
        states, confirm_s = self._states, self._commands.confirm_s
        is_news, self._seen = states.mode_reports != self._seen, states.mode_reports
        # A slow autopilot may have taken only the first press, and the next would undo it.
        doubtful = self.tries > 1 and self._commands.may_toggle
        taken = now - self._sent_at >= confirm_s * (2 if doubtful else 1)
        if states.engaged is None:
            if not (self.tries or self._commands.may_toggle):
                self._press(now)
            return "unconfirmed"
        if self.is_as_asked:
            pending = states.mode_change_pending = doubtful and not taken
            return "waiting" if pending else "confirmed"
        if is_news and taken:  # an earlier report may have crossed the command
            if self.tries == MAX_TRIES:
                return "refused"
            self._press(now)
        return "waiting"

    def _press(self, now: float) -> None:
        self.tries, self._sent_at = self.tries + 1, now
        self._states.mode_change_pending = self._states.engaged is not None
        self._states.mode_is_stale = True
        self._send(messages(self._commands.engage if self._engage else self._commands.standby))
