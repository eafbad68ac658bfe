"""Margins as JSON, in the terminal, and as a page with Bode and Nyquist plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console

from hil.base.json_text import json_text
from hil.control.margins import DB
from hil.record.folder import REPORT, Result
from hil.report import terminal
from hil.report.measure_descriptions import DESCRIPTIONS
from hil.report.pages import write_page
from hil.report.plots import COLOURS, GREY, Figure, Line, Mark, Panel, stacked, track
from hil.studies.margins.estimates import curve
from hil.studies.margins.finding import Finding
from hil.verdict.estimate import Estimate
from hil.verdict.limits import MARGINS

MARGINS_JSON = "margins.json"
_HOLLOW = {"marker": {"color": GREY, "symbol": "circle-open"}}
_DOTS = {"marker": {"color": COLOURS[0], "symbol": "circle", "size": 5}}


@dataclass(frozen=True)
class MarginsResult:
    trial: Result  # the one that the figures are from
    finding: Finding
    folder: Path
    notes: Sequence[str] = ()
    runs: Sequence[tuple[Result, str, str]] = ()  # every trial, with its status and purpose

    @property
    def reasons(self) -> list[str]:
        return [*self.trial.reasons, *self.notes]

    @property
    def figures(self) -> list[tuple[str, str, str]]:
        """Name, value and meaning. Most loops have no downward margin to speak of."""
        wanted = {check.measure for check in self.trial.criteria}
        return [
            (name, str(margin), DESCRIPTIONS[name])
            for name, margin in self.finding.margins.items()
            if not name.startswith("downward") or margin.span[1] < np.inf or name in wanted
        ]

    @property
    def scope(self) -> str:
        assert self.finding.response
        band = self.finding.response.rad_s[self.finding.lines]
        tick_ms = 1000 / self.trial.config["loop"]["rate_hz"]
        push_deg = abs(self.trial.config["probe"]["push_deg"])
        return (
            f"Measured from {band[0]:.2g} to {band[-1]:.3g} rad/s, with uncertainties at 95 %. "
            f"The bench's own tick of delay, {tick_ms:g} ms, is part of the loop. "
            f"The heading error did not go on growing under a steady push of {push_deg:g}°."
        )


def margins_json(result: MarginsResult) -> bytes:
    trial, finding = result.trial, result.finding
    margins = {name: finding.margins.get(name, Estimate()) for name in MARGINS}
    table = {
        "format": 1,
        "verdict": trial.verdict,
        "status": finding.status,
        "reasons": result.reasons,
        **{name: margin.value for name, margin in margins.items()},
        "uncertainty": {name: margin.uncertainty for name, margin in margins.items()},
        "bounds": {
            name: {"at_least": margin.at_least, "at_most": margin.at_most}
            for name, margin in margins.items()
            if margin.at_least is not None
        },
        "criteria": trial.criteria,
        "bench_delay_s": 1 / trial.config["loop"]["rate_hz"],
        "setup": trial.facts,
        "trial": trial.folder.name,
        "runs": [
            {"trial": run.folder.name, "status": status, "purpose": purpose}
            for run, status, purpose in result.runs
        ],
        "response": _response_table(finding),
    }
    return json_text(table)


def print_margins(out: Console, result: MarginsResult) -> None:
    terminal.print_facts(out, result.trial.facts)
    out.print()
    terminal.print_verdict(out, result.trial.verdict, result.reasons)
    if result.figures:
        out.print()
        terminal.print_facts(out, {name: value for name, value, _ in result.figures})
        out.print(result.scope, style="dim")
        if result.trial.criteria and result.trial.verdict != "INVALID":
            out.print()
            terminal.print_criteria(out, result.trial.criteria)
    report = result.folder / REPORT
    out.print()
    paths = {"trial": result.trial.folder} | ({"report": report} if report.exists() else {})
    terminal.print_facts(out, paths)


def write_margins_page(
    path: Path, result: MarginsResult, script_folder: Path | None = None
) -> Path:
    finding = result.finding
    drawn = len(finding.lines) > 1 and finding.status not in ("unstable", "disturbed")
    return write_page(
        path,
        "studies/margins/page.html",
        script_folder=script_folder,
        result=result,
        trial=result.trial,
        bode=_bode(finding) if drawn else None,
        nyquist=_nyquist(finding) if drawn else None,
        history=_history(result) if result.trial.ticks > 1 else None,
    )


def _response_table(finding: Finding) -> list[dict[str, float]]:
    if not (finding.response and finding.margins):
        return []
    response = finding.response
    return [
        {
            "rad_s": float(response.rad_s[line]),
            "real": float(response.loop[line].real),
            "imag": float(response.loop[line].imag),
            "error": float(response.error[line]),
        }
        for line in finding.lines
    ]


def _bode(finding: Finding) -> list[Figure]:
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


def _nyquist(finding: Finding) -> Figure:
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
