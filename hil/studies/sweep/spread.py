"""Where the runs are done: in this process and its workers, as trials, or on a Dask cluster."""

import contextlib
import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from functools import partial
from itertools import islice
from typing import Any

from hil.base.errors import HilError, UsageError
from hil.studies.sweep.fidelity import Role
from hil.studies.sweep.lines import Lines, lines_of
from hil.studies.sweep.loading import run_directly
from hil.studies.sweep.plan import Plan
from hil.trial.array_runs import MAX_CELLS, MIN_TOGETHER
from hil.trial.batch import Batch, may_run_beside_others
from hil.trial.control import Control
from hil.trial.workers import Workers

CONNECT_S = 10
FULL_SIZED_JOBS = 3  # more jobs take smaller chunks, to spare the memory
ALONE_COST = 100  # a tick of a run that steps alone, in ticks of one among thousands
LOAD_COST = 10_000  # loading a config, in the same
WORKER_COST = 2_000_000  # starting a worker, in the same


def direct_lines(plan: Plan, runs: range) -> Lines:
    values = plan.values(runs)
    return lines_of(run_directly(plan, values), plan, values, runs)


def together(plan: Plan) -> int:
    """About how many neighbouring runs can step together."""
    fitting = MAX_CELLS // _ticks(plan)
    groups = math.prod(
        axis.count or (int(abs(axis.high - axis.low)) + 1 if axis.whole else plan.runs)
        for axis in plan.axes
        if plan.roles[axis.key] is Role.APART
    )
    return min((min(plan.runs, fitting) if plan.samples else plan.runs) // groups, fitting)


def locally(plan: Plan, due: range, jobs: int, workers: Workers) -> Generator[Lines, None, None]:
    jobs = max(min(jobs, len(due) * _cost(plan) // WORKER_COST), 1)
    cells = MAX_CELLS * FULL_SIZED_JOBS // min(max(jobs, FULL_SIZED_JOBS), 16)
    yield from workers.map(partial(direct_lines, plan), _chunks(plan, due, jobs, cells), jobs)


def as_trials(plan: Plan, due: range, jobs: int, control: Control) -> Generator[Lines, None, None]:
    from hil.studies.sweep.trials import trial_line

    jobs = jobs if may_run_beside_others(plan.first_config()) else 1
    with Batch(control, jobs) as batch:
        submit = partial(batch.threads.submit, partial(trial_line, plan, perform=batch.run))
        yield from _in_order(submit, _singly(due), 2 * jobs - 1, control)


def on_cluster(
    plan: Plan, due: range, address: str, control: Control
) -> Generator[Lines, None, None]:
    from hil.studies.sweep.trials import trial_line

    with _client(address) as client:
        jobs = max(sum(client.nthreads().values()), 1)
        work = partial(trial_line if plan.why_trials else direct_lines, plan)
        chunks = _singly(due) if plan.why_trials else _chunks(plan, due, jobs)
        submit = partial(client.get_executor(pure=False).submit, work)
        yield from _in_order(submit, chunks, 2 * jobs, control)


def check_cluster(plan: Plan) -> None:
    from importlib.util import find_spec

    if not find_spec("distributed"):
        raise UsageError("--scheduler needs Dask. Install it with `pip install 'hil-bench[dask]'`.")
    if not may_run_beside_others(plan.first_config()):
        raise UsageError("A board takes one run at a time, from here. Leave out --scheduler.")


@contextlib.contextmanager
def _client(address: str) -> Iterator[Any]:
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HilError(
            f"No Dask scheduler answers at {address}: {error}. "
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
    try:
        with client:
            yield client
    except Exception as error:  # whatever went wrong on another machine
        raise HilError(
            f"The cluster at {address} could not do a run: {error!r}. See that its workers have "
            "this release of hil-bench, and give the same command to resume."
        ) from error


def _in_order(
    submit: Callable[[range], Future[Lines]], chunks: Iterable[range], ahead: int, control: Control
) -> Iterator[Lines]:
    chunks = iter(chunks)
    pending = deque(map(submit, islice(chunks, ahead)))
    while pending and not control.signal:
        if wait([pending[0]], timeout=0.2).done:
            yield pending.popleft().result()
            pending.extend(map(submit, islice(chunks, 1)))


def _ticks(plan: Plan) -> int:
    return plan.first_config().loop.last_tick + 1


def _cost(plan: Plan) -> int:
    """Of one run, roughly."""
    ticks = _ticks(plan)
    if together(plan) < MIN_TOGETHER:
        return ticks * ALONE_COST
    each_loaded = plan.samples and plan.varied(Role.SCRIPT, Role.JUDGING)
    return ticks + (LOAD_COST if each_loaded else 0)


def _singly(due: range) -> Iterator[range]:
    return (range(run, run + 1) for run in due)


def _chunks(plan: Plan, due: range, jobs: int, cells: int = MAX_CELLS) -> list[range]:
    """Of equal size, and as many for each job."""
    rounds = math.ceil(len(due) * _cost(plan) / (jobs * cells))
    size = max(math.ceil(len(due) / max(rounds * jobs, 1)), 1)
    return [due[start : start + size] for start in range(0, len(due), size)]
