"""Hold a trial's rows to its criteria. A limit whose measure has no value is missed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hil.analysis import alarms
from hil.analysis.limits import ALARM_MEASURES, Criteria, Limit, each_limit
from hil.analysis.measures import MEASURES, as_number, measure
from hil.analysis.series import Series
from hil.analysis.steps import time_to_stay_within
from hil.record.samples import DECIMALS, Array
from hil.record.summary import Check

Bound = Literal["max", "min"]

REACTIONS = ("recovery_s", *ALARM_MEASURES)
"""Measures that exist only in a criterion, since they need its window or its subject."""

RECOVERY_BAND_DEG = 2.0

_NO_VALUE = np.array(np.nan)


def judge(
    criteria: Criteria,
    series: Series,
    sentences: Sequence[str] = (),
    known: Mapping[str, float | None] | None = None,
) -> list[Check]:
    """`sentences` are those that the trial listened for. `known` has figures from elsewhere."""
    checks = []
    for name, limit, bound, edge, found in values_and_limits(criteria, series, sentences):
        value = known[name] if known and name in known else as_number(found)
        checks.append(
            Check(
                measure=name,
                bound=bound,
                limit=edge,
                value=value,
                met=value is not None and bool(is_met(value, bound, edge)),
                from_s=limit.from_s,
                to_s=limit.to_s,
                subject=limit.sentence or limit.signal or "",
            )
        )
    return checks


def judge_many(
    criteria: Criteria, series: Series
) -> tuple[dict[str, Array], dict[str, NDArray[np.bool_]]]:
    """For each measure that is judged: each run's value under its first limit, and the runs that
    miss any of its limits."""
    values: dict[str, Array] = {}
    misses: dict[str, NDArray[np.bool_]] = {}
    for name, _, bound, edge, found in values_and_limits(criteria, series):
        values.setdefault(name, found)
        met = np.isfinite(found) & is_met(np.round(found, DECIMALS), bound, edge)
        misses[name] = misses.get(name, False) | ~met
    return values, misses


def is_met(value: float | Array, bound: Bound, edge: float) -> bool | np.ndarray:
    return value <= edge if bound == "max" else value >= edge


def values_and_limits(
    criteria: Criteria, series: Series, sentences: Sequence[str] = ()
) -> Iterator[tuple[str, Limit, Bound, float, Array]]:
    for name, _, limit in each_limit(criteria):
        edges: dict[Bound, float | None] = {"max": limit.max, "min": limit.min}
        for bound, edge in edges.items():
            if edge is not None:
                yield name, limit, bound, edge, _value(name, limit, bound, series, sentences)


def _value(name: str, limit: Limit, bound: Bound, series: Series, heard: Sequence[str]) -> Array:
    window = series.window(limit.from_s, limit.to_s) if len(series.time) > 1 else series
    if not window.whole:
        return _NO_VALUE
    if name in MEASURES:
        return measure(window, name)
    if name == "recovery_s":
        since = window.time - window.start_s
        return time_to_stay_within(since, window.error, limit.band_deg or RECOVERY_BAND_DEG)
    if name in ALARM_MEASURES:
        return _alarm_figure(name, limit, series, window, heard)
    signal = window.columns.get(name)
    if signal is None:
        return _NO_VALUE
    # Empty cells are from before the signal was first read. With only those there is no value.
    return np.asarray((np.fmax if bound == "max" else np.fmin).reduce(signal, axis=-1))


def _alarm_figure(
    name: str, limit: Limit, series: Series, window: Series, heard: Sequence[str]
) -> Array:
    if limit.sentence in heard:
        counts = series.columns[f"heard_{heard.index(limit.sentence) + 1}"]
        alarm = alarms.of_sentence(series.time, counts)
    elif limit.signal and limit.signal in series.columns:
        value = 1 if limit.value is None else limit.value
        alarm = alarms.of_signal(series.time, series.columns[limit.signal], value)
    else:
        return _NO_VALUE
    figure = alarm.reaction_s if name == "reaction_s" else alarm.count
    return np.array(figure(window.start_s, window.end_s))
