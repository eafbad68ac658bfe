"""The course of a hunt: a plain turn, earlier findings, and then the drawn cases."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

from hil.config.sources import Layer, Table
from hil.record.summary import Cause
from hil.report.reasons import sentence
from hil.studies.hunt.case import Case
from hil.studies.hunt.doubts import BEYOND_THE_SHIP
from hil.studies.hunt.findings import OWN_TRIAL, Findings
from hil.studies.hunt.result import HuntResult
from hil.studies.hunt.rig import Rig
from hil.studies.hunt.rules import trial_of
from hil.studies.hunt.runs import EXCUSES, CannotJudge, RunOutcome, Runs
from hil.studies.hunt.store import scenario_of
from hil.studies.hunt.words import feature_words
from hil.trial.defaults import TWIN_DIFFERENCE_DEG
from hil.verdict.limits import TWIN_MEASURES

TWINS = "twin runs"
REPEAT_S, REPEATS_WITHIN_DEG = 120.0, 1.0
MAX_FINDINGS, MAX_INVALID_IN_A_ROW = 8, 3


class Search:
    def __init__(self, rig: Rig, runs: Runs, found: Findings, tell: Callable[[str], None]) -> None:
        self.scenarios, self.excused = 0, Counter[str]()
        self.covered: Counter[str] = Counter()
        self.repeat_deg: float | None = None
        self.cut_short = ""
        self._rig, self._runs, self._found, self._tell = rig, runs, found, tell
        self._invalid_in_a_row = 0

    def run(self, earlier: Sequence[Layer], cases: Iterable[Case], count: int) -> None:
        rig, runs, found = self._rig, self._runs, self._found
        self._tell("Checking that the autopilot steers, and repeats itself")
        plain = runs.one(rig.table(trial_of(Case(), rig.facts)))
        if plain.verdict in (None, "INVALID"):
            raise CannotJudge(plain.reason)
        self._is_judged(plain)
        found.examine(Case(), plain)
        if found.all and plain.does_not_steer:
            self.cut_short = "A plain turn fails, so nothing else was tried. Fix that first."
            return
        if plain.does_not_steer and BEYOND_THE_SHIP in found.dismissed:
            raise CannotJudge(
                f"A plain turn fails, and so it does with the built-in autopilot. {plain.reason} "
                "Check the ship, its gear and its sensors with `hil run`."
            )
        self._check_repeats(plain)
        for layer in earlier:
            if rig.own_trial and Path(layer.name).stem == OWN_TRIAL:
                continue  # it runs next, as it is now
            self._tell(f"Trying the earlier finding {layer.name}")
            self._try_given(layer.name, rig.table(scenario_of(layer)))
        if rig.own_trial:
            self._try_given(OWN_TRIAL, rig.own_trial)
        if rig.own_criteria or rig.facts.without_errors:  # the first plain turn did not judge those
            case = Case(true_sensors=bool(rig.facts.without_errors))
            if self._is_judged(outcome := runs.one(rig.table(rig.trial(case)))):
                found.examine(case, outcome)
        fitted, long_runs = map(rig.fitted, cases), []
        with closing(runs.each(fitted, lambda case: rig.table(rig.trial(case)), 4)) as outcomes:
            for number, (case, outcome) in enumerate(outcomes, 1):
                self._tell(f"Scenario {number} of {count}; findings: {len(found.all)}")
                if self._is_judged(outcome):
                    self.covered.update(self._features(case))
                    if case.is_long:  # a short case may show its cause, and is quicker to shrink
                        long_runs.append((case, outcome))
                    else:
                        found.examine(case, outcome)
                elif outcome.verdict is None:
                    rig.left_out["some scenarios"] = outcome.reason
                if len(found.all) >= MAX_FINDINGS:
                    self.cut_short = f"It ended at {MAX_FINDINGS} findings. Fix those first."
                    return
        for case, outcome in long_runs:
            if found.all and outcome.symptoms:
                self.cut_short = "The long run fails too. Fix the findings, and hunt again."
            else:
                found.examine(case, outcome)

    def conclude(self, result: HuntResult, trouble: str) -> None:
        """A finding that was confirmed stands, whatever else went wrong."""
        rig, found = self._rig, self._found
        result.scenarios, result.trials = self.scenarios, self._runs.count
        result.ship_time_s = round(self._runs.ticks / rig.facts.rate_hz)
        result.covered, result.left_out = dict(self.covered.most_common()), rig.left_out
        result.dismissed = dict(found.dismissed)
        result.repeat_difference_deg, result.twin_limit_deg = self.repeat_deg, rig.facts.twin_deg
        invalid = dict.fromkeys(f"A run was INVALID: {each}" for each in self._runs.invalid)
        problems = ["The hunt was interrupted."] * result.interrupted + [
            *([trouble] if trouble else invalid)
        ]
        result.verdict = "FAIL" if found.all else "INVALID" if problems else "PASS"
        findings = {0: "No finding", 1: "1 finding"}.get(
            len(found.all), f"{len(found.all)} findings"
        )
        minutes = result.ship_time_s / 60
        spent = f"{minutes / 60:.1f} h" if minutes >= 60 else f"{minutes:.0f} min"
        scenarios = f"{self.scenarios} scenario" + "s" * (self.scenarios != 1)
        total = f"{findings} in {scenarios} and {spent} of ship time."
        notes = {
            self.cut_short: True,
            f"Twin runs were left out. {rig.left_out.get(TWINS)}": TWINS in rig.left_out,
            **{
                f"Scenarios in which the autopilot {did}: {self.excused[code]}.": self.excused[code]
                for code, did in EXCUSES.items()
            },
            **{
                f"Failures that were set aside, as {why}: {n}.": True
                for why, n in found.dismissed.items()
            },
            sentence(Cause("emulated")): rig.config.link.emulated,
        }
        lead = [total, *problems] if found.all else [*problems, total]
        result.reasons = lead + [text for text, holds in notes.items() if text and holds]

    def _features(self, case: Case) -> list[str]:
        kinds = case.choices | {"clock": "clock"}
        return [
            feature_words(kinds.get(each, each)) for each in sorted(case.features - {"turn size"})
        ]

    def _check_repeats(self, plain: RunOutcome) -> None:
        """The strongest weather helm leaves a trim behind, in an autopilot that is not reset."""
        rig = self._rig
        trial = trial_of(rig.fitted(Case(helm_deg=8)), rig.facts)
        trial["twin"] = {}
        trial["criteria"] = {"final_error_deg": False, "twin_difference_deg": {"max": 360}}
        trial["loop"] = {"scale_to_ship": True, "duration_s": REPEAT_S}
        repeat = self._runs.one(rig.table(trial))
        if repeat.verdict == "INVALID":
            raise CannotJudge(repeat.reason)
        self.repeat_deg = apart = repeat.measures.get(TWIN_MEASURES[0])
        if apart is None or apart > REPEATS_WITHIN_DEG:
            how = repeat.reason if apart is None else f"Two equal runs differed by {apart:.1f}°."
            rig.left_out[TWINS] = f"{how} To reset the autopilot, give link.reset."
            rig.leave_out("mirror", "They are twin runs.")
            return
        holds_within = plain.measures.get("final_error_deg") or 0.0
        with_slack = round(max(REPEATS_WITHIN_DEG, 3 * apart, min(2 * holds_within, 3.0)), 1)
        rig.facts = rig.facts._replace(twin_deg=with_slack if apart else TWIN_DIFFERENCE_DEG)

    def _try_given(self, name: str, table: Table) -> None:
        if "twin" in table and TWINS in self._rig.left_out:
            self._rig.left_out[name] = "It has a twin run."
            return
        outcome = self._runs.one(table)
        if outcome.verdict is None:
            self._rig.left_out[name] = outcome.reason
        elif self._is_judged(outcome) and outcome.symptoms:
            self._found.confirm_given(name, table, next(iter(outcome.symptoms)))

    def _is_judged(self, outcome: RunOutcome) -> bool:
        if outcome.verdict == "INVALID":
            self._invalid_in_a_row += 1
            if self._invalid_in_a_row >= MAX_INVALID_IN_A_ROW:
                raise CannotJudge(outcome.reason)
        elif outcome.verdict:
            self.scenarios, self._invalid_in_a_row = self.scenarios + 1, 0
            self.excused[outcome.excuse] += 1
        return outcome.verdict in ("PASS", "FAIL")
