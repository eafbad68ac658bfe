"""What a hunt found and covered: `hunt.json`."""

from pathlib import Path

from msgspec import Struct, field, structs

from hil.base.json_text import json_text
from hil.record.summary import EXIT_CODES, EXIT_INTERRUPTED, FORMAT, Verdict

HUNT = "hunt.json"
LABEL = "found_by"  # marks the config of a finding


class Finding(Struct, kw_only=True):
    name: str
    sentence: str
    symptom: str  # the measure that missed its limit, or the code of an early end
    features: list[str] = []  # what it takes to show it
    reason: str = ""  # as `hil run` gives it
    config: str = ""  # this and the next are paths within the hunt's folder
    trial: str = ""
    seen: int = 1  # scenarios that failed by it


class HuntResult(Struct, kw_only=True):
    format: int = FORMAT
    verdict: Verdict = "INVALID"
    reasons: list[str] = field(default_factory=lambda: ["The hunt did not finish."])
    interrupted: bool = False
    findings: list[Finding] = []
    seed: int
    scenarios: int = 0  # that were run and judged
    trials: int = 0  # with those that shrank and confirmed
    ship_time_s: float = 0.0
    wall_s: float = 0.0
    covered: dict[str, int] = {}  # in how many scenarios
    left_out: dict[str, str] = {}  # and why
    dismissed: dict[str, int] = {}  # failures that were not the autopilot's, by why not
    repeat_difference_deg: float | None = None
    twin_limit_deg: float | None = None  # none if twins were left out
    setup: dict[str, str] = {}
    started: str
    folder: Path

    @property
    def passed(self) -> bool:
        return self.verdict == "PASS"

    @property
    def exit_code(self) -> int:
        return EXIT_INTERRUPTED if self.interrupted else EXIT_CODES[self.verdict]

    def assert_passed(self) -> None:
        __tracebackhide__ = True
        if not self.passed:
            found = (finding.sentence for finding in self.findings)
            raise AssertionError(
                "\n".join([f"{self.verdict}: {self.folder}", *self.reasons, *found])
            )

    def as_json(self) -> bytes:
        return json_text(structs.asdict(self) | {"folder": str(self.folder)})
