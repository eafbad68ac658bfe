"""The Esso Osaka logs (FRT-DS-ESSO, NAOE-5thLab, Osaka University): no part of this project."""

import os
from pathlib import Path

import numpy as np
import pytest

DT = 0.1
WINDOWS = {  # from the first rudder execute to the propeller's stop
    "13_22_52": (36.1, 170.9),
    "13_42_53": (33.7, 191.8),
    "13_50_28": (42.3, 164.1),
    "14_03_39": (35.2, 141.4),
}
PAIRS = [("13_22_52", "13_42_53"), ("13_50_28", "14_03_39")]  # at the same propeller speed
PAIRS += [(second, first) for first, second in PAIRS]


def path_of(run):
    if "HIL_DATA" not in os.environ:
        pytest.skip("needs the Esso Osaka logs under HIL_DATA")
    return next(Path(os.environ["HIL_DATA"], "manoeuvres", "esso-osaka").glob(f"*{run}.csv"))


def log_of(run):
    """Time, heading, rudder and yaw rate in degrees, within the run's window."""
    table = np.genfromtxt(path_of(run), delimiter=",", skip_header=1)
    start, end = WINDOWS[run]
    table = table[(table[:, 0] > start - DT / 2) & (table[:, 0] < end + DT / 2)]
    return np.array([table[:, 0], *np.degrees([np.unwrap(table[:, 5]), table[:, 8], table[:, 6]])])
