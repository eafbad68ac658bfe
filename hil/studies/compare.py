"""What changed between two trials, and whether the second is worse."""

from collections.abc import Iterator, Mapping
from typing import Any

from hil.base.toml import inline
from hil.config.spelling import dotted
from hil.record.folder import Result
from hil.report.compare import Change, Comparison, Setting
from hil.studies.regression import Tolerances, figures

NOT_SET = "not set"


def compare(before: Result, after: Result, tolerances: Tolerances) -> Comparison:
    changes = _changes(before, after, tolerances)
    comparison = Comparison(before, after, _changed_settings(before, after), changes)
    if invalid := [each for each in (before, after) if each.verdict == "INVALID"]:
        comparison.verdict = "INVALID"
        comparison.reasons = [
            f"{each.folder} is INVALID, so nothing can be said: {' '.join(each.reasons)}"
            for each in invalid
        ]
        for change in changes:
            change.regression = ""
        return comparison
    regressions = _worse_ending(before, after) + [c.regression for c in changes if c.regression]
    comparison.verdict = "FAIL" if regressions else "PASS"
    comparison.reasons = regressions or ["No measure got worse by more than its tolerance."]
    if not (regressions or after.passed):
        comparison.reasons.append("Both trials failed their own criteria.")
    return comparison


def _worse_ending(before: Result, after: Result) -> list[str]:
    stopped_early = before.ending.kind == "completed" and after.ending.kind != "completed"
    if stopped_early or (before.passed and not after.passed):
        return [f"{after.folder} failed. {' '.join(after.reasons[:1])}"]
    return []


def _changes(before: Result, after: Result, tolerances: Tolerances) -> list[Change]:
    """A criterion's own window counts only if both trials have it."""
    old, new = figures(before), figures(after)
    measures = before.measures | after.measures
    names = [name for name in old | new if name in measures or (name in old and name in new)]
    changes = [Change(name, old.get(name), new.get(name)) for name in names]
    for change in changes:
        change.regression = tolerances.regression(change.name, change.before, change.after)
        if change.before is not None:
            change.tolerance = tolerances.allowed(change.name, change.before)
    return changes


def _changed_settings(before: Result, after: Result) -> list[Setting]:
    old, new = (dict(_flat(t.config | {"versions": t.versions}, "")) for t in (before, after))
    return [
        Setting(key, old.get(key, NOT_SET), new.get(key, NOT_SET))
        for key in old | new
        if old.get(key) != new.get(key)
    ]


def _flat(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _flat(inner, dotted(key, name))
    elif key == "event" and isinstance(value, list):
        yield from ((f"event #{number}", inline(each)) for number, each in enumerate(value, 1))
    else:
        yield key, inline(value)
