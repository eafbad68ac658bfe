"""The values of any runs, from their numbers alone: so chunks and resumed sweeps agree."""

import math

import numpy as np

from hil.base.rng import stream
from hil.record.samples import Array
from hil.studies.sweep.axes import NORMAL_CUT, SweepAxis

GRID_DIGITS, DRAWN_DIGITS = 9, 5  # of the range, so that a value prints as what it is


def on_grid(axis: SweepAxis, places: Array) -> Array:
    if axis.listed:
        return np.take(axis.listed, places.astype(int))
    return _along(axis, places / (axis.count - 1), GRID_DIGITS)


def drawn(axis: SweepAxis, seed: int, runs: range) -> Array:
    bits = np.random.PCG64(stream(seed, f"sweep.{axis.key}").getrandbits(64))
    shares = np.random.Generator(bits.advance(runs.start)).random(len(runs))
    if axis.count:
        return on_grid(axis, np.floor(shares * axis.count))
    if axis.spread == "normal":
        shares = _bell(shares)
    if axis.whole and axis.spread == "even":
        return np.asarray(min(axis.low, axis.high) + shares * (abs(axis.high - axis.low) + 1) // 1)
    values = _along(axis, shares, DRAWN_DIGITS)
    return values.round() if axis.whole else values


def _bell(shares: Array) -> Array:
    from statistics import NormalDist

    normal = NormalDist(0.5, 0.5 / NORMAL_CUT)
    tail = normal.cdf(0.0)
    return np.array([normal.inv_cdf(share) for share in tail + shares * (1 - 2 * tail)])


def _along(axis: SweepAxis, shares: Array, digits: int) -> Array:
    low, high = axis.low, axis.high
    values, scale = low + (high - low) * shares, abs(high - low)
    if axis.spread == "log":
        values, scale = low * (high / low) ** shares, min(abs(low), abs(high), scale)
    decimals = min(digits - math.floor(math.log10(scale)), 200)
    return np.asarray(values.round(decimals).clip(min(low, high), max(low, high)) + 0.0)
