"""Whether the heading error goes on growing under a steady push.

A ship that is still giving way to the push, or to a gust, also gains error, but its autopilot
answers that with more helm. Growth that it does not answer comes from the autopilot itself, which
takes helm off for as long as the error stands. So the slow part of the order is fitted with the
recent errors and the sum of all errors, and the share of that sum gives the rate of growth.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hil.record.samples import Array

STEPS = 32  # to a period of the probe
SMOOTHING = 1 / 3  # of a period
TAPS = 7  # errors, a step apart, that stand for the law's gain, rate term and filters
CLIPPED_AT = (0.1, 0.5, 1.0)  # quantiles of the error: many laws limit what they sum
COVERAGE = 1.25  # times the misfit, as if all of that had the shape of the sum
MIN_MISFIT = 0.005  # of the order's swing: a few taps describe no law exactly
MIN_RUNAWAY_DEG = 1.0


@dataclass(frozen=True)
class ErrorGrowth:
    rate: float  # 1/s; negative for an error that dies away
    uncertainty: float
    means_deg: tuple[float, ...]  # the size of the mean error in the first, middle and last period
    max_unseen: float  # the fastest rate that a PASS may leave open

    @property
    def shown(self) -> bool:
        return self.rate > self.uncertainty and self.means_deg[-1] > self.means_deg[0]

    @property
    def runs_away(self) -> bool:
        """Growth that is large and does not slow. It needs no fit, which it may well spoil."""
        first, middle, last = self.means_deg
        return last - first > max(first / 2, MIN_RUNAWAY_DEG) and last - middle >= middle - first

    @property
    def ruled_out(self) -> bool:
        return self.rate < self.uncertainty and self.rate + self.uncertainty < self.max_unseen


def error_growth(
    error: Array, order: Array, period: int, rate_hz: float, max_unseen: float
) -> ErrorGrowth:
    """From two or more periods, of `period` ticks each, with the push on. In degrees."""
    window = np.hanning(round(SMOOTHING * period))

    def slow(signal: Array) -> Array:
        spans = sliding_window_view(signal, len(window))[:: period // STEPS]
        return np.asarray(spans @ window / window.sum())

    middle = slice(TAPS // 2, -(TAPS // 2))
    recent, helm = sliding_window_view(slow(error), TAPS), slow(order)[middle]
    size, fits = np.abs(error), []
    for limit in np.quantile(size, CLIPPED_AT):
        summed = np.clip(error, -limit, limit)
        total = np.cumsum(summed) / rate_hz * size.mean() / max(np.abs(summed).mean(), 1e-30)
        fits.append(_fit(helm, recent, slow(total)[middle]))
    _, rate, uncertainty = min(fits)
    spare = len(error) - period
    means = tuple(abs(float(error[at : at + period].mean())) for at in (0, spare // 2, spare))
    return ErrorGrowth(rate, uncertainty, means, max_unseen)


def _fit(helm: Array, recent: Array, total: Array) -> tuple[float, float, float]:
    """The misfit, the rate of growth, and its uncertainty."""
    known, both = np.column_stack([recent, np.ones(len(recent))]), np.column_stack([helm, total])
    taps = np.linalg.lstsq(known, both)[0]
    helm_left, total_left = (both - known @ taps).T  # what the recent errors do not explain
    integral = helm_left @ total_left / max(total_left @ total_left, 1e-30)
    gain = (taps[:-1] @ [1, -integral]).sum()
    if gain <= 0 or not total_left.any():
        return math.inf, 0.0, math.inf
    misfit = math.hypot((helm_left - integral * total_left).std(), MIN_MISFIT * helm.std())
    return misfit, float(-integral / gain), float(COVERAGE * misfit / total_left.std() / gain)
