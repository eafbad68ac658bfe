"""Plots of the bench's lateness and the autopilot's reply time."""

from typing import Any

import numpy as np

from hil.record.samples import Array, Samples
from hil.record.summary import Percentiles
from hil.report.plots import COLOURS, Figure, Line, figure
from hil.report.plots_stacked import Mark, Panel, mark_shape
from hil.verdict.timing import percentiles

FLOOR_US = 0.1  # a log axis has no zero
BINS_A_DECADE = 10
_THIN = {"line": {"width": 0.9}}
_TITLES = {  # with what a histogram counts
    "frame_late_us": ("Frame lateness", "Frames"),
    "write_us": ("Write time", "Frames"),
    "late_us": ("Tick lateness", "Ticks"),
    "lead_us": ("Lead of the tick", "Ticks"),
    "reply_us": ("Reply time", "Replies"),
}


def timing_panel(rows: Samples) -> Panel:
    lines = [
        Line(_TITLES[name][0], rows["t_s"][known], rows[name][known].clip(FLOOR_US), extra=_THIN)
        for name in _plotted(rows)
        if (known := np.isfinite(rows[name])).any()
    ]
    return Panel("Time (µs)", lines, log=True, height=170)


def distributions(rows: Samples, real_time: bool) -> dict[str, Any]:
    """Histograms and their table, from the rows: a killed trial has no figures in its summary."""
    histograms, table = [], []
    for column in filter(rows.__contains__, _TITLES if real_time else ["reply_us"]):
        figures, (name, counted) = percentiles(rows[column]), _TITLES[column]
        if figures.max is not None:
            table.append((f"{name} (µs)", figures.p50, figures.p99, figures.p999, figures.max))
            if column in _plotted(rows):
                histograms.append(_histogram(rows[column], figures, f"{name} (µs)", counted))
    return {"timings": histograms, "percentiles": table}


def _plotted(rows: Samples) -> tuple[str, str]:
    """A Modbus server writes no frames of its own, and earlier releases did not time theirs."""
    has_frames = np.isfinite(rows.get("frame_late_us", np.nan)).any()
    return "frame_late_us" if has_frames else "late_us", "reply_us"


def _histogram(times_us: Array, figures: Percentiles, title: str, y_title: str) -> Figure:
    """Both axes are logarithmic, so that one late tick in a million still shows."""
    known = np.maximum(times_us[np.isfinite(times_us)], FLOOR_US)
    bins, counts = np.unique(np.floor(np.log10(known) * BINS_A_DECADE + 1e-9), return_counts=True)
    starts, ends = 10 ** (bins / BINS_A_DECADE), 10 ** ((bins + 1) / BINS_A_DECADE)
    bars = {
        "type": "bar",
        "x": starts,
        "y": counts,
        "width": ends - starts,
        "offset": 0,
        "customdata": ends,
        "marker": {"color": COLOURS[0], "opacity": 0.75, "line": {"color": "#fff", "width": 0.5}},
        "hovertemplate": "%{y} from %{x:.3~r} to %{customdata:.3~r} µs<extra></extra>",
    }
    decades = [np.floor(np.log10(starts[0])), np.ceil(np.log10(ends[-1]) + 0.15)]
    return figure(
        [bars],
        title,
        y_title,
        height=230,
        showlegend=False,
        xaxis={"type": "log", "range": decades, "dtick": 1},
        yaxis={"type": "log", "range": [-0.3, np.log10(counts.max()) * 1.2 + 0.4], "dtick": 1},
        shapes=[mark_shape(mark) for mark in _marks(figures, decades[1] - decades[0])],
    )


def _marks(figures: Percentiles, decades: float) -> list[Mark]:
    """From the right, leaving out a label that would run into its neighbour's."""
    marks: list[Mark] = []
    for label, value in (("max", figures.max), ("p99", figures.p99), ("p50", figures.p50)):
        if value is not None:
            at = max(value, FLOOR_US)
            if not marks or np.log10(marks[-1].x / at) > decades / 11:
                marks.append(Mark(at, label))
    return marks
