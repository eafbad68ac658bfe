"""Where a hunt's trials run, and the little that it keeps of each."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from hil.base.errors import SettingError
from hil.config.sources import Layer, Table
from hil.record.folder import Result
from hil.record.summary import Cause, Verdict
from hil.studies.hunt.rig import NAME, merged
from hil.trial.batch import Batch
from hil.trial.control import Control
from hil.trial.load import load_config
from hil.verdict.measures import MEASURES

T = TypeVar("T")

FINAL_ERROR = "final_error_deg"
TWIN_FAILED = "twin-failed"
MAX_REASONS = 3
EXCUSES = {
    "stopped": "gave a warning at a fault, and stopped steering",
    "operator-ignored": "did not show a mode that the operator chose, which it need not have",
}
_BY_WEIGHT = (
    *("corrupt_taken_count", "malformed_order_count"),
    *("wrong_way_deg", "blind_turn_deg", "order_max_deg"),
    *("order_excess_deg", "heading_max_deg", "recovery_overshoot_deg", "late_overshoot_deg"),
    *("overshoot_deg", "final_rudder_rate_deg_s", FINAL_ERROR),
    *(TWIN_FAILED, "twin_difference_deg", "twin_order_difference_deg"),
)


class Interrupted(Exception):
    pass


class CannotJudge(Exception):
    """The hunt ends, and is INVALID unless it has findings already."""


@dataclass(frozen=True)
class RunOutcome:
    verdict: Verdict | None  # none if this rig cannot perform the trial
    reason: str = ""
    symptoms: dict[str, Cause] = field(default_factory=dict)  # the weightiest first
    measures: dict[str, float | None] = field(default_factory=dict)
    ticks: int = 0
    excuse: str = ""  # the code of why its steering was judged only in part
    failed_by_s: float = math.inf  # ship time

    @property
    def does_not_steer(self) -> bool:
        return any(each == FINAL_ERROR or each not in MEASURES for each in self.symptoms)


def outcome_of(result: Result) -> RunOutcome:
    """A symptom is a measure that missed its limit, or the code of an early end."""
    symptoms: dict[str, Cause] = {}
    if result.verdict == "FAIL" and result.ending.kind != "failed":
        named = {"idle": FINAL_ERROR, TWIN_FAILED: TWIN_FAILED}
        for cause in result.causes:
            if name := cause.figures.get("measure") or named.get(cause.code):
                symptoms.setdefault(name, cause)
    if result.verdict == "FAIL" and not symptoms:
        symptoms[result.codes[0]] = result.causes[0]
    end_s = result.ticks / result.config["loop"]["rate_hz"]
    missed = [each for each in result.criteria if not each.met and each.value is not None]
    ranks = {name: rank for rank, name in enumerate(_BY_WEIGHT)}
    return RunOutcome(
        result.verdict,
        result.reasons[0],
        dict(sorted(symptoms.items(), key=lambda each: ranks.get(each[0], -1))),
        result.measures,
        result.ticks * (2 if result.twin else 1),
        next((code for code in result.codes if code in EXCUSES), ""),
        min((each.to_s or end_s for each in missed), default=end_s),
    )


def run_table(batch: Batch, table: Table) -> RunOutcome:
    """In a folder that is thrown away. One that is INVALID by timing runs again."""
    try:
        config = load_config(Layer(NAME, merged(table, {"output": {"report": False, "nmea": ""}})))
    except SettingError as error:
        return RunOutcome(None, str(error))
    for _ in range(2):
        with TemporaryDirectory(prefix="hil-hunt-", ignore_cleanup_errors=True) as folder:
            result = batch.run(config, Path(folder))
        if "timing" not in (result.codes[0], result.twin and result.twin.cause.code):
            break
    return outcome_of(result)


def run_on_cluster(table: Table) -> RunOutcome:
    with Batch(Control(), 1) as batch:
        return run_table(batch, table)


class Runs:
    def __init__(
        self, executor: Executor, work: Callable[[Table], RunOutcome], jobs: int, control: Control
    ) -> None:
        self.ticks = self.count = 0
        self.invalid: list[str] = []  # the first few reasons
        self._executor, self._work, self._jobs, self._control = executor, work, jobs, control

    def one(self, table: Table) -> RunOutcome:
        return self._outcome(self._executor.submit(self._work, table))

    def each(
        self, items: Iterable[T], table: Callable[[T], Table], ahead: int = 1
    ) -> Generator[tuple[T, RunOutcome], None, None]:
        """In order, with `ahead` of them waiting or running for each job."""
        submitted = ((item, self._executor.submit(self._work, table(item))) for item in items)
        pending = deque(islice(submitted, 1 if self._jobs == 1 else ahead * self._jobs))
        try:
            while pending:
                item, future = pending.popleft()
                yield item, self._outcome(future)
                pending.extend(islice(submitted, 1))
        finally:
            for _, future in pending:
                future.cancel()

    def noted(self, outcome: RunOutcome) -> RunOutcome:
        """An INVALID run shows no symptom, so a hunt that had one cannot pass."""
        self.ticks, self.count = self.ticks + outcome.ticks, self.count + 1
        if outcome.verdict == "INVALID":
            self.invalid = [*self.invalid, outcome.reason][:MAX_REASONS]
        return outcome

    def _outcome(self, future: Future[RunOutcome]) -> RunOutcome:
        while not (self._control.signal or wait([future], timeout=0.2).done):
            pass
        if self._control.signal:
            raise Interrupted
        return self.noted(future.result())
