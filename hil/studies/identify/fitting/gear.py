"""What a log shows of the steering gear."""

import numpy as np

from hil.base.units import DEG
from hil.studies.identify.fitting.run import Run


def largest_angle_deg(runs: list[Run]) -> float:
    angles = np.concatenate([part.rudder for run in runs for part in run.stretches])
    return float(np.percentile(np.abs(angles), 99.9)) / DEG


def rate_deg_s(runs: list[Run]) -> float | None:
    """The rate at which the rudder ramps, if its large moves share one. An order shows none."""
    rates = []
    for run in runs:
        rudder = run.busiest.rudder
        low, high = np.percentile(rudder, [0.5, 99.5])
        # Time each passage across the rudder's range, in three parts.
        levels = low + (high - low) * np.linspace(0.1, 0.9, 4)
        outside = np.flatnonzero((rudder <= levels[0]) | (rudder >= levels[-1]))
        for k in np.flatnonzero(np.diff(rudder[outside] > levels[1])):
            passage = np.sort(rudder[outside[k] : outside[k + 1] + 1])
            parts = np.diff(np.interp(levels, passage, np.arange(len(passage))))
            straight = len(passage) > 3 and np.ptp(parts) < 0.1 * parts.max()
            rates.append((levels[-1] - levels[0]) / parts.sum() / run.dt if straight else 0.0)
    fastest = max(rates, default=0.0)
    alike = [rate for rate in rates if rate > 0.9 * fastest]
    return float(np.median(alike)) / DEG if len(alike) >= max(2, len(rates) / 2) else None
