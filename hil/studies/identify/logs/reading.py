"""From a path to a run, whichever kind of log it is."""

from pathlib import Path
from typing import Any, NamedTuple

from hil.base.errors import UsageError
from hil.record import folder
from hil.studies.identify.fitting.findings import Source
from hil.studies.identify.fitting.run import resample
from hil.studies.identify.logs.column import Choices
from hil.studies.identify.logs.log import Log, assemble
from hil.studies.identify.logs.nmea import is_nmea, read_nmea
from hil.studies.identify.logs.table import read_table
from hil.studies.identify.logs.trial import read_trial


class Reading(NamedTuple):
    source: Source
    trial_config: dict[str, Any]  # empty for other logs
    seconds_assumed: bool


def read(path: Path, name: str, choices: Choices) -> Reading:
    trial = folder.load(path) if path.is_dir() else None
    try:
        log = assemble(read_trial(trial, choices), choices) if trial else _read_file(path, choices)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Check the path.") from error
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error
    run = resample(name, log.time, log.heading, log.rudder, log.yaw_rate)
    notes = list(log.notes)
    if len(run.stretches) > 1:
        notes.append(f"Gaps cut the log into {len(run.stretches)} stretches.")
    config = trial.config if trial else {}
    speed_kn = log.speed_kn or config.get("ship", {}).get("speed_kn")
    return Reading(Source(run, log.taken, notes, speed_kn), config, log.seconds_assumed)


def _read_file(path: Path, choices: Choices) -> Log:
    reader = read_nmea if is_nmea(path) else read_table
    return assemble(reader(path, choices), choices)
