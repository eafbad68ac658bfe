"""Prepares long series for drawing: fewer points, and headings with no jump at north."""

import numpy as np
from numpy.typing import NDArray

from hil.record.samples import Array

_TIE_DEG = 179.0
_MAX_STRETCHES = 1000


def peaks(values: Array, max_points: int) -> NDArray[np.intp]:
    """About `max_points` indices: both ends, and each stretch's lowest and highest value.

    A stretch that has an empty value keeps one, so that a gap still shows.
    """
    count = len(values)
    if count <= max_points:
        return np.arange(count)
    gaps = bool(np.isnan(values).any())
    width = -(-count // (max_points // (3 if gaps else 2)))
    stretches = np.pad(values, (0, -count % width), mode="edge").reshape(-1, width)
    empty = np.isnan(stretches)
    picks = [
        np.where(empty, np.inf, stretches).argmin(axis=1),
        np.where(empty, -np.inf, stretches).argmax(axis=1),
    ]
    if gaps:
        picks.append(np.where(empty.any(axis=1), empty.argmax(axis=1), picks[0]))
    indices = np.ravel(picks + np.arange(len(stretches)) * width)
    return np.unique(np.concatenate([[0, count - 1], np.minimum(indices, count - 1)]))


def unwrapped(headings: Array, start_near: float = 0.0) -> Array:
    """Degrees that run on through north, starting within half a turn of `start_near`."""
    known = np.isfinite(headings)
    result = np.full(len(headings), np.nan)
    if known.any():
        smooth = np.unwrap(headings[known], period=360)
        result[known] = smooth - 360 * np.round((smooth[0] - start_near) / 360)
    return result


def beside(headings: Array, anchor: Array) -> Array:
    """Degrees within half a turn of an unwrapped `anchor`, with a gap where they change sides."""
    turns = np.round((anchor - headings) / 360)
    # Right astern, either side is as near: take the side that the ship then turns to.
    offset = headings + 360 * turns - anchor
    clear = np.flatnonzero(abs(offset) < _TIE_DEG)
    if len(clear):
        following = np.searchsorted(clear, np.arange(len(turns))).clip(max=len(clear) - 1)
        side = np.sign(offset)[clear[following]]
        turns = turns + np.where((abs(offset) >= _TIE_DEG) & (offset * side < 0), side, 0)
    result: Array = headings + 360 * turns
    result[1:][abs(np.diff(result)) > 270] = np.nan
    return result


def stretches(time: Array, during: NDArray[np.bool_]) -> list[tuple[float, float]]:
    """From when to when something held. Gaps too short to see are closed, to bound the count."""
    edges = np.flatnonzero(np.diff(during, prepend=False, append=False))
    starts, ends = time[edges[::2]], time[edges[1::2].clip(max=len(time) - 1)]
    if len(starts) > _MAX_STRETCHES:
        apart = starts[1:] - ends[:-1] > (time[-1] - time[0]) / _MAX_STRETCHES
        starts, ends = starts[np.r_[True, apart]], ends[np.r_[apart, True]]
    return list(zip(starts.tolist(), ends.tolist(), strict=True))
