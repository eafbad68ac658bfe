"""The loop's view of its parent process, which records the rows and gives commands."""

from array import array

from hil.base.pipe import Pipe
from hil.link.tap import WireRecorder
from hil.realtime.endings import TrialEnded
from hil.realtime.messages import (
    CheckClock,
    Go,
    MayCheckClock,
    MayEnd,
    RowBatch,
    RunOn,
    Status,
    Stop,
)
from hil.record.summary import Ending, LinkFigures
from hil.sim.events import Event

MAX_BACKLOG_BYTES = 64 << 20


class Parent:
    def __init__(self, pipe: Pipe) -> None:
        self.pipe = pipe
        self.tap = WireRecorder()
        self.rows = array("d")
        self.events: list[Event] = []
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

    def hand_over(self, link: LinkFigures) -> None:
        """Pass on the rows and the wire's bytes so far, without waiting."""
        self.pipe.send(RowBatch(self.rows.tobytes(), self.tap.take(), link))
        del self.rows[:]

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
