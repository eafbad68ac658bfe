"""The functions that model code may call, bound to floats or to numpy arrays.

A trial steps one ship and a sweep steps thousands, through the same code. That code is
annotated with `float`, never branches on a value, and never updates one in place (`x += …`).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from hil.base.units import short_way


@dataclass(frozen=True, slots=True)
class Maths:
    sin: Callable[[float], float]
    cos: Callable[[float], float]
    asin: Callable[[float], float]
    atan2: Callable[[float, float], float]
    hypot: Callable[[float, float], float]
    sqrt: Callable[[float], float]
    exp: Callable[[float], float]
    floor: Callable[[float], float]
    minimum: Callable[[float, float], float]
    maximum: Callable[[float, float], float]
    clip: Callable[[float, float, float], float]
    where: Callable[[bool, float, float], float]
    any: Callable[[float], bool]
    short_way: Callable[[float], float]


FLOATS = Maths(
    math.sin,
    math.cos,
    math.asin,
    math.atan2,
    math.hypot,
    math.sqrt,
    math.exp,
    math.floor,
    minimum=min,
    maximum=max,
    clip=lambda value, low, high: low if value < low else high if value > high else value,
    where=lambda condition, yes, no: yes if condition else no,
    any=bool,
    short_way=short_way,
)


def anywhere(condition: object) -> bool:
    """For a check that a sweep can make on all its runs at once."""
    return bool(condition.any() if hasattr(condition, "any") else condition)


def maths_for(*values: object) -> Maths:
    return arrays() if any(getattr(value, "ndim", 0) for value in values) else FLOATS


@cache
def arrays() -> Maths:
    import numpy  # the loop's process never needs it

    def wrap(angle: Any) -> Any:
        """The same to the last bit. A remainder is slow, and is seldom needed."""
        shifted = numpy.add(angle, math.pi)
        within = 0 <= shifted.min() <= shifted.max() < math.tau
        return shifted - math.pi if within else short_way(angle)

    names = Maths.__dataclass_fields__.keys() - {"short_way"}
    return Maths(**{name: getattr(numpy, name) for name in names}, short_way=wrap)
