"""Plan a sweep and run it. This imports little, so that the workers can start early."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from hil.base.system import usable_cores
from hil.studies.sweep.axes import count_runs, parse_axes
from hil.trial.caller import PathName, as_path, check_count, several
from hil.trial.workers import Workers

if TYPE_CHECKING:
    from hil.config.sources import Source
    from hil.studies.sweep.run import SweepResult

MAX_JOBS = 1024
RUNS_WORTH_A_WORKER = 4000


def sweep(
    *configs: Source,
    vary: Iterable[str],
    samples: int | None = None,
    port: str | None = None,
    sets: Iterable[str] = (),
    out: PathName | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    observer: Callable[[SweepResult], None] | None = None,
) -> SweepResult:
    """Run a grid of settings, or random draws of them, as `hil sweep` does.

    Ctrl-C saves the rows so far, and then raises `KeyboardInterrupt` unless there is an
    `observer`, which is shown the sweep as it goes.
    """
    check_count("samples", samples, 1)
    check_count("jobs", jobs, 1, MAX_JOBS)
    axes = parse_axes(several(vary), samples)
    jobs = jobs or usable_cores()
    with Workers() as workers:
        if not scheduler:  # so that they load numpy while this process does
            worth = min(jobs, count_runs(axes, samples) // RUNS_WORTH_A_WORKER)
            workers.start_mapping(worth - 1, "hil.studies.sweep.loading")
        from hil.studies.sweep.plan import make_plan
        from hil.studies.sweep.run import run_sweep

        plan = make_plan(*configs, axes=axes, samples=samples, port=port, sets=several(sets))
        show = observer or (lambda _: None)
        result = run_sweep(plan, workers, as_path(out), jobs, scheduler, show)
    if not (result.complete or observer):
        raise KeyboardInterrupt
    return result
