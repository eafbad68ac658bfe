"""The parent's part while the loop runs: start the processes, record, and pass on commands."""

import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from hil.base.errors import LogError, ModelError, PortError
from hil.base.pipe import Pipe
from hil.base.system import giving_way, socket_pair
from hil.config.model import Config
from hil.link.ports.memory import MemoryPort
from hil.link.protocols.interface import Autopilot
from hil.realtime.endings import ending_for
from hil.realtime.engaging import closing_time_s
from hil.realtime.parent import (
    CheckClock,
    ClockChecked,
    Command,
    Ended,
    MayCheckClock,
    MayEnd,
    Parent,
    Prompt,
    RowBatch,
    RunOn,
    Status,
    Stop,
)
from hil.record.folder import COMMAND_LOG
from hil.record.recorder import Recorder, wire_lines
from hil.record.samples import Array, tidy
from hil.record.summary import COMPLETED, Ending, LinkFigures, Timing
from hil.sim.events import Event
from hil.trial.assess import series_of
from hil.trial.autopilot_clock import clock_of
from hil.trial.build import link_context, log_columns
from hil.trial.control import Control, Watcher
from hil.trial.loop_job import TrialLoop
from hil.trial.workers import GRACE_S, Workers
from hil.verdict.settling import runs_on

POLL_S = 0.05
LOOP_JOB = "hil.trial.loop_job:loop_job"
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
        self.ending = Ending(
            "invalid", ("The bench's own process ended or stopped unexpectedly.",), code="bench"
        )
        self.timing, self.link = Timing(), LinkFigures()
        self._config, self._folder, self._live = config, folder, live
        self._control = control
        self._columns = log_columns(config, live)
        self._log_error: LogError | None = None
        self._watchers, self._events, self._at_rest = watchers, list(config.event), False
        self._rows: list[Array] = []  # only of a trial that may run on
        self._clock, self._loop_done = clock_of(config), False
        self._loop_hangs = False

    def run(self, workers: Workers, autopilot: Autopilot | None = None) -> None:
        """An `autopilot` steers in this process, in place of what the link names."""
        if failure := self._config.ship.why_not_run():
            self.ending = ending_for(ModelError(failure))
            return
        for watcher in self._watchers:
            watcher.begin(self._config, self._folder, self._columns)
        try:
            self._recorder = Recorder(self._folder, self._columns)
            try:
                place = self._in_thread(autopilot) if autopilot else self._in_worker(workers)
                with place as loop, ExitStack() as self._clock_check, giving_way():
                    self._follow(loop)
            finally:
                self.link.state_changes = self._recorder.state_changes
                self._recorder.close()
        except LogError as error:
            self._log_error = self._log_error or error
        except PortError as error:
            self.ending = ending_for(error)
        self._allow_for_signal()
        if self._log_error:
            self.ending = ending_for(self._log_error)
        self.ending, self.link = self._clock.apply(self.ending, self.link)

    def _allow_for_signal(self) -> None:
        """The signal may have reached the autopilot too, so what it did last does not count."""
        deadline = time.monotonic() + SIGNAL_LAG_S * self.ending.code.startswith("program-")
        while not self._control.signal and time.monotonic() < deadline:
            time.sleep(POLL_S)
        if self._control.signal and not (self._ended_as_meant and self.ending.kind == "completed"):
            self.ending = self._signalled()

    @contextmanager
    def _in_worker(self, workers: Workers) -> Iterator[Pipe]:
        config, address = self._config, None
        workers.start(LOOP_JOB)
        with ExitStack() as stack:
            if config.link.emulated:  # entered first, so that it hears the loop's closing lines
                address = stack.enter_context(workers.emulator(config))
            job = config, address, self._folder / COMMAND_LOG, self._live
            worker = stack.enter_context(workers.running(LOOP_JOB, *job))
            yield worker.pipe
            if self._loop_hangs:
                worker.end(grace_s=0)  # it has had its time
            rescheduled = self.timing.priority.granted or self.timing.cpu.granted
            worker.reusable = self._loop_done and not rescheduled

    @contextmanager
    def _in_thread(self, autopilot: Autopilot) -> Iterator[Pipe]:
        """Only lockstep can afford a loop that shares its process."""
        config, (ours, theirs) = self._config, map(Pipe, socket_pair())
        port = MemoryPort(
            config.link.port, config.link.device_side(link_context(config), autopilot)
        )

        def loop() -> None:
            with closing(theirs):
                TrialLoop(Parent(theirs), config, lambda: port, self._live).run()

        threading.Thread(target=loop, daemon=True).start()
        with closing(ours):
            yield ours

    def _follow(self, loop: Pipe) -> None:
        give_up = None
        begun = False  # commands wait until the loop has read its first message
        while not loop.ended:
            for message in loop.wait(POLL_S):
                begun = True
                if isinstance(message, Ended):
                    self.ending, self.timing, self._loop_done = message.ending, message.timing, True
                    return
                if answer := self._answer(message):
                    loop.send(answer)
            while begun and self._control.commands:
                loop.send(self._control.commands.popleft())
            if begun and give_up is None and (ending := self._reason_to_stop()):
                loop.send(Stop(ending))
                give_up = time.monotonic() + GRACE_S + closing_time_s(self._config.link)
                if ending.kind != "completed":  # which only the loop itself may report
                    self.ending = ending
            if give_up and time.monotonic() > give_up:
                self._loop_hangs = True
                return

    def _answer(self, message: object) -> Command | None:
        match message:
            case RowBatch():
                self._record(message)
            case Status(text):
                for watcher in self._watchers:
                    watcher.status(text)
            case Prompt(text):
                for watcher in self._watchers:
                    watcher.prompt(text)
            case Event():
                self._events.append(message)
                for watcher in self._watchers:
                    watcher.event(message)
            case MayEnd() if not self._at_rest:
                self._at_rest = not self._runs_on()
                return Stop(COMPLETED) if self._at_rest else RunOn()
            case MayCheckClock():
                self._clock_check.enter_context(self._clock.lock)
                if not (due := self._clock.check_is_due):
                    self._clock_check.close()
                return CheckClock(due)
            case ClockChecked(finding):
                self._clock.record(finding)
                self._clock_check.close()
        return None

    def _runs_on(self) -> bool:
        config, self._rows = replace(self._config, event=self._events), [np.concatenate(self._rows)]
        series = series_of(config, dict(zip(self._columns, self._rows[0].T, strict=True)))
        return bool(runs_on(config.criteria, series, config.loop.max_duration_s or 0.0))

    def _record(self, batch: RowBatch) -> None:
        data = b"" if self._at_rest else batch.rows
        rows = tidy(self._columns, np.frombuffer(data).reshape(-1, len(self._columns)))
        wire, self.link = wire_lines(batch.wire, self._config.link.binary), batch.link or self.link
        if self._config.loop.max_duration_s:
            self._rows.append(rows)
        if not self._log_error:
            try:
                self._recorder.add(rows, wire, [] if self._at_rest else batch.states)
            except LogError as error:
                self._log_error = error
        for watcher in self._watchers:
            if batch.states:
                watcher.states(batch.states)
            watcher.rows(rows, wire, self.link)

    def _reason_to_stop(self) -> Ending | None:
        control = self._control
        if self._log_error:
            return ending_for(self._log_error)
        if self._ended_as_meant:
            return COMPLETED
        if control.signal:
            return self._signalled()
        if control.ended:
            return Ending(
                "interrupted", ("The trial was ended by hand before its time.",), code="by-hand"
            )
        return control.ending

    @property
    def _ended_as_meant(self) -> bool:
        by_hand = self._control.ended or self._control.signal == signal.SIGINT
        return by_hand and not self._config.loop.duration_s

    def _signalled(self) -> Ending:
        cause = "interrupted" if self._control.signal == signal.SIGINT else "terminated"
        return Ending(
            "interrupted", (f"The trial was {cause}; the rows so far are saved.",), code=cause
        )
