"""Run one trial, from a loaded config to its stored result."""

import contextlib
import signal
from collections.abc import Callable, Sequence
from pathlib import Path

from hil.config.model import Config
from hil.link.ports.command import check_command
from hil.link.protocols.interface import Autopilot
from hil.record.folder import Result, claim_folder
from hil.record.twin import TWIN
from hil.trial.control import Control, Watcher
from hil.trial.journal import Journal
from hil.trial.plotter import PlotterPorts
from hil.trial.prompts import Prompter
from hil.trial.supervisor import Supervisor
from hil.trial.twin import second_run
from hil.trial.workers import Workers


def run_trial(
    config: Config,
    out: Path | None = None,
    *,
    control: Control | None = None,
    watchers: Sequence[Watcher] = (),
    live: bool = False,
    script_folder: Path | None = None,
    workers: Workers | None = None,
    make_autopilot: Callable[[Config], Autopilot] | None = None,
    plotter_ports: PlotterPorts | None = None,
) -> Result:
    """`live` lets the control add events. Reports may share a `script_folder` for their plots.
    `make_autopilot` gives each run one that steers behind the protocol's device side, in memory.

    A signal ends the trial in good order, and is left in `control.signal`.
    """
    if not make_autopilot:
        check_command(config.link)
    control = control or Control()
    with contextlib.ExitStack() as stack:
        stack.enter_context(control.taking_signals())
        plotter_ports = plotter_ports or stack.enter_context(PlotterPorts())
        plotters = plotter_ports.watchers(config)
        autopilot = make_autopilot(config) if make_autopilot else None
        journal = Journal(config, folder := claim_folder(out))
        supervisor = Supervisor(config, folder, control, [*watchers, *plotters, journal], live)
        with contextlib.nullcontext(workers) if workers else Workers() as started:
            supervisor.run(started, autopilot)
        journal.end(supervisor.ending, supervisor.timing, supervisor.link)
        if config.twin and not config.twin.second and supervisor.ending.kind == "completed":
            twin = run_trial(
                second_run(journal.config, config.twin),
                folder / TWIN,
                control=control,
                watchers=() if live else watchers,
                script_folder=script_folder,
                workers=workers,
                make_autopilot=make_autopilot,
                plotter_ports=plotter_ports,
            )
            journal.add_twin(twin)
        return journal.store_verdict(script_folder)


def run_for_caller(
    config: Config, out: Path | None, make_autopilot: Callable[[Config], Autopilot] | None = None
) -> Result:
    """From Python: it prompts on standard error, and a signal then takes its usual course."""
    control = Control()
    result = run_trial(
        config, out, control=control, watchers=[Prompter(control)], make_autopilot=make_autopilot
    )
    if control.signal and result.ending.kind != "completed":
        signal.raise_signal(control.signal)
    return result
