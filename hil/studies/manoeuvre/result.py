"""What a manoeuvre or a prediction gives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hil.base.json_text import json_text
from hil.config.model import Config
from hil.report.reasons import sentence
from hil.studies.manoeuvre.encounter import TargetShip
from hil.studies.manoeuvre.figures import ImoLimit, Track
from hil.trial import describe


@dataclass
class ManoeuvreResult:
    kind: str
    title: str
    config: Config = field(repr=False)
    figures: dict[str, Any]  # by names with units; None where a run gave no value
    tracks: dict[str, Track] = field(repr=False)
    notes: list[str] = field(default_factory=list)
    limits: list[ImoLimit] = field(default_factory=list)
    target: TargetShip | None = None
    folder: Path = Path()

    def __post_init__(self) -> None:
        self.notes += self.range_notes

    @property
    def range_notes(self) -> list[str]:
        return self._by_run(lambda track: " ".join(map(sentence, track.outside_range[:1])))

    @property
    def within_range(self) -> bool:
        """Every run stayed in the range in which the ship's model holds."""
        return not any(track.outside_range for track in self.tracks.values())

    @property
    def codes(self) -> list[str]:
        """Of the problems. There are none if every run finished."""
        return list(dict.fromkeys(track.code for track in self.tracks.values() if track.problem))

    @property
    def setup(self) -> dict[str, str]:
        facts = describe.setup(self.config)
        facts = {"ship": facts["ship"], "gear": facts["gear"], "source": self.config.ship.source}
        if target := self.target:
            facts["target"] = (
                f"{target.range_nm:g} nm, bearing {target.bearing_deg:g}°, "
                f"course {target.course_deg:g}°, {target.speed_kn:g} kn"
            )
        return {name: fact for name, fact in facts.items() if fact}

    @property
    def problems(self) -> list[str]:
        """Why runs ended early."""
        return self._by_run(lambda track: track.problem)

    def _by_run(self, text_of: Callable[[Track], str]) -> list[str]:
        """Each text once, after the names of the runs that have it."""
        runs: dict[str, list[str]] = {}
        for name, track in self.tracks.items():
            if text := text_of(track):
                runs.setdefault(text, []).append(name)
        if len(self.tracks) == 1:
            return list(runs)
        return [f"{', '.join(names)}: {text}" for text, names in runs.items()]

    def as_json(self) -> bytes:
        fields = {"manoeuvre": self.kind, **self.figures}
        if self.limits:
            fields["limits"] = self.limits
        fields |= {
            "within_range": self.within_range,
            "problems": self.problems,
            "notes": self.notes,
        }
        config = {key: self.config.as_layer()[key] for key in ("ship", "rudder")}
        return json_text(fields | {"config": config, "folder": str(self.folder)})
