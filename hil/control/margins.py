"""Read the margins off an open loop's frequency response."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Complex = NDArray[np.complex128]

DB = 20 / math.log(10)  # for each unit of a gain's natural logarithm


@dataclass(frozen=True)
class Margins:
    """A margin is None where the response has no such crossing."""

    phase_margin_deg: float | None  # the smallest, and negative for an unstable loop
    crossover_rad_s: float | None  # where that is
    delay_margin_s: float | None
    gain_margin_db: float | None  # how far the gain may rise
    downward_gain_margin_db: float | None  # how far it may fall; positive
    peak_sensitivity: float


def read_margins(rad_s: Array, loop: Complex) -> Margins:
    """`loop` is L, closed as 1/(1 + L), at rising frequencies: a hundred or so to a decade."""
    log_w, log_gain = np.log(rad_s), np.log(np.maximum(np.abs(loop), 1e-300))
    lead = np.unwrap(np.angle(-loop))  # the phase above −180°

    at_unity = _zeros(log_gain)
    leads, crossovers = _at(at_unity, lead), np.exp(_at(at_unity, log_w))
    phase = crossover = delay = None
    if len(at_unity):
        leads -= 2 * np.pi * np.rint(leads[0] / (2 * np.pi))
        phase, crossover = float(np.degrees(leads.min())), float(crossovers[leads.argmin()])
        delay = float((leads / crossovers).min())

    gains_db = DB * _at(_zeros(np.sin(lead / 2)), log_gain)
    return Margins(
        phase_margin_deg=phase,
        crossover_rad_s=crossover,
        delay_margin_s=delay,
        gain_margin_db=_least(-gains_db[gains_db <= 0]),
        downward_gain_margin_db=_least(gains_db[gains_db > 0]),
        peak_sensitivity=max(1 / max(float(np.abs(1 + loop).min()), 1e-12), 1.0),
    )


def _zeros(values: Array) -> Array:
    """The fractional indices at which the sign changes."""
    before = np.flatnonzero((values[:-1] > 0) != (values[1:] > 0))
    return np.asarray(before + values[before] / (values[before] - values[before + 1]))


def _at(indices: Array, values: Array) -> Array:
    return np.asarray(np.interp(indices, np.arange(len(values)), values))


def _least(values: Array) -> float | None:
    return float(values.min()) if len(values) else None
