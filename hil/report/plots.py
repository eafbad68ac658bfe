"""Figures as plotly's JSON, for the `plot` macro. Plotly's Python API is slow to import."""

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from hil.record.samples import Array
from hil.report.plots_data import beside, peaks, unwrapped

Figure = dict[str, Any]
Trace = dict[str, Any]
Style = Literal["plain", "reference", "order", "faint", "limit", "points"]

# These stay apart for colour-blind readers, and the dashes do on a grey printer.
COLOURS = ("#0b62a4", "#c8500a", "#00805e", "#a8508a", "#8a6d00", "#3a9bd5")
DASHES = ("solid", "8px,3px", "2px,2px", "9px,3px,2px,3px", "14px,4px", "4px,5px")
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x")
INK, GREY = "#1c2733", "#8793a0"
VERDICT_COLOURS = {"PASS": "#14733c", "FAIL": "#b3261e", "INVALID": "#8a5a00"}
POINTS_A_LINE = 8_000
POINTS_A_STACK = 150_000  # about 3 MB
_FIXED_STYLES = {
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


@dataclass(frozen=True)
class Panel:
    title: str  # with the unit: "Heading (°)"
    lines: Sequence[Line]
    compass: bool = False  # degrees that wrap at north
    log: bool = False
    downward: bool = False  # values grow down the page, as depths do
    levels: Sequence[float] = ()  # level lines, such as limits
    spans: Sequence["Span"] = ()
    least_range: float = 0.0  # so that a steady value's last digits do not fill the plot
    y_range: tuple[float, float] | None = None  # in place of one that fits the lines
    scale: bool = True  # false if its values only place its lines
    height: int = 190


@dataclass(frozen=True)
class Mark:
    """An instant, as an upright line."""

    x: float
    label: str = ""


@dataclass(frozen=True)
class Span:
    """Shaded stretches of the x axis, under one name in the legend."""

    name: str
    stretches: Sequence[tuple[float, float]]
    kind: Literal["fault", "hand", "limit", "window", "strip"]  # a strip runs along the foot


def plain(text: str) -> str:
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
            layout[axis] = {"title": {"text": plain(title)}} | layout.get(axis, {})
    return {"data": list(traces), "layout": {"height": height} | layout}


def traces(lines: Iterable[Line], most: int = POINTS_A_LINE, curve: bool = False) -> list[Trace]:
    """On a `curve`, x does not only rise, so its peaks are kept too."""
    turns = count()
    back: list[Trace] = []
    front: list[Trace] = []
    for rank, line in enumerate(lines):
        trace = _trace(line, 0 if line.style in _FIXED_STYLES else next(turns), most, curve)
        (back if line.style in ("faint", "order") else front).append({"legendrank": rank} | trace)
    return back + front


def xy(
    lines: Iterable[Line], x_title: str, y_title: str, *, most: int = POINTS_A_LINE, **layout: Any
) -> Figure:
    """Curves in a plane. For a log axis, pass `xaxis={"type": "log"}`."""
    return figure(traces(lines, most, curve=True), x_title, y_title, **layout)


def track(
    lines: Iterable[Line], x_title: str = "East (m)", y_title: str = "North (m)", **layout: Any
) -> Figure:
    """Curves with both axes to one scale."""
    layout["yaxis"] = {"scaleanchor": "x"} | layout.get("yaxis", {})
    return xy(lines, x_title, y_title, **({"height": 420} | layout))


def stacked(
    panels: Sequence[Panel],
    x_title: str = "Ship time (s)",
    *,
    marks: Sequence[Mark] = (),
    spans: Sequence[Span] = (),
    log_x: bool = False,
    most: int = POINTS_A_LINE,
) -> list[Figure]:
    """Plots that share one x axis and zoom together. `marks` and `spans` cross them all."""
    lines = [line for panel in panels for line in panel.lines]
    most = min(most, POINTS_A_STACK // max(len(lines), 1))
    x_axis = {"type": "log" if log_x else "linear"} | _common_range(lines, log_x)
    figures = []
    for panel in panels:
        first, last = panel is panels[0], panel is panels[-1]
        shapes = [_level(level) for level in panel.levels] + [mark_shape(m, first) for m in marks]
        shading = [_shading(span, first) for span in spans]
        shading += [_shading(span, True) for span in panel.spans]
        curves = traces(_round_the_compass(panel.lines) if panel.compass else panel.lines, most)
        drawn = figure(
            curves + shading,
            x_title if last else "",
            panel.title,
            height=panel.height + (24 if last else 0),
            xaxis=x_axis,
            yaxis=_y_axis(panel, curves, headroom=first and bool(marks)),
            yaxis2={"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True},
            shapes=shapes,
            hovermode="x unified",
        )
        figures.append(drawn | {"compass": panel.compass})
    return figures


def _floats(values: ArrayLike) -> Array:
    return np.asarray(values, dtype=float)


def _trace(line: Line, turn: int, most: int, curve: bool) -> Trace:
    x, y = _floats(line.x), _floats(line.y)
    kept = np.union1d(peaks(x, most // 2), peaks(y, most // 2)) if curve else peaks(y, most)
    trace: Trace = {"name": plain(line.name), "x": _short(x[kept]), "y": _short(y[kept])}
    colour, dash, symbol = (kinds[turn % len(kinds)] for kinds in (COLOURS, DASHES, SYMBOLS))
    if line.style == "points":
        trace |= {"mode": "markers", "marker": {"color": colour, "symbol": symbol, "size": 6}}
    else:
        look = _FIXED_STYLES.get(line.style, {"color": colour, "dash": dash, "width": 1.7})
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


def _round_the_compass(lines: Sequence[Line]) -> list[Line]:
    """Plain lines run on through north. The others stay beside the first, if they share its x."""
    lead = next((line for line in lines if line.style == "plain"), lines[0])
    anchor = unwrapped(_floats(lead.y))
    start = next(iter(anchor[np.isfinite(anchor)]), 0.0)
    return [
        replace(line, y=beside(_floats(line.y), anchor))
        if line.style in _FIXED_STYLES and np.array_equal(line.x, lead.x)
        else replace(line, y=unwrapped(_floats(line.y), start))
        for line in lines
    ]


def _common_range(lines: Sequence[Line], log: bool) -> dict[str, Any]:
    every = [x[np.isfinite(x) & ((x > 0) | (not log))] for x in (_floats(a.x) for a in lines)]
    ends = [end for x in every if len(x) for end in (x.min(), x.max())]
    if not ends or min(ends) == max(ends):
        return {}
    span = np.array([min(ends), max(ends)])
    return {"range": (np.log10(span) if log else span).tolist()}


def _y_axis(panel: Panel, curves: list[Trace], headroom: bool) -> dict[str, Any]:
    """The margin is fixed, so that the x axes line up. Headroom is for the marks' labels."""
    axis: dict[str, Any] = {"automargin": False}
    if not panel.scale:
        axis |= {"showticklabels": False, "showgrid": False, "zeroline": False, "ticks": ""}
    if panel.y_range:
        return axis | {"range": panel.y_range}
    values = np.concatenate([[], *(curve["y"] for curve in curves)])
    values = values[np.isfinite(values)]
    if panel.log or not len(values):
        return axis | {"type": "log" if panel.log else "linear", "dtick": 1}
    low, high = values.min(), values.max()
    slack = max(panel.least_range - (high - low), 0) / 2
    above = 0.15 * (high - low) if headroom else 0
    axis["autorangeoptions"] = {"include": [low - slack, high + max(slack, above)]}
    axis["autorange"] = "reversed" if panel.downward else True
    if panel.compass and high - low > 200:
        return axis | {"dtick": 90 * np.ceil((high - low) / 600)}
    return axis | {"nticks": max(panel.height // 28, 5)}


def _level(level: float) -> dict[str, Any]:
    line = {"color": GREY, "width": 1, "dash": "1px,3px"}
    shape = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": level, "y1": level}
    return shape | {"line": line}


def mark_shape(mark: Mark, labelled: bool = True) -> dict[str, Any]:
    shape = {"type": "line", "yref": "paper", "x0": mark.x, "x1": mark.x, "y0": 0, "y1": 1}
    label = {"text": plain(mark.label), "textposition": "end", "textangle": 0}
    label |= {"xanchor": "left", "yanchor": "top", "font": {"size": 11}}
    return shape | {
        "line": {"color": GREY, "width": 1, "dash": "2px,3px"},
        "label": label if labelled else {},
    }


def _shading(span: Span, in_legend: bool) -> Trace:
    """Hatching tells the kinds apart without colour."""
    colour, hatch = {
        "fault": ("179,38,30", "/"),
        "hand": ("11,98,164", "-"),
        "limit": ("200,130,0", "."),
        "window": ("11,98,164", ""),
        "strip": ("88,101,115", ""),
    }[span.kind]
    top, opacity = (0.025, 0.7) if span.kind == "strip" else (1, 0.08)
    wash = f"rgba({colour},{opacity})"
    pattern = {"shape": hatch, "fgcolor": f"rgba({colour},0.35)", "bgcolor": wash, "solidity": 0.1}
    return {
        "name": plain(span.name),
        "x": [x for start, end in span.stretches for x in (start, start, end, end, start, None)],
        "y": [0, top, top, 0, 0, None] * len(span.stretches),
        "yaxis": "y2",
        "mode": "lines",
        "line": {"color": f"rgba({colour},0.3)", "width": 0.6},
        "fill": "toself",
        "fillcolor": wash,
        "fillpattern": pattern,
        "hoverinfo": "skip",
        "showlegend": in_legend,
    }
