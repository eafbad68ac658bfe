"""A trial's track over the ground, with its route, targets and events."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from hil.record.samples import Samples
from hil.report.plots import INK, Figure, Line, escaped, track
from hil.report.plots_stacked import Mark
from hil.sim.route.settings import RouteSettings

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
    if "sensed_east2_m" in rows:
        lines.append(Line("Second source", rows["sensed_east2_m"], rows["sensed_north2_m"]))
    if route := config.get("route"):
        lines += _route(route)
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


def _route(table: Mapping[str, Any]) -> list[Line]:
    route = msgspec.convert(table, RouteSettings)
    north, east = np.array(route.track().outline()).T
    lines, marks = [Line("Route", east, north, "reference")], route.marks()
    if len(marks) <= MAX_NAMED_WAYPOINTS:
        north, east = np.array([mark.point for mark in marks]).T
        names = [
            escaped(mark.name[:20]) or f"WP{mark.number}" * bool(mark.number) for mark in marks
        ]
        named = _marker("square-open", 7) | _named(names, "top left")
        lines.append(Line("Waypoint", east, north, "points", extra=named))
    return lines


def _marker(symbol: str, size: int, **more: Any) -> dict[str, Any]:
    return {"marker": {"symbol": symbol, "size": size, "color": INK} | more}


def _named(names: list[str], position: str) -> dict[str, Any]:
    return {"mode": "markers+text", "text": names, "textposition": position, "cliponaxis": False}
