"""Run a planned sweep into its folder, from wherever it had got to."""

import signal
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from hil.base.errors import PortError, UsageError
from hil.base.system import STOP_SIGNALS, usable_cores
from hil.config.model import Config
from hil.link.ports import check_command
from hil.studies.sweep import spread
from hil.studies.sweep.lines import ResultLines
from hil.studies.sweep.plan import SweepPlan
from hil.studies.sweep.result import SweepResult
from hil.studies.sweep.store import PLAN, check_same, claim_sweep_folder, open_results
from hil.trial.array_runs import MIN_TOGETHER
from hil.trial.batch import may_run_beside_others
from hil.trial.control import Control
from hil.trial.workers import Workers

MAX_UNREACHED = 5


@dataclass
class SweepRun:
    plan: SweepPlan
    out: Path | None = None
    jobs: int | None = None
    scheduler: str | None = None
    on_progress: Callable[[SweepResult], None] = lambda sweep: None
    workers: Workers = field(default_factory=Workers)
    control: Control = field(default_factory=Control)

    def run(self) -> SweepResult:
        """After Ctrl-C the sweep is not complete, and all its rows so far are saved."""
        plan, config = self.plan, self.plan.first_config()
        check_command(config.link)
        if self.scheduler:
            spread.check_cluster(plan)
        with self.control.taking_signals(), self.workers:
            folder = claim_sweep_folder(self.out, plan)
            with open_results(folder, plan) as results:
                sweep = SweepResult(plan, folder, results.verdicts, results.verdicts.total())
                self.on_progress(sweep)
                due = range(sweep.resumed_at, plan.runs)
                with suppress(KeyboardInterrupt), closing(self._perform(due)) as performed:
                    for lines in _while_reached(performed):
                        if self.control.signal:
                            break  # it may have reached a pilot's program, whose end is no FAIL
                        results.add(lines)
                        self.on_progress(sweep)
        if sweep.complete and config.output.report:
            from hil.studies.sweep.page import write_sweep_page

            write_sweep_page(plan, folder, method(plan))
        return sweep

    def _perform(self, due: range) -> Generator[ResultLines, None, None]:
        jobs = self.jobs or usable_cores()
        if self.scheduler:
            return spread.on_cluster(self.plan, due, self.scheduler, self.control)
        if self.plan.why_trials:
            return spread.as_trials(self.plan, due, jobs, self.control)
        self._interrupt_at_once()
        return spread.locally(self.plan, due, jobs, self.workers)

    def _interrupt_at_once(self) -> None:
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


def config_of_row(plan: SweepPlan, row: int, folder: Path | None) -> Config:
    if folder and (folder / PLAN).exists():
        check_same(folder, plan)
    if row >= plan.runs:
        raise UsageError(f"--row {row}: this sweep's runs are numbered from 0 to {plan.runs - 1}.")
    return plan.config(plan.settings_of(row))


def method(plan: SweepPlan) -> str:
    """How the runs are done, and what a reader might wrongly take a PASS to cover."""
    config = plan.first_config()
    if plan.why_trials:
        manner = "side by side" if may_run_beside_others(config) else "in turn"
        pilot = " of the built-in emulator" if config.link.emulated else ""
        how = f"Each run is a lockstep trial{pilot}, {manner}, since {plan.why_trials}."
    else:
        manner = "one by one" if spread.together(plan) < MIN_TOGETHER else "together as arrays"
        how = f"The built-in control law steers, with no link, and the runs step {manner}."
    if not (config.probe or any(config.criteria.values())):
        return f"{how} There is no criterion, so a PASS says nothing of the steering."
    if not (config.probe or config.event or config.route or config.sea.given()):
        return f"{how} Nothing asks the pilot to steer, so a PASS says nothing of the steering."
    return how
