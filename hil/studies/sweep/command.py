import contextlib
import os
import sys
import time
from datetime import timedelta
from importlib import import_module
from typing import TYPE_CHECKING, Any, NoReturn

import click

from hil.base.errors import UsageError
from hil.cli import options
from hil.studies.sweep.axes import parse_axes
from hil.studies.sweep.study import MAX_JOBS, sweep

if TYPE_CHECKING:
    from hil.studies.sweep.run import SweepResult

REDRAW_S, PLAIN_LINE_S = 0.2, 2.0


@click.command()
@options.configs
@options.repeated(
    "--vary",
    "vary",
    "KEY=LOW:HIGH:N",
    "N values of a setting; add :log for a log scale, or list them as KEY=A,B,C. May be repeated.",
)
@options.count(
    "--samples",
    "Draw N runs at random, in place of the grid. KEY=LOW:HIGH is then uniform, "
    "and KEY=MEAN~SD normal.",
    1,
)
@options.port
@options.sets
@options.out
@options.count("--jobs", "Cores to use; all if not given.", 1, MAX_JOBS)
@options.scheduler
@options.count(
    "--row",
    "Run only the row with this number, as a full trial in a dated folder under trials/.",
    0,
    metavar="RUN",
)
@click.option("--resume", is_flag=True, hidden=True, expose_value=False)  # as a suite needs
@options.as_json
def command(configs: tuple[str, ...], row: int | None, as_json: bool, **given: Any) -> None:
    """Map where an autopilot passes, over a grid of settings or random draws of them.

    Every run is in lockstep. The same command with the same --out resumes a sweep. The exit code
    is 0 when the sweep is complete, whatever the verdicts, and 130 when it is interrupted.

    \b
    Example:
      hil sweep --vary ship.K=0.05:0.5:40 --vary ship.T=2:40:40 --out map
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle ones would spin on the workers' cores
    if row is not None:
        _run_row(configs, row, as_json, **given)
    with contextlib.closing(SweepProgress()) as progress:
        result = sweep(*configs, observer=progress.show, **given)
    from hil.studies.sweep.terminal import print_sweep

    print_sweep(result, as_json)
    sys.exit(0 if result.complete else 130)


def _run_row(configs: tuple[str, ...], row: int, as_json: bool, **given: Any) -> NoReturn:
    from hil.cli.run import print_and_exit, run_with_progress
    from hil.studies.sweep.plan import make_plan
    from hil.studies.sweep.store import PLAN, check_same

    axes, out = parse_axes(given["vary"], given["samples"]), given["out"]
    plan = make_plan(*configs, axes=axes, **{k: given[k] for k in ("samples", "port", "sets")})
    if out and (out / PLAN).exists():
        check_same(out, plan)
    if row >= plan.runs:
        raise UsageError(f"--row {row}: this sweep's runs are numbered from 0 to {plan.runs - 1}.")
    print_and_exit(run_with_progress(plan.config(plan.settings_of(row)), None), as_json)


class SweepProgress:
    """On standard error: one line that updates, or plain lines in a log."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._start = self._next_draw = 0.0
        self._width = 0

    def close(self) -> None:
        if self._terminal:
            self._write("")

    def show(self, sweep: "SweepResult") -> None:
        import_module("hil.studies.sweep.terminal")  # at first, while the workers are starting
        now, done, runs = time.monotonic(), sweep.verdicts.total(), sweep.plan.runs
        self._start = self._start or now
        if now < self._next_draw and done < runs:
            return
        self._next_draw = now + (REDRAW_S if self._terminal else PLAIN_LINE_S)
        line = f"{done:,} of {runs:,} runs"
        if done:
            line += f", {sweep.verdicts['PASS']:,} passed"
        if sweep.resumed_at < done < runs:
            left = (now - self._start) * (runs - done) / (done - sweep.resumed_at)
            line += f", {timedelta(seconds=round(left))} to go"
        self._write(line)

    def _write(self, line: str) -> None:
        with contextlib.suppress(OSError):  # a closed terminal must not cost the sweep
            text = f"\r{' ' * self._width}\r{line}" if self._terminal else f"{line}\n"
            click.echo(text, err=True, nl=False)
            self._width = len(line)
