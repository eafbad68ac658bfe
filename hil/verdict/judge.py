"""The one verdict: from rows and an ending, for one run or for an array of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from hil.record.samples import Array
from hil.record.summary import Cause, Ending, TwinRun, Verdict, worst
from hil.verdict import ignoring, steering, stopping
from hil.verdict.criteria import Outcome, hold_to
from hil.verdict.estimate import Estimate
from hil.verdict.limits import FINAL_MEASURES, TWIN_MEASURES, Criteria, each_limit
from hil.verdict.measures import TARGET_ERRORS, measure_all
from hil.verdict.series import Flags, Series, short_way_deg
from hil.verdict.settling import approaches

_ALL = np.array(True)


class Problem(NamedTuple):
    """Something that keeps runs from passing."""

    verdict: Verdict
    cause: Cause
    runs: Flags = _ALL


class Measured(NamedTuple):
    """What a study finds in the rows beyond the usual measures, or why it finds nothing."""

    estimates: Mapping[str, Estimate]
    obstacle: Cause | None = None
    autopilot_at_fault: bool = False


@dataclass(frozen=True)
class Terms:
    """What a run is held to."""

    criteria: Criteria
    rows: int  # of a whole run
    prompted_deg: Sequence[float] = ()  # set-points that a person was to give the autopilot
    changed_too_late: bool = False  # a person left the vessel no time to reach a judged target
    allowance_s: float = 0.0  # more time for each reaction
    may_stop_in_s: Sequence[tuple[float, float]] = ()  # faults at which it may give up
    silent_at_end_s: float = 0.0
    may_ignore_operator: bool = False
    own_heading_s: Sequence[float] = ()  # when it is engaged with no set-point
    twin: TwinRun | None = None
    study: Callable[[Series], Measured] | None = None


@dataclass
class Judgement:
    problems: list[Problem]
    measures: dict[str, Array] = field(default_factory=dict)
    outcomes: list[Outcome] = field(default_factory=list)
    estimates: Mapping[str, Estimate] = field(default_factory=dict)
    excused: Cause | None = None  # why its steering was judged only up to some time

    def verdict(self, run: int = 0) -> tuple[Verdict, list[Cause]]:
        """An INVALID says nothing of the autopilot, so the causes of a FAIL are left out of it."""
        found = [each for each in self.problems if each.runs.flat[run if each.runs.ndim else 0]]
        verdict = worst(["PASS", *(problem.verdict for problem in found)])
        return verdict, [problem.cause for problem in found if problem.verdict == verdict]


def judge(
    terms: Terms, series: Series | None, ending: Ending, bench_faults: Sequence[Cause] = ()
) -> Judgement:
    """`bench_faults` are the ways in which the bench was not true, such as in its timing."""
    rows, problems = len(series.time) if series else 0, list[Problem]()
    if ending.kind != "completed":
        blame: Verdict = "FAIL" if ending.kind == "failed" else "INVALID"
        problems += [Problem(blame, cause) for cause in ending.causes()]
    elif rows != terms.rows:
        problems.append(Problem("INVALID", Cause("rows-missing", {"rows": rows})))
    problems += [Problem("INVALID", cause) for cause in bench_faults]
    if not series:
        return Judgement(problems)

    asked, excused = terms.criteria, None if problems else _excuse(terms, series)
    if excused:
        terms = replace(terms, criteria=stopping.until(asked, excused.figures["at_s"]))
    measured = terms.study(series) if terms.study and not problems else Measured({})
    outcomes = hold_to(terms.criteria, series, measured.estimates, terms.allowance_s)
    if not problems:
        problems = _of_study(measured, outcomes) + _of_steering(terms, series, outcomes)
        problems += _of_twin(terms.twin, problems)
    return Judgement(problems, measure_all(series, asked), outcomes, measured.estimates, excused)


def _excuse(terms: Terms, series: Series) -> Cause | None:
    """The first thing that the autopilot did, and was allowed to do, in place of steering."""
    times_s: dict[str, float | None] = {}
    if terms.may_stop_in_s:
        times_s["stopped"] = stopping.stopped_at(series, terms.may_stop_in_s, terms.silent_at_end_s)
    if terms.may_ignore_operator:
        times_s["operator-ignored"] = ignoring.ignored_at(series, terms.own_heading_s)
    found = sorted((at_s, code) for code, at_s in times_s.items() if at_s is not None)
    return Cause(found[0][1], {"at_s": found[0][0]}) if found else None


def _of_twin(twin: TwinRun | None, found: list[Problem]) -> list[Problem]:
    if not twin or twin.verdict == "PASS":
        return []
    own = (each.cause for each in found if each.runs.any())
    if twin.verdict == "FAIL" and any(c.figures.get("measure") not in TWIN_MEASURES for c in own):
        return []
    code = "twin-failed" if twin.verdict == "FAIL" else "twin-invalid"
    return [Problem(twin.verdict, Cause(code, {"reason": twin.reason}))]


def _of_study(measured: Measured, outcomes: list[Outcome]) -> list[Problem]:
    if measured.obstacle:
        return [Problem("FAIL" if measured.autopilot_at_fault else "INVALID", measured.obstacle)]
    unmet = [each for each in outcomes if each.estimate and not each.met]
    missed = [Problem("FAIL", each.cause()) for each in unmet if not each.undecided]
    return missed or [Problem("INVALID", each.cause()) for each in unmet]


def _of_steering(terms: Terms, series: Series, outcomes: list[Outcome]) -> list[Problem]:
    problems = []
    for outcome in (each for each in outcomes if not (each.estimate or each.reaction.doubt)):
        valued = np.isfinite(outcome.value)
        said = outcome.bound == "min" and outcome.limit.max is not None  # of `max` already
        for runs in (~outcome.met & valued, ~valued & (not said)):
            if runs.any():
                problems.append(Problem("FAIL", outcome.cause(int(runs.argmax())), runs))
    for name, approach in approaches(terms.criteria, series):
        missed = _any_of([each for each in problems if each.cause.figures["measure"] == name])
        if (unsettled := ~approach.settled() & ~missed).any():
            inside_s = float(approach.inside_s.min())
            figures = {"measure": name, "limit": approach.band, "inside_s": inside_s}
            problems.append(Problem("FAIL", Cause("not-settled", figures), unsettled))
    off_target = any(each.cause.figures["measure"] in TARGET_ERRORS for each in problems)
    problems.append(
        Problem("FAIL", Cause("idle"), steering.idle(terms.criteria, series, _any_of(problems)))
    )
    if not _any_of(problems).any():  # a limit that was missed for certain is a FAIL all the same
        problems += [Problem("INVALID", each.cause()) for each in outcomes if each.reaction.doubt]
    if terms.prompted_deg and not _kept_setpoints(terms.prompted_deg, series):
        problems.append(Problem("INVALID", Cause("setpoint-not-kept")))
    elif off_target and terms.changed_too_late:
        problems.append(Problem("INVALID", Cause("changed-too-late")))
    elif _ends_by_hand(terms.criteria, series) and (off_target or not _any_of(problems).any()):
        problems.append(Problem("INVALID", Cause("steered-by-hand")))
    return problems


def _ends_by_hand(criteria: Criteria, series: Series) -> bool:
    """Whether a person steered in a last tenth in which a final error is judged."""
    if "by_hand" not in series.columns:
        return False
    by_hand_s = series.time[series.columns["by_hand"] > 0]
    windows = (
        (limit.from_s or 0.0, min(limit.to_s or series.end_s, series.end_s))
        for name, _, limit in each_limit(criteria)
        if name in FINAL_MEASURES
    )
    return any(
        ((by_hand_s > end - (end - start) / 10) & (by_hand_s < end)).any() for start, end in windows
    )


def _any_of(problems: list[Problem]) -> Flags:
    return np.asarray(np.any(np.broadcast_arrays(False, *(each.runs for each in problems)), axis=0))


def _kept_setpoints(prompted_deg: Sequence[float], series: Series) -> bool:
    """Whether the autopilot reported about what the person was asked to give it."""
    start, reported = series.first_setpoint_deg, series.columns["setpoint_deg"]
    half = abs(short_way_deg(np.array(prompted_deg) - start)).max() / 2
    left = abs(short_way_deg(reported - start)).max() >= half
    return bool(left and abs(short_way_deg(reported[-1] - prompted_deg[-1])) <= half)
