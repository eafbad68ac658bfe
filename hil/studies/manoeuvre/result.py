"""What a manoeuvre or a prediction gives."""

from dataclasses import dataclass, field
from typing import Any

from hil.base.json_text import json_text
from hil.studies.manoeuvre.encounter import Target
from hil.studies.manoeuvre.figures import Track
from hil.studies.manoeuvre.imo import Limit


@dataclass
class Manoeuvre:
    kind: str
    title: str
    figures: dict[str, Any]  # by names with units; None where a run gave no value
    tracks: dict[str, Track]
    notes: list[str] = field(default_factory=list)
    limits: list[Limit] = field(default_factory=list)
    target: Target | None = None

    @property
    def problems(self) -> list[str]:
        """Why runs ended early."""
        runs: dict[str, list[str]] = {}
        for name, track in self.tracks.items():
            if track.problem:
                runs.setdefault(track.problem, []).append(name)
        if len(self.tracks) == 1:
            return list(runs)
        return [f"{', '.join(names)}: {problem}" for problem, names in runs.items()]

    def as_json(self, **more: Any) -> bytes:
        fields = {"manoeuvre": self.kind, **self.figures}
        if self.limits:
            fields["limits"] = self.limits
        fields |= {"problems": self.problems, "notes": self.notes, **more}
        return json_text(fields)
