import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
from rich.console import Console
from rich.text import Text

from hil.base.errors import UsageError
from hil.cli import options
from hil.record.folder import REPORT, claim_folder, load, reading_config
from hil.record.samples import Samples
from hil.record.summary import EXIT_CODES, Verdict
from hil.report.pages import write_page
from hil.report.plots import Figure, Line, Panel, stacked, track
from hil.report.terminal import (
    console,
    figure,
    print_facts,
    print_paths,
    print_table,
    print_verdict,
)
from hil.studies.compare.changes import Comparison, MeasureChange, compare
from hil.trial.regression import DEFAULT_TOLERANCE_PCT, Tolerances

WORDS: dict[Verdict, str] = {
    "PASS": "NO REGRESSION",
    "FAIL": "REGRESSION",
    "INVALID": "NOT COMPARABLE",
}
_PANELS = {
    "rudder_deg": "Rudder (°)",
    "order_deg": "Order (°)",
    "yaw_rate_deg_s": "Yaw rate (°/s)",
    "cross_track_m": "Cross-track (m)",
    "depth_m": "Depth (m)",
}


@click.command()
@click.argument("before", metavar="A", type=options.PATH)
@click.argument("after", metavar="B", type=options.PATH)
@click.option(
    "--tolerance-pct",
    type=float,
    default=DEFAULT_TOLERANCE_PCT,
    show_default=True,
    help="How much worse a measure may get, as a share of its value in A, or of one unit if more.",
)
@options.repeated(
    "--tolerance",
    "tolerance",
    "MEASURE=AMOUNT",
    "The same for one measure, in its own unit. May be repeated.",
)
@options.out
@options.as_json
def command(before: Path, after: Path, out: Path | None, as_json: bool, **table: Any) -> None:
    """Show what changed from trial A to trial B, and write a page with their plots overlaid.

    The exit code is 1 if B is worse past a tolerance or newly fails, 3 if either trial is INVALID
    or the two were asked different things, and otherwise 0.

    \b
    Example:
      hil compare trials/old trials/new --tolerance overshoot_deg=0.5
    """
    table["tolerance"] = dict(map(_amount, table["tolerance"]))
    allowed, trials = Tolerances.of(table), (load(before), load(after))
    with reading_config(*trials):
        comparison = compare(*trials, allowed)
    page = _write_page(comparison, claim_folder(out, "compare"))
    if as_json:
        click.echo(json.dumps(comparison.as_json() | {"report": str(page)}, indent=2))
    else:
        _print(console(), comparison)
        print_paths(console(), report=page)
    sys.exit(EXIT_CODES[comparison.verdict])


def _amount(text: str) -> tuple[str, float]:
    measure, _, amount = text.partition("=")
    try:
        return measure.strip().lower(), float(amount)
    except ValueError:
        raise UsageError(
            f"--tolerance {text}: write MEASURE=AMOUNT, such as overshoot_deg=0.5. "
            "For a share of every measure, use --tolerance-pct."
        ) from None


def _print(out: Console, comparison: Comparison) -> None:
    print_facts(out, {name: f"{t.folder} ({t.verdict})" for name, t in comparison.trials.items()})
    out.print()
    if comparison.settings:
        print_table(out, ("setting", "A", "B"), comparison.settings, left=3)
    else:
        out.print("The settings are the same.")
    out.print()
    if changed := [change for change in comparison.measures if change.before != change.after]:
        print_table(out, ("measure", "A", "B", "change", "tolerance", ""), map(_row, changed))
    else:
        out.print("The measures are the same.")
    out.print()
    print_verdict(out, WORDS[comparison.verdict], comparison.reasons)


def _write_page(comparison: Comparison, folder: Path) -> Path:
    trials = {
        name: trial.samples
        for name, trial in comparison.trials.items()
        if len(trial.samples.get("t_s", ())) > 1
    }
    return write_page(
        folder / REPORT,
        "studies/compare/page.html",
        comparison=comparison,
        word=WORDS[comparison.verdict],
        history=_history(trials) if trials else None,
        track=track(Line(name, rows["east_m"], rows["north_m"]) for name, rows in trials.items()),
    )


def _history(trials: dict[str, Samples]) -> list[Figure]:
    def lines(column: str) -> list[Line]:
        return [
            Line(name, rows["t_s"], rows[column])
            for name, rows in trials.items()
            if column in rows and np.isfinite(rows[column]).any()
        ]

    setpoints = lines("setpoint_deg")
    if len(setpoints) == 2 and np.array_equal(setpoints[0].y, setpoints[1].y):
        setpoints = [replace(setpoints[0], name="both")]
    setpoints = [
        replace(line, name=f"Set-point of {line.name}", style="faint" if index else "reference")
        for index, line in enumerate(setpoints)
    ]
    heading = Panel("Heading (°)", lines("heading_deg") + setpoints, compass=True, height=230)
    others = [Panel(title, lines(c), downward=c == "depth_m") for c, title in _PANELS.items()]
    return stacked([heading, *(panel for panel in others if panel.lines)])


def _row(change: MeasureChange) -> list[str | Text]:
    difference = change.difference
    sign = "+" if difference and difference > 0 else ""
    cells = [figure(change.before), figure(change.after), sign + figure(difference)]
    flag = Text("WORSE", "bold red") if change.regression else ""
    if change.tolerance is None:
        cells[2], flag = "", "not compared"
    return [change.name, *cells, "" if change.tolerance is None else figure(change.tolerance), flag]
