"""Whether the vessel has settled on each target, and whether more time might let it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from hil.record.samples import Array
from hil.verdict.limits import Criteria, each_limit
from hil.verdict.measures import MEASURES, TARGET_ERRORS
from hil.verdict.series import TOLERANCE, Flags, Series
from hil.verdict.steps import rows_at_end

USUAL_BAND_DEG, LOST_DEG, ASTERN_DEG = 5.0, 45.0, 175.0
FEEBLE_GAIN = 0.1  # of rudder for each degree of error
SLOWEST_TURN_DEG = 100.0  # in the longest time that the trial may take
# Movements in a sixth of the time since the last event, as shares of the band.
NEARLY_AT_REST, AT_REST, STUCK = 0.25, 0.1, 0.02


class Approach:
    """The distance from one target, beside the band that it must end in."""

    def __init__(self, series: Series, error: Array, band: float, wraps: bool) -> None:
        self._wraps = wraps
        self.band, self._on_route = band, not series.stepped
        self._time, self._error = series.time, error
        self._end_s = float(series.time[-1])
        self._events_s = np.sort([0.0, *series.events_s, *series.time[series.step_rows]])
        self._since_s = float(self._last_event_before(np.array(self._end_s)))
        self._sixth_s = (self._end_s - self._since_s) / 6
        self._just_asked = np.bool_(self._since_s > 0.8 * self._end_s)

    @cached_property
    def inside_s(self) -> Array:
        """How long it had been within the band when the rows end. Over half of them is enough to
        know, since getting there then took less."""
        latest = self._error[..., max(len(self._time) // 2 - 1, 0) :]
        rows = rows_at_end(abs(latest) <= self.band + TOLERANCE)
        return np.asarray(self._end_s - self._time[-np.maximum(rows, 1)])

    def settled(self) -> Flags:
        """A swing passes through the band in less time than it took to get there. After a shorter
        stay than that, the error must not be on its way out."""
        tenth = self._end_s / 10
        entered_s = self._end_s - self.inside_s
        approach_s = entered_s - self._last_event_before(entered_s)
        first, second, last = self._trend(tenth / 3)
        earlier, moved = second - first, last - second
        # As it is going, for half the time that it took to get there; less if it is slowing.
        stretches = 0.5 + approach_s / 2 / (tenth / 3)
        slowing = (earlier * moved > 0) & (abs(moved) < abs(earlier))
        to_rest = moved / np.where(slowing, earlier - moved, 1.0)
        ahead = np.where(slowing, np.minimum(to_rest, stretches), stretches)
        stays = abs(last + moved * ahead) <= self.band
        long_enough = self.inside_s > tenth - self._time[1]
        return np.asarray(long_enough & ((self.inside_s >= approach_s) | stays))

    def undecided(self) -> Flags:
        """It is neither at rest in the band, nor stuck outside it, running off or swinging."""
        first, second, last = self._trend(self._sixth_s)
        earlier, moved = abs(second - first) / self.band, abs(last - second) / self.band
        at_rest = ~self._opening_faster() & (
            moved < np.where(moved < earlier / 2, NEARLY_AT_REST, AT_REST)
        )
        closing = (moved + earlier / 2 > STUCK) & (
            (abs(last) < abs(second)) | (moved < 0.95 * earlier)
        )
        inside = abs(self._error[..., -1]) <= self.band
        if self._on_route:  # corners look like swings, and an integral first lets the error grow
            return np.asarray(np.where(inside, ~(at_rest & self.settled()), abs(last) < LOST_DEG))
        open_ended = np.where(inside, ~(at_rest & self.settled()), closing | self._just_asked)
        return np.asarray(open_ended & ~self._swings())

    def creeps(self, slowest: float) -> Flags:
        """It has not yet reached the band, and closes at less than this rate."""
        _, second, last = self._trend(self._sixth_s)
        slow = abs(last - second) < slowest * self._sixth_s
        outside = abs(self._error[..., self._row_at(self._since_s) :]) > self.band
        return np.asarray(outside.all(axis=-1) & slow & ~self._just_asked)

    def _opening_faster(self) -> Flags:
        """As an unstable loop's error does, while it is still small."""
        first, second, last = map(abs, self._trend(self._end_s / 30))
        return np.asarray(last - second > np.maximum(second - first, STUCK / 20 * self.band))

    def _swings(self) -> Flags:
        """It left the band on one side by over half of what it had been off on the other."""
        error = self._error[..., self._row_at(self._since_s) :]
        if self._wraps:  # at half a circle, the error changes sides with no swing
            error = np.where(abs(error) < ASTERN_DEG, error, 0.0)
        swings = np.zeros(error.shape[:-1], dtype=bool)
        for side in (error, -error):
            farthest = np.maximum.accumulate(side, axis=-1)
            back = (farthest > self.band) & (-side > np.maximum(farthest / 2, self.band))
            swings |= back.any(axis=-1)
        return swings

    def _last_event_before(self, time_s: Array) -> Array:
        return np.asarray(self._events_s[np.searchsorted(self._events_s, time_s, "right") - 1])

    def _trend(self, stretch_s: float) -> list[Array]:
        """The means of the last three stretches of this length."""
        rows = min(max(round(stretch_s / self._time[1]), 1), len(self._time) // 3) or 1
        starts = (max(len(self._time) - n * rows, 0) for n in (3, 2, 1))
        return [self._error[..., start : start + rows].mean(axis=-1) for start in starts]

    def _row_at(self, time_s: float) -> int:
        return min(int(np.searchsorted(self._time, time_s - TOLERANCE)), len(self._time) - 1)


def approaches(criteria: Criteria, series: Series) -> Iterator[tuple[str, Approach]]:
    """One for each final error that asks the vessel to settle."""
    for name, _, limit in each_limit(criteria):
        if limit.settled and limit.max is not None:
            error = TARGET_ERRORS[name](series)
            yield name, Approach(series, error, limit.max, MEASURES[name].wraps)


def runs_on(criteria: Criteria, series: Series, longest_s: float) -> Flags:
    """Whether a trial that may end here should go on. The heading counts even with no limit.

    It does not wait for an autopilot that hardly steers, such as one that sends radians.
    """
    heading = Approach(series, series.error_less_waves, USUAL_BAND_DEG, wraps=True)
    found = {"final_error_deg": heading} | dict(approaches(criteria, series))
    undecided = np.any([each.undecided() for each in found.values()], axis=0)
    feeble = abs(series.columns["order_deg"]).max(-1) < FEEBLE_GAIN * abs(series.error).max(-1)
    creeps = series.stepped & feeble & heading.creeps(SLOWEST_TURN_DEG / longest_s)
    return np.asarray(undecided & ~creeps)
