"""A fitted ship, in the terminal and as a page of measured against predicted."""

from collections.abc import Iterable
from itertools import zip_longest

import numpy as np
from rich.console import Console
from rich.text import Text

from hil.base.numbers import decimal
from hil.base.text import printable
from hil.base.units import DEG
from hil.record.samples import Array
from hil.report import plots
from hil.report.pages import write_page
from hil.report.plots import Line
from hil.report.plots_stacked import Panel, stacked
from hil.report.terminal import figure, print_facts, print_paths, print_table, print_verdict
from hil.studies.identify.fitting.fit import FittedValue
from hil.studies.identify.fitting.methods import Drift
from hil.studies.identify.result import UNITS, IdentifyResult, LogSource, ScoredLog

_TONES = {"good": "pass", "no good": "fail"}
_LABELS = {"delay_s": "delay", "K_over_T": "K/T"}
_FIGURE_HEADINGS = ("figure", "unit", "value", "95 % from", "to")


def print_findings(out: Console, findings: IdentifyResult) -> None:
    for case in findings.cases:
        print_facts(out, {_use(case): case.source.run.name} | _taken(case.source))
        for note in case.source.notes:
            out.print(printable(note), soft_wrap=True)
        out.print()
    out.print(Text(f"{findings.fit.model}, by the {findings.fit.method} method", "bold"))
    out.print(Text(findings.why_chosen), soft_wrap=True)
    print_table(out, _FIGURE_HEADINGS, _figure_rows(findings), left=2)
    out.print()
    out.print(Text("RMS heading error, °", "bold"))
    print_table(out, *_error_table(findings), left=2)
    out.print()
    print_verdict(out, findings.verdict.upper(), findings.reasons + findings.assumed)
    print_paths(out, **findings.files)


def write_report(findings: IdentifyResult, config: str) -> None:
    logs = [
        (case, _use(case), _taken(case.source), drift, _plots(case, drift, findings))
        for case, drift in zip_longest(findings.cases, findings.fit.drifts)
    ]
    write_page(
        findings.files["report"],
        "studies/identify/page.html",
        findings=findings,
        tone=_TONES.get(findings.verdict, "invalid"),
        figures=(_FIGURE_HEADINGS, _figure_rows(findings)),
        errors=_error_table(findings),
        logs=logs,
        config=config,
    )


def _use(case: ScoredLog) -> str:
    return "fitted" if case.offset_deg else "validation"


def _taken(source: LogSource) -> dict[str, str]:
    window = "{:g} to {:g} s".format(*source.window_s) + f", at {1 / source.run.dt:.3g} Hz"
    columns = {role.replace("_", " "): text for role, text in source.taken.items()}
    return columns | {"window": window}


def _figure_rows(findings: IdentifyResult) -> list[list[str]]:
    def row(name: str, unit: str, each: FittedValue) -> list[str]:
        def text(value: float) -> str:
            if unit == "°":
                return f"{value:z.2f}"
            return decimal(round(value, 3) if name == "delay" else value, 4)

        ends = list(map(text, each.interval)) if each.interval else ["unbounded"] * 2
        return [name, unit, text(each.value), *ends]

    fit, several = findings.fit, len(findings.fitted) > 1
    shown = {name: each for name, each in findings.main_estimates.items() if name != "offset_deg"}
    rows = [row(_LABELS.get(name, name), UNITS.get(name, ""), each) for name, each in shown.items()]
    for case, offset in zip(findings.fitted, fit.offsets_deg, strict=True):
        rows.append(row(f"offset of {case.source.run.name}" if several else "offset", "°", offset))
    return rows


def _error_table(findings: IdentifyResult) -> tuple[list[str], list[list[str]]]:
    horizon = f"{findings.fitted[0].ahead.horizon_s:g} s ahead"
    rows = []
    for case in findings.cases:
        whole, ahead = case.whole, case.ahead
        over_run = [whole.kept_deg, whole.refitted_deg, whole.no_model_deg] if whole else [None] * 3
        name = case.source.run.name
        rows.append(
            [name, _use(case), *map(figure, [*over_run, ahead.error_deg, ahead.no_model_deg])]
        )
    return ["log", "use", "whole run", "offset refitted", "no model", horizon, "no model"], rows


def _plots(case: ScoredLog, drift: Drift | None, findings: IdentifyResult) -> list[plots.Figure]:
    run, whole = case.source.run, case.whole
    time = _joined(part.time for part in run.stretches)
    measured = _joined(part.heading for part in run.stretches) / DEG
    headings, errors = [Line("measured", time, measured, "reference")], []
    if whole:
        for name, parts in (("predicted", whole.kept), ("offset refitted", whole.refitted)):
            predicted = _joined(parts) / DEG
            headings.append(Line(name, time, predicted))
            errors.append(Line(name, time, predicted - measured))
    rudder = _joined(part.rudder for part in run.stretches) / DEG
    panels = [Panel("Heading (°)", headings, height=260)]
    panels += [Panel("Error (°)", errors, levels=[0], min_range=0.1, height=150)] if errors else []
    panels.append(Panel("Rudder (°)", [Line("rudder", time, rudder)], height=150))
    if drift:
        a, b, _ = drift.coefficients
        for name, values in (("K", b / a), ("T", 1 / a)):
            # Near neutral stability both run off to infinity, which would flatten the rest.
            shown = np.where(np.abs(values) < 5 * np.median(np.abs(values)), values, np.nan)
            overall = findings.fit.parameters.get(name) if findings.model == "nomoto1" else None
            line = Line(f"{name}, recursive", drift.time, shown)
            levels = [overall.value] if overall else []
            panels.append(
                Panel(
                    f"{name} ({UNITS[name]})",
                    [line],
                    levels=levels,
                    min_range=0.1 * np.median(abs(values)),
                    height=130,
                )
            )
    return stacked(panels, "Time (s)")


def _joined(parts: Iterable[Array]) -> Array:
    """With a NaN between parts, so that no line crosses a gap."""
    return np.concatenate([np.append(part, np.nan) for part in parts])[:-1]
