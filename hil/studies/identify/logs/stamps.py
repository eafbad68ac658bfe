"""When each line of a log of messages was written: by its stamps, and by its order between them."""

import math
import re
from array import array
from contextlib import suppress

import numpy as np

from hil.base.errors import UsageError
from hil.link.protocols.nmea.framing import checksum
from hil.record.samples import Array
from hil.studies.identify.logs.cells import past_midnight, time_of_day, time_unit
from hil.studies.identify.logs.column import UNITS, LogOptions

TAGS, CLOCK, UNIX, COUNT = "tag blocks", "each line's clock", "each line's Unix time", "a count"
_TAG = re.compile(r"\\((?:[^\\*]*,)?c:(\d+(?:\.\d+)?)[^\\*]*)(\*\w\w)?\\")
_CLOCK = re.compile(r"(?i)(?<![\d:])\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[ap]m\b)?")
_PACKED_CLOCK = re.compile(r"(?:^A|\d{8}[T_-])(\d\d)(\d\d)(\d\d(?:\.\d+)?)\b")
_UNIX = re.compile(r"(?<![\w.])[1-3]\d{9}(?:\d{3}){0,3}(?:\.\d+)?(?![\w.])")
_COUNT = re.compile(r"(?<![\w.])\d+\.\d+(?![\w.])|^\W*?(\d+)(?![\w.:/-])")


class LineValues:
    """Values, each with the line that it stood on."""

    def __init__(self) -> None:
        self.lines, self.values = array("d"), array("d")

    def add(self, line: int, value: float) -> None:
        self.lines.append(line)
        self.values.append(value)


def stamp_in(text: str) -> tuple[str, float] | None:
    """The kind of stamp that a logger wrote in this text, and its value."""
    if tag := _TAG.search(text):
        corrupt = tag[3] and tag[3].upper().encode() != checksum(tag[1].encode())
        return None if corrupt else (TAGS, _unix_s(float(tag[2])))
    if found := _CLOCK.search(text):
        return CLOCK, time_of_day(found[0])
    if found := _PACKED_CLOCK.search(text):
        return CLOCK, time_of_day(":".join(found.groups()))
    if found := _UNIX.search(text):
        return UNIX, _unix_s(float(found[0]))
    found = _COUNT.search(text)
    return (COUNT, float(found[1] or found[0])) if found else None


def _unix_s(stamp: float) -> float:
    return float(stamp / 1000 ** max(0, (math.log10(stamp + 1) - 8) // 3))


class LineClock:
    """`clocks` are by source: a kind of stamp, or a sentence that holds the time of day."""

    def __init__(
        self, clocks: dict[str, LineValues], heading: LineValues, choices: LogOptions
    ) -> None:
        self.seconds_assumed = False
        if choices.rate_hz:
            lines = np.frombuffer(heading.lines)
            self._lines, self._times = _starts(lines), np.arange(len(lines)) / choices.rate_hz
            self.source = f"headings at {choices.rate_hz:g} Hz"
            return
        known = {name: _in_seconds(name, each) for name, each in clocks.items() if name != COUNT}
        best = max(known.values(), key=lambda clock: len(clock[0]), default=None)
        if COUNT in clocks and (unit := self._count_unit(clocks[COUNT], best, choices)):
            lines, counts = _in_seconds(COUNT, clocks[COUNT])
            known[f"each line's count, in {unit}"] = lines, counts * UNITS["time"][unit]
        if not known:
            raise UsageError(
                "no times: no time stamp on the lines, and no RMC, ZDA or GGA. "
                "Give the rate of the headings with --rate-hz."
            )
        self.source = max(known, key=lambda name: len(known[name][0]))
        lines, times = known[self.source]
        changed = np.diff(times, prepend=np.nan) != 0
        self._lines, self._times = lines[changed], (times[changed] - times[0]).round(6)

    def __len__(self) -> int:
        return len(self._times)

    def _count_unit(
        self, count: LineValues, other: tuple[Array, Array] | None, choices: LogOptions
    ) -> str | None:
        """A bare number may be no time at all. Another clock shows whether it is, and its unit."""
        lines, values = _in_seconds(COUNT, count)
        steps = np.diff(values)
        if "time" in choices.units:
            return choices.units["time"]
        if not np.any(steps > 0) or np.all(steps == 1) or np.mean(steps < 0) > 0.01:
            return None
        if other is None:
            self.seconds_assumed = True
            return time_unit(values, "the number on each line")
        with suppress(ZeroDivisionError):
            size = float(np.ptp(other[1])) / float(np.ptp(np.interp(other[0], lines, values)))
            return next((u for u, s in UNITS["time"].items() if abs(size / s - 1) < 0.05), None)
        return None

    def times(self, lines: Array, regular: Array) -> Array:
        """NaN before the first stamp. `regular` are the lines of the most frequent message.

        Those come evenly between two stamps, and a slower message goes with the nearest of them.
        A message about as frequent keeps its stamps, and is spread between them as rows are.
        """
        stamp = np.searchsorted(self._lines, lines, "right") - 1
        times = np.where(stamp >= 0, self._times[stamp], np.nan)
        if len(lines) > 0.75 * len(regular) or len(self._times) < 2:
            return times
        first, last = (
            np.searchsorted(regular, np.r_[self._lines, np.inf][stamp + k]) for k in (0, 1)
        )
        nearest = np.clip(np.searchsorted(_starts(regular), lines, "right") - 1, first, last - 1)
        spans = np.diff(self._times, append=np.inf)
        spans[spans > 1.5 * np.median(spans)] = np.median(spans)
        shares = (nearest - first).clip(0) / (last - first).clip(1)
        return np.asarray(times + shares * spans[stamp])


def _starts(lines: Array) -> Array:
    """From which line on each is the nearest. A tie goes to the earlier."""
    return np.asarray(np.r_[0, (lines[1:] + lines[:-1]) / 2 + 0.25])


def _in_seconds(source: str, clock: LineValues) -> tuple[Array, Array]:
    times = np.frombuffer(clock.values)
    counts_on = source in (TAGS, UNIX, COUNT)
    return np.frombuffer(clock.lines), times if counts_on else past_midnight(times)
