"""What a diagnosis says."""

from typing import Literal

from msgspec import Struct

Status = Literal["ok", "note", "fault"]


class Finding(Struct, frozen=True):
    topic: str
    status: Status
    text: str
    settings: tuple[str, ...] = ()
    """The cure, where a setting is one, as arguments for `--set`."""


class Diagnosis(Struct, kw_only=True):
    ok: bool
    port: str
    findings: list[Finding]

    @property
    def exit_code(self) -> int:
        """As for trials: 3 says nothing of the autopilot, because its port failed."""
        if self.ok:
            return 0
        return 3 if any((f.topic, f.status) == ("port", "fault") for f in self.findings) else 1
