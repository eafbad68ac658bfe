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


def too_fast(problem: str, load: float, key: str, hz: float | Mapping[str, float]) -> SettingError:
    """The refusal, with the rates that fit in place of `hz`, which `key` gives."""
    if isinstance(hz, Mapping):
        fits = ", ".join(f"{name} = {rate_that_fits(each, load)}" for name, each in hz.items())
        return SettingError(key, f"{problem} These rates fit: {fits}.")
    other = " Or send less, with link.send_hz." if key == "loop.rate_hz" else ""
    return SettingError(key, f"{problem} A rate of {rate_that_fits(hz, load)} Hz fits.{other}")
