"""What changed between two trials, and whether the second is worse."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from hil.base.text import command_line
from hil.base.toml import inline
from hil.config.decode import dotted
from hil.record.folder import Result
from hil.record.summary import Verdict
from hil.report.trial import BASIC_COLUMNS
from hil.trial.regression import Tolerances, TrialFigure, TrialTask, figures

NOT_SET = "not set"


class ChangedSetting(NamedTuple):
    key: str
    before: str
    after: str


@dataclass
class MeasureChange:
    name: str
    before: float | None
    after: float | None
    tolerance: float | None = None  # None if it is not compared
    regression: str = ""

    @property
    def difference(self) -> float | None:
        return None if self.before is None or self.after is None else self.after - self.before


@dataclass
class Comparison:
    before: Result
    after: Result
    settings: list[ChangedSetting]  # those that differ
    measures: list[MeasureChange]
    verdict: Verdict = "INVALID"
    reasons: list[str] = field(default_factory=list)

    @property
    def trials(self) -> dict[str, Result]:
        return {"A": self.before, "B": self.after}

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "reasons": self.reasons,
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
    changes = [MeasureChange(n, old[n].value if n in old else None, new[n].value) for n in new]
    comparison = Comparison(before, after, _changed_settings(before, after), changes)
    if obstacles := _obstacles(before, after):
        comparison.reasons = obstacles
        return comparison
    notes = _judge(comparison, new, tolerances)
    regressions = [change.regression for change in changes if change.regression]
    other_limits = _other_limits(before, after)
    stopped_early = before.ending.kind == "completed" and after.ending.kind != "completed"
    if not other_limits and (stopped_early or (before.passed and not after.passed)):
        regressions.insert(0, f"{after.folder} failed. {' '.join(after.reasons[:1])}")
    comparison.verdict = "FAIL" if regressions else "INVALID" if other_limits else "PASS"
    comparison.reasons = regressions + other_limits
    if comparison.verdict == "PASS" and any(change.tolerance is not None for change in changes):
        comparison.reasons = ["No measure got worse by more than its tolerance."]
    comparison.reasons += notes
    if not (regressions or before.passed or after.passed):
        comparison.reasons.append("Both trials failed their own criteria.")
    return comparison


def _obstacles(before: Result, after: Result) -> list[str]:
    if invalid := [each for each in (before, after) if each.verdict == "INVALID"]:
        return [
            f"{each.folder} is INVALID, so nothing can be said: {' '.join(each.reasons)}"
            for each in invalid
        ]
    if unlike := TrialTask.of(before.config).differences(TrialTask.of(after.config)):
        return [
            f"The trials have {unlike}, so their measures and verdicts cannot be compared. "
            "Repeat A on the autopilot of B, with "
            f"`{command_line(['hil', 'rerun', str(before.folder)])}`."
        ]
    return []


def _other_limits(before: Result, after: Result) -> list[str]:
    """A verdict that changed only with the criteria says nothing of the autopilot."""
    if before.passed == after.passed:
        return []
    passed, failed = (before, after) if before.passed else (after, before)
    if failed.ending.kind != "completed":
        return []
    values = passed.measures | {check.name: check.value for check in passed.criteria}
    met = {(check.name, check.bound, check.limit) for check in passed.criteria}
    return [
        f"{failed.folder} missed a limit on {check.name} that {passed.folder} was not held to. "
        "Give both the same criteria."
        for check in failed.criteria
        if not (check.met or (check.name, check.bound, check.limit) in met)
        and ((value := values.get(check.name)) is None or not check.allows(value))
    ]


def _judge(
    comparison: Comparison, new: dict[str, TrialFigure], tolerances: Tolerances
) -> list[str]:
    """Hold to its tolerance each measure for which A is a yardstick, and say which are not."""
    before, after = comparison.before, comparison.after
    if after.passed and not before.passed:
        return ["A failed and B passed. A failed trial's measures are no yardstick for B."]
    if before.ending.kind != "completed":
        return ["A stopped early, so its measures are no yardstick for B."]
    lengths = [TrialTask.of(each.config).duration_s for each in (before, after)]
    same_length = lengths[0] == lengths[1] and after.ending.kind == "completed"
    left_out = []
    for change in comparison.measures:
        now = new[change.name]
        if not same_length and now.depends_on_length:
            left_out.append(change.name)
        elif change.before is not None:
            change.regression = tolerances.regression(change.before, now)
            change.tolerance = tolerances.allowed(now.measure, change.before)
    if not left_out:
        return []
    return [f"Not compared, since the trials ran for different times: {', '.join(left_out)}."]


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
