"""Figures as plotly's JSON, for the `plot` macro. Plotly's Python API is slow to import."""

import html
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from hil.record.samples import Array
from hil.report.plots_data import peaks

Figure = dict[str, Any]
Trace = dict[str, Any]
Style = Literal["plain", "reference", "order", "faint", "limit", "points"]

# These stay apart for colour-blind readers, and the dashes do on a grey printer.
COLOURS = ("#0b62a4", "#c8500a", "#00805e", "#a8508a", "#8a6d00", "#3a9bd5")
DASHES = ("solid", "8px,3px", "2px,2px", "9px,3px,2px,3px", "14px,4px", "4px,5px")
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x")
INK, GREY = "#1c2733", "#8793a0"
VERDICT_COLOURS = {"PASS": "#14733c", "FAIL": "#b3261e", "INVALID": "#8a5a00"}
MAX_LINE_POINTS = 8_000
FIXED_STYLES = {
    "reference": {"color": INK, "dash": "5px,3px", "width": 1.2},
    "order": {"color": COLOURS[1], "dash": "4px,2px", "width": 1.1},
    "faint": {"color": GREY, "width": 0.8},
    "limit": {"color": VERDICT_COLOURS["FAIL"], "dash": "7px,3px", "width": 2},
}


@dataclass(frozen=True)
class Line:
    """A `plain` line takes the next colour and dash, and `points` the next colour and symbol.

    A `reference` is what the autopilot was asked for, and an `order` what it asked for in turn.
    `faint` is background, such as a sensor's reading, and a `limit` is that of a criterion.
    """

    name: str
    x: ArrayLike
    y: ArrayLike
    style: Style = "plain"
    steps: bool = False  # each value holds until the next
    extra: Mapping[str, Any] = field(default_factory=dict)  # more keys for plotly's trace


def escaped(text: str) -> str:
    """Plotly reads HTML in every label, so text in a raw trace or layout must pass through this."""
    return html.escape(text, quote=False)


def figure(
    traces: Iterable[Trace],
    x_title: str = "",
    y_title: str = "",
    *,
    height: int = 320,
    **layout: Any,
) -> Figure:
    """Any of plotly's traces in the shared look. `layout` takes any of plotly's layout keys."""
    for axis, title in (("xaxis", x_title), ("yaxis", y_title)):
        if title:
            layout[axis] = {"title": {"text": escaped(title)}} | layout.get(axis, {})
    return {"data": list(traces), "layout": {"height": height} | layout}


def traces(
    lines: Iterable[Line], max_points: int = MAX_LINE_POINTS, curve: bool = False
) -> list[Trace]:
    """On a `curve`, x does not only rise, so its peaks are kept too."""
    styles = count()
    back: list[Trace] = []
    front: list[Trace] = []
    for rank, line in enumerate(lines):
        trace = _trace(line, 0 if line.style in FIXED_STYLES else next(styles), max_points, curve)
        (back if line.style in ("faint", "order") else front).append({"legendrank": rank} | trace)
    return back + front


def xy(
    lines: Iterable[Line],
    x_title: str,
    y_title: str,
    *,
    max_points: int = MAX_LINE_POINTS,
    **layout: Any,
) -> Figure:
    """Curves in a plane. For a log axis, pass `xaxis={"type": "log"}`."""
    return figure(traces(lines, max_points, curve=True), x_title, y_title, **layout)


def track(
    lines: Iterable[Line], x_title: str = "East (m)", y_title: str = "North (m)", **layout: Any
) -> Figure:
    """Curves with both axes to one scale."""
    layout["yaxis"] = {"scaleanchor": "x"} | layout.get("yaxis", {})
    return xy(lines, x_title, y_title, **({"height": 420} | layout))


def floats(values: ArrayLike) -> Array:
    return np.asarray(values, dtype=float)


def _trace(line: Line, style_number: int, max_points: int, curve: bool) -> Trace:
    x, y = floats(line.x), floats(line.y)
    kept = (
        np.union1d(peaks(x, max_points // 2), peaks(y, max_points // 2))
        if curve
        else peaks(y, max_points)
    )
    trace: Trace = {"name": escaped(line.name), "x": _short(x[kept]), "y": _short(y[kept])}
    colour, dash, symbol = (
        kinds[style_number % len(kinds)] for kinds in (COLOURS, DASHES, SYMBOLS)
    )
    if line.style == "points":
        trace |= {"mode": "markers", "marker": {"color": colour, "symbol": symbol, "size": 6}}
    else:
        look = FIXED_STYLES.get(line.style, {"color": colour, "dash": dash, "width": 1.7})
        trace |= {"mode": "lines", "line": look | {"shape": "hv" if line.steps else "linear"}}
    return trace | {
        key: trace[key] | value if isinstance(trace.get(key), dict) else value
        for key, value in line.extra.items()
    }


def _short(values: Array) -> list[float]:
    """Nine significant digits of the largest value, so that none prints as seventeen."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=1e-30)
    rounded: list[float] = values.round(min(9 - int(np.log10(largest)), 20)).tolist()
    return rounded
