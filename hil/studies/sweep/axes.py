"""`--vary`: a key, and the values that it takes."""

import math
import re
from contextlib import suppress
from typing import Literal

import msgspec

from hil.base.errors import UsageError

MAX_RUNS = 5_000_000
MAX_AXES = 12
NORMAL_CUT = 3  # standard deviations

_FORMS = (
    "Write KEY=LOW:HIGH:N, such as ship.T=5:20:16, or a list, such as ship.T=5,8,20. "
    "With --samples, KEY=LOW:HIGH and KEY=MEAN~SD are drawn at random."
)


class SweepAxis(msgspec.Struct, frozen=True, omit_defaults=True):
    key: str
    low: float
    high: float
    count: int = 0  # of its values; 0 for any in the range
    spread: Literal["even", "log", "normal"] = "even"
    listed: tuple[float, ...] = ()
    whole: bool = False  # the key takes only whole numbers

    def describe(self) -> str:
        if self.listed:
            return ", ".join(f"{value:g}" for value in self.listed)
        span = f"from {self.low:g} to {self.high:g}"
        if self.spread == "normal":
            mean, deviation = (self.low + self.high) / 2, (self.high - self.low) / 2 / NORMAL_CUT
            return f"normal, {mean:g} with a standard deviation of {deviation:g}, {span}"
        scale = ", on a log scale" if self.spread == "log" else ""
        return f"{f'{self.count:,} values' if self.count else 'uniform'} {span}{scale}"


def parse_axes(texts: tuple[str, ...], samples: int | None) -> list[SweepAxis]:
    if not (1 <= len(texts) <= MAX_AXES and all(isinstance(text, str) for text in texts)):
        raise UsageError(f"A sweep needs --vary, for 1 to {MAX_AXES} keys. {_FORMS}")
    axes = [_parse(text, bool(samples)) for text in texts]
    if (runs := count_runs(axes, samples)) > MAX_RUNS:
        raise UsageError(
            f"That is {runs:,} runs, and a sweep has at most {MAX_RUNS:,}. "
            "Take fewer values, or draw some of them with --samples."
        )
    return axes


def count_runs(axes: list[SweepAxis], samples: int | None) -> int:
    return samples or math.prod(axis.count for axis in axes)


def _parse(text: str, drawn: bool) -> SweepAxis:
    key, _, values = (part.strip() for part in text.partition("="))
    key = re.sub(r"\[(\d+)]", r".\1", key)
    try:
        if not (values and all(key.split("."))):
            raise ValueError("it needs a key and its values")
        axis = _axis(key, values.lower())
        if not (axis.count or drawn):
            raise ValueError("it has no N, and there is no --samples")
    except ValueError as error:
        raise UsageError(f"--vary {text}: {error}. {_FORMS}") from None
    return axis


def _axis(key: str, values: str) -> SweepAxis:
    if "~" in values:
        mean, deviation = map(_number, values.split("~", 1))
        if deviation <= 0:
            raise ValueError("the standard deviation must be above 0")
        ends = (float(f"{mean + side * NORMAL_CUT * deviation:.12g}") for side in (-1, 1))
        return SweepAxis(key, next(ends), next(ends), spread="normal")
    if ":" not in values:
        listed = tuple(dict.fromkeys(map(_number, values.split(","))))
        return SweepAxis(key, min(listed), max(listed), len(listed), listed=listed)
    numbers = [_number(text) for text in values.removesuffix(":log").split(":")]
    log = values.endswith(":log")
    if len(numbers) < 2:
        raise ValueError("it needs both ends")
    low, high, *more = numbers
    if len(more) > 1 or (more and (more[0] < 1 or more[0] % 1)):
        raise ValueError("N is the number of values, and not a step")
    count = int(more[0]) if more else 0
    if low == high or count == 1:
        return SweepAxis(key, low, low, 1, listed=(low,))
    if log and low * high <= 0:
        raise ValueError("a log scale cannot reach 0")
    return SweepAxis(key, low, high, count, "log" if log else "even")


def _number(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise ValueError(f"{text.strip()!r} is not a number")
