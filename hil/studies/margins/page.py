"""Margins in the terminal, and as a page with Bode and Nyquist plots."""

from collections.abc import Callable, Mapping, Sequence
from operator import neg, pos
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console

from hil.control.margins import DB
from hil.record.folder import REPORT
from hil.record.samples import Array
from hil.record.summary import Check
from hil.report import terminal
from hil.report.criteria import check_words
from hil.report.links import link_to_trial, page_links, verdict_in_suite
from hil.report.measure_descriptions import title_of, with_unit
from hil.report.pages import write_page
from hil.report.plots import COLOURS, GREY, Figure, Line, track
from hil.report.plots_stacked import Mark, Panel, stacked
from hil.report.trial import write_report
from hil.studies.margins.estimates import curve
from hil.studies.margins.finding import MarginsFinding
from hil.studies.margins.result import MarginsResult
from hil.verdict.estimate import Estimate

_HOLLOW = {"marker": {"color": GREY, "symbol": "circle-open"}}
_DOTS = {"marker": {"color": COLOURS[0], "symbol": "circle", "size": 5}}


def print_margins(out: Console, result: MarginsResult) -> None:
    terminal.print_facts(out, result.trial.facts)
    out.print()
    terminal.print_verdict(out, result.trial.verdict, result.reasons)
    if result.table:
        out.print()
        terminal.print_facts(
            out,
            {f"{title_of(key)} ({key})": with_unit(key, value) for key, value, _ in result.table},
        )
        out.print(result.scope, style="dim")
        if result.trial.criteria and result.trial.verdict != "INVALID":
            out.print()
            terminal.print_criteria(out, result.trial)
    terminal.print_paths(out, trial=result.trial.folder, report=result.folder / REPORT)


def write_margins_page(path: Path, result: MarginsResult, script_folder: Path | None) -> Path:
    """That of the study, with a report for each of its runs, or that of one probed trial."""
    finding, trial = result.finding, result.trial
    verdict, reasons = verdict_in_suite(trial)
    for run, _, _ in result.runs:
        write_report(run, result.folder)
    reports = {run.folder.name: link_to_trial(run.folder, result.folder) for run, *_ in result.runs}
    drawn = len(finding.lines) > 1 and finding.status not in ("unstable", "disturbed")
    return write_page(
        path,
        "studies/margins/page.html",
        script_folder=script_folder,
        result=result,
        trial=trial,
        verdict=verdict,
        reasons=[*reasons, *result.notes],
        reports=reports,
        links={"Trial report": reports[trial.folder.name]} if reports else page_links(path),
        bode=_bode(finding, trial.criteria) if drawn else None,
        nyquist=_nyquist(finding) if drawn else None,
        history=_history(result) if trial.ticks > 1 else None,
    )


def _limit_lines(
    checks: Sequence[Check], rad_s: Array, levels: Mapping[str, Callable[[float], float]]
) -> list[Line]:
    """`levels` gives each measure's place on the plot, from its limit."""
    return [
        Line(f"{words.title}: {words.limit}", rad_s[[0, -1]], [level(check.limit)] * 2, "limit")
        for check in checks
        if (level := levels.get(check.measure)) and (words := check_words(check))
    ]


def _bode(finding: MarginsFinding, checks: Sequence[Check]) -> list[Figure]:
    response, lines = finding.response, finding.lines
    assert response
    rad_s, loop = response.rad_s[lines], response.loop[lines]
    dense, smooth = curve(rad_s, loop, np.inf)
    share = 2 * response.error[lines] / np.abs(loop) / np.sqrt(2)
    lost = np.setdiff1d(np.flatnonzero(response.error > 0), lines)
    phase = np.degrees(np.unwrap(np.angle(-smooth))) - 180
    phase -= 360 * np.rint((phase[np.abs(np.log(np.abs(smooth))).argmin()] + 180) / 360)

    def with_points(name: str, values: Any, errors: Any) -> list[Line]:
        bars = {"error_y": {"array": errors.round(4), "thickness": 1, "width": 2}}
        points = np.interp(rad_s, dense, values)
        return [
            Line(name, dense, values),
            Line("Measured", rad_s, points, "points", extra=_DOTS | bars),
        ]

    gain = with_points("Open loop", DB * np.log(np.abs(smooth)), DB * share)
    if len(lost):
        ceiling = DB * np.log(np.abs(response.loop[lost]) + 2 * response.error[lost])
        gain.append(
            Line("Unclear: at most", response.rad_s[lost], ceiling, "points", extra=_HOLLOW)
        )
    gain += _limit_lines(checks, dense, {"gain_margin_db": neg, "downward_gain_margin_db": pos})
    phases = with_points("Open loop", phase, np.degrees(share))
    phases += _limit_lines(checks, dense, {"phase_margin_deg": lambda limit: limit - 180})
    sensitivity = [Line("1 / |1 + L|", dense, 1 / np.abs(1 + smooth))]
    sensitivity += _limit_lines(checks, dense, {"peak_sensitivity": pos})
    crossover = finding.margins.get("crossover_rad_s", Estimate()).value
    return stacked(
        [
            Panel("Gain (dB)", gain, levels=[0], height=230),
            Panel("Phase (°)", phases, levels=[-180]),
            Panel("Sensitivity", sensitivity, levels=[1], height=150),
        ],
        "Frequency (rad/s)",
        marks=[Mark(crossover, "crossover")] if crossover else [],
        log_x=True,
    )


def _nyquist(finding: MarginsFinding) -> Figure:
    assert finding.response
    loop = finding.response.loop[finding.lines]
    _, smooth = curve(finding.response.rad_s[finding.lines], loop, np.inf)
    circle = np.exp(2j * np.pi * np.linspace(0, 1, 121))
    cross = {"marker": {"color": COLOURS[1], "symbol": "x", "size": 9}}
    lines = [
        Line("Open loop", smooth.real, smooth.imag),
        Line("Measured", loop.real, loop.imag, "points", extra=_DOTS),
        Line("Gain of 1", circle.real, circle.imag, "faint"),
        Line("−1", [-1], [0], "points", extra=cross),
    ]
    if peak := finding.margins.get("peak_sensitivity", Estimate()).value:
        lines.append(
            Line("Nearest approach", circle.real / peak - 1, circle.imag / peak, "reference")
        )
    return track(lines, "Real", "Imaginary", xaxis={"range": [-3, 1.5]}, yaxis={"range": [-2, 1.3]})


def _history(result: MarginsResult) -> list[Figure]:
    """A measured loop only repeats itself, so its start is enough."""
    rows = result.trial.samples
    if result.finding.margins:
        shown = rows["t_s"] <= 3 * result.trial.config["probe"]["period_s"]
        rows = {name: column[shown] for name, column in rows.items()}
    time = rows["t_s"]
    heading = [
        Line("Heading", time, rows["heading_deg"]),
        Line("Set-point", time, rows["setpoint_deg"], "reference"),
    ]
    helm = [
        Line("Rudder", time, rows["rudder_deg"]),
        Line("Order", time, rows["order_deg"], "order"),
        Line("Probe", time, rows["probe_deg"], "faint"),
    ]
    if "push_deg" in rows:  # release 0.1.0 had none
        helm.append(Line("Push", time, rows["push_deg"], "reference"))
    return stacked([Panel("Heading (°)", heading, compass=True), Panel("Rudder (°)", helm)])
