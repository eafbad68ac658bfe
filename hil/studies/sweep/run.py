"""Run a planned sweep into its folder, from wherever it had got to."""

import signal
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hil.base.errors import PortError
from hil.base.system import STOP_SIGNALS
from hil.link.ports.command import check_command
from hil.studies.sweep import spread
from hil.studies.sweep.lines import ResultLines
from hil.studies.sweep.plan import SweepPlan
from hil.studies.sweep.store import claim_sweep_folder, open_results, read_columns
from hil.trial.cluster import check_cluster
from hil.trial.control import Control
from hil.trial.identity import Devices
from hil.trial.workers import Workers

MAX_UNREACHED = 5


@dataclass
class SweepResult:
    plan: SweepPlan = field(repr=False)
    folder: Path
    verdicts: Counter[str]
    resumed_at: int

    @property
    def complete(self) -> bool:
        return self.verdicts.total() >= self.plan.runs

    @cached_property
    def columns(self) -> dict[str, NDArray[Any]]:
        """Those of `results.csv`. `pandas.DataFrame` takes them as they are."""
        parts = list(read_columns(self.folder))
        names = parts[0] if parts else ()
        return {name: np.concatenate([part[name] for part in parts]) for name in names}


def run_sweep(
    plan: SweepPlan,
    workers: Workers,
    out: Path | None,
    jobs: int,
    scheduler: str | None = None,
    on_progress: Callable[[SweepResult], None] = lambda _: None,
) -> SweepResult:
    """After Ctrl-C the sweep is not complete, and all its rows so far are saved."""
    config, control = plan.first_config(), Control()
    check_command(config.link)
    if scheduler:
        check_cluster(plan.first_config())

    def perform(due: range) -> Generator[ResultLines, None, None]:
        if scheduler:
            return spread.on_cluster(plan, due, scheduler, control)
        if plan.why_trials:
            return spread.as_trials(plan, due, jobs, control)
        _interrupt_at_once()
        return spread.locally(plan, due, jobs, workers)

    with control.taking_signals(), workers:
        folder = claim_sweep_folder(out, plan)
        with open_results(folder, plan) as results:
            if results.verdicts:
                results.check_device(Devices(control))
            sweep = SweepResult(plan, folder, results.verdicts, results.verdicts.total())
            on_progress(sweep)
            due = range(sweep.resumed_at, plan.runs)
            with suppress(KeyboardInterrupt), closing(perform(due)) as performed:
                for lines in _while_reached(performed):
                    if control.signal:
                        break  # it may have reached an autopilot's program, whose end is no FAIL
                    results.add(lines)
                    on_progress(sweep)
    if sweep.complete and config.output.report:
        from hil.studies.sweep.page import write_sweep_page

        write_sweep_page(plan, folder)
    return sweep


def _interrupt_at_once() -> None:
    """A chunk may take many seconds, and has nothing to put in order."""
    with suppress(ValueError):  # only the main thread can
        for number in STOP_SIGNALS:
            if callable(signal.getsignal(number)):
                signal.signal(number, signal.default_int_handler)


def _while_reached(performed: Iterable[ResultLines]) -> Iterator[ResultLines]:
    """A cable that came out must not turn the rest of the sweep INVALID."""
    held: list[ResultLines] = []
    for lines in performed:
        held.append(lines)
        if not lines.unreached:
            yield from held
            held.clear()
        elif len(held) == MAX_UNREACHED:
            break
    if held:
        raise PortError(
            f"{len(held)} runs in a row did not reach the autopilot. {held[-1].unreached}\n"
            "The runs before them are saved: the same command goes on from there."
        )
