"""Run one trial, from a loaded config to its stored result."""

import contextlib
import signal
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

import msgspec

from hil.base.errors import LogError, ModelError
from hil.config.model import Config
from hil.link.ports.command import check_command
from hil.link.protocols.interface import Autopilot
from hil.realtime.endings import ending_for
from hil.record.folder import (
    SAMPLES,
    STATES,
    SUMMARY,
    Result,
    claim_folder,
    summary_json,
    write_atomically,
    write_first_summary,
)
from hil.record.samples import Samples, read_samples
from hil.record.states import read_changes, with_states
from hil.record.summary import Ending, Summary, TwinRun
from hil.record.twin import TWIN, with_twin
from hil.sim.events import Event, tick_at
from hil.sim.live_events import add_to
from hil.trial import describe, programs
from hil.trial.assess import assess
from hil.trial.control import Control, Watcher
from hil.trial.plotter import PlotterPorts
from hil.trial.prompts import Prompter
from hil.trial.supervisor import Supervisor, log_ending
from hil.trial.twin import second_run
from hil.trial.workers import Workers

UNFINISHED = Ending(
    "unfinished",
    ("The trial did not finish: it was killed, or is still running.",),
    code="unfinished",
)


def run_trial(
    config: Config,
    out: Path | None = None,
    *,
    control: Control | None = None,
    watchers: Sequence[Watcher] = (),
    live: bool = False,
    script_folder: Path | None = None,
    workers: Workers | None = None,
    pilot: Callable[[Config], Autopilot] | None = None,
    plotter_ports: PlotterPorts | None = None,
) -> Result:
    """`live` lets the control add events. Reports may share a `script_folder` for their plots.
    `pilot` makes one for each run, which steers from behind the protocol's device side, in memory.

    A signal ends the trial in good order, and is left in `control.signal`.
    """
    if not pilot:
        check_command(config.link)
    control = control or Control()
    with contextlib.ExitStack() as stack:
        stack.enter_context(control.taking_signals())
        plotter_ports = plotter_ports or stack.enter_context(PlotterPorts())
        plotters, steering = plotter_ports.watchers(config), pilot(config) if pilot else None
        folder = claim_folder(out)
        summary = _first_summary(config)
        write_first_summary(folder, summary)
        journal = _Journal(config, summary)
        supervisor = Supervisor(config, folder, control, [*watchers, *plotters, journal], live)
        with contextlib.nullcontext(workers) if workers else Workers() as started:
            if failure := config.ship.why_not_run():
                supervisor.ending = ending_for(ModelError(failure))
            else:
                supervisor.run(started, steering)

        samples = read_samples(folder / SAMPLES) if (folder / SAMPLES).exists() else {}
        samples = with_states(samples, read_changes(folder / STATES, supervisor.link.state_changes))
        config = _as_run(config, journal.events, len(samples.get("t_s", ())))
        summary = msgspec.structs.replace(
            summary,
            ending=supervisor.ending,
            timing=supervisor.timing,
            link=supervisor.link,
            setup=describe.setup(config),
            config=config.as_layer(),
        )
        if config.twin and not config.twin.second and summary.ending.kind == "completed":
            twin = run_trial(
                second_run(config, config.twin),
                folder / TWIN,
                control=control,
                watchers=() if live else watchers,
                script_folder=script_folder,
                workers=workers,
                pilot=pilot,
                plotter_ports=plotter_ports,
            )
            summary.twin = TwinRun(twin.verdict, twin.causes[0], twin.reasons[0])
            if twin.ending.kind == "interrupted":
                summary.ending = twin.ending
            if twin.verdict != "INVALID":
                samples = with_twin(samples, twin.samples, summary.config["twin"])
        try:
            return _store(config, summary, folder, samples, script_folder)
        except LogError as error:
            summary = assess(config, summary, samples)
            if summary.verdict != "INVALID":
                ending = log_ending(error)
                summary = assess(config, msgspec.structs.replace(summary, ending=ending), samples)
            with contextlib.suppress(LogError):
                write_atomically(folder / SUMMARY, summary_json(summary))
            return Result.of(summary, folder)


def run_for_caller(
    config: Config, out: Path | None, pilot: Callable[[Config], Autopilot] | None = None
) -> Result:
    """From Python: it prompts on standard error, and a signal then takes its usual course."""
    control = Control()
    result = run_trial(config, out, control=control, watchers=[Prompter(control)], pilot=pilot)
    if control.signal and result.ending.kind != "completed":
        signal.raise_signal(control.signal)
    return result


class _Journal(Watcher):
    """Keeps what a person did, and stores it at once, so that a kill does not lose it."""

    def __init__(self, config: Config, summary: Summary) -> None:
        self.events = list(config.event)
        self._config, self._summary = config, summary

    def begin(self, config: Config, folder: Path, columns: Sequence[str]) -> None:
        self._path = folder / SUMMARY

    def event(self, event: Event) -> None:
        if event.changes_setpoint and self._config.link.setpoint == "pilot":
            return  # the autopilot's own doing, which it will repeat by itself
        add_to(self.events, event)
        so_far = _as_run(self._config, self.events, rows=0).as_layer()
        summary = msgspec.structs.replace(self._summary, config=so_far)
        with contextlib.suppress(LogError):  # the recorder reports a full disk
            write_atomically(self._path, summary_json(summary))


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


def _store(
    config: Config, summary: Summary, folder: Path, samples: Samples, script_folder: Path | None
) -> Result:
    result = Result.of(assess(config, summary, samples), folder)
    result.samples = samples
    write_atomically(folder / SUMMARY, summary_json(result))
    if config.output.report:
        from hil.trial.pages import write_pages

        write_pages(config, result, script_folder)
    return result
