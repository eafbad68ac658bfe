"""The textbook methods. Each returns the equation's COEFFICIENTS, then c for each run."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, signal

from hil.base.errors import UsageError
from hil.base.units import DEG
from hil.record.samples import Array
from hil.studies.identify.fitting.equation import Smoother
from hil.studies.identify.fitting.model import COEFFICIENTS
from hil.studies.identify.fitting.resample import ResampledLog


def step(runs: list[ResampledLog]) -> Array:
    """K from the steady yaw rate after a rudder step, and T from the time to 63.2 % of it."""
    readings = np.array([_read_step(run) for run in runs])
    K, T, _ = readings.mean(axis=0)
    return _first_order(1 / T, K / T, readings[:, 2] * K / T)


def _read_step(run: ResampledLog) -> tuple[float, float, float]:
    part = run.busiest
    rate, rudder = run.rate(part), part.rudder
    before, start, end = _longest_hold(rudder)
    late = slice((start + 3 * end) // 4, end)
    travel = rudder[late].mean() - rudder[before].mean()
    gained = rate[late].mean() - rate[before].mean()
    if abs(travel) > DEG and gained * travel > 0:
        after = slice(before.stop - 1, end)
        moved = _crossing((rudder[after] - rudder[before].mean()) / travel, 0.5)
        answered = _crossing((rate[after] - rate[before].mean()) / gained, 1 - np.exp(-1))
        K, lag = gained / travel, answered - moved
        steady = (
            np.std(rudder[before]) < abs(travel) / 10 and np.std(rate[before]) < abs(gained) / 5
        )
        if steady and 0 < lag < (end - start) / 4:
            return K, lag * run.dt, rate[late].mean() / K - rudder[late].mean()
    raise UsageError(
        f"{run.name}: no rudder step found. It needs a steady course, then one rudder angle held "
        "until the rate of turn has settled (4·T or more). Leave out --method for this log."
    )


def _longest_hold(rudder: Array) -> tuple[slice, int, int]:
    """The samples before the rudder went to its largest angle, and the ends of its stay there."""
    away = ndimage.median_filter(rudder, 5, mode="nearest") - rudder[0]
    share = away / (away[np.argmax(np.abs(away))] or 1)
    holds = ndimage.find_objects(ndimage.label(share > 0.85)[0]) or [(slice(1, 2),)]
    (hold,) = max(holds, key=lambda spans: spans[0].stop - spans[0].start)
    halfway = np.flatnonzero(share[: hold.start] < 0.5)[-1]
    left = max(1, halfway - 2 * (hold.start - halfway))
    return slice(max(0, left - (hold.stop - hold.start) // 4), left), hold.start, hold.stop


def _crossing(values: Array, level: float) -> float:
    k = max(1, int(np.argmax(values >= level)))
    return float(k - (values[k] - level) / ((values[k] - values[k - 1]) or 1))


def differences(runs: list[ResampledLog]) -> Array:
    """Least squares of (r[i+1] − r[i−1]) / 2Δt on r[i] and δ[i]."""
    rows = []
    for own, run in zip(np.eye(len(runs)), runs, strict=True):
        for part in run.stretches:
            rate = run.rate(part)
            slope = (rate[2:] - rate[:-2]) / (2 * run.dt)
            ones = np.broadcast_to(own, (len(slope), len(own)))
            rows.append(np.column_stack([slope, -rate[1:-1], part.rudder[1:-1], ones]))
    table = np.vstack(rows)
    a, b, *each_c = np.linalg.lstsq(table[:, 1:], table[:, 0])[0]
    return _first_order(a, b, np.array(each_c))


@dataclass(frozen=True)
class Drift:
    """First-order coefficients along a run."""

    time: Array
    coefficients: Array  # a row each for a, b and c
    memory_s: float


def drift(run: ResampledLog, overall: Array, delay_s: float = 0.0) -> Drift:
    """Recursive least squares with forgetting, in its information form.

    A weak pull towards the `overall` a, b and c keeps it from winding up on a straight course.
    """
    smoother = Smoother(run.dt, run.smoothing, order=2)
    table = np.hstack(smoother.terms(run, delay_s))
    memory = 3 * run.turn_samples / run.smoothing
    columns = np.column_stack([-table[1], table[3], table[-2]])
    residual = table[2] - columns @ overall

    def with_forgetting(values: Array) -> Array:
        return np.asarray(signal.lfilter([1], [1, -np.exp(-1 / memory)], values, axis=0))

    regulariser = np.diag(np.mean(columns**2, axis=0)) * memory / 100
    information = with_forgetting(columns[:, :, None] * columns[:, None, :]) + regulariser
    change = np.linalg.solve(information, with_forgetting(columns * residual[:, None])[..., None])
    return Drift(table[-1], (overall + change[..., 0]).T, memory * smoother.step)


def recursive(runs: list[ResampledLog], start: Array) -> Array:
    """Where the recursion stands at the end of each run."""
    overall = [np.r_[start[:2], c] for c in start[len(COEFFICIENTS) :]]
    ends = np.array([each.coefficients[:, -1] for each in map(drift, runs, overall)])
    a, b = ends[:, :2].mean(axis=0)
    return _first_order(a, b, ends[:, 2])


def _first_order(a: float, b: float, each_c: Array) -> Array:
    return np.asarray(np.r_[a, b, np.zeros(len(COEFFICIENTS) - 2), each_c])
