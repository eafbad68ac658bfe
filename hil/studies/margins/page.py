"""Margins in the terminal, and as a page with Bode and Nyquist plots."""

from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console

from hil.control.margins import DB
from hil.record.folder import REPORT
from hil.report import terminal
from hil.report.pages import write_page
from hil.report.plots import COLOURS, GREY, Figure, Line, Mark, Panel, stacked, track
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
        terminal.print_facts(out, {name: value for name, value, _ in result.table})
        out.print(result.scope, style="dim")
        if result.trial.criteria and result.trial.verdict != "INVALID":
            out.print()
            terminal.print_criteria(out, result.trial.criteria)
    terminal.print_paths(out, trial=result.trial.folder, report=result.folder / REPORT)


def write_margins_page(path: Path, result: MarginsResult, script_folder: Path | None) -> None:
    finding = result.finding
    drawn = len(finding.lines) > 1 and finding.status not in ("unstable", "disturbed")
    write_page(
        path,
        "studies/margins/page.html",
        script_folder=script_folder,
        result=result,
        trial=result.trial,
        bode=_bode(finding) if drawn else None,
        nyquist=_nyquist(finding) if drawn else None,
        history=_history(result) if result.trial.ticks > 1 else None,
    )


def _bode(finding: MarginsFinding) -> list[Figure]:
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
    sensitivity = Line("1 / |1 + L|", dense, 1 / np.abs(1 + smooth))
    crossover = finding.margins.get("crossover_rad_s", Estimate()).value
    return stacked(
        [
            Panel("Gain (dB)", gain, levels=[0], height=230),
            Panel("Phase (°)", with_points("Open loop", phase, np.degrees(share)), levels=[-180]),
            Panel("Sensitivity", [sensitivity], levels=[1], height=150),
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
        Line("Push", time, rows["push_deg"], "reference"),
    ]
    return stacked([Panel("Heading (°)", heading, compass=True), Panel("Rudder (°)", helm)])
