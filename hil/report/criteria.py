"""Criteria in words: what each asks, what was measured, and how a measure changed."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from hil.base.bridge import is_state
from hil.base.numbers import LIMIT_DIGITS, MAX_DIGITS, decimal, distinct
from hil.record.summary import Check, Summary
from hil.report.measure_descriptions import quantity, title_of, unit_of
from hil.verdict.limits import Criteria, Limit, each_limit

_OFF_ON = {0.0: "off", 1.0: "on"}
_SIDES = {"max": "at most", "min": "at least"}
_MARGIN_DECIMALS = 9  # anything smaller is a rounding error

CheckResult = Literal["met", "missed", "not settled", "not judged"]


class CheckWords(NamedTuple):
    """The numbers have their units, and enough digits to show whether the limit is met."""

    title: str
    value: str
    limit: str
    margin: str


def check_words(check: Check) -> CheckWords:
    key, title, unit = check.measure, title_of(check.name), unit_of(check.measure)
    limit = limit_words(key, check.bound, check.limit)
    if check.value is None or check.margin is None:
        value = check.known_to_be + unit if check.known_to_be else "no value"
        return CheckWords(title, value, limit, "")
    if _is_on_off(key, check.bound, check.limit) and check.value in _OFF_ON:
        return CheckWords(title, _OFF_ON[check.value], limit, "")
    value, shown_limit = distinct(check.value, check.limit)
    margin = round(check.margin, _MARGIN_DECIMALS)
    limit = f"{_SIDES[check.bound]} {shown_limit}{unit}"
    return CheckWords(title, value + unit, limit, "+" * (margin > 0) + quantity(key, margin))


def result_of(check: Check, trial: Summary) -> CheckResult:
    """A final error can be within its limit, and still fail the trial."""
    if trial.verdict == "INVALID":
        return "not judged"
    if not check.met:
        return "missed"
    unsettled = (cause.figures["measure"] for cause in trial.causes if cause.code == "not-settled")
    return "not settled" if check.name in unsettled else "met"


def limit_words(key: str, bound: str, limit: float) -> str:
    if _is_on_off(key, bound, limit):
        return f"must stay {_OFF_ON[limit]}"
    return f"{_SIDES[bound]} {quantity(key, limit, LIMIT_DIGITS)}"


def miss_words(key: str, bound: str, value: float, limit: float) -> str:
    if _is_on_off(key, bound, limit) and value in _OFF_ON:
        return f"{_OFF_ON[value]}, but it must stay {_OFF_ON[limit]}"
    shown, shown_limit = (text + unit_of(key) for text in distinct(value, limit))
    return f"{shown}, {'over' if bound == 'max' else 'under'} the limit of {shown_limit}"


def changed_values(key: str, before: float | None, after: float | None) -> list[str]:
    """Both, with enough digits to differ."""
    digits = 3
    while before is not None and after is not None and before != after and digits < MAX_DIGITS:
        if decimal(before, digits) != decimal(after, digits):
            break
        digits += 1
    return ["no value" if each is None else quantity(key, each, digits) for each in (before, after)]


def nearest_to_limit(checks: Iterable[Check]) -> Check:
    def share_left(check: Check) -> float:
        if check.known_to_be or check.measure.endswith("_count") or is_state(check.measure):
            return float("inf")  # these are at their limit whenever they are met
        return (check.margin or 0.0) / (abs(check.limit) or 1.0)

    return min(checks, key=share_left)


def requirements(criteria: Criteria) -> list[str]:
    """What a trial must meet, as a sentence for each criterion."""
    return [_requirement(key, limit) for key, _, limit in each_limit(criteria)]


def _requirement(key: str, limit: Limit) -> str:
    named = Check(
        measure=key,
        bound="max",
        limit=0,
        value=None,
        met=False,
        from_s=limit.from_s,
        to_s=limit.to_s,
        subject=limit.subject,
    )
    edges = {"min": limit.min, "max": limit.max}
    terms = [limit_words(key, bound, edge) for bound, edge in edges.items() if edge is not None]
    extras = {
        f"back to within {limit.band_deg or 0:g}°": limit.band_deg,
        "while the autopilot steers": limit.while_steering,
        "and the vessel must have settled within that": limit.settled and limit.max is not None,
    }
    text = ", ".join([" and ".join(terms), *(words for words, holds in extras.items() if holds)])
    return f"{title_of(named.name)}: {text} ({key})."


def _is_on_off(key: str, bound: str, limit: float) -> bool:
    return is_state(key) and key != "mode" and limit == (bound == "min")
