"""Hold a run's rows to its criteria. A limit whose measure has no value is missed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hil.record.samples import DECIMALS, Array
from hil.record.summary import Cause, Check
from hil.verdict.estimate import Estimate
from hil.verdict.limits import ALARM_MEASURES, Criteria, Limit, awaited_sentences, each_limit
from hil.verdict.measures import MEASURES, STEP_MEASURES, as_number, measure
from hil.verdict.reactions import Crossing, Reaction, crossing, never_shown, reaction, signal_of
from hil.verdict.series import Flags, Series
from hil.verdict.soundness import steers
from hil.verdict.steps import time_to_stay_within

Bound = Literal["max", "min"]

REACTIONS = ("recovery_s", *ALARM_MEASURES)
"""Measures that exist only in a criterion, since they need its window or its subject."""

RECOVERY_BAND_DEG = 2.0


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
    reaction: Reaction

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
            subject=limit.subject,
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
        if self.reaction.doubt or not self.reaction.reported:
            limit = self.limit
            figures |= {"signal": limit.signal or self.measure, "condition": limit.condition}
            return Cause(self.reaction.doubt or "not-reported", figures)
        no_step = self.measure in STEP_MEASURES and not self.has_step
        return Cause("no-step" if no_step else "no-value", figures)

    def _within(self, value: float | Array) -> Flags:
        return np.asarray(value <= self.edge if self.bound == "max" else value >= self.edge)


def hold_to(
    criteria: Criteria, series: Series, estimates: Mapping[str, Estimate], allowance_s: float = 0.0
) -> list[Outcome]:
    """`allowance_s` is added to the time that the autopilot has for each reaction."""
    outcomes, sentences = [], awaited_sentences(criteria)
    for name, _, limit in each_limit(criteria):
        window = series.window(limit.from_s, limit.to_s) if len(series.time) > 1 else series
        edges: dict[Bound, float | None] = {"max": limit.max, "min": limit.min}
        timed = name in ("reaction_s", "clear_s")
        if timed and limit.max is not None:
            edges["max"] = limit.max + allowance_s
        since: Crossing | None = Crossing(window.start_s, True)
        if limit.when and window.whole:
            since = crossing(limit, window, (edges["max"] or 0.0) * timed)
            if since and name not in ALARM_MEASURES:
                window = series.window(since.at_s, limit.to_s)
        found = Reaction(np.nan, "" if since else "not-provoked")
        measured = bool(since and window.whole)
        if measured and (missing := never_shown(limit.signal or name, series, window)):
            found, measured = missing, False
        elif since and measured and name in ALARM_MEASURES:
            found, measured = reaction(name, limit, series, window, since, sentences), False
        for bound, edge in edges.items():
            if edge is not None:
                value = _value(name, limit, bound, window) if measured else np.array(found.value)
                estimate, has_step = estimates.get(name), bool(window.whole and window.step_rows)
                outcomes.append(Outcome(name, limit, bound, edge, value, estimate, has_step, found))
    return outcomes


def _value(name: str, limit: Limit, bound: Bound, window: Series) -> Array:
    if limit.while_steering and (trace := MEASURES[name].trace):
        return np.asarray(abs(trace(window))[steers(window)].max(initial=0.0))
    if name in MEASURES:
        return measure(window, name, least=bound == "min")
    if name == "recovery_s":
        since = window.time - window.start_s
        return time_to_stay_within(since, window.error, limit.band_deg or RECOVERY_BAND_DEG)
    signal = signal_of(window, name)
    if signal is None:
        return np.array(np.nan)
    # Empty cells are from before the signal was first read. With only those there is no value.
    return np.asarray((np.fmax if bound == "max" else np.fmin).reduce(signal, axis=-1))
