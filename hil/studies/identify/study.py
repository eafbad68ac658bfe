"""Read the logs, fit the ship, and store what was found."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from hil.base.errors import UsageError
from hil.base.json_text import json_text
from hil.record.folder import REPORT, claim_folder, write_atomically
from hil.studies.identify.fitting.findings import Findings, Source, find
from hil.studies.identify.logs.column import Choices
from hil.studies.identify.logs.reading import Reading, read
from hil.studies.identify.page import write_report
from hil.studies.identify.ship_file import ship_config

SHIP, SUMMARY = "ship.toml", "identify.json"
# K/T in 1/s², from a laden tanker at slow speed to a launch. Minutes make it 3600 times too large.
USUAL_K_OVER_T = (1e-6, 0.1)


@dataclass(frozen=True)
class Identified:
    findings: Findings
    assumed: list[str]  # what the config holds that the logs could not give
    folder: Path

    @property
    def files(self) -> dict[str, Path]:
        return {"config": self.folder / SHIP, "report": self.folder / REPORT}

    def json(self) -> bytes:
        paths = {name: str(path) for name, path in self.files.items()}
        summary = self.findings.as_dict() | {"assumed": self.assumed} | paths
        return json_text(summary)


def identify(
    *logs: str | PathLike[str],
    validate: Sequence[str | PathLike[str]] = (),
    model: str = "nomoto1",
    method: str = "likelihood",
    choices: Choices | None = None,
    speed_kn: float | None = None,
    horizon_s: float | None = None,
    out: str | PathLike[str] | None = None,
) -> Identified:
    """A log is a table, a file of NMEA sentences or a trial's folder."""
    paths = [Path(log) for log in (*logs, *validate)]
    names = [path.resolve().name for path in paths]
    readings = [
        read(path, name if names.count(name) == 1 else str(path), choices or Choices())
        for path, name in zip(paths, names, strict=True)
    ]
    sources = [reading.source for reading in readings]
    _refuse_copies(sources)
    findings = find(sources[: len(logs)], sources[len(logs) :], model, method, horizon_s)
    _refuse_wrong_clock(findings, readings[: len(logs)])
    config, assumed = ship_config(findings, speed_kn, readings[0].trial_config)
    result = Identified(findings, assumed, claim_folder(Path(out) if out else None, "identify"))
    write_atomically(result.files["config"], config.encode())
    write_atomically(result.folder / SUMMARY, result.json())
    write_report(result.files["report"], findings, config)
    return result


def _refuse_wrong_clock(findings: Findings, readings: list[Reading]) -> None:
    """Any unit of time fits equally well, so only the result can show that the guess was wrong."""
    guessed = [reading.source.run.name for reading in readings if reading.seconds_assumed]
    size, (least, most) = abs(findings.fit.K_over_T.value), USUAL_K_OVER_T
    if guessed and not least <= size <= most:
        raise UsageError(
            f"{', '.join(guessed)}: the time column names no unit. In seconds it gives K/T = "
            f"{size:.2g} 1/s², too {'quick' if size > most else 'slow'} for most ships. "
            f"Add --unit time={'min' if size > most else 'ms'}, or whichever unit it is; "
            "--unit time=s accepts this result."
        )


def _refuse_copies(sources: list[Source]) -> None:
    """A log given twice would narrow the intervals, or pass for its own validation."""
    for k, source in enumerate(sources):
        for other in sources[:k]:
            if np.array_equal(source.run.busiest.heading, other.run.busiest.heading):
                raise UsageError(
                    f"{other.run.name} and {source.run.name} hold the same run. Give each run "
                    "once: validation takes other data."
                )
