"""From a failing case to a finding: doubt it, confirm it, shrink it, and group it by its cause."""

import shutil
from collections import Counter
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from hil.config.sources import Layer, Table
from hil.report.reasons import sentence
from hil.studies.hunt.case import Case
from hil.studies.hunt.doubts import NOT_REPEATED, doubt
from hil.studies.hunt.result import Finding, HuntResult
from hil.studies.hunt.rig import NAME, Rig
from hil.studies.hunt.runs import (
    FINAL_ERROR,
    TWIN_FAILED,
    Interrupted,
    RunOutcome,
    Runs,
    outcome_of,
)
from hil.studies.hunt.shrink import Shrunk, shrink
from hil.studies.hunt.store import write_finding
from hil.studies.hunt.words import finding_sentence, name_of
from hil.trial.batch import Batch
from hil.trial.load import load_config
from hil.verdict.limits import TWIN_MEASURES

OWN_TRIAL = "your-trial"
_INCIDENTAL = {"mirror", "port", "turn size", "wrong value"}  # they choose among one cause's cases


class _Cause(NamedTuple):
    features: frozenset[str]
    symptoms: set[str]
    finding: Finding


class Findings:
    """Each is in the hunt's folder from the moment that it is confirmed."""

    def __init__(
        self,
        result: HuntResult,
        rig: Rig,
        runs: Runs,
        batch: Batch,
        tell: Callable[[str], None],
        announce: Callable[[Finding], None],
    ) -> None:
        self.all, self.dismissed = result.findings, Counter[str]()
        self._result, self._rig, self._runs, self._batch = result, rig, runs, batch
        self._tell, self._announce = tell, announce
        self._causes: list[_Cause] = []
        self._given: dict[str, Finding] = {}  # by name, which tells the cause

    def examine(self, case: Case, outcome: RunOutcome) -> None:
        if next(iter(outcome.symptoms), "") == TWIN_FAILED:
            alone = self._runs.one(self._rig.table(self._rig.trial(case.twin())))
            if alone.symptoms:
                case, outcome = case.twin(), alone
            else:
                self.dismissed[NOT_REPEATED] += 1
        if case.is_long and outcome.symptoms:
            case, outcome = self._cut_short(case, outcome)
        symptoms = [each for each in outcome.symptoms if each != TWIN_FAILED]
        known = {s: cause for s in symptoms if (cause := self._known(case, s))}
        for finding in {cause.finding.name: cause.finding for cause in known.values()}.values():
            finding.seen += 1
        # A run that breaks a rule differs from its twin for that reason.
        for symptom in (
            s for s in symptoms if s not in known and not (known and s in TWIN_MEASURES)
        ):
            self._tell("Checking a failure")
            if why := doubt(case, symptom, outcome, self._rig, self._runs):
                self.dismissed[why] += 1
            else:
                return self._pursue(case, symptom, {*symptoms} - {*known})

    def confirm_given(self, name: str, table: Table, symptom: str) -> None:
        """For a trial that the hunt did not draw, and so cannot shrink."""
        if confirmed := self._confirm(Path(name).stem, table, symptom):
            finding, _ = confirmed
            finding.sentence = f"Your own trial fails: {finding.reason}"
            if name != OWN_TRIAL:
                first = f" It was first found as: {table['title']}" if "title" in table else ""
                finding.sentence = f"An earlier finding fails again: {finding.reason}{first}"
            self._given[finding.name] = finding
            self._add(finding, table)
            self._announce(finding)
        else:
            self.dismissed[NOT_REPEATED] += 1

    def _cut_short(self, case: Case, outcome: RunOutcome) -> tuple[Case, RunOutcome]:
        """A long run without the turns after its failure, if it still fails then."""
        short = case.until(outcome.failed_by_s / self._rig.facts.time_scale - 1)
        again = (
            outcome if short == case else self._runs.one(self._rig.table(self._rig.trial(short)))
        )
        return (short, again) if again.symptoms else (case, outcome)

    def _known(self, case: Case, symptom: str) -> _Cause | None:
        """The case has all that a finding needs, and fails as that does, or passes without it."""
        for cause in self._causes:
            if symptom == cause.finding.symptom and symptom in self._rig.own_criteria:
                return cause  # one finding is enough for each of the user's criteria
            if not cause.features <= case.features:
                continue
            if symptom not in cause.symptoms and cause.features:
                without = self._rig.trial(case.without(*cause.features))
                if symptom not in self._runs.one(self._rig.table(without)).symptoms:
                    cause.symptoms.add(symptom)
            if symptom in cause.symptoms:
                return cause
        return None

    def _pursue(self, case: Case, symptom: str, symptoms: set[str]) -> None:
        def tell(tries: int) -> None:
            self._tell(f"Shrinking a finding: try {tries}")

        if not (finding := self._record(whole := Shrunk(case, symptom))):
            self.dismissed[NOT_REPEATED] += 1
            return
        small = shrink(case, symptom, self._rig, self._runs, tell)
        features = small.case.features - _INCIDENTAL or small.case.features - {"mirror"}
        if same := next((each for each in self._causes if each.features == features), None):
            self._remove(finding)
            same.symptoms.update(symptoms)
            same.finding.seen += 1
            return
        symptoms.add(small.symptom)
        if earlier := self._given.pop(name_of(small.case, small.symptom), None):
            self._remove(finding)
            earlier.seen += 1
            self._causes.append(_Cause(features, symptoms, earlier))
            return
        if small != whole:
            finding = self._record(small, replacing=finding) or finding
        self._causes.append(_Cause(features, symptoms, finding))
        self._announce(finding)

    def _record(self, shrunk: Shrunk, replacing: Finding | None = None) -> Finding | None:
        (case, symptom, needed), rig = shrunk, self._rig
        if "port" in needed:  # so that the plot shows the turn that is right
            case = rig.fitted(replace(case, mirrored=True))
        trial = rig.trial(case, patient=symptom == FINAL_ERROR and not case.is_long)
        wanted = (symptom, FINAL_ERROR, *TWIN_MEASURES)
        trial["criteria"] = {k: limit for k, limit in trial["criteria"].items() if k in wanted}
        name = name_of(case, symptom) if replacing or not case.features else "unshrunk"
        if not (confirmed := self._confirm(name, rig.table(trial), symptom)):
            return None
        finding, outcome = confirmed
        cause, own = outcome.symptoms[symptom], rig.own_criteria.get(symptom, ())
        is_own = any(cause.figures.get("limit") in (one.get("max"), one.get("min")) for one in own)
        finding.sentence = finding_sentence(
            case, needed, symptom, cause, is_own, rig.facts.time_scale
        )
        finding.features = sorted(shrunk.case.features)
        self._add(finding, rig.table(trial))
        if replacing:
            self._remove(replacing)
        return finding

    def _confirm(self, name: str, table: Table, symptom: str) -> tuple[Finding, RunOutcome] | None:
        """Run the very config that will be handed over, and keep the trial."""
        taken = {each.name for each in self.all} | {p.name for p in self._result.folder.iterdir()}
        names = (name if number == 1 else f"{name}-{number}" for number in count(1))
        name = next(each for each in names if each not in taken)
        result = self._batch.run(load_config(Layer(NAME, table)), self._result.folder / name)
        if result.ending.kind == "interrupted":
            shutil.rmtree(result.folder)
            raise Interrupted
        outcome = self._runs.noted(outcome_of(result))
        if symptom in outcome.symptoms:
            reason = sentence(outcome.symptoms[symptom])
            return Finding(
                name=name, sentence="", symptom=symptom, reason=reason, trial=name
            ), outcome
        shutil.rmtree(result.folder)
        return None

    def _add(self, finding: Finding, table: Table) -> None:
        write_finding(self._result, finding, table)
        self.all.append(finding)

    def _remove(self, finding: Finding) -> None:
        self.all.remove(finding)
        (self._result.folder / finding.config).unlink()
        shutil.rmtree(self._result.folder / finding.trial)
