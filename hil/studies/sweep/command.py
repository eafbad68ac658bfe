import sys
from pathlib import Path

import click

from hil.base.system import usable_cores
from hil.cli import options
from hil.studies.sweep.axes import count_runs, parse_axes
from hil.trial.workers import Workers

RUNS_WORTH_A_WORKER = 4000


@click.command()
@options.configs
@click.option(
    "--vary",
    multiple=True,
    metavar="KEY=LOW:HIGH:N",
    help="N values of a setting; add :log for a log scale, or list them as KEY=A,B,C. "
    "May be repeated.",
)
@click.option(
    "--samples",
    type=click.IntRange(1),
    metavar="N",
    help="Draw N runs at random, in place of the grid. KEY=LOW:HIGH is then uniform, "
    "and KEY=MEAN~SD normal.",
)
@options.port
@options.sets
@options.out
@click.option(
    "--jobs", type=click.IntRange(1, 1024), metavar="N", help="Cores to use; all if not given."
)
@click.option("--scheduler", metavar="ADDRESS", help="Send the work to a Dask cluster.")
@click.option(
    "--row",
    type=click.IntRange(0),
    metavar="RUN",
    help="Run only the row with this number, as a full trial in a dated folder under trials/.",
)
@click.option("--resume", is_flag=True, hidden=True, expose_value=False)  # as a suite needs
@options.as_json
def command(
    configs: tuple[str, ...],
    vary: tuple[str, ...],
    samples: int | None,
    port: str | None,
    sets: tuple[str, ...],
    out: Path | None,
    jobs: int | None,
    scheduler: str | None,
    row: int | None,
    as_json: bool,
) -> None:
    """Map where an autopilot passes, over a grid of settings or random draws of them.

    Every run is in lockstep. The same command with the same --out resumes a sweep. The exit code
    is 0 when the sweep is complete, whatever the verdicts, and 130 when it is interrupted.

    \b
    Example:
      hil sweep --vary ship.K=0.05:0.5:40 --vary ship.T=2:40:40 --out map
    """
    axes = parse_axes(vary, samples)
    with Workers() as workers:
        if row is None and not scheduler:  # so that they load numpy while this process does
            worth = count_runs(axes, samples) // RUNS_WORTH_A_WORKER
            workers.start_mapping(
                min(jobs or usable_cores(), worth) - 1, "hil.studies.sweep.loading"
            )
        from hil.studies.sweep.plan import make_plan
        from hil.studies.sweep.run import SweepRun, config_of_row
        from hil.studies.sweep.terminal import SweepProgress, print_sweep

        plan = make_plan(*configs, axes=axes, samples=samples, port=port, sets=sets)
        if row is not None:
            from hil.cli.run import print_and_exit, run_with_progress

            print_and_exit(run_with_progress(config_of_row(plan, row, out), None), as_json)
        with SweepProgress() as progress:
            sweep = SweepRun(plan, out, jobs, scheduler, progress.show, workers).run()
    print_sweep(sweep, as_json)
    sys.exit(0 if sweep.complete else 130)
