"""A sweep's page. Runs are gathered into cells, so its size does not grow with their number."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hil.record.samples import Array
from hil.report import plots
from hil.report.measure_descriptions import DESCRIPTIONS
from hil.report.pages import write_page

VERDICTS = ("PASS", "FAIL", "INVALID")
PASS, FAIL, INVALID = range(3)
MAX_CELLS_A_SIDE = 120
MAX_POINTS = 2000  # drawn runs that are shown one by one
MAX_MAPPED_KEYS = 4
ALSO_SHOWN = ("final_error_deg", "overshoot_deg", "settling_s", "rudder_travel_deg")

# Lightness carries the order too, and only a cell in which every run passed is dark green.
_FAILING, _MIXED, _PASSING = "#f0a8a0", "#f6eed2", plots.VERDICT_COLOURS["PASS"]
_SHARE_SCALE = [[0, _FAILING], [0.5, _MIXED], [0.99, "#9ccfa4"], [0.99, _PASSING], [1, _PASSING]]
_COLOURS = (_PASSING, _FAILING, plots.GREY)
_SIGNS = ("circle", "x", "diamond-open")

MeasureValues = NDArray[np.float32]


class VariedKey(NamedTuple):
    name: str
    values: Array  # in each run
    described: str
    log: bool


@dataclass(frozen=True)
class StoredRuns:
    keys: Sequence[VariedKey]
    verdicts: NDArray[np.int8]  # places in VERDICTS
    measures: Mapping[str, MeasureValues]
    reasons: Counter[tuple[str, str]]  # by verdict and reason
    drawn: bool


class Cells:
    """The runs gathered by one or two keys. Arrays have the last key first, as heatmaps do."""

    def __init__(self, keys: Sequence[VariedKey], most: int) -> None:
        self.centres, places = zip(*(_bins(key, most) for key in keys), strict=True)
        self._shape = [len(centres) for centres in reversed(self.centres)]
        self._cell = np.ravel_multi_index(places[::-1], self._shape)
        self.runs = self.count(np.ones(len(self._cell), dtype=bool))

    def count(self, which: NDArray[np.bool_]) -> NDArray[np.intp]:
        return np.bincount(self._cell[which], minlength=np.prod(self._shape)).reshape(self._shape)

    def percent(self, which: NDArray[np.bool_]) -> Array:
        """Rounded down, so that 100 means all."""
        return np.asarray(1000 * self.count(which) // np.where(self.runs, self.runs, np.nan) / 10)

    def worst(self, values: MeasureValues) -> Array:
        """A run with no value, such as one that never settled, is worse than any that has one."""
        return np.where(self.count(np.isnan(values)), np.nan, self.extreme(values))

    def extreme(self, values: NDArray[Any], which: np.ufunc = np.fmax) -> Array:
        found = np.full(np.prod(self._shape), np.nan)
        which.at(found, self._cell, values.astype(float))
        return found.round(4).reshape(self._shape)


def write_sweep_report(
    path: Path,
    runs: StoredRuns,
    limits: Mapping[str, Sequence[float]],
    title: str,
    setup: Mapping[str, str],
    method: str,
) -> Path:
    """`limits` has the measures that are judged over the whole trial."""
    shown = {
        name: runs.measures[name]
        for name in (*limits, *ALSO_SHOWN)
        if name in runs.measures and np.isfinite(runs.measures[name]).any()
    }
    return write_page(
        path,
        "studies/sweep/page.html",
        title=title or " × ".join(key.name for key in runs.keys),
        runs=runs,
        counts=dict(zip(VERDICTS, np.bincount(runs.verdicts, minlength=3).tolist(), strict=True)),
        reasons=[(*why, count) for why, count in runs.reasons.most_common(13) if why[1]],
        extremes=[_extremes(*measure) for measure in runs.measures.items()],
        setup=setup,
        method=method,
        **(_along_one(runs, shown, limits) if len(runs.keys) == 1 else _over_pairs(runs, shown)),
    )


def _along_one(
    runs: StoredRuns, shown: Mapping[str, MeasureValues], limits: Mapping[str, Sequence[float]]
) -> dict[str, Any]:
    (key,) = runs.keys
    cells = Cells([key], 4 * _side(runs))
    panels = []
    for name, values in shown.items():
        lines = [plots.Line(name, cells.centres[0], cells.extreme(values), extra=_dots(cells))]
        if cells.runs.max() > 1:
            lines = [plots.Line("largest", cells.centres[0], cells.worst(values))]
            lines += [plots.Line("smallest", cells.centres[0], cells.extreme(values, np.fmin))]
        panels.append(plots.Panel(name, lines, levels=limits.get(name, ())))
    curves = plots.stacked(panels, key.name, log_x=key.log and key.values[0] > 0) if panels else []
    return {"maps": [_verdict_map(runs, [key], cells)], "shares": [], "curves": curves, "heat": []}


def _over_pairs(runs: StoredRuns, shown: Mapping[str, MeasureValues]) -> dict[str, Any]:
    passed = runs.verdicts == PASS
    alone = [Cells([key], _side(runs)) for key in runs.keys]
    sway = [np.nansum(c.runs * (c.percent(passed) - 100 * passed.mean()) ** 2) for c in alone]
    ranked = np.argsort(-np.array(sway), kind="stable")
    pairs = [
        [runs.keys[index] for index in sorted(pair)]
        for pair in combinations(ranked[:MAX_MAPPED_KEYS], 2)
    ]
    one_by_one = runs.drawn and len(passed) <= MAX_POINTS
    side = _side(runs)
    maps = [
        _scatter(runs, pair) if one_by_one else _verdict_map(runs, pair, Cells(pair, side))
        for pair in pairs
    ]
    first = Cells(pairs[0], side)
    shares = [_share(key, cells, passed) for key, cells in zip(runs.keys, alone, strict=True)]
    return {
        "maps": maps,
        "shares": shares if runs.drawn or len(runs.keys) > 2 else [],
        "curves": [],
        "heat": [(name, _measure_map(name, pairs[0], first, shown[name])) for name in shown],
    }


def _side(runs: StoredRuns) -> int:
    """Drawn runs need enough of them in a cell for a share to mean something."""
    if not runs.drawn:
        return MAX_CELLS_A_SIDE
    return int(np.clip(np.sqrt(len(runs.verdicts) / 10), 6, MAX_CELLS_A_SIDE // 2))


def _bins(key: VariedKey, most: int) -> tuple[Array, NDArray[np.intp]]:
    levels = np.unique(key.values)
    if len(levels) <= most:
        return levels, np.searchsorted(levels, key.values)
    marks = (np.geomspace if key.log else np.linspace)(levels[0], levels[-1], 2 * most + 1)
    return marks[1::2], np.searchsorted(marks[2:-1:2], key.values, side="right")


def _dots(cells: Cells) -> dict[str, Any]:
    return {"mode": "lines+markers", "marker": {"size": 5}} if cells.runs.size <= 60 else {}


def _figure(traces: list[plots.Trace], keys: Sequence[VariedKey], **layout: Any) -> plots.Figure:
    for name, key in zip(("xaxis", "yaxis"), keys, strict=False):
        layout[name] = {"type": "log" if key.log and key.values[0] > 0 else "linear"}
        layout[name] |= {"zeroline": False, "minorloglabels": "complete"}
    return plots.figure(traces, *(key.name for key in keys), **layout)


def _heatmap(
    keys: Sequence[VariedKey], cells: Cells, z: Array, told: str, **more: Any
) -> plots.Trace:
    places = [f"{plots.plain(key.name)} %{{{axis}}}" for key, axis in zip(keys, "xy", strict=False)]
    return {
        "type": "heatmap",
        **dict(zip("xy", cells.centres, strict=False)),
        "z": np.atleast_2d(z),
        "hovertemplate": "<br>".join([*places, told]) + "<extra></extra>",
        "hoverongaps": False,
    } | more


def _verdict_map(runs: StoredRuns, keys: Sequence[VariedKey], cells: Cells) -> plots.Figure:
    numbers = np.arange(len(runs.verdicts))
    failing = cells.extreme(np.where(runs.verdicts == PASS, np.nan, numbers))
    example = np.atleast_2d(np.where(np.isnan(failing), cells.extreme(numbers), failing))
    single, traces = cells.runs.max() == 1, []
    if not single:
        bar = {"title": {"text": "pass"}, "ticksuffix": " %", "thickness": 10, "outlinewidth": 0}
        told = "%{z} % pass; see run %{customdata:d}"
        percent = cells.percent(runs.verdicts == PASS)
        look = {"colorscale": _SHARE_SCALE, "zmin": 0, "zmax": 101, "colorbar": bar}
        traces.append(_heatmap(keys, cells, percent, told, customdata=example, **look))
    for verdict in (PASS, FAIL, INVALID) if single else (INVALID,):
        z = np.where(cells.percent(runs.verdicts == verdict) == 100, 1, np.nan)
        word, colour = VERDICTS[verdict], _COLOURS[verdict]
        look = {"colorscale": [[0, colour], [1, colour]], "showscale": False, "showlegend": True}
        told = f"{word}, run %{{customdata:d}}"
        if np.isfinite(z).any():
            traces.append(_heatmap(keys, cells, z, told, name=word, customdata=example, **look))
    if len(keys) == 1:
        return _figure(traces, keys, height=150, yaxis={"visible": False})
    return _figure(traces, keys, height=440 if len(runs.keys) == 2 else 340)


def _scatter(runs: StoredRuns, keys: Sequence[VariedKey]) -> plots.Figure:
    traces = []
    for verdict, word in enumerate(VERDICTS):
        numbers = np.flatnonzero(runs.verdicts == verdict)
        marker = {"color": plots.VERDICT_COLOURS[word], "symbol": _SIGNS[verdict], "size": 5}
        trace = {"name": word, "mode": "markers", "marker": marker, "customdata": numbers}
        trace |= {"x": keys[0].values[numbers], "y": keys[1].values[numbers]}
        traces.append(trace | {"hovertemplate": "%{x}, %{y}: run %{customdata:d}"})
    return _figure(traces, keys, height=440 if len(runs.keys) == 2 else 340)


def _share(key: VariedKey, cells: Cells, passed: NDArray[np.bool_]) -> plots.Figure:
    line = plots.Line("pass", cells.centres[0], cells.percent(passed), extra=_dots(cells))
    y_axis = {"range": [-4, 104], "title": {"text": "Runs that pass (%)"}}
    return _figure(plots.traces([line]), [key], height=210, yaxis=y_axis, showlegend=False)


def _measure_map(
    name: str, keys: Sequence[VariedKey], cells: Cells, values: MeasureValues
) -> plots.Figure:
    worst = cells.worst(values)
    least, top = np.nanpercentile(cells.extreme(values), [0, 98])  # or a wild run washes out all
    look = {"colorscale": "Viridis", "reversescale": True, "zmin": least, "zmax": top}
    bar = {"thickness": 10, "outlinewidth": 0}
    trace = _heatmap(keys, cells, worst, f"{name} %{{z:.4~g}}", colorbar=bar, **look)
    return _figure([trace], keys, height=300)


def _extremes(name: str, values: MeasureValues) -> tuple[object, ...]:
    known = np.flatnonzero(np.isfinite(values))
    spread: list[float | None] = [None] * 3
    largest = "–"
    if len(known):
        spread = np.percentile(values[known], [0, 50, 100]).tolist()
        largest = str(known[values[known].argmax()])
    return name, DESCRIPTIONS.get(name, ""), *spread, len(values) - len(known), largest
