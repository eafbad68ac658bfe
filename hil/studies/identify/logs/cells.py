"""Numbers and clock times, as spreadsheets and loggers write them."""

import math
import re
from collections.abc import Iterable

import numpy as np

from hil.base.errors import UsageError
from hil.record.samples import Array
from hil.studies.identify.logs.column import UNITS

DAY_S = 86_400
CLOCK = re.compile(r"(?<![\d:])(\d{1,2}):(\d\d)(?::(\d\d))?([.,]\d+)?\s*([ap]m)?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,]\d{3})+")
_PLAIN = str.maketrans("−", "-", " \u00a0\u202f'’°º\ufffd")
_MISSING = {"", "-", "--", "nan", "na", "n/a", "#n/a", "null", "none"}
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {0x3000: 0x20}


def half_width(text: str) -> str:
    """With ASCII for the full-width digits, signs and letters that East Asian keyboards type."""
    return text.translate(_FULL_WIDTH)


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that most numbers end with, not counting those such as 1,234 that may be whole."""
    votes = {".": 0.0, ",": 0.0}
    for cell in cells:
        if marked := re.fullmatch(r"[-+−\d.,\s']*([.,])\d+(?:[eE][-+]?\d+)?\s*", cell):
            votes[marked[1]] += 0.001 if _GROUPED.fullmatch(cell.strip()) else 1
    return max(votes, key=votes.__getitem__)


def number(cell: str, mark: str) -> float:
    """NaN for a cell that is empty or says so. Raises `ValueError` for any other text."""
    try:
        if mark == "." or "." not in cell:
            return float(cell.replace(mark, "."))
    except ValueError:
        pass
    text = cell.strip().translate(_PLAIN)
    if text.lower() in _MISSING:
        return math.nan
    whole, _, fraction = text.partition(mark)
    if _GROUPED.fullmatch(whole):
        whole = re.sub("[.,]", "", whole)
    return float(f"{whole}.{fraction}" if fraction else whole)


def time_of_day(cell: str) -> float:
    """Seconds since midnight. The date is passed over, since 01/02 can be either of two."""
    found = CLOCK.search(cell)
    if not found:
        raise ValueError(cell)
    first, second, third, fraction, half = found.groups()
    part = float(fraction.replace(",", ".")) if fraction else 0.0
    if third is None and fraction:  # a spreadsheet's mm:ss.0
        return int(first) * 60 + int(second) + part
    hours = int(first) % 12 + 12 * (half.lower() == "pm") if half else int(first)
    return hours * 3600 + int(second) * 60 + int(third or 0) + part


def past_midnight(times: Array) -> Array:
    """Times of day that count on through the next days."""
    return np.unwrap(times, period=DAY_S)


def time_unit(time: Array, label: str) -> str:
    """Unix time and a spreadsheet's day number tell their unit by their size. Otherwise only a
    small step can be taken as seconds."""
    stamps = np.unique(time)
    step = float(np.median(np.diff(stamps))) if len(stamps) > 1 else 1.0
    for unit in ("s", "ms", "us", "ns", "d"):
        size = UNITS["time"][unit]
        if len(stamps) and 8e8 < stamps[0] * size < 5e9 and 5e-4 < step * size < 40:
            return unit
    if 5e-4 < step <= 5:
        return "s"
    raise UsageError(
        f"{label} has no unit of time, and its step is {step:g}. "
        "Add --unit time=s, or ms, us, ns, min, h or d."
    )
