"""Makes a failing case as simple as it can be, and still show its symptom."""

from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from hil.studies.hunt.case import Case
from hil.studies.hunt.doubts import doubt
from hil.studies.hunt.rig import Rig
from hil.studies.hunt.runs import TWIN_FAILED, RunOutcome, Runs

MAX_TRIES, MAX_TICKS = 40, 350_000


class Shrunk(NamedTuple):
    case: Case
    symptom: str
    needed: frozenset[str] = frozenset()  # the features without which it passed


def shrink(case: Case, symptom: str, rig: Rig, runs: Runs, tell: Callable[[int], None]) -> Shrunk:
    """A feature that was needed once is not tried again, until nothing else can go."""
    passed: set[Case] = set()
    tried, needed, last_tick = {case}, set[str](), runs.ticks + MAX_TICKS
    while len(tried) <= MAX_TRIES and runs.ticks < last_tick:
        later = [case.without(name) for name in sorted(needed)]
        fresh = (each for each in case.simpler(rig.facts.rate_hz) if each not in later)
        fitted = dict.fromkeys(map(rig.fitted, (*fresh, *later)))
        candidates = [each for each in fitted if each not in tried]
        with closing(runs.each(candidates, lambda each: rig.table(rig.trial(each)))) as outcomes:
            for candidate, outcome in outcomes:
                tried.add(candidate)
                tell(len(tried) - 1)
                is_other_wrap = candidate.clock_wrap not in ("", case.clock_wrap)
                shown = _shown_by(outcome, symptom, rig, is_other_wrap)
                if shown and (shown == symptom or not doubt(candidate, shown, outcome, rig, runs)):
                    case, symptom = candidate, shown
                    break
                passed |= {candidate} if outcome.verdict == "PASS" else set()
                needed |= {name for name in case.features if case.without(name) == candidate}
                if runs.ticks >= last_tick:
                    break
            else:
                break
    return Shrunk(case, symptom, frozenset(n for n in case.features if case.without(n) in passed))


def _shown_by(outcome: RunOutcome, symptom: str, rig: Rig, is_other_wrap: bool) -> str:
    """The most telling symptom by which a run shows the same bug; empty if it does not."""
    weightiest, is_own = next(iter(outcome.symptoms), ""), symptom in rig.own_criteria
    if symptom in outcome.symptoms:
        return weightiest if weightiest == "wrong_way_deg" and not is_own else symptom
    # The first count that wraps is the one to name. It hits in the turn, where it shows otherwise.
    return weightiest if is_other_wrap and not is_own and weightiest != TWIN_FAILED else ""
