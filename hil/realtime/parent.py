"""The loop's parent process, which records the rows and gives commands, and their messages."""

import struct
from typing import Literal

from msgspec import Struct

from hil.base.bridge import StateChange
from hil.base.pipe import Pipe
from hil.link.tap import Entry, WireRecorder
from hil.realtime.endings import TrialEnded
from hil.record.summary import Ending, LinkFigures, Timing
from hil.sim.events import Event

ClockFinding = Literal["ship", "own", "vouched", "no answer", "no response", "too slow", "erratic"]
"""Whose time the autopilot keeps, or why that could not be told."""

# From the loop. It also sends back, as an `Event`, each one that it added while it ran.


class Status(Struct):
    """What the loop is waiting for, before tick 0."""

    text: str


class Prompt(Struct):
    """Something that the person at the bench must know now."""

    text: str


class RowBatch(Struct):
    rows: bytes  # float64, row after row
    wire: list[Entry]
    link: LinkFigures | None  # only now and then
    states: list[StateChange]


class MayEnd(Struct):
    """The rows so far reach a possible end. The parent answers with `RunOn` or `Stop`."""


class MayCheckClock(Struct):
    """The rows are complete. The parent answers with `CheckClock`."""


class ClockChecked(Struct):
    finding: ClockFinding


class Ended(Struct):
    ending: Ending
    timing: Timing  # without what the rows tell


# To the loop. An `Event` takes effect at the next tick, whatever its `at_s`.


class Go(Struct):
    """A person pressed Enter."""


class RunOn(Struct):
    """The vessel is still closing on its target."""


class CheckClock(Struct):
    wanted: bool


class Stop(Struct):
    ending: Ending


Command = Go | RunOn | CheckClock | Stop | Event


MAX_BACKLOG_BYTES = 64 << 20


class Parent:
    def __init__(self, pipe: Pipe) -> None:
        self.pipe = pipe
        self.tap = WireRecorder()
        self.rows: list[float] = []  # row after row
        self.events: list[Event] = []
        self.states: list[StateChange] = []
        self.said_go = False
        self._status = ""
        self._awaits_answer = self._check_clock = False

    def tell(self, status: str) -> None:
        if status != self._status:
            self._status = status
            self.pipe.send(Status(status))

    def listen(self, timeout_s: float = 0.0) -> None:
        for command in self.pipe.wait(timeout_s):
            match command:
                case Stop(ending):
                    raise TrialEnded(ending)
                case Go():
                    self.said_go = True
                case RunOn():
                    self._awaits_answer = False
                case CheckClock(wanted):
                    self._awaits_answer, self._check_clock = False, wanted
                case Event():
                    self.events.append(command)
        if self.pipe.ended:
            raise TrialEnded(Ending("interrupted"))

    def hand_over(self, link: LinkFigures | None = None) -> None:
        """Pass on the rows and the wire's bytes so far, without waiting."""
        states, self.states = self.states, []
        rows = struct.pack(f"{len(self.rows)}d", *self.rows)
        self.pipe.send(RowBatch(rows, self.tap.take(), link, states))
        self.rows.clear()

    def offer_to_end(self, wait: bool) -> None:
        """In real time the loop cannot wait, so the parent drops the rows that follow an end."""
        self.pipe.send(MayEnd())
        if wait:
            self._await_answer()

    def wants_clock_check(self) -> bool:
        self.pipe.send(MayCheckClock())
        self._await_answer()
        return self._check_clock

    def _await_answer(self) -> None:
        self._awaits_answer = True
        while self._awaits_answer:
            self.pipe.flush()
            self.listen(1.0)

    def check_backlog(self) -> None:
        if self.pipe.backlog > MAX_BACKLOG_BYTES:
            raise TrialEnded.invalid(
                "log",
                "The log could not be written as fast as the rows came. "
                "Use a faster disk, or a lower loop.rate_hz.",
            )
