"""What sensors, waves and wind add to the steering equation, as a covariance."""

from functools import lru_cache

import numpy as np
from scipy import fft, linalg

from hil.record.samples import Array
from hil.studies.identify.fitting.equation import Smoother

BLOCK = 160  # rows are weighted in blocks of this many, which keeps the cost linear

# A shape holds logarithms, in units of the smoothed step and of the compass's white noise: a white
# yawing moment, gusts, the gusts' time constant, waves, their frequency, and their damping.
WIND = np.array([1.0, 1.0, 0, 0, 0, 0])

_SLOWEST_WAVE = 0.35  # rad/s; any slower, and "waves" would explain away the model's own faults
_FREQUENCIES = 1024
_ALIASES = 4


def bounds(step: float) -> tuple[Array, Array]:
    slowest = np.clip(np.log(_SLOWEST_WAVE * step), -3, 0)
    return np.array([-18, -18, 2.5, -8, slowest, -3]), np.array([12, 12, 4.5, 14, 2, -0.7])


def starts(step: float) -> list[list[Array]]:
    """Calm seas and rough ones. The likelihood has many peaks, so the best of each is searched."""
    low, high = bounds(step)
    calm = [np.array([wind - 2, wind, 3, -4, 0.5, -2]) for wind in (-10, -6, -2, 2, 6)]
    rough = [
        np.array([wind - 2, wind, 3, waves, peak, -2])
        for wind in (-6, -2, 2)
        for waves in (3, 7)
        for peak in np.arange(low[4] + 0.1, high[4], 0.35)
    ]
    return [calm, rough]


class Noise:
    def __init__(self, smoother: Smoother, rows: int) -> None:
        self._rows, self._step = rows, smoother.step
        self._aliases = min(_ALIASES, smoother.width)
        angles = np.linspace(0, np.pi * self._aliases, _FREQUENCIES * self._aliases // 2 + 1)
        self._responses = smoother.responses(angles)
        self._passed, self._squared = np.abs(self._responses[0]) ** 2, angles**2
        self._remembered = lru_cache(maxsize=4)(self._factor)  # most unknowns leave it as it was

    def factor(self, heading_terms: Array, shape: Array) -> Array:
        """The Cholesky factor of a block's covariance, but for a common scale."""
        return self._remembered(tuple(heading_terms), tuple(shape))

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
