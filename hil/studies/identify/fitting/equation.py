"""The terms of the steering equation, read from a run at a coarser step, and their noise.

    e·ψ‴ + ψ″ + a·ψ′ + n·r³ = b·δ + g·δ′ + c, where δ is the rudder after a delay

Every term passes through the same smoothing kernel. That leaves a linear equation true as it
stands, whatever the kernel's width, and keeps differences from magnifying the noise.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft, linalg, ndimage, signal, special

from hil.record.samples import Array
from hil.studies.identify.fitting.resample import ResampledLog, Stretch, delayed

BLOCK = 160  # rows are weighted in blocks of this many, which keeps the cost linear

# A shape holds logarithms, in units of the smoothed step and of the compass's white noise: a white
# yawing moment, gusts, the gusts' time constant, waves, their frequency, and their damping.
WIND = np.array([1.0, 1.0, 0, 0, 0, 0])

_SLOWEST_WAVE = 0.35  # rad/s; any slower, and "waves" would explain away the model's own faults
_FREQUENCIES = 1024
_ALIASES = 4


class Smoother:
    """A B-spline `width` samples between knots, and its derivatives up to `order`."""

    def __init__(self, dt: float, width: int, order: int) -> None:
        self.dt, self.width, self.order = dt, width, order
        self.step = dt * width
        spline = np.ones(1)
        for _ in range(order + 1):
            spline = signal.convolve(spline, np.full(width, 1 / width))
        self.kernels = [np.convolve(spline, self._difference(k)) for k in range(order + 1)]

    def _difference(self, derivative: int) -> Array:
        """Central differences, averaged as the bilinear rule has it so that all line up."""
        taps = np.ones(1)
        for k in range(self.order):
            taps = np.convolve(taps, [1 / self.dt, -1 / self.dt] if k < derivative else [0.5, 0.5])
        return taps

    def responses(self, angles: Array) -> NDArray[np.complex128]:
        """Each kernel's gain at `angles` radians a step, without the delay that they share."""
        half = angles / self.width / 2
        spline = special.diric(2 * half, self.width) ** (self.order + 1)
        k = np.arange(self.order + 1)[:, None]
        slope = 2j * np.sin(half) / self.dt
        return np.asarray(spline * slope**k * np.cos(half) ** (self.order - k))

    def terms(self, run: ResampledLog, delay_s: float) -> list[Array]:
        """A table for each spell of turning, with a column for each step.

        Its rows are ψ and its derivatives up to `order`, then δ, δ′, δ″, r³, 1 and the time.
        """
        tables = []
        reach = len(self.kernels[0])
        for stretch, turning in zip(run.stretches, run.turning(), strict=True):
            if len(turning) > reach:
                table = self._read(run, stretch, delay_s)
                kept = turning[reach // 2 :: self.width][: table.shape[1]]
                tables += [
                    table[:, interval]
                    for (interval,) in ndimage.find_objects(ndimage.label(kept)[0])
                ]
        return tables

    def _read(self, run: ResampledLog, stretch: Stretch, delay_s: float) -> Array:
        def smooth(values: Array, kernel: Array) -> Array:
            return np.array(signal.oaconvolve(values, kernel, "valid")[:: self.width])

        heading = stretch.despiked - stretch.despiked.mean()
        rows = [smooth(heading, kernel) for kernel in self.kernels]
        rudder = delayed(stretch.rudder, delay_s / self.dt)
        rows += [smooth(rudder, kernel) for kernel in self.kernels[:3]]
        cubed = run.smooth_rate(stretch, widths=2) ** 3  # waves left in it would weaken n
        rows += [smooth(cubed, self.kernels[0]), np.ones_like(rows[0])]
        return np.array([*rows, smooth(stretch.time, self.kernels[0])])


def noise_bounds(step: float) -> tuple[Array, Array]:
    slowest = np.clip(np.log(_SLOWEST_WAVE * step), -3, 0)
    return np.array([-18, -18, 2.5, -8, slowest, -3]), np.array([12, 12, 4.5, 14, 2, -0.7])


def noise_starts(step: float) -> list[list[Array]]:
    """Calm seas and rough ones. The likelihood has many peaks, so the best of each is searched."""
    low, high = noise_bounds(step)
    calm = [np.array([wind - 2, wind, 3, -4, 0.5, -2]) for wind in (-10, -6, -2, 2, 6)]
    rough = [
        np.array([wind - 2, wind, 3, waves, peak, -2])
        for wind in (-6, -2, 2)
        for waves in (3, 7)
        for peak in np.arange(low[4] + 0.1, high[4], 0.35)
    ]
    return [calm, rough]


class NoiseModel:
    """What sensors, waves and wind add to the equation, as a covariance."""

    def __init__(self, smoother: Smoother, rows: int) -> None:
        self._rows, self._step = rows, smoother.step
        self._aliases = min(_ALIASES, smoother.width)
        angles = np.linspace(0, np.pi * self._aliases, _FREQUENCIES * self._aliases // 2 + 1)
        self._responses = smoother.responses(angles)
        self._passed, self._squared = np.abs(self._responses[0]) ** 2, angles**2
        self._cached_factor = lru_cache(maxsize=4)(self._factor)  # most unknowns leave it as it was

    def factor(self, heading_terms: Array, shape: Array) -> Array:
        """The Cholesky factor of a block's covariance, but for a common scale."""
        return self._cached_factor(tuple(heading_terms), tuple(shape))

    def _factor(self, heading_terms: tuple[float, ...], shape: tuple[float, ...]) -> Array:
        white, gusts, gust_time, waves, peak, damping = np.exp(shape)
        squared = self._squared
        friction = (2 * damping * peak) ** 2 * squared
        on_heading = 1 + waves * friction / ((peak**2 - squared) ** 2 + friction)
        on_moment = white + gusts * gust_time / (1 + squared * gust_time**2)
        through = np.abs(np.array(heading_terms) @ self._responses * self._step**2) ** 2
        spectrum = through * on_heading + self._passed * on_moment
        covariance = fft.irfft(spectrum)[:: self._aliases][: self._rows].copy()
        covariance[0] *= 1 + 1e-11  # rounding must not make it indefinite
        return np.asarray(
            linalg.cholesky(linalg.toeplitz(covariance), lower=True, check_finite=False)
        )
