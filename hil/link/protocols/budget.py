"""Whether traffic fits a serial line. A pseudo-terminal would carry any amount, and hide it."""

import math
from collections.abc import Mapping

from hil.base.errors import SettingError


def overload(what: str, load: float, baud: int | None) -> str:
    """The first sentence of a refusal."""
    return f"{what} need {math.ceil(load * (baud or 0))} baud, and the line has {baud}."


def rate_that_fits(hz: float, load: float) -> str:
    """The rate that brings the load under 1, rounded down to two digits."""
    step = 10.0 ** (math.floor(math.log10(hz / load)) - 1)
    return f"{math.floor(hz / load / step) * step:g}"


def too_fast(
    problem: str, load: float, loop_hz: float, send_hz: Mapping[str, float] | None
) -> SettingError:
    """The refusal, with rates that fit: those of `link.send_hz` if it is given, or the loop's."""
    if send_hz:
        fits = ", ".join(f"{name} = {rate_that_fits(hz, load)}" for name, hz in send_hz.items())
        return SettingError("link.send_hz", f"{problem} These rates fit: {fits}.")
    fits = f"A rate of {rate_that_fits(loop_hz, load)} Hz fits."
    return SettingError("loop.rate_hz", f"{problem} {fits} Or send less, with link.send_hz.")
