"""How well a ship predicts a log, and plain least squares. Neither shares code with the product.

A log is rows of time, heading, rudder and yaw rate, in degrees.
"""

import math

import numpy as np


def least_squares(logs):
    """Of the yaw rate's central differences on the rate and the rudder."""
    rows = []
    for own, (time, _, rudder, rate) in zip(np.eye(len(logs)), logs, strict=True):
        slope = np.gradient(rate, time)
        rows.append(np.c_[slope, -rate, rudder, np.tile(own, (len(time), 1))][1:-1])
    table = np.vstack(rows)
    a, b, *_ = np.linalg.lstsq(table[:, 1:], table[:, 0])[0]
    return {"K": b / a, "T": 1 / a}


def error_deg(ship, log):
    """RMS heading error of one simulation from the log's first row, with the best offset."""
    best = 0.0
    for reach in (12, 0.6, 0.03):
        offsets = best + np.linspace(-reach, reach, 41)
        with np.errstate(all="ignore"):
            errors = np.nan_to_num(_errors(log, offsets, **ship), nan=np.inf)
        best = offsets[np.argmin(errors)]
    return float(errors.min())


def _errors(log, offsets, K, T, T2=0.0, T3=0.0, n3=0.0, delay_s=0.0):
    """n3 is for a rate in rad/s."""
    time, heading, rudder, rate = log
    dt, n3 = (time[-1] - time[0]) / (len(time) - 1), n3 * math.radians(1) ** 2
    rudder = np.interp(time - delay_s, time, rudder)
    lagged, rates = rudder[0], [rate[0] + 0 * offsets]
    for angle in ((rudder[1:] + rudder[:-1]) / 2).tolist():
        change = (angle - lagged) * dt / (T2 + dt / 2)
        push, lagged, r = lagged + change / 2 + T3 * change / dt, lagged + change, rates[-1]
        cubic = n3 * r * r
        rates.append(r + (K * (push + offsets) - r * (1 + cubic)) / (T / dt + 0.5 + 1.5 * cubic))
    rates = np.array(rates)
    turned = (np.cumsum(rates, axis=0) - (rates + rates[0]) / 2) * dt
    return np.sqrt(np.mean((heading[0] + turned - heading[:, None]) ** 2, axis=0))
