"""The track over the ground, with the route or the positions to hold."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hil.record.samples import Samples
from hil.report.plots import INK, Figure, Line, Mark, track

MAX_NAMED_WAYPOINTS = 30


def track_figure(
    rows: Samples,
    config: Mapping[str, Any],
    marks: Sequence[Mark],
    last: str = "End",
    **options: Any,
) -> Figure:
    east, north = rows["east_m"], rows["north_m"]
    lines = [Line("Track", east, north)]
    if "sensed_east_m" in rows and not np.array_equal(rows["sensed_east_m"], east):
        lines.append(Line("As sensed", rows["sensed_east_m"], rows["sensed_north_m"], "faint"))
    if route := config.get("route"):
        lines.append(_route(route))
    if "target_east_m" in rows:
        changes = abs(np.diff(rows["target_east_m"])) + abs(np.diff(rows["target_north_m"]))
        held = np.r_[0, np.flatnonzero(changes) + 1]
        targets = rows["target_east_m"][held], rows["target_north_m"][held]
        lines.append(Line("Target", *targets, "points", extra=_marker("cross-thin-open", 16)))
    if marks:
        at = np.searchsorted(rows["t_s"], [mark.x for mark in marks]).clip(max=len(east) - 1)
        numbered = _marker("diamond", 6) | _named([mark.label for mark in marks], "middle right")
        lines.append(Line("Event", east[at], north[at], "points", extra=numbered))
    bow = _marker("arrow", 15, angle=(rows["heading_deg"][-1] + 180) % 360 - 180)
    ending = _named([last], "top right") | {"showlegend": False}
    lines.append(Line("Start", east[:1], north[:1], "points", extra=_marker("circle-open", 10)))
    lines.append(Line(last, east[-1:], north[-1:], "points", extra=bow | ending))
    return track(lines, **options)


def _route(route: Mapping[str, Any]) -> Line:
    north, east = np.array([route.get("start_m", (0, 0)), *route["waypoints_m"]]).T
    extra = {}
    if len(north) <= MAX_NAMED_WAYPOINTS:
        names = ["", *(f"WP{number}" for number in range(1, len(north)))]
        extra = _marker("square-open", 7) | _named(names, "top left", "lines+markers+text")
    return Line("Route", east, north, "reference", extra=extra)


def _marker(symbol: str, size: int, **more: Any) -> dict[str, Any]:
    return {"marker": {"symbol": symbol, "size": size, "color": INK} | more}


def _named(names: list[str], position: str, mode: str = "markers+text") -> dict[str, Any]:
    return {"mode": mode, "text": names, "textposition": position, "cliponaxis": False}
