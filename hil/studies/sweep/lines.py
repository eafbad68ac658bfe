"""The lines of `results.csv`."""

from collections import Counter
from typing import NamedTuple

import msgspec
import numpy as np

from hil.base.errors import SettingError
from hil.base.text import printable
from hil.record.samples import DECIMALS, format_rows
from hil.record.summary import Cause, Verdict
from hil.report.reasons import sentence
from hil.studies.sweep.plan import SweepPlan, Values
from hil.trial.array_runs import Outcomes

_BRIEF = {
    "diverged": "the ship diverged",
    "capsized": "the ship capsized",
    "not-settled": "the ship had not settled",
    "idle": "the order hardly changed",
}
_MISSED = ("limit-missed", "no-value", "no-step")


class ResultLines(NamedTuple):
    text: bytes
    verdicts: Counter[str]
    unreached: str = ""  # why the autopilot could not be reached
    device: dict[str, str] | None = None  # what identifies the one that steered


def lines_of(outcomes: Outcomes, plan: SweepPlan, values: Values, runs: range) -> ResultLines:
    settings = [values[a.key].astype(int) if a.whole else values[a.key] for a in plan.axes]
    figures = np.column_stack(list(outcomes.figures.values())).round(DECIMALS) + 0.0
    places = outcomes.verdict_of.tolist()
    verdicts = [outcomes.verdicts[place][0] for place in places]
    reasons = [_cell(_brief(*each)) for each in outcomes.verdicts]
    columns = [
        *(_numbers(each.tolist()) for each in settings),
        [verdict.encode() for verdict in verdicts],
        format_rows(figures).splitlines(),
        [reasons[place] for place in places],
        _numbers(list(runs)),
    ]
    text = b"\n".join(map(b",".join, zip(*columns, strict=True))) + b"\n"
    return ResultLines(text, Counter(verdicts))


def refusal(error: SettingError) -> tuple[Verdict, list[Cause]]:
    """For a run whose config does not load, and which is never judged."""
    return "INVALID", [Cause("refused", text=f"{error.key}: {error.problem}")]


def header(plan: SweepPlan) -> bytes:
    return (
        b",".join(map(_cell, (*plan.varied(), "verdict", *plan.figures, "reason", "run"))) + b"\n"
    )


def _brief(verdict: Verdict, causes: list[Cause]) -> str:
    """With no figures, so that runs which failed alike have the same reason."""
    if verdict == "PASS" or not causes:
        return ""
    if missed := [cause.figures["measure"] for cause in causes if cause.code in _MISSED]:
        return f"missed {' and '.join(dict.fromkeys(missed))}"
    return _BRIEF.get(causes[0].code) or sentence(causes[0])


def _numbers(numbers: list[float] | list[int]) -> list[bytes]:
    return msgspec.json.encode(numbers)[1:-1].split(b",")


def _cell(text: str) -> bytes:
    """Always on one line, so that a line is a run."""
    text = printable(text)
    quoted = '"' + text.replace('"', '""') + '"'
    return (quoted if "," in text or '"' in text else text).encode()
