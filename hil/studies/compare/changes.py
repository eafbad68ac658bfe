"""What changed between two trials, and which is the better one."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

import msgspec

from hil.base.text import command_line
from hil.base.toml import inline
from hil.config.decode import dotted
from hil.record.folder import Result
from hil.record.samples import DECIMALS
from hil.record.summary import Cause, Verdict
from hil.report.reasons import current_reasons
from hil.report.trial import BASIC_COLUMNS
from hil.studies.compare.words import sentence
from hil.trial.regression import Tolerances, Trend, TrialFigure, TrialTask, figures
from hil.verdict.limits import MARGINS

NOT_SET = "not set"
_ORDERED = ("turn_rate_deg_min", "turn_radius_m")  # by the operator, so less is not better
_BETTER_TRIAL = {
    **dict.fromkeys(("a-better", "b-fails"), "A"),
    **dict.fromkeys(("b-better", "b-passes", "b-ran-to-end"), "B"),
}


class ChangedSetting(NamedTuple):
    key: str
    before: str
    after: str


@dataclass
class MeasureChange:
    name: str
    measure: str  # the name without its window
    before: float | None
    after: float | None
    trend: Trend | Literal["changed"] | None = None  # None if it is not compared
    tolerance: float | None = None
    regression: str = ""

    @property
    def difference(self) -> float | None:
        if self.before is None or self.after is None:
            return None
        return round(self.after - self.before, DECIMALS)


@dataclass
class Comparison:
    before: Result
    after: Result
    settings: list[ChangedSetting]  # those that differ
    measures: list[MeasureChange]
    verdict: Verdict = "INVALID"
    causes: list[Cause] = field(default_factory=list)

    @property
    def trials(self) -> dict[str, Result]:
        return {"A": self.before, "B": self.after}

    @property
    def reasons(self) -> list[str]:
        return list(map(sentence, self.causes))

    @property
    def better(self) -> str | None:
        """A, B or neither."""
        return _BETTER_TRIAL.get(self.causes[0].code)

    def names(self, trend: Trend) -> list[str]:
        return [change.name for change in self.measures if change.trend == trend]

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "better": self.better,
            "reasons": self.reasons,
            "causes": msgspec.to_builtins(self.causes),
            "settings": [setting._asdict() for setting in self.settings],
            "measures": [asdict(change) for change in self.measures],
        }


def compare(before: Result, after: Result, tolerances: Tolerances) -> Comparison:
    for trial in (before, after):
        trial.require_columns(BASIC_COLUMNS)
    old, new = figures(before), figures(after)
    # A criterion's own window counts only if both trials have it.
    shared = {*before.measures, *after.measures, *(old.keys() & new.keys())}
    new = {name: new.get(name, TrialFigure(name, name)) for name in old | new if name in shared}
    changes = [
        MeasureChange(name, now.measure, old[name].value if name in old else None, now.value)
        for name, now in new.items()
    ]
    comparison = Comparison(before, after, _changed_settings(before, after), changes)
    if obstacles := _obstacles(before, after):
        comparison.causes = obstacles
        return comparison
    notes = _find_trends(comparison, old, new, tolerances)
    regressions = [
        Cause("regression", {"name": change.name}, change.regression)
        for change in changes
        if change.regression
    ]
    other_limits = _other_limits(before, after)
    lead = other_limits or _better_trial(comparison)
    where = {"better-in": comparison.names("better"), "worse-in": comparison.names("worse")}
    failed = regressions or any(cause.code == "b-fails" for cause in lead)
    comparison.verdict = "FAIL" if failed else "INVALID" if other_limits else "PASS"
    comparison.causes = [*lead, *(Cause(code, {"names": n}) for code, n in where.items() if n)]
    comparison.causes += regressions + notes
    if not (before.passed or after.passed):
        comparison.causes.append(Cause("both-failed"))
    return comparison


def _obstacles(before: Result, after: Result) -> list[Cause]:
    if invalid := [each for each in (before, after) if each.verdict == "INVALID"]:
        return [
            Cause("trial-invalid", {"trial": str(each.folder), "reason": " ".join(each.reasons)})
            for each in invalid
        ]
    if unlike := TrialTask.of(before.config).differences(TrialTask.of(after.config)):
        command = command_line(["hil", "rerun", str(before.folder)])
        return [Cause("different-tasks", {"difference": unlike, "command": command})]
    return []


def _other_limits(before: Result, after: Result) -> list[Cause]:
    """A verdict that changed only with the criteria says nothing of the autopilot."""
    if before.passed == after.passed:
        return []
    passed, failed = (before, after) if before.passed else (after, before)
    if not _completed(failed):
        return []
    values = passed.measures | {check.name: check.value for check in passed.criteria}
    met = {(check.name, check.bound, check.limit) for check in passed.criteria}
    names = [
        check.name
        for check in failed.criteria
        if not (check.met or (check.name, check.bound, check.limit) in met)
        and ((value := values.get(check.name)) is None or not check.allows(value))
    ]
    found = {"failed": str(failed.folder), "passed": str(passed.folder), "names": names}
    return [Cause("different-limits", found)] if names else []


def _find_trends(
    comparison: Comparison,
    old: dict[str, TrialFigure],
    new: dict[str, TrialFigure],
    tolerances: Tolerances,
) -> list[Cause]:
    """Give each measure its trend and any regression, and say which are not compared."""
    before, after = comparison.before, comparison.after
    if not _completed(before):
        return [Cause("a-stopped-early")]
    lengths = [TrialTask.of(each.config).duration_s for each in (before, after)]
    same_length = lengths[0] == lengths[1] and _completed(after)
    missed = {check.name for check in after.criteria if not check.met and check.bound == "min"}
    left_out = []
    for change in comparison.measures:
        now = new[change.name]
        if not same_length and now.depends_on_length:
            left_out.append(change.name)
        # A margin with no value may only be too large to measure.
        elif change.name in old and not (change.before is None and now.measure in MARGINS):
            change.trend = tolerances.trend(change.before, now)
            if change.before is not None:
                change.tolerance = tolerances.allowed(now.measure, change.before)
            if before.passed or not after.passed:
                change.regression = tolerances.regression(change.before, now)
            # Half a trial has lower peaks, and a slower turn is not a better one.
            doubtful = not _completed(after) or now.measure in _ORDERED or change.name in missed
            if change.trend == "better" and doubtful:
                change.trend = "changed"
    return [Cause("different-lengths", {"names": left_out})] if left_out else []


def _better_trial(comparison: Comparison) -> list[Cause]:
    """Verdicts count before measures."""
    before, after = comparison.before, comparison.after
    if (before.passed and not after.passed) or (_completed(before) and not _completed(after)):
        return [Cause("b-fails", {"reason": " ".join(current_reasons(after)[:1])})]
    if after.passed and not before.passed:
        return [Cause("b-passes")]
    if not _completed(before):
        return [Cause("b-ran-to-end")] if _completed(after) else []
    wins = {"a": len(comparison.names("worse")), "b": len(comparison.names("better"))}
    if wins["b"]:
        return [Cause("mixed" if wins["a"] else "b-better", wins)]
    return [Cause("a-better" if wins["a"] else "same", wins)]


def _completed(trial: Result) -> bool:
    return trial.ending.kind == "completed"


def _changed_settings(before: Result, after: Result) -> list[ChangedSetting]:
    old, new = (dict(_flat(trial.config | _what_ran(trial), "")) for trial in (before, after))
    return [
        ChangedSetting(key, old.get(key, NOT_SET), new.get(key, NOT_SET))
        for key in old | new
        if old.get(key) != new.get(key)
    ]


def _what_ran(trial: Result) -> dict[str, Any]:
    return {"versions": trial.versions, "files": trial.programs, "device": trial.link.device}


def _flat(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _flat(inner, dotted(key, name))
    elif key == "event" and isinstance(value, list):
        yield from ((f"event #{number}", inline(each)) for number, each in enumerate(value, 1))
    else:
        yield key, inline(value)
