"""The regular waves that make up a sea of unit size."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hil.base.rng import stream

Array = NDArray[np.float64]

COMPONENTS = 64
LOWEST, HIGHEST = 0.6, 3.5  # of the peak frequency; under 1 % of the energy lies outside
PEAK_ENHANCEMENT = {"jonswap": 3.3, "pierson-moskowitz": 1.0}
GOLDEN_RATIO = (1 + 5**0.5) / 2


class Components(NamedTuple):
    frequency: Array  # over the peak's
    amplitude: Array  # of a sea whose RMS elevation is 1
    direction: Array  # off the mean, from -1 to 1 of the spread
    phase: Array


@lru_cache(maxsize=4)
def components(spectrum: str, seed: int) -> Components:
    """Each stands for one band, with that band's energy. Its frequency is drawn within the band,
    so the sea never repeats. Bands are narrowest at the peak."""
    rng = stream(seed, "waves")
    fine = np.linspace(LOWEST, HIGHEST, 2000)
    density = _density(fine, PEAK_ENHANCEMENT[spectrum])
    band = COMPONENTS * _cumulative(np.sqrt(density))
    energy = np.diff(np.interp(np.arange(COMPONENTS + 1), band, _cumulative(density)))
    places, phases = np.array([(n + rng.random(), rng.random()) for n in range(COMPONENTS)]).T
    # Steps of the golden ratio give every few neighbouring bands the whole spread of directions.
    shares = (rng.random() + GOLDEN_RATIO * np.arange(COMPONENTS)) % 1
    sides = np.linspace(-1, 1, 200)
    return Components(
        frequency=np.asarray(np.interp(places, band, fine)),
        amplitude=np.sqrt(2 * energy),
        direction=np.interp(shares, _cumulative(np.cos(sides * np.pi / 2) ** 2), sides),
        phase=2 * np.pi * phases,
    )


def _density(frequency: Array, enhancement: float) -> Array:
    width = np.where(frequency < 1, 0.07, 0.09)
    peak = enhancement ** np.exp(-(((frequency - 1) / width) ** 2) / 2)
    return np.asarray(frequency**-5 * np.exp(-1.25 / frequency**4) * peak)


def _cumulative(density: Array) -> Array:
    area = np.append(0.0, np.cumsum(density[1:] + density[:-1]))
    return np.asarray(area / area[-1])
