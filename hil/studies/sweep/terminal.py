"""A sweep in the terminal."""

import contextlib
import sys
import time
from datetime import timedelta

import click

from hil.base.json_text import json_text
from hil.base.text import printable
from hil.record.folder import REPORT
from hil.record.summary import EXIT_CODES
from hil.report.terminal import console, print_facts, print_table, verdict_text
from hil.studies.sweep.run import Sweep, method
from hil.studies.sweep.store import RESULTS

REDRAW_S, PLAIN_LINE_S = 0.2, 2.0


class SweepProgress:
    """On standard error: one line that updates, or plain lines in a log."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._start = self._next_draw = 0.0
        self._width = 0

    def __enter__(self) -> "SweepProgress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._terminal:
            self._write("")

    def show(self, sweep: Sweep) -> None:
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


def print_sweep(sweep: Sweep, as_json: bool) -> None:
    plan, done = sweep.plan, sweep.verdicts.total()
    files = {"results": sweep.folder / RESULTS, "report": sweep.folder / REPORT}
    written = {name: str(path) for name, path in files.items() if path.exists()}
    counts = {verdict: sweep.verdicts[verdict] for verdict in EXIT_CODES}
    if as_json:
        summary = {"complete": sweep.complete, "runs": plan.runs, "verdicts": counts}
        summary |= {"method": method(plan), **written}
        return click.echo(json_text(summary), nl=False)
    out = console()
    resumed = f"; {sweep.resumed_at:,} were done before" if sweep.resumed_at else ""
    runs = f"{plan.runs:,}{', drawn at random' if plan.samples else ''}{resumed}"
    print_facts(out, {axis.key: axis.describe() for axis in plan.axes} | {"runs": runs})
    out.print(f"\n{method(plan)}\n")
    rows = [(verdict_text(word), f"{n:,}", f"{n / done:.1%}") for word, n in counts.items() if n]
    if rows:
        print_table(out, ("", "", ""), rows)
        out.print("results.csv says why each is INVALID.\n" if counts["INVALID"] else "")
    print_facts(out, written)
    if not sweep.complete:
        out.print(
            f"\nInterrupted after {done:,} runs, which are saved. "
            f"To go on, give the same command with --out {printable(str(sweep.folder))}.",
            soft_wrap=True,
        )
