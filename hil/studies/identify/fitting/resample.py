"""A log on an even time grid, cut at its gaps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

from hil.base.errors import UsageError
from hil.base.units import DEG
from hil.record.samples import Array

MIN_ROWS = 30


@dataclass(frozen=True)
class Stretch:
    """Evenly spaced samples with no gap. Heading is unwrapped."""

    time: Array
    heading: Array
    rudder: Array
    yaw_rate: Array | None
    track: Array | None = None  # north + i·east

    @cached_property
    def despiked(self) -> Array:
        """The heading without the sudden jumps that a compass makes and a ship cannot."""
        steps = np.diff(self.heading, prepend=self.heading[0])
        excess = steps - ndimage.median_filter(steps, 5, mode="mirror")
        jumps = np.abs(excess) > max(6 * np.percentile(np.abs(excess), 90), 2 * DEG)
        return np.asarray(self.heading - np.cumsum(excess * jumps))


@dataclass(frozen=True)
class ResampledLog:
    name: str
    dt: float
    stretches: list[Stretch]

    @cached_property
    def busiest(self) -> Stretch:
        return max(self.stretches, key=lambda part: len(part.time) * np.std(part.heading))

    @cached_property
    def turn_samples(self) -> int:
        """How many samples the ship's turns take: the span at which they stand out most."""
        heading = self.busiest.despiked
        spans = np.unique(np.geomspace(2, len(heading) // 5, 60).astype(int))
        level = heading - np.linspace(heading[0], heading[-1], len(heading))
        return int(max(spans, key=lambda n: np.abs(_change(level, n)).max() / n ** (1 / 3)))

    @cached_property
    def smoothing(self) -> int:
        """How many samples can be averaged without blurring a turn or the ship's lag."""
        part = self.busiest
        rudder = part.rudder - part.rudder.mean()
        autocorrelation = signal.correlate(rudder, rudder, method="fft")[len(rudder) - 1 :]
        held = int(
            np.argmax(autocorrelation <= autocorrelation[0] / 2)
        )  # about how long the rudder stays put
        smoothing = max(1, min(round(self.turn_samples / 9), 2 * held))
        while smoothing > 2 and smoothing > 0.6 * _rough_lag(part, smoothing):
            smoothing = smoothing * 2 // 3
        return smoothing

    def turning(self) -> list[NDArray[np.bool_]]:
        """For each stretch, the samples in or near a turn. The rest tell only of the weather."""
        changes = [np.abs(_change(part.despiked, self.turn_samples)) for part in self.stretches]
        least = min(max(change.max() for change in changes) / 4, 10 * DEG)
        reach = 4 * self.turn_samples + 1
        return [ndimage.maximum_filter1d(change, reach) >= least for change in changes]

    def smooth_rate(self, stretch: Stretch, widths: int = 1) -> Array:
        """The yaw rate by the heading's slope, with noise faster than the steering taken out."""
        half = min(max(widths * self.smoothing, 2), (len(stretch.time) - 1) // 2)
        slope = signal.savgol_coeffs(2 * half + 1, 3, deriv=1, delta=self.dt)
        padded = np.pad(stretch.despiked - stretch.despiked[0], half, "reflect", reflect_type="odd")
        return np.asarray(signal.convolve(padded, slope, "valid"))

    def rate(self, stretch: Stretch) -> Array:
        return self.smooth_rate(stretch) if stretch.yaw_rate is None else stretch.yaw_rate


def resample(
    name: str,
    time: Array,
    heading: Array,
    rudder: Array,
    yaw_rate: Array | None,
    track: Array | None = None,
) -> ResampledLog:
    """Times must rise. Nothing is interpolated across a gap, and short scraps are left out."""
    steps = np.diff(time)
    dt = float(np.median(steps)) if len(steps) else 0.0
    gaps = steps > max(5 * dt, 2.0)
    if len(steps):  # rows that come in bursts must not make the grid much finer than the log
        dt = max(dt, float(steps[~gaps].mean()) / 2)
    edges = [0, *(np.flatnonzero(gaps) + 1), len(time)]
    stretches = []
    for rows in map(slice, edges, edges[1:]):
        at = time[rows]
        if len(at) < MIN_ROWS:
            continue
        grid = at[0] + dt * np.arange(int((at[-1] - at[0]) / dt + 1e-6) + 1)
        stretches.append(
            Stretch(
                grid,
                np.interp(grid, at, _without_spikes(np.unwrap(heading[rows]))),
                np.interp(grid, at, rudder[rows]),
                *(None if v is None else np.interp(grid, at, v[rows]) for v in (yaw_rate, track)),
            )
        )
    if not stretches:
        raise UsageError(
            f"too short. A fit needs {MIN_ROWS} consecutive rows with no gap, "
            f"and the window has {len(time)} in all."
        )
    return ResampledLog(name, dt, stretches)


def delayed(values: Array, samples: float) -> Array:
    if not samples:
        return values
    steps = np.arange(len(values))
    return np.asarray(np.interp(steps - samples, steps, values))


def _change(heading: Array, span: int) -> Array:
    """The mean over the `span` samples after each sample, less the mean over those before."""
    mean = ndimage.uniform_filter1d(np.pad(heading, span, "edge"), span, mode="nearest")
    first = span // 2
    return np.asarray(mean[first + span :][: len(heading)] - mean[first:][: len(heading)])


def _rough_lag(stretch: Stretch, smoothing: int) -> float:
    """|T| in samples, well enough to choose a step by."""
    heading, rudder = (
        ndimage.uniform_filter1d(values, 2 * smoothing, mode="nearest")[::smoothing]
        for values in (stretch.despiked, stretch.rudder)
    )
    rate = np.gradient(heading)
    columns = np.column_stack([rate, rudder, np.ones_like(rate)])
    damping = np.linalg.lstsq(columns[3:-3], np.gradient(rate)[3:-3])[0][0]
    return smoothing / max(abs(float(damping)), 1e-9)


def _without_spikes(heading: Array) -> Array:
    median = ndimage.median_filter(heading, 5, mode="nearest")
    usual_step = np.percentile(np.abs(np.diff(heading)), 90)
    return np.where(np.abs(heading - median) > max(4 * usual_step, 2 * DEG), median, heading)
