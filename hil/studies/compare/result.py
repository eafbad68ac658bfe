"""What a comparison of two trials gives."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from hil.record.folder import Result
from hil.record.summary import Verdict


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
