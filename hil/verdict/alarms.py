"""When an autopilot raised an alarm, as against repeating one that already stood."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hil.record.samples import Array
from hil.verdict.series import TOLERANCE, Flags

MAX_REPEAT_S = 65.0  # alarms that stand are commonly repeated every 30 or 60 s
QUICK_REPEAT_S = 2.0
MIN_QUICK_RUN_S = 0.9  # lines within less than this may be several alarms, each sent once
JITTER = 0.2  # of the time between repeats


@dataclass(frozen=True)
class Alarm:
    shown_s: Array  # each time that it was heard or read
    raised: Flags  # for each of those, whether it had not stood before

    def reaction_s(self, from_s: float, to_s: float, cause_s: float) -> float:
        """Negative for one that was raised in the window before its cause, and still stood."""
        raised_s = self.shown_s[self._within(from_s, to_s) & self.raised]
        early_s, late_s = raised_s[raised_s <= cause_s], raised_s[raised_s > cause_s]
        if len(early_s) and np.any(abs(self.shown_s - cause_s) <= TOLERANCE):
            return float(early_s[-1]) - cause_s
        return float(late_s[0]) - cause_s if len(late_s) else math.nan

    def clear_s(self, from_s: float, last_s: float, dt: float) -> float:
        """For a signal: until it has ended for good. It must have stood, at `from_s` or after."""
        shown_s = self.shown_s[self._within(from_s - dt / 2, last_s)]
        ended = len(shown_s) and shown_s[-1] < last_s - dt / 2
        return float(shown_s[-1]) + dt - from_s if ended else math.nan

    def count(self, from_s: float, to_s: float) -> float:
        """With one that stood as the window began, even if no repeat of it falls within."""
        after = int(np.searchsorted(self.shown_s, from_s + TOLERANCE))
        if after < len(self.shown_s):
            stood = not self.raised[after]
        else:  # the trial may have ended before its next repeat
            beat = np.diff(self.shown_s[-2:]).sum()
            stood = (
                beat > QUICK_REPEAT_S and not self.raised[-1] and from_s < self.shown_s[-1] + beat
            )
        raised = self.raised[self._within(from_s, to_s)].sum()
        return float(stood + raised)

    def _within(self, from_s: float, to_s: float) -> Flags:
        return (self.shown_s > from_s + TOLERANCE) & (self.shown_s <= to_s + TOLERANCE)


def of_signal(time: Array, values: Array, value: float) -> Alarm:
    """A first reading that has the value is no change of state."""
    rows = np.flatnonzero(values == value)
    before = np.concatenate([[np.nan], values[:-1]])[rows]
    return Alarm(time[rows], (before != value) & ~np.isnan(before))


def of_sentence(time: Array, counts: Array, faults: Array) -> Alarm:
    """A sentence does not say whether it is news, so it is a repeat unless the rows show that the
    alarm before it had ceased. `faults` counts those in force."""
    rows = np.flatnonzero(np.diff(counts, prepend=0.0) > 0)
    heard_s, end_s = time[rows], float(time[-1])
    gaps = np.diff(heard_s, prepend=-math.inf, append=math.inf)  # before each, and after the last
    starts = np.flatnonzero(gaps > QUICK_REPEAT_S)  # of each run of quick repeats
    runs = [range(start, end) for start, end in pairwise(starts)]
    quick = [heard_s[run[-1]] - heard_s[run[0]] >= MIN_QUICK_RUN_S for run in runs]
    caused = [faults[rows[run[0]]] > 0 for run in runs]
    raised = gaps[:-1] > MAX_REPEAT_S
    for number, run in enumerate(runs[1:], 1):
        gap, following = gaps[run[0]], gaps[run.stop]
        again = following <= MAX_REPEAT_S
        on_beat = again and abs(following - gap) < JITTER * gap and not caused[number + 1]
        fault_ended = not faults[rows[run[0] - 1] : rows[run[0]]].all()
        never_repeated = raised[runs[number - 1][0]] and not again
        raised[run[0]] |= (
            quick[number - 1]
            or quick[number]
            or (caused[number - 1] and fault_ended and caused[number] and not on_beat)
            or (never_repeated and end_s - heard_s[run[-1]] > (1 + JITTER) * gap)
        )
    return Alarm(heard_s, raised)
