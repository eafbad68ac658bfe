"""From a path to a run, whichever kind of log it is."""

from pathlib import Path

import numpy as np

from hil.base.errors import UsageError
from hil.record import folder
from hil.record.folder import Result
from hil.studies.identify.fitting.resample import resample
from hil.studies.identify.logs.column import LEFT_OUT, Column, Columns, LogOptions
from hil.studies.identify.logs.headers import Header, candidates
from hil.studies.identify.logs.log import assemble
from hil.studies.identify.logs.nmea import is_nmea, read_nmea
from hil.studies.identify.logs.table import read_table
from hil.studies.identify.result import LogSource

_TRUE_VALUES = {
    "heading": "heading_deg",
    "rudder": "rudder_deg",
    "yaw_rate": "yaw_rate_deg_s",
    "speed": "speed_kn",
}


def read(path: Path, name: str, choices: LogOptions) -> LogSource:
    trial = folder.load(path) if path.is_dir() else None
    try:
        if trial:
            columns = read_trial(trial, choices)
        else:
            columns = (read_nmea if is_nmea(path) else read_table)(path, choices)
        log = assemble(columns, choices)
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
    return LogSource(run, log.taken, notes, speed_kn, config, log.seconds_assumed)


def read_trial(trial: Result, choices: LogOptions) -> Columns:
    samples = trial.samples
    if "rudder_deg" not in samples:
        raise UsageError("this trial has no rows with a rudder angle. Name another.")
    headers = [Header(number, name) for number, name in enumerate(samples, 1)]
    columns = {}
    for role, usual in _TRUE_VALUES.items():
        chosen = choices.columns.get(role, usual if usual in samples else LEFT_OUT)
        for header in candidates(role, headers, chosen):
            values = samples[header.text]
            known = np.isfinite(values)
            time = samples["t_s"][known]
            columns[role] = Column(header.label, header.unit(role), time, values[known])
    return Columns(columns, f"{headers[0].label}, in s")
