"""Where the runs are done: in this process and its workers, as trials, or on a Dask cluster."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from hil.base.errors import SettingError
from hil.config.keys import with_values
from hil.config.model import Config
from hil.record.folder import Result
from hil.studies.sweep.fidelity import Role
from hil.studies.sweep.lines import ResultLines, lines_of, refusal
from hil.studies.sweep.loading import direct_lines
from hil.studies.sweep.plan import SweepPlan, pick
from hil.trial.array_runs import MAX_CELLS, MIN_TOGETHER, Outcomes
from hil.trial.batch import Batch, may_run_beside_others
from hil.trial.cluster import cluster_client
from hil.trial.control import Control
from hil.trial.workers import Workers

Done = TypeVar("Done")

TRIALS_PER_TASK = 8  # on a cluster, where they share the workers that the task starts
FULL_SIZED_JOBS = 3  # more jobs take smaller chunks, to spare the memory
ALONE_COST = 100  # a tick of a run that steps alone, in ticks of one among thousands
LOAD_COST = 10_000  # loading a config, in the same
WORKER_COST = 2_000_000  # starting a worker, in the same


def together(plan: SweepPlan) -> int:
    """About how many neighbouring runs can step together."""
    fitting = MAX_CELLS // plan.ticks
    groups = math.prod(
        axis.count or (int(abs(axis.high - axis.low)) + 1 if axis.whole else plan.runs)
        for axis in plan.axes
        if plan.roles[axis.key] is Role.APART
    )
    return min((min(plan.runs, fitting) if plan.samples else plan.runs) // groups, fitting)


def locally(
    plan: SweepPlan, due: range, jobs: int, workers: Workers
) -> Generator[ResultLines, None, None]:
    jobs = max(min(jobs, len(due) * _cost(plan) // WORKER_COST), 1)
    cells = MAX_CELLS * FULL_SIZED_JOBS // min(max(jobs, FULL_SIZED_JOBS), 16)
    yield from workers.map(partial(direct_lines, plan), _chunks(plan, due, jobs, cells), jobs)


def as_trials(
    plan: SweepPlan, due: range, jobs: int, control: Control
) -> Generator[ResultLines, None, None]:
    jobs = jobs if may_run_beside_others(plan.first_config()) else 1
    with Batch(control, jobs) as batch:
        submit = partial(batch.threads.submit, partial(trial_line, plan, perform=batch.run))
        yield from _in_order(submit, _in_sizes(due, 1), 2 * jobs - 1, control)


def on_cluster(
    plan: SweepPlan, due: range, address: str, control: Control
) -> Generator[ResultLines, None, None]:
    with cluster_client(address) as client:
        jobs = max(sum(client.nthreads().values()), 1)
        size = min(max(len(due) // jobs, 1), TRIALS_PER_TASK)
        chunks = _in_sizes(due, size) if plan.why_trials else _chunks(plan, due, jobs)
        submit = partial(client.get_executor(pure=False).submit, _cluster_task, plan)
        for lines in _in_order(submit, chunks, 2 * jobs, control):
            yield from lines


def _cluster_task(plan: SweepPlan, runs: range) -> list[ResultLines]:
    if not plan.why_trials:
        return [direct_lines(plan, runs)]
    with Batch(Control(), 1) as batch:
        return [trial_line(plan, run, batch.run) for run in _in_sizes(runs, 1)]


def _in_order(
    submit: Callable[[range], Future[Done]], chunks: Iterable[range], ahead: int, control: Control
) -> Iterator[Done]:
    chunks = iter(chunks)
    pending = deque(map(submit, islice(chunks, ahead)))
    while pending and not control.signal:
        if wait([pending[0]], timeout=0.2).done:
            yield pending.popleft().result()
            pending.extend(map(submit, islice(chunks, 1)))


def _cost(plan: SweepPlan) -> int:
    """Of one run, roughly."""
    if together(plan) < MIN_TOGETHER:
        return plan.ticks * ALONE_COST
    each_loaded = plan.samples and plan.varied(Role.SCRIPT, Role.JUDGING)
    return plan.ticks + (LOAD_COST if each_loaded else 0)


def _in_sizes(due: range, size: int) -> Iterator[range]:
    return (due[start : start + size] for start in range(0, len(due), size))


def _chunks(plan: SweepPlan, due: range, jobs: int, cells: int = MAX_CELLS) -> list[range]:
    """Of equal size, and as many for each job."""
    rounds = math.ceil(len(due) * _cost(plan) / (jobs * cells))
    size = max(math.ceil(len(due) / max(rounds * jobs, 1)), 1)
    return list(_in_sizes(due, size))


def trial_line(
    plan: SweepPlan, run: range, perform: Callable[[Config, Path], Result]
) -> ResultLines:
    """A run as a whole lockstep trial, in a folder that is thrown away."""
    values, outcomes = plan.values(run), Outcomes(plan.figures, 1)
    try:
        config = with_values(
            plan.config(pick(values, 0)), {"output.report": False, "output.nmea": ""}
        )
    except SettingError as error:
        outcomes.judged(0, *refusal(error))
        return lines_of(outcomes, plan, values, run)
    with TemporaryDirectory(prefix="hil-sweep-", ignore_cleanup_errors=True) as folder:
        result = perform(config, Path(folder))
    judged = {check.measure: check.value for check in reversed(result.criteria)}
    outcomes.measured(0, judged | result.measures)
    outcomes.judged(0, result.verdict, result.causes)
    cut_off = (
        result.ending.kind in ("invalid", "interrupted") and result.ending.code != "ship-model"
    )
    unreached = result.reasons[0] if cut_off else ""
    return lines_of(outcomes, plan, values, run)._replace(
        unreached=unreached, device=result.link.device
    )
