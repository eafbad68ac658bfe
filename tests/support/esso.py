"""The Esso Osaka zig-zags (FRT-DS-ESSO, NAOE-5thLab, Osaka University), and a way to score on them.

The logs are not part of this project. The scoring shares no code with the product.
"""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, signal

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


def columns_of(run):
    """Heading, yaw rate and rudder in degrees, within the run's window."""
    table = np.genfromtxt(path_of(run), delimiter=",", skip_header=1)
    start, end = WINDOWS[run]
    table = table[(table[:, 0] > start - DT / 2) & (table[:, 0] < end + DT / 2)]
    return np.degrees([np.unwrap(table[:, 5]), table[:, 6], table[:, 8]])


def _turned(K, T, rudder, first_rate):
    keep = np.exp(-DT / T)
    rate = signal.lfilter([0, K * (1 - keep)], [1, -keep], rudder)
    rate += first_rate * keep ** np.arange(len(rudder))
    return np.r_[0, np.cumsum(rate[1:] + rate[:-1]) * DT / 2]


def _errors(K, T, heading, rate, rudder):
    errors = heading - heading[0] - _turned(K, T, rudder, rate[0])
    by_offset = _turned(K, T, np.ones_like(rudder), 0)
    return errors - by_offset * (by_offset @ errors) / (by_offset @ by_offset)


def error_deg(K, T, run):
    """RMS heading error of one simulation of the window, with the best offset."""
    return float(np.sqrt(np.mean(_errors(K, T, *columns_of(run)) ** 2)))


def equation_error(run):
    _, rate, rudder = columns_of(run)
    columns = np.column_stack([-rate, rudder, np.ones_like(rate)])[1:-1]
    a, b, _ = np.linalg.lstsq(columns, (rate[2:] - rate[:-2]) / (2 * DT))[0]
    return b / a, 1 / a


def output_error(run):
    columns = columns_of(run)
    return optimize.least_squares(lambda x: _errors(*x, *columns), equation_error(run)).x
