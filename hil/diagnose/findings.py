"""What a diagnosis says."""

from functools import partial
from typing import Literal

from msgspec import Struct

Status = Literal["ok", "note", "fault"]


class CheckFinding(Struct, frozen=True):
    topic: str
    status: Status
    text: str
    settings: tuple[str, ...]  # the fix, where a setting is one, as arguments for `--set`
    code: str
    figures: dict[str, float]


def _finding(
    status: Status, topic: str, code: str, text: str, /, *settings: str, **figures: float
) -> CheckFinding:
    return CheckFinding(topic, status, text, settings, code, figures)


ok, note, fault = partial(_finding, "ok"), partial(_finding, "note"), partial(_finding, "fault")


class Diagnosis(Struct, kw_only=True):
    ok: bool
    port: str
    findings: list[CheckFinding]

    @property
    def exit_code(self) -> int:
        """As for trials: 3 says nothing of the autopilot, because its port failed."""
        if self.ok:
            return 0
        return 3 if any(finding.code == "port-failed" for finding in self.findings) else 1
