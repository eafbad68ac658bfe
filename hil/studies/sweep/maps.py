"""A sweep's figures. Colour and marks stand only where a run was made."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hil.base.numbers import decimal
from hil.record.samples import Array
from hil.report import plots
from hil.report.criteria import limit_words
from hil.report.measure_descriptions import title_of
from hil.report.plots import Figure, Line, Trace
from hil.studies.sweep.cells import (
    FAIL,
    INVALID,
    PASS,
    VERDICTS,
    Cells,
    MeasureValues,
    StoredRuns,
    VariedKey,
)

MAX_POINTS = 2000  # drawn runs that are shown one by one
MAX_TILES = 30  # values of a key that each get a separate tile
MAX_TILE_LABELS = 12
MAX_MAPPED_KEYS = 4
ALSO_SHOWN = ("final_error_deg", "overshoot_deg", "settling_s", "rudder_travel_deg")

# Lightness carries the order too, and only a cell in which every run passed is dark green.
_FAILING, _MIXED, _PASSING = "#f0a8a0", "#f6eed2", plots.VERDICT_COLOURS["PASS"]
_SHARE_SCALE = [[0, _FAILING], [0.5, _MIXED], [0.99, "#9ccfa4"], [0.99, _PASSING], [1, _PASSING]]
_COLOURS = (_PASSING, _FAILING, plots.GREY)
_SYMBOLS = ("circle", "x", "diamond-open")
_BAR = {"orientation": "h", "y": 1, "yanchor": "bottom", "thickness": 10, "outlinewidth": 0}
_BAR["len"] = 0.8  # so that its last label stays clear of the toolbar

Limits = Mapping[str, Mapping[str, float]]
"""For each measure that is judged over the whole trial, its `min` and `max` if they are fixed."""


class SweepFigures(NamedTuple):
    maps: list[Figure]
    shares: list[Figure]  # of the runs that pass, along each key
    measures: dict[str, Figure]


def sweep_figures(runs: StoredRuns, limits: Limits) -> SweepFigures:
    measures = {
        name: runs.measures[name]
        for name in (*limits, *ALSO_SHOWN)
        if name in runs.measures and np.isfinite(runs.measures[name]).any()
    }
    if len(runs.keys) == 1:
        cells = Cells(runs.keys, MAX_POINTS if shown_one_by_one(runs) else 4 * runs.cells_per_key)
        curves = {name: _curve(name, cells, each, limits) for name, each in measures.items()}
        return SweepFigures([_verdict_map(runs, cells)], [], curves)
    alone = [Cells([key], runs.cells_per_key) for key in runs.keys]
    pairs = [Cells(pair, runs.cells_per_key) for pair in _pairs_that_matter(runs, alone)]
    return SweepFigures(
        [_verdict_map(runs, cells) for cells in pairs],
        [_share(runs, cells) for cells in alone] if runs.drawn or len(runs.keys) > 2 else [],
        {name: _measure_map(runs, pairs[0], each) for name, each in measures.items()},
    )


def shown_one_by_one(runs: StoredRuns) -> bool:
    return runs.drawn and len(runs.verdicts) <= MAX_POINTS


def _pairs_that_matter(runs: StoredRuns, alone: Sequence[Cells]) -> list[list[VariedKey]]:
    """Of the keys along which the share of passes varies most."""
    passed = runs.verdicts == PASS
    variance = [np.nansum(c.runs * (c.percent(passed) - 100 * passed.mean()) ** 2) for c in alone]
    ranked = np.argsort(-np.array(variance), kind="stable")[:MAX_MAPPED_KEYS]
    return [[runs.keys[index] for index in sorted(pair)] for pair in combinations(ranked, 2)]


def _verdict_map(runs: StoredRuns, cells: Cells) -> Figure:
    height = {1: 150, 2: 440}.get(len(runs.keys), 340)
    if shown_one_by_one(runs):
        points = [_verdict_points(runs, cells.keys, each) for each in (PASS, FAIL, INVALID)]
        return _figure(points, cells.keys, height)
    numbers = np.arange(len(runs.verdicts))
    failing = cells.extreme(np.where(runs.verdicts == PASS, np.nan, numbers))
    example = np.atleast_2d(np.where(np.isnan(failing), cells.extreme(numbers), failing))
    single, traces = cells.runs.max() == 1, []
    if not single:
        bar = _BAR | {"ticksuffix": " % pass", "tickvals": [0, 50, 100]}
        hover = "%{z} % pass; see run %{customdata:d}"
        percent = cells.percent(runs.verdicts == PASS)
        look = {"colorscale": _SHARE_SCALE, "zmin": 0, "zmax": 101, "colorbar": bar}
        traces.append(_heatmap(cells, percent, hover, customdata=example, **look))
    for verdict in (PASS, FAIL, INVALID) if single else (INVALID,):
        z = np.where(cells.percent(runs.verdicts == verdict) == 100, 1, np.nan)
        word, colour = VERDICTS[verdict], _COLOURS[verdict]
        look = {"colorscale": [[0, colour], [1, colour]], "showscale": False, "showlegend": single}
        hover = f"{word}, run %{{customdata:d}}"
        if np.isfinite(z).any():
            traces.append(_heatmap(cells, z, hover, name=word, customdata=example, **look))
    return _figure(traces, cells.keys, height, _tile_axes(cells))


def _verdict_points(runs: StoredRuns, keys: Sequence[VariedKey], verdict: int) -> Trace:
    word, numbers = VERDICTS[verdict], np.flatnonzero(runs.verdicts == verdict)
    marker = {"color": plots.VERDICT_COLOURS[word], "symbol": _SYMBOLS[verdict], "size": 6}
    return {"y": np.full(len(numbers), -verdict)} | _points(keys, numbers, marker) | {"name": word}


def _measure_map(runs: StoredRuns, cells: Cells, values: MeasureValues) -> Figure:
    least, top = np.nanpercentile(cells.extreme(values), [0, 98])  # or a wild run washes out all
    look = {"colorscale": "Viridis", "reversescale": True, "colorbar": _BAR}
    if shown_one_by_one(runs):
        numbers = np.flatnonzero(np.isfinite(values))
        marker = look | {"color": values[numbers], "cmin": least, "cmax": top, "size": 7}
        points = _points(cells.keys, numbers, marker) | {"showlegend": False}
        return _figure([points], cells.keys, 320)
    trace = _heatmap(cells, cells.worst(values), "%{z:.4~r}", zmin=least, zmax=top, **look)
    return _figure([trace], cells.keys, 320, _tile_axes(cells))


def _curve(name: str, cells: Cells, values: MeasureValues, limits: Limits) -> Figure:
    (key,), (x,) = cells.keys, cells.centres
    lines = [Line(title_of(name), x, cells.extreme(values), "points")]
    if cells.runs.max() > 1:
        lines = [Line("Largest", x, cells.worst(values), "points")]
        lines += [Line("Smallest", x, cells.extreme(values, np.fmin), "points")]
    for bound, limit in limits.get(name, {}).items():
        words = f"Limit: {limit_words(name, bound, limit)}"
        lines.append(Line(words, x[[0, -1]], [limit, limit], "limit"))
    return _figure(plots.traces(lines), [key], 230, [{}, {"visible": True}])


def _share(runs: StoredRuns, cells: Cells) -> Figure:
    line = Line("Pass", cells.centres[0], cells.percent(runs.verdicts == PASS), "points")
    y_axis = {"range": [-4, 104], "title": {"text": "Runs that pass (%)"}, "visible": True}
    return _figure([plots.traces([line])[0] | {"showlegend": False}], cells.keys, 210, [{}, y_axis])


def _is_tiled(cells: Cells) -> list[bool]:
    """On a true scale, each cell would reach half-way to the next value, where nothing ran."""
    return [
        exact and (key.listed or len(centres) <= MAX_TILES)
        for key, centres, exact in zip(cells.keys, cells.centres, cells.exact, strict=True)
    ]


def _tile_axes(cells: Cells) -> list[dict[str, Any]]:
    def tiles(values: Array) -> dict[str, Any]:
        labelled = values[:: -(-len(values) // MAX_TILE_LABELS)].tolist()
        rounded = ([decimal(value, digits) for value in labelled] for digits in range(4, 18))
        texts = next(each for each in rounded if len(set(each)) == len(each))
        return {"type": "category", "tickvals": labelled, "ticktext": texts, "showgrid": False}

    return [tiles(c) if t else {} for c, t in zip(cells.centres, _is_tiled(cells), strict=True)]


def _heatmap(cells: Cells, z: Array, hover: str, **more: Any) -> Trace:
    trace = {"type": "heatmap", "z": np.atleast_2d(z), "hoverongaps": False}
    for axis, centres, tiled in zip("xy", cells.centres, _is_tiled(cells), strict=False):
        gap_px = np.clip(60 // len(centres), 1, 14) if tiled else 0
        trace |= {axis: centres, f"{axis}gap": gap_px}
    return trace | _hover(cells.keys, hover) | more


def _points(keys: Sequence[VariedKey], numbers: NDArray[np.intp], marker: dict[str, Any]) -> Trace:
    places = {axis: key.values[numbers] for axis, key in zip("xy", keys, strict=False)}
    trace = {"mode": "markers", "marker": marker, "customdata": numbers}
    return trace | places | _hover(keys, "run %{customdata:d}")


def _hover(keys: Sequence[VariedKey], last_line: str) -> Trace:
    places = [
        f"{plots.escaped(key.name)} %{{{axis}}}" for key, axis in zip(keys, "xy", strict=False)
    ]
    return {"hovertemplate": "<br>".join([*places, last_line]) + "<extra></extra>"}


def _figure(
    traces: list[Trace],
    keys: Sequence[VariedKey],
    height: int,
    axes: Sequence[dict[str, Any]] = (),
) -> Figure:
    """`axes` has more of plotly's settings, for x and then y."""
    layout: dict[str, Any] = {"yaxis": {"visible": False}}
    for name, key in zip(("xaxis", "yaxis"), keys, strict=False):
        scale = "log" if key.log and key.values[0] > 0 else "linear"
        layout[name] = {"type": scale, "zeroline": False, "minorloglabels": "complete"}
    if any("colorbar" in trace | trace.get("marker", {}) for trace in traces):
        layout["margin"] = {"t": 64, "b": 48}  # plotly's own leave no room for the x title
    for name, settings in zip(("xaxis", "yaxis"), axes, strict=False):
        layout[name] |= settings
    return plots.figure(traces, *(key.name for key in keys), height=height, **layout)
