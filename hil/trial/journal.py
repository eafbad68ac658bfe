"""A trial's `trial.json`, which is true at every moment from its start to its verdict."""

import contextlib
from datetime import datetime
from pathlib import Path

import msgspec

from hil.base.errors import LogError
from hil.config.model import Config
from hil.realtime.endings import ending_for
from hil.record.folder import (
    SAMPLES,
    STATES,
    SUMMARY,
    Result,
    summary_json,
    write_atomically,
    write_first_summary,
)
from hil.record.samples import Samples, read_samples
from hil.record.states import read_changes, with_states
from hil.record.summary import Ending, LinkFigures, Summary, Timing, TwinRun
from hil.record.twin import with_twin
from hil.sim.events import Event, tick_at
from hil.sim.live_events import add_to
from hil.trial import describe, programs
from hil.trial.assess import assess
from hil.trial.control import Watcher

UNFINISHED = Ending(
    "unfinished",
    ("The trial did not finish: it was killed, or is still running.",),
    code="unfinished",
)


class Journal(Watcher):
    """It stores what a person did at once, so that a kill does not lose it."""

    def __init__(self, config: Config, folder: Path) -> None:
        self.config, self.folder, self.summary = config, folder, _first_summary(config)
        self.samples: Samples = {}
        self._events = list(config.event)
        write_first_summary(folder, self.summary)

    def event(self, event: Event) -> None:
        if event.changes_setpoint and self.config.link.setpoint == "pilot":
            return  # the autopilot's own doing, which it will repeat by itself
        add_to(self._events, event)
        so_far = _as_run(self.config, self._events, rows=0).as_layer()
        self._try_to_write(msgspec.structs.replace(self.summary, config=so_far))

    def end(self, ending: Ending, timing: Timing, link: LinkFigures) -> None:
        """The rows are read back, so that the verdict rests on what is stored."""
        path, summary = self.folder / SAMPLES, self.summary
        changes = read_changes(self.folder / STATES, link.state_changes)
        self.samples = with_states(read_samples(path) if path.exists() else {}, changes)
        self.config = _as_run(self.config, self._events, len(self.samples.get("t_s", ())))
        summary.ending, summary.timing, summary.link = ending, timing, link
        summary.setup, summary.config = describe.setup(self.config), self.config.as_layer()

    def add_twin(self, twin: Result) -> None:
        self.summary.twin = TwinRun(twin.verdict, twin.causes[0], twin.reasons[0])
        if twin.ending.kind == "interrupted":
            self.summary.ending = twin.ending
        if twin.verdict != "INVALID":
            self.samples = with_twin(self.samples, twin.samples, self.summary.config["twin"])

    def store_verdict(self, script_folder: Path | None) -> Result:
        """With the pages. A trial that cannot be stored whole is INVALID."""
        result = Result.of(assess(self.config, self.summary, self.samples), self.folder)
        result.samples = self.samples
        try:
            write_atomically(self.folder / SUMMARY, summary_json(result))
            if self.config.output.report:
                from hil.trial.pages import write_pages

                write_pages(self.config, result, script_folder)
        except LogError as error:
            if result.verdict != "INVALID":
                result.ending = self.summary.ending = ending_for(error)
                unstored = assess(self.config, self.summary, {})
                result.verdict = unstored.verdict
                result.reasons, result.causes = unstored.reasons, unstored.causes
            self._try_to_write(result)
        return result

    def _try_to_write(self, summary: Summary) -> None:
        with contextlib.suppress(LogError):  # the verdict reports a full disk
            write_atomically(self.folder / SUMMARY, summary_json(summary))


def _first_summary(config: Config) -> Summary:
    return Summary(
        verdict="INVALID",
        reasons=list(UNFINISHED.reasons),
        causes=UNFINISHED.causes(),
        ending=UNFINISHED,
        started=datetime.now().astimezone().isoformat(timespec="milliseconds"),
        setup=describe.setup(config),
        labels=config.labels,
        versions=describe.versions(),
        programs=programs.all_hashes(config.as_layer()),
        host=describe.host(),
        config=config.as_layer(),
    )


def _as_run(config: Config, events: list[Event], rows: int) -> Config:
    """The config that repeats the trial: with what a person did, and for as long as it ran."""
    loop = config.loop
    ran_on = loop.max_duration_s and rows - 1 > loop.last_tick
    if ran_on or (not loop.duration_s and rows > 1):
        loop = msgspec.structs.replace(loop, duration_s=(rows - 1) / loop.rate_hz)
    reached = [event for event in events if tick_at(event.at_s, loop.rate_hz) <= loop.last_tick]
    return msgspec.structs.replace(config, loop=loop, event=reached)
