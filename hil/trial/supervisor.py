"""The parent's part while the loop runs: start the processes, record, and pass on commands."""

import signal
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from hil.base.errors import LogError
from hil.base.pipe import Pipe
from hil.config.model import Config
from hil.realtime.loop import log_columns
from hil.realtime.messages import (
    Batch,
    CheckClock,
    ClockChecked,
    Command,
    Ended,
    MayCheckClock,
    MayEnd,
    RunOn,
    Status,
    Stop,
)
from hil.record.folder import COMMAND_LOG
from hil.record.recorder import Recorder, wire_lines
from hil.record.samples import tidy
from hil.record.summary import Ending, LinkFigures, Timing
from hil.sim.events import Event
from hil.trial.autopilot_clock import clock_of
from hil.trial.child import GRACE_S, child, emulator_address, give_job
from hil.trial.control import Control, Watcher
from hil.trial.ending import EndWatch

POLL_S = 0.05
SIGNAL_LAG_S = 0.5  # at a shutdown, the autopilot's program may get its signal before the bench


class Supervisor:
    """After `run`, the attributes say how it went."""

    def __init__(
        self,
        config: Config,
        folder: Path,
        control: Control,
        watchers: Sequence[Watcher],
        live: bool,
    ) -> None:
        self.ending = Ending("invalid", ("The bench's own process ended unexpectedly.",))
        self.timing, self.link = Timing(), LinkFigures()
        self._config, self._folder, self._live = config, folder, live
        self._control = control
        self._columns = log_columns(config.simulation(live=live), config.link, config.context())
        self._log_error: LogError | None = None
        self._end_watch, self._at_rest = EndWatch(), False
        self._watchers = [*watchers, self._end_watch]
        self._clock = clock_of(config)

    def run(self) -> None:
        for watcher in self._watchers:
            watcher.begin(self._config, self._folder, self._columns)
        try:
            self._recorder = Recorder(self._folder, self._columns)
            try:
                self._run_children()
            finally:
                self._recorder.close()
        except LogError as error:
            self._log_error = self._log_error or error
        self._allow_for_signal()
        if self._log_error:
            self.ending = Ending("invalid", (str(self._log_error),))
        self.ending, self.link = self._clock.apply(self.ending, self.link)

    def _allow_for_signal(self) -> None:
        """The signal may have reached the autopilot too, so what it did last does not count."""
        deadline = time.monotonic() + SIGNAL_LAG_S * (self.ending.cause == "program ended")
        while not self._control.signal and time.monotonic() < deadline:
            time.sleep(POLL_S)
        if self._control.signal and not (self._ended_as_meant and self.ending.kind == "completed"):
            self.ending = self._signalled()

    def _run_children(self) -> None:
        with ExitStack() as children:
            emulated = self._config.link.emulated
            # Entered first, so that it is still there for the loop's closing lines.
            emulator = emulated and children.enter_context(child("hil.trial.emulator_main"))
            loop = children.enter_context(child("hil.trial.loop_main"))
            address = None
            if emulator and not (address := emulator_address(emulator, self._config)):
                return
            give_job(loop, (self._config, address, self._folder / COMMAND_LOG, self._live))
            with ExitStack() as self._clock_check:
                self._follow(loop)

    def _follow(self, loop: Pipe) -> None:
        give_up = None
        begun = False  # commands wait until the loop has read its first message
        while not loop.ended:
            for message in loop.wait(POLL_S):
                begun = True
                if isinstance(message, Ended):
                    self.ending, self.timing = message.ending, message.timing
                    return
                if answer := self._answer(message):
                    loop.send(answer)
            while begun and self._control.commands:
                loop.send(self._control.commands.popleft())
            if begun and give_up is None and (ending := self._reason_to_stop()):
                loop.send(Stop(ending))
                give_up = time.monotonic() + GRACE_S
                if ending.kind != "completed":  # which only the loop itself may report
                    self.ending = ending
            if give_up and time.monotonic() > give_up:
                return

    def _answer(self, message: object) -> Command | None:
        match message:
            case Batch():
                self._record(message)
            case Status(text):
                for watcher in self._watchers:
                    watcher.status(text)
            case Event():
                for watcher in self._watchers:
                    watcher.event(message)
            case MayEnd() if not self._at_rest:
                self._at_rest = self._end_watch.may_end()
                return Stop(Ending("completed")) if self._at_rest else RunOn()
            case MayCheckClock():
                self._clock_check.enter_context(self._clock.lock)
                if not (due := self._clock.check_is_due):
                    self._clock_check.close()
                return CheckClock(due)
            case ClockChecked(finding):
                self._clock.record(finding)
                self._clock_check.close()
        return None

    def _record(self, batch: Batch) -> None:
        data = b"" if self._at_rest else batch.rows
        rows = tidy(self._columns, np.frombuffer(data).reshape(-1, len(self._columns)))
        wire, self.link = wire_lines(batch.wire, self._config.link.binary), batch.link
        if not self._log_error:
            try:
                self._recorder.add(rows, wire)
            except LogError as error:
                self._log_error = error
        for watcher in self._watchers:
            watcher.rows(rows, wire, batch.link)

    def _reason_to_stop(self) -> Ending | None:
        control = self._control
        if self._log_error:
            return Ending("invalid", (str(self._log_error),))
        if self._ended_as_meant:
            return Ending("completed")
        if control.signal:
            return self._signalled()
        if control.ended:
            return Ending("interrupted", ("The trial was ended by hand before its time.",))
        return None

    @property
    def _ended_as_meant(self) -> bool:
        by_hand = self._control.ended or self._control.signal == signal.SIGINT
        return by_hand and not self._config.loop.duration_s

    def _signalled(self) -> Ending:
        cause = "interrupted" if self._control.signal == signal.SIGINT else "terminated"
        return Ending("interrupted", (f"The trial was {cause}; the rows so far are saved.",))
