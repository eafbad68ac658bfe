"""A manoeuvre or a prediction, in the terminal and as a page."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from rich.console import Console
from rich.text import Text

from hil.base.units import DEG, KNOT
from hil.record.folder import REPORT
from hil.report import plots
from hil.report.pages import write_page
from hil.report.plots import Figure, Line, Panel
from hil.report.terminal import figure, print_facts, print_paths, print_table
from hil.studies.manoeuvre.encounter import ClosestApproach, TargetShip
from hil.studies.manoeuvre.figures import SIDES, ImoLimit, Points, Track
from hil.studies.manoeuvre.result import ManoeuvreResult

Row = tuple[str | float | None, ...]
Table = tuple[tuple[str, ...], list[Row]]

ORDINALS = ("first", "second", "third", "fourth")
RESULTS = {True: "met", False: "MISSED", None: "not judged"}
UNITS = {"L": "L", "deg": "°"}


def print_manoeuvre(out: Console, result: ManoeuvreResult) -> None:
    out.print(Text(result.title, "bold"))
    print_facts(out, result.setup)
    for headings, rows in _tables(result):
        out.print()
        print_table(out, headings, ([_cell(value) for value in row] for row in rows))
    for sentences, style in ((result.problems, "bold red"), (result.notes, "")):
        if sentences:
            out.print(Text("\n" + "\n".join(sentences), style))
    print_paths(out, folder=result.folder, report=result.folder / REPORT)


def write_manoeuvre_page(result: ManoeuvreResult) -> None:
    path, template = result.folder / REPORT, "studies/manoeuvre/page.html"
    drawings = list(_drawings(result))
    write_page(path, template, result=result, tables=_tables(result), drawings=drawings)


def _cell(value: str | float | None) -> str | Text:
    if isinstance(value, str):
        return Text(value, {"met": "green", "MISSED": "bold red"}.get(value, ""))
    return figure(value)


def _tables(result: ManoeuvreResult) -> Iterator[Table]:
    if result.limits:
        headings: tuple[str, ...] = ("criterion", "starboard", "port", "limit", "result")
        yield headings, [_limit_row(limit) for limit in result.limits]
    approaches = [(when, a) for when, a in result.figures.items() if isinstance(a, ClosestApproach)]
    if approaches:
        headings = ("closest approach", "dcpa_m", "dcpa_nm", "tcpa_s")
        yield headings, [(when, a.dcpa_m, a.dcpa_nm, a.tcpa_s) for when, a in approaches]
    rows, length_m = list(_figure_rows(result)), result.config.ship.length_m
    if length_m and any(str(name).endswith("_m") for name, _ in rows):
        yield ("figure", "value", "in lengths"), [(*row, _lengths(row, length_m)) for row in rows]
    elif rows:
        yield ("figure", "value"), rows


def _limit_row(limit: ImoLimit) -> Row:
    name = f"{limit.name} ({UNITS[limit.unit]})"
    return name, limit.starboard, limit.port, limit.limit, RESULTS[limit.met]


def _figure_rows(result: ManoeuvreResult) -> Iterator[Row]:
    for name, value in result.figures.items():
        if name == "overshoots_deg":
            yield from (
                (f"{nth}_overshoot_deg", v) for nth, v in zip(ORDINALS, value, strict=False)
            )
        elif name == "reversals_s" and value:
            yield "first_reversal_s", value[0]
        elif name == "course_stable" and value is not None:
            yield name, "yes" if value else "no"
        elif name != "met" and (value is None or isinstance(value, float)):
            yield name, value


def _lengths(row: Row, length_m: float) -> str | float:
    name, value = row
    return value / length_m if str(name).endswith("_m") and isinstance(value, float) else ""


def _drawings(result: ManoeuvreResult) -> Iterator[tuple[str, Figure | list[Figure]]]:
    first = next(iter(result.tracks.values()))
    if result.kind == "imo":
        yield from _imo_drawings(result.tracks)
        return
    if result.kind == "spiral":
        yield "Steady yaw rate", _spiral(result)
    elif result.kind == "turn":
        yield "Track", plots.track([_path("midship", first.position), _quarters(first)])
    elif result.kind == "predict":
        yield "Track", plots.track(_chart(first, result.target, result.figures.get("after")))
    yield "Over time", plots.stacked(_panels(first, zigzag=result.kind == "zigzag"))


def _imo_drawings(tracks: Mapping[str, Track]) -> Iterator[tuple[str, Figure | list[Figure]]]:
    def runs(prefix: str) -> list[tuple[str, Track]]:
        return [(side, tracks[f"{prefix} {side}"]) for side in SIDES]

    yield "Turning circles", plots.track(_path(side, run.position) for side, run in runs("turn"))
    for name in ("10/10", "20/20"):
        panels = [Panel(f"To {side} (°)", _zigzag_lines(run)) for side, run in runs(name)]
        yield f"{name} zig-zags", plots.stacked(panels)


def _zigzag_lines(run: Track) -> list[Line]:
    return [
        Line("change of heading", run.time, (run.heading - run.heading[0]) / DEG),
        Line("rudder", run.time, run.rudder / DEG),
    ]


def _panels(run: Track, zigzag: bool) -> list[Panel]:
    turned, rudder = _zigzag_lines(run)
    order = Line("order", run.time, run.order / DEG, "reference")
    panels = [Panel("Turned (°)", [turned]), Panel("Rudder (°)", [order, rudder])]
    if zigzag:
        panels = [Panel("Angle (°)", [turned, rudder], height=260)]
    panels.append(Panel("Yaw rate (°/s)", [Line("yaw rate", run.time, run.yaw_rate / DEG)]))
    speed = abs(run.velocity) / KNOT
    if np.ptp(speed) > 1e-6:
        panels.append(Panel("Speed (kn)", [Line("speed", run.time, speed)]))
    return panels


def _spiral(result: ManoeuvreResult) -> Figure:
    angles, rates = result.figures["rudder_angles_deg"], result.figures["yaw_rates_deg_s"]
    half, marked = len(angles) // 2, {"mode": "lines+markers"}
    lines = [
        Line("going", angles[: half + 1], rates[: half + 1], extra=marked),
        Line("returning", angles[half:], rates[half:], extra=marked),
    ]
    return plots.xy(lines, "Rudder (°)", "Yaw rate (°/s)", height=420)


def _path(name: str, points: Points, **look: Any) -> Line:
    return Line(name, points.imag, points.real, **look)


def _marks(points: Mapping[str, complex]) -> Line:
    labels = {"mode": "markers+text", "text": list(points), "textposition": "top right"}
    places = np.array(list(points.values()))
    return _path("", places, style="points", extra=labels | {"showlegend": False})


def _quarters(run: Track) -> Line:
    rows = {f"{angle}°": int((run.swing >= angle * DEG).argmax()) for angle in (90, 180)}
    return _marks({"start": 0j} | {name: run.position[row] for name, row in rows.items() if row})


def _chart(run: Track, target: TargetShip | None, closest: ClosestApproach | None) -> list[Line]:
    """With a target, both tracks run on a little past the closest point."""
    if target is None or closest is None:
        return [_path("own ship", run.position), _marks({"start": 0j})]
    end = max(1.2 * closest.tcpa_s, float(run.time[-1]))
    times = np.r_[run.time, end]
    own = np.r_[run.position, run.position[-1] + run.velocity[-1] * (end - run.time[-1])]
    whole = np.array([0, end])
    lines = [
        _path("own ship", own),
        _path("target", target.position + target.velocity * whole),
        _path("standing on", run.velocity[0] * whole, style="reference"),
        _marks({"start": 0j, "target": target.position}),
    ]
    if closest.tcpa_s > 0:
        theirs = target.position + target.velocity * closest.tcpa_s
        pair = np.array([np.interp(closest.tcpa_s, times, own), theirs])
        lines.append(_path("closest approach", pair, extra={"mode": "lines+markers"}))
    return lines
