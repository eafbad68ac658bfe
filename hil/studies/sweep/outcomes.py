"""What came of some runs, and their lines in `results.csv`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from hil.base.errors import SettingError
from hil.base.text import printable
from hil.record.samples import DECIMALS, Array, format_rows
from hil.record.summary import Verdict
from hil.studies.sweep.plan import Plan, Values

Rows = NDArray[np.intp]
"""Places among the runs at hand."""


class Lines(NamedTuple):
    text: bytes
    verdicts: Counter[str]
    unreached: str = ""  # why the autopilot could not be reached


class Outcomes:
    """A run is INVALID until it is told otherwise."""

    def __init__(self, names: Iterable[str], runs: int) -> None:
        self.figures = {name: np.full(runs, np.nan) for name in names}
        self.verdicts = np.full(runs, "INVALID", dtype=object)
        self.reasons = np.full(runs, "", dtype=object)

    def measured(self, rows: Rows | int, figures: Mapping[str, Array | float | None]) -> None:
        for name in self.figures.keys() & figures.keys():
            self.figures[name][rows] = figures[name]

    def judged(self, rows: Rows | int, verdict: Verdict, reason: str = "") -> None:
        self.verdicts[rows], self.reasons[rows] = verdict, reason

    def refused(self, rows: Rows | int, error: SettingError) -> None:
        self.judged(rows, "INVALID", f"{error.key}: {error.problem}")

    def lines(self, plan: Plan, values: Values, runs: range) -> Lines:
        settings = [values[a.key].astype(int) if a.whole else values[a.key] for a in plan.axes]
        figures = np.column_stack(list(self.figures.values())).round(DECIMALS) + 0.0
        cells = {text: _cell(text) for text in {*self.verdicts, *self.reasons}}
        columns = [
            *(_numbers(each.tolist()) for each in settings),
            [cells[verdict] for verdict in self.verdicts],
            format_rows(figures).splitlines(),
            [cells[reason] for reason in self.reasons],
            _numbers(list(runs)),
        ]
        text = b"\n".join(map(b",".join, zip(*columns, strict=True))) + b"\n"
        return Lines(text, Counter(self.verdicts))


def header(plan: Plan) -> bytes:
    return (
        b",".join(map(_cell, (*plan.varied(), "verdict", *plan.figures, "reason", "run"))) + b"\n"
    )


def missed(measures: Iterable[str]) -> str:
    return f"missed {' and '.join(dict.fromkeys(measures))}"


def _numbers(numbers: list[float] | list[int]) -> list[bytes]:
    return msgspec.json.encode(numbers)[1:-1].split(b",")


def _cell(text: str) -> bytes:
    """Always on one line, so that a line is a run."""
    text = printable(text)
    quoted = '"' + text.replace('"', '""') + '"'
    return (quoted if "," in text or '"' in text else text).encode()
