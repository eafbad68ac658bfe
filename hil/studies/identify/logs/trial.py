"""A trial's folder as a log."""

import numpy as np

from hil.base.errors import UsageError
from hil.record.folder import Result
from hil.studies.identify.logs.column import LEFT_OUT, Choices, Column, Columns
from hil.studies.identify.logs.headers import Header, candidates

_TRUE_VALUES = {
    "heading": "heading_deg",
    "rudder": "rudder_deg",
    "yaw_rate": "yaw_rate_deg_s",
    "speed": "speed_kn",
}


def read_trial(trial: Result, choices: Choices) -> Columns:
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
