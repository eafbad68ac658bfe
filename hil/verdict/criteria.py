"""Hold a run's rows to its criteria. A limit whose measure has no value is missed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hil.record.samples import DECIMALS, Array
from hil.record.summary import Cause, Check
from hil.verdict import alarms
from hil.verdict.estimate import Estimate
from hil.verdict.limits import ALARM_MEASURES, Criteria, Limit, awaited_sentences, each_limit
from hil.verdict.measures import MEASURES, STEP_MEASURES, as_number, measure
from hil.verdict.series import Flags, Series
from hil.verdict.steps import time_to_stay_within

Bound = Literal["max", "min"]

REACTIONS = ("recovery_s", *ALARM_MEASURES)
"""Measures that exist only in a criterion, since they need its window or its subject."""

RECOVERY_BAND_DEG = 2.0

_NO_VALUE = np.array(np.nan)


@dataclass(frozen=True)
class Outcome:
    """Of one bound of one criterion, with a value for each run."""

    measure: str
    limit: Limit
    bound: Bound
    edge: float
    value: Array
    estimate: Estimate | None  # for a measure that has an uncertainty
    has_step: bool

    @property
    def met(self) -> Flags:
        if self.estimate:  # at its worst
            return self._within(self.estimate.span[self.bound == "max"])
        return np.isfinite(self.value) & self._within(np.round(self.value, DECIMALS))

    @property
    def undecided(self) -> bool:
        """The limit lies within the uncertainty."""
        at_best = self.estimate and self._within(self.estimate.span[self.bound == "min"])
        return bool(at_best and not self.met)

    def check(self, run: int = 0) -> Check:
        """For one run, as it is stored."""
        estimate, limit = self.estimate, self.limit
        only_bounds = estimate and estimate.value is None and estimate.at_least is not None
        return Check(
            measure=self.measure,
            bound=self.bound,
            limit=self.edge,
            value=estimate.value if estimate else as_number(self.value.flat[run]),
            met=bool(self.met.flat[run]),
            from_s=limit.from_s,
            to_s=limit.to_s,
            subject=limit.sentence or limit.signal or "",
            known_to_be=str(estimate) if only_bounds else "",
        )

    def cause(self, run: int = 0) -> Cause:
        """Of its not being met."""
        check = self.check(run)
        figures = {
            key: getattr(check, key) for key in ("measure", "name", "bound", "limit", "value")
        }
        if self.estimate:
            code = "limit-undecided" if self.undecided else "limit-missed"
            return Cause(code, figures | {"estimate": str(self.estimate)})
        if check.value is not None:
            return Cause("limit-missed", figures)
        no_step = self.measure in STEP_MEASURES and not self.has_step
        return Cause("no-step" if no_step else "no-value", figures)

    def _within(self, value: float | Array) -> Flags:
        return np.asarray(value <= self.edge if self.bound == "max" else value >= self.edge)


def hold_to(criteria: Criteria, series: Series, estimates: Mapping[str, Estimate]) -> list[Outcome]:
    outcomes, sentences = [], awaited_sentences(criteria)
    for name, _, limit in each_limit(criteria):
        window = series.window(limit.from_s, limit.to_s) if len(series.time) > 1 else series
        edges: dict[Bound, float | None] = {"max": limit.max, "min": limit.min}
        for bound, edge in edges.items():
            if edge is not None:
                value = _value(name, limit, bound, series, window, sentences)
                estimate, has_step = estimates.get(name), bool(window.whole and window.step_rows)
                outcomes.append(Outcome(name, limit, bound, edge, value, estimate, has_step))
    return outcomes


def _value(
    name: str, limit: Limit, bound: Bound, series: Series, window: Series, heard: tuple[str, ...]
) -> Array:
    if not window.whole:
        return _NO_VALUE
    if name in MEASURES:
        return measure(window, name)
    if name == "recovery_s":
        since = window.time - window.start_s
        return time_to_stay_within(since, window.error, limit.band_deg or RECOVERY_BAND_DEG)
    if name in ALARM_MEASURES:
        if not (alarm := _alarm(limit, series, heard)):
            return _NO_VALUE
        figure = alarm.reaction_s if name == "reaction_s" else alarm.count
        return np.array(figure(window.start_s, window.end_s))
    signal = window.columns.get(name)
    if signal is None:
        return _NO_VALUE
    # Empty cells are from before the signal was first read. With only those there is no value.
    return np.asarray((np.fmax if bound == "max" else np.fmin).reduce(signal, axis=-1))


def _alarm(limit: Limit, series: Series, heard: tuple[str, ...]) -> alarms.Alarm | None:
    if limit.sentence:
        counts = series.columns[f"heard_{heard.index(limit.sentence) + 1}"]
        return alarms.of_sentence(series.time, counts, series.columns.get("faults", 0 * counts))
    if limit.signal and limit.signal in series.columns:
        value = 1 if limit.value is None else limit.value
        return alarms.of_signal(series.time, series.columns[limit.signal], value)
    return None
