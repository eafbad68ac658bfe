"""When an autopilot raised an alarm, as against repeating one that already stood."""

import math
from dataclasses import dataclass

import numpy as np

from hil.record.samples import Array
from hil.verdict.series import TOLERANCE, Flags

MAX_REPEAT_S = 65.0  # alarms that stand are commonly repeated every 30 or 60 s
QUICK_REPEAT_S = 2.0
NEIGHBOURS, JITTER = 4, 0.1  # the gaps to each side that show a beat, and how true it must be


@dataclass(frozen=True)
class Alarm:
    shown_s: Array  # each time that it was heard or read
    raised: Flags  # for each of those, whether it had not stood before
    known: bool = True  # false for a signal that was never read

    def reaction_s(self, from_s: float, to_s: float) -> float:
        raised_s = self.shown_s[self._within(from_s, to_s) & self.raised]
        return float(raised_s[0]) - from_s if len(raised_s) else math.nan

    def count(self, from_s: float, to_s: float) -> float:
        """One that stood before the window counts too, if it shows within it."""
        raised = self.raised[self._within(from_s, to_s)]
        return float(len(raised) and 1 + raised[1:].sum()) if self.known else math.nan

    def _within(self, from_s: float, to_s: float) -> Flags:
        return (self.shown_s > from_s + TOLERANCE) & (self.shown_s <= to_s + TOLERANCE)


def of_signal(time: Array, values: Array, value: float) -> Alarm:
    """A first reading that has the value is no change of state."""
    rows = np.flatnonzero(values == value)
    before = np.concatenate([[np.nan], values[:-1]])[rows]
    return Alarm(time[rows], (before != value) & ~np.isnan(before), not np.isnan(values).all())


def of_sentence(time: Array, counts: Array) -> Alarm:
    """A sentence does not say whether it is news, but repeats come quickly or keep a beat."""
    heard_s = time[np.diff(counts, prepend=0.0) > 0]
    gaps = np.diff(heard_s, prepend=-math.inf)
    raised = gaps > MAX_REPEAT_S
    for index in np.flatnonzero((gaps > QUICK_REPEAT_S) & ~raised):
        gap, left_s = gaps[index], time[-1] - heard_s[index]
        others = np.r_[gaps[max(index - NEIGHBOURS, 1) : index], gaps[index + 1 :][:NEIGHBOURS]]
        beats = gap / others[others <= MAX_REPEAT_S]
        on_beat = (abs(beats - 1) < JITTER) | (abs(beats - 2) < JITTER)  # one may be lost
        if not heard_s[index - 1]:  # it was heard while connecting, at a time that is not known
            on_beat = beats < 1 + JITTER
        too_soon_to_tell = left_s < gap * (1 + JITTER) and not (others <= QUICK_REPEAT_S).any()
        raised[index] = not (on_beat.any() or too_soon_to_tell)
    return Alarm(heard_s, raised)
