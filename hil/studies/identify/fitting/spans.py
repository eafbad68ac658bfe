"""The busiest parts of some runs at a coarse step, and many ships simulated over them at once.

A ship here is a, b, n, T2, T3 and a delay: ṙ + a·r + n·r³ = b·(w + offset), where w is the delayed
rudder through (1 + T3·s) / (1 + T2·s). Unlike K and T, a and b pass smoothly
through neutral stability.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from hil.base.units import DEG
from hil.record.samples import Array
from hil.studies.identify.fitting.resample import ResampledLog

MAX_STEPS, MAX_SPANS = 300, 10  # these bound the work, however long the logs are
CIRCLE, INTO_CIRCLE = 180 * DEG, 60 * DEG
HISTORY = 24  # steps of rudder before each span, which bound the delay


class _Span(NamedTuple):
    log: int
    dt: float
    heading: Array
    rudder: Array  # from HISTORY steps before, to one after


class Spans:
    """Arrays have a row for each step and a column for each span."""

    def __init__(self, runs: list[ResampledLog], damping: float) -> None:
        """With a `damping` below 0 a simulation runs away, so the spans are then short."""
        longest_s = -3 / damping if damping < 0 else np.inf
        each = max(1, MAX_SPANS // len(runs))
        spans = [span for k, run in enumerate(runs) for span in _cut(k, run, longest_s)[:each]]
        self.log, self.dt = np.array([s.log for s in spans]), np.array([s.dt for s in spans])
        self.lengths = np.array([len(span.heading) for span in spans])
        self.used = np.arange(self.lengths.max())[:, None] < self.lengths
        lacks = [(0, len(self.used) - length) for length in self.lengths]
        self.heading, self._rudder = (
            np.array([np.pad(s[k], lack, "edge") for s, lack in zip(spans, lacks, strict=True)]).T
            for k in (2, 3)
        )
        self.rudder = self._rudder[HISTORY:-1]
        self.turn_time_s = float(np.median([run.turn_samples * run.dt for run in runs]))
        smooth = ndimage.uniform_filter1d(self.heading, 5, axis=0, mode="nearest")
        self.rate = np.gradient(smooth, axis=0) / self.dt
        self.top_rate = float(np.percentile(np.abs(self.rate[self.used]), 95)) + 1e-9

    def mean(self, values: Array) -> Array:
        return np.asarray(np.sum(values * self.used, axis=0) / self.lengths)

    def turned(self, ship: Array, rate: Array, offset: Array) -> Array:
        """The change of heading by the bilinear rule, from a first `rate`.

        The last axis of each argument is the spans', or 1. A ship's figures are on its first axis.
        """
        (a, b, n, T2, T3, delay), dt = ship, self.dt
        whole, part = np.divmod((HISTORY - delay / dt).clip(0, HISTORY), 1)
        rows = np.arange(len(self.used)).reshape(-1, *[1] * whole.ndim) + whole.astype(int)
        before, after = (self._rudder[rows + k, np.arange(len(dt))] for k in (0, 1))
        rudder = before + (after - before) * part
        follows, lead = dt / (T2 + dt / 2), (T3 - T2) / dt
        a, b, n, lagged = a * dt, b * dt, n * dt, rudder[0]
        rates, inertia = np.empty(rudder.shape), 1 + a / 2
        rates[0] = rate
        for k, mean in enumerate((rudder[1:] + rudder[:-1]) / 2, 1):
            change, cubic = follows * (mean - lagged), n * rate * rate
            moment = b * (mean + lead * change + offset) - rate * (a + cubic)
            rates[k] = rate = rate + moment / (inertia + 1.5 * cubic)
            lagged = lagged + change
        return np.asarray((np.cumsum(rates, axis=0) - rates / 2) * dt)


def _cut(log: int, run: ResampledLog, longest_s: float) -> list[_Span]:
    """Those with the most steering come first. Smoothing both sides leaves the model true."""
    width = max(1, round(run.smoothing / 2))
    dt, spans = width * run.dt, []
    most = int(np.clip(longest_s / dt, 40, MAX_STEPS))

    def coarse(values: Array) -> Array:
        padded = np.pad(values, 2 * width, "reflect", reflect_type="odd")
        once = ndimage.uniform_filter1d(padded, width)
        twice = ndimage.uniform_filter1d(once, width, origin=width % 2 - 1)
        return np.array(twice[2 * width : -2 * width : width])

    for part in run.stretches:
        heading, rudder = coarse(part.despiked), np.pad(coarse(part.rudder), (HISTORY, 1), "edge")
        for rows in _pieces(heading, rudder[HISTORY:-1], most):
            spans.append(_Span(log, dt, heading[rows], rudder[rows[0] : rows[-1] + HISTORY + 2]))

    def steering(span: _Span) -> float:
        return float(len(span.heading) * np.std(span.rudder) * np.std(span.heading))

    spans.sort(key=steering, reverse=True)
    return [span for span in spans if steering(span) >= steering(spans[0]) / 20]


def _pieces(heading: Array, rudder: Array, most: int) -> list[NDArray[np.intp]]:
    """Far into a turning circle a ship has lost much speed, and no longer steers as on passage."""
    steps = np.arange(len(heading))
    moves = np.abs(rudder - rudder[(steps - 8).clip(0)]) > np.ptp(rudder) / 10
    last_move = np.maximum.accumulate(steps * moves)
    turned, in_all = np.abs(heading - heading[last_move]), np.zeros(len(heading))
    np.maximum.at(in_all, last_move, turned)
    circling = (turned > INTO_CIRCLE) & (in_all[last_move] > CIRCLE)
    intervals = ndimage.find_objects(ndimage.label(~circling)[0])
    kept = [steps[interval] for (interval,) in intervals if len(steps[interval]) >= 10] or [steps]
    return [piece for rows in kept for piece in np.array_split(rows, -(-len(rows) // most))]
