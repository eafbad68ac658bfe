"""The plots of a manoeuvre or a prediction, each under its heading."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from hil.base.units import DEG, KNOT
from hil.report import plots
from hil.report.plots import Figure, Line
from hil.report.plots_stacked import Panel, stacked
from hil.studies.manoeuvre.encounter import ClosestApproach, TargetShip
from hil.studies.manoeuvre.figures import SIDES, Points, Track
from hil.studies.manoeuvre.result import ManoeuvreResult


def drawings(result: ManoeuvreResult) -> Iterator[tuple[str, Figure | list[Figure]]]:
    first = next(iter(result.tracks.values()))
    if result.kind == "imo":
        yield from _imo_drawings(result)
        return
    if result.kind == "spiral":
        yield "Steady yaw rate", _spiral(result)
    elif result.kind == "turn":
        yield "Track", plots.track([_path("midship", first.position), _quarters(first)])
    elif result.kind == "predict":
        yield "Track", plots.track(_chart(first, result.target, result.figures.get("after")))
    yield "Over time", stacked(_panels(first, zigzag=result.kind == "zigzag"))


def _imo_drawings(result: ManoeuvreResult) -> Iterator[tuple[str, Figure | list[Figure]]]:
    def runs(prefix: str) -> list[tuple[str, Track]]:
        return [(side, result.tracks[f"{prefix} {side}"]) for side in SIDES]

    limits = {limit.name: limit.limit for limit in result.limits}
    advance, diameter = (
        limits[n] * (result.config.ship.length_m or 0) for n in ("advance", "tactical diameter")
    )
    east, north = diameter * np.array([-1, -1, 1, 1]), advance * np.array([0, 1, 1, 0])
    lines = [_path(side, run.position) for side, run in runs("turn")]
    lines += [_quarters(run) for _, run in runs("turn")]
    lines.append(Line("Limits for the marks at 90° and 180°", east, north, "limit"))
    yield "Turning circles", plots.track(lines)
    for name, angle in (("10/10", 10), ("20/20", 20)):
        edges = [limits.get(f"{name} {nth} overshoot") for nth in ("first", "second")]
        panels = [
            Panel(f"To {side} (°)", [*_zigzag_lines(run), _overshoot_limits(run, angle, edges)])
            for side, run in runs(name)
        ]
        yield f"{name} zig-zags", stacked(panels)


def _overshoot_limits(run: Track, angle: float, limits: list[float | None]) -> Line:
    """Each lies over its own swing: from one reversal of the rudder order to the next."""
    reversals = np.flatnonzero(run.order[1:] * run.order[:-1] < 0)
    x: list[float] = []
    y: list[float] = []
    for limit, (start, end) in zip(limits, pairwise([*reversals, -1]), strict=False):
        if limit is not None:
            x += [run.time[start], run.time[end], np.nan]
            y += [np.copysign(angle + limit, run.order[start])] * 3
    return Line("Overshoot limit", x, y, "limit")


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
