"""Whether the vessel has settled on each target, and whether more time might let it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hil.analysis.limits import Criteria, each_limit
from hil.analysis.measures import TARGET_ERRORS
from hil.analysis.series import TOLERANCE, Series
from hil.record.samples import Array

Flags = NDArray[np.bool_]

USUAL_BAND_DEG = 5.0
# Movements in a sixth of the time since the last event, as shares of the band.
NEARLY_AT_REST, AT_REST, STUCK = 0.25, 0.1, 0.02


class Approach:
    """The distance from one target, beside the band that it must end in."""

    def __init__(self, series: Series, error: Array, band: float) -> None:
        self.band = band
        self._time, self._error = series.time, error
        self._end_s = float(series.time[-1])
        changed_s = series.time[series.step_rows[-1]] if series.step_rows else 0.0
        self._since_s = min(max(series.last_event_s, float(changed_s)), self._end_s)

    @cached_property
    def inside_s(self) -> Array:
        """How long it had been within the band when the rows end."""
        outside = ~(abs(self._error) <= self.band + TOLERANCE)
        rows = np.where(outside.any(axis=-1), outside[..., ::-1].argmax(axis=-1), len(self._time))
        return np.asarray(self._end_s - self._time[-np.maximum(rows, 1)])

    def settled(self) -> Flags:
        """A swing passes through the band in less time than it took to get there. After a shorter
        stay than that, the error must not be on its way out."""
        tenth = self._end_s / 10
        approach_s = self._end_s - self.inside_s - self._since_s
        before, last = self._mean(tenth, tenth / 2), self._mean(tenth / 2, 0.0)
        ahead_s = tenth / 4 + approach_s / 2
        stays = abs(last + (last - before) * ahead_s / (tenth / 2)) <= self.band
        long_enough = self.inside_s > tenth - self._time[1]
        return np.asarray(long_enough & ((self.inside_s >= approach_s) | stays))

    def undecided(self) -> Flags:
        """It is neither at rest in the band, nor stuck outside it, running off or swinging."""
        stretch = (self._end_s - self._since_s) / 6
        first, second, last = (self._mean(n * stretch, (n - 1) * stretch) for n in (3, 2, 1))
        earlier, moved = abs(second - first) / self.band, abs(last - second) / self.band
        at_rest = moved < np.where(moved < earlier / 2, NEARLY_AT_REST, AT_REST)
        closing = (moved > STUCK) & ((abs(last) < abs(second)) | (moved < 0.95 * earlier))
        just_asked = self._since_s > 0.8 * self._end_s
        inside = abs(self._error[..., -1]) <= self.band
        open_ended = np.where(inside, ~(at_rest & self.settled()), closing | just_asked)
        return np.asarray(open_ended & ~self._swings())

    def _swings(self) -> Flags:
        """It left the band on one side by over half of what it had been off on the other."""
        error = self._error[..., self._row_at(self._since_s) :]
        swings = np.zeros(error.shape[:-1], dtype=bool)
        for side in (error, -error):
            farthest = np.maximum.accumulate(side, axis=-1)
            back = (farthest > self.band) & (-side > np.maximum(farthest / 2, self.band))
            swings |= back.any(axis=-1)
        return swings

    def _mean(self, from_before_s: float, to_before_s: float) -> Array:
        """Over a stretch that is counted back from the end."""
        first, last = (self._row_at(self._end_s - each) for each in (from_before_s, to_before_s))
        return np.asarray(self._error[..., first : last + 1].mean(axis=-1))

    def _row_at(self, time_s: float) -> int:
        return min(int(np.searchsorted(self._time, time_s - TOLERANCE)), len(self._time) - 1)


def approaches(criteria: Criteria, series: Series) -> Iterator[tuple[str, Approach]]:
    """One for each final error that asks the vessel to settle."""
    for name, _, limit in each_limit(criteria):
        if limit.settled and limit.max is not None:
            yield name, Approach(series, TARGET_ERRORS[name](series), limit.max)


def runs_on(criteria: Criteria, series: Series) -> Flags:
    """Whether a trial that may end here should go on. The heading counts even with no limit."""
    found = dict(approaches(criteria, series))
    found.setdefault("final_error_deg", Approach(series, series.error_less_waves, USUAL_BAND_DEG))
    return np.asarray(np.any([each.undecided() for each in found.values()], axis=0))
