"""Overshoot, rise and settling of each set-point change. NaN stands for no value."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hil.record.samples import Array

SETTLING_BAND = 0.05
SETTLED_SHARE = 0.05  # of the time given; a swing that is only passing through has not settled


@dataclass(frozen=True)
class Step:
    time: Array  # since the change
    size: Array
    past: Array  # degrees beyond the new set-point; negative while short of it

    @classmethod
    def of(cls, time: Array, error: Array, size: Array) -> "Step":
        if error.max() - error.min() > 180:  # it may have wrapped
            error = np.unwrap(error, period=360)
        # At half a circle either way round is right, so take the way that the ship went.
        wrong_way = (abs(error[..., :1]) > 170) & (abs(error[..., -1:]) > 270)
        if wrong_way.any():
            error = error - 360 * np.sign(error[..., :1]) * wrong_way
        # By where the ship is, since it may not have reached the set-point before this one.
        side = np.where(error[..., :1] > 0, -1.0, 1.0)
        return cls(time - time[0], np.asarray(size)[..., None], side * error)

    def overshoot(self) -> Array:
        return np.asarray(self.past.max(axis=-1, initial=0.0))

    def late_overshoot(self) -> Array:
        """A swing is over by then, and what a wound-up integral holds is not."""
        is_late = self.time >= 2 * self._first_time_at(1.0)[..., None]
        return np.asarray((self.past * is_late).max(axis=-1, initial=0.0))

    def wrong_way(self) -> Array:
        return np.asarray(self.past[..., 0] - self.past.min(axis=-1))

    def rise(self) -> Array:
        return self._first_time_at(0.9) - self._first_time_at(0.1)

    def settling(self) -> Array:
        return time_to_stay_within(self.time, self.past, SETTLING_BAND * self.size)

    def _first_time_at(self, share: float) -> Array:
        there = self.past >= (share - 1) * self.size
        return np.where(there.any(axis=-1), self.time[there.argmax(axis=-1)], np.nan)


def rows_at_end(flags: NDArray[np.bool_]) -> NDArray[np.intp]:
    """For how many of the last rows the flag holds."""
    first_false = flags[..., ::-1].argmin(axis=-1)
    return np.asarray(np.where(flags.all(axis=-1), flags.shape[-1], first_false))


def time_to_stay_within(time: Array, error: Array, band: float | Array) -> Array:
    inside_for = rows_at_end(abs(error) <= band)
    entered = time[np.minimum(len(time) - inside_for, len(time) - 1)]
    return np.where(inside_for > SETTLED_SHARE * len(time), entered, np.nan)
