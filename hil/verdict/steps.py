"""Overshoot, rise and settling of each set-point change. NaN stands for no value."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hil.record.samples import Array
from hil.verdict.series import Series, short_way_deg

SETTLING_BAND = 0.05
SETTLED_SHARE = 0.05  # of the time given; a swing that is only passing through has not settled


@dataclass(frozen=True)
class Step:
    time: Array  # since the change
    size: Array
    past: Array  # degrees beyond the new set-point; negative while short of it

    def overshoot(self) -> Array:
        return np.asarray(self.past.max(axis=-1, initial=0.0))

    def rise(self) -> Array:
        return self._first_time_at(0.9) - self._first_time_at(0.1)

    def settling(self) -> Array:
        return time_to_stay_within(self.time, self.past, SETTLING_BAND * self.size)

    def _first_time_at(self, share: float) -> Array:
        there = self.past >= (share - 1) * self.size
        return np.where(there.any(axis=-1), self.time[there.argmax(axis=-1)], np.nan)


def time_to_stay_within(time: Array, error: Array, band: float | Array) -> Array:
    outside = ~(abs(error) <= band)
    inside_for = np.where(outside.any(axis=-1), outside[..., ::-1].argmax(axis=-1), len(time))
    entered = time[np.minimum(len(time) - inside_for, len(time) - 1)]
    return np.where(inside_for > SETTLED_SHARE * len(time), entered, np.nan)


def worst_step(figure: Callable[[Step], Array]) -> Callable[[Series], Array]:
    """One step without a value leaves the whole without one."""

    def measure(series: Series) -> Array:
        figures = [figure(step) for step in _steps(series)]
        return np.max(figures, axis=0) if figures else np.array(np.nan)

    return measure


def _steps(series: Series) -> Iterator[Step]:
    for start, end in pairwise([*series.step_rows, len(series.time)]):
        error = series.error[..., start:end]
        if error.max() - error.min() > 180:  # it may have wrapped
            error = np.unwrap(error, period=360)
        # At half a circle either way round is right, so take the way that the ship went.
        wrong_way = (abs(error[..., :1]) > 170) & (abs(error[..., -1:]) > 270)
        if wrong_way.any():
            error = error - 360 * np.sign(error[..., :1]) * wrong_way
        setpoint = series.columns["setpoint_deg"][..., start]
        size = abs(short_way_deg(setpoint - series.setpoint_before(start)))
        # By where the ship is, since it may not have reached the set-point before this one.
        side = np.where(error[..., :1] > 0, -1.0, 1.0)
        time = series.time[start:end] - series.time[start]
        yield Step(time, np.asarray(size)[..., None], side * error)
