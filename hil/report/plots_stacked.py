"""Plots one above the other, which share an x axis and the marks along it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from hil.report.plots import (
    FIXED_STYLES,
    GREY,
    MAX_LINE_POINTS,
    Figure,
    Line,
    Trace,
    escaped,
    figure,
    floats,
    traces,
)
from hil.report.plots_data import beside, unwrapped

MAX_STACK_POINTS = 150_000  # about 3 MB


@dataclass(frozen=True)
class Panel:
    title: str  # with the unit: "Heading (°)"
    lines: Sequence[Line]
    compass: bool = False  # degrees that wrap at north
    log: bool = False
    downward: bool = False  # values grow down the page, as depths do
    levels: Sequence[float] = ()  # level lines, such as limits
    spans: Sequence["Span"] = ()
    min_range: float = 0.0  # so that a steady value's last digits do not fill the plot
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
    kind: Literal["fault", "hand", "saturation", "window", "strip"]  # a strip runs along the foot


def stacked(
    panels: Sequence[Panel],
    x_title: str = "Ship time (s)",
    *,
    marks: Sequence[Mark] = (),
    spans: Sequence[Span] = (),
    log_x: bool = False,
    max_points: int = MAX_LINE_POINTS,
) -> list[Figure]:
    """Plots that share one x axis and zoom together. `marks` and `spans` cross them all."""
    lines = [line for panel in panels for line in panel.lines]
    max_points = min(max_points, MAX_STACK_POINTS // max(len(lines), 1))
    x_axis = {"type": "log" if log_x else "linear"} | _common_range(lines, log_x)
    figures = []
    for panel in panels:
        first, last = panel is panels[0], panel is panels[-1]
        shapes = [_level(level) for level in panel.levels] + [mark_shape(m, first) for m in marks]
        shading = [_shading(span, first) for span in spans]
        shading += [_shading(span, True) for span in panel.spans]
        curves = traces(_unwrap_headings(panel.lines) if panel.compass else panel.lines, max_points)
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


def _unwrap_headings(lines: Sequence[Line]) -> list[Line]:
    """Plain lines run on through north. The others stay beside the first, if they share its x."""
    lead = next((line for line in lines if line.style == "plain"), lines[0])
    anchor = unwrapped(floats(lead.y))
    start = next(iter(anchor[np.isfinite(anchor)]), 0.0)
    return [
        replace(line, y=beside(floats(line.y), anchor))
        if line.style in FIXED_STYLES and np.array_equal(line.x, lead.x)
        else replace(line, y=unwrapped(floats(line.y), start))
        for line in lines
    ]


def _common_range(lines: Sequence[Line], log: bool) -> dict[str, Any]:
    every = [x[np.isfinite(x) & ((x > 0) | (not log))] for x in (floats(a.x) for a in lines)]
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
    slack = max(panel.min_range - (high - low), 0) / 2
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
    label = {"text": escaped(mark.label), "textposition": "end", "textangle": 0}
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
        "saturation": ("200,130,0", "."),
        "window": ("11,98,164", ""),
        "strip": ("88,101,115", ""),
    }[span.kind]
    top, opacity = (0.025, 0.7) if span.kind == "strip" else (1, 0.08)
    wash = f"rgba({colour},{opacity})"
    pattern = {"shape": hatch, "fgcolor": f"rgba({colour},0.35)", "bgcolor": wash, "solidity": 0.1}
    return {
        "name": escaped(span.name),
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
