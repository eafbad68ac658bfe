"""A comparison, in the terminal and as a page with both trials' plots overlaid."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.text import Text

from hil.record.folder import REPORT
from hil.record.samples import Samples
from hil.record.summary import Verdict
from hil.report.criteria import changed_values
from hil.report.links import link_to_trial
from hil.report.measure_descriptions import axis_title, quantity, title_of
from hil.report.pages import write_page
from hil.report.plots import Figure, Line, track
from hil.report.plots_stacked import Panel, stacked
from hil.report.terminal import print_facts, print_table, print_verdict
from hil.studies.compare.changes import Comparison, MeasureChange

HEADLINES: dict[Verdict, str] = {
    "PASS": "NO REGRESSION",
    "FAIL": "REGRESSION",
    "INVALID": "NOT COMPARABLE",
}
_COLUMNS = ("rudder_deg", "order_deg", "yaw_rate_deg_s", "cross_track_m", "depth_m")
_MARKS: dict[str | None, str | Text] = {
    "better": Text("better", "green"),
    "worse": Text("WORSE", "bold red"),
    "changed": "changed",
    "same": "",
    None: "not compared",
}


def print_comparison(out: Console, comparison: Comparison) -> None:
    print_facts(out, {name: f"{t.folder} ({t.verdict})" for name, t in comparison.trials.items()})
    out.print()
    if comparison.settings:
        print_table(out, ("setting", "A", "B"), comparison.settings, left=3)
    else:
        out.print("The settings are the same.")
    out.print()
    if changed := [change for change in comparison.measures if change.before != change.after]:
        rows: list[list[str | Text]] = [
            [title_of(c.name), *_numbers(c), _MARKS[c.trend]] for c in changed
        ]
        print_table(out, ("measure", "A", "B", "change", "tolerance", "B is"), rows)
    else:
        out.print("The measures are the same.")
    out.print()
    print_verdict(out, HEADLINES[comparison.verdict], comparison.reasons)


def write_comparison_page(comparison: Comparison, folder: Path) -> Path:
    trials = {
        name: trial.samples
        for name, trial in comparison.trials.items()
        if len(trial.samples.get("t_s", ())) > 1
    }
    return write_page(
        folder / REPORT,
        "studies/compare/page.html",
        comparison=comparison,
        headline=HEADLINES[comparison.verdict],
        reports={name: link_to_trial(t.folder, folder) for name, t in comparison.trials.items()},
        measures=[(change, _numbers(change)) for change in comparison.measures],
        history=_history(trials) if trials else None,
        track=track(Line(name, rows["east_m"], rows["north_m"]) for name, rows in trials.items()),
    )


def _numbers(change: MeasureChange) -> list[str]:
    """A, B, the change and its tolerance."""
    key, difference = change.measure, change.difference
    values = changed_values(key, change.before, change.after)
    if change.trend is None or difference is None:
        return [*values, "", ""]
    tolerance = "" if change.tolerance is None else quantity(key, change.tolerance)
    return [*values, "+" * (difference > 0) + quantity(key, difference), tolerance]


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
    others = [Panel(axis_title(c), lines(c), downward=c == "depth_m") for c in _COLUMNS]
    return stacked([heading, *(panel for panel in others if panel.lines)])
