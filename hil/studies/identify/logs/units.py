"""Settle each column's unit: as given, as the log states it, or as its values prove."""

import math

import numpy as np
from scipy import integrate

from hil.base.errors import UsageError
from hil.base.units import DEG
from hil.record.samples import Array
from hil.studies.identify.logs.column import UNITS, Column

_TURN = 1.01 * math.tau


def heading_unit(column: Column, rate: Column | None) -> str:
    values = column.values
    if column.unit in UNITS["heading"]:
        if column.unit == "rad" and np.sum(np.abs(np.diff(values)) > 300) > 0:
            raise _unknown_unit("heading", column, "is marked rad, but wraps at 360")
        return column.unit
    steps = np.abs(np.diff(values))
    if column.unit is None and not steps.max(initial=0) > 400:  # tenths of a degree wrap at 3600
        # Radians that count on through a few turning circles could pass for degrees.
        circling = np.ptp(values) < 40 and abs(values[-1] - values[0]) > 0.8 * np.ptp(values)
        if np.abs(values).max() > _TURN and not (circling and abs(values[0]) < _TURN):
            return "deg"
        if np.any((steps > 0.9 * math.tau) & (steps < _TURN)):
            return "rad"
    if rate and rate.unit in UNITS["yaw_rate"]:
        logged = np.interp(column.time, rate.time, rate.values) * UNITS["yaw_rate"][rate.unit]
        for unit, size in UNITS["heading"].items():
            if _agrees(rate_ratio(column.time, values * size, logged)):
                return unit
    raise _unknown_unit(
        "heading", column, f"stays between {values.min():.3g} and {values.max():.3g}"
    )


def rudder_unit(column: Column) -> str:
    largest = float(np.percentile(np.abs(column.values), 99.9))
    if column.unit in UNITS["rudder"]:
        return column.unit
    if column.unit is None and math.pi / 2 < largest <= 75:
        return "deg"
    stated = f"is in {column.unit}, and " if column.unit else ""
    raise _unknown_unit("rudder", column, f"{stated}reaches {largest:.3g}")


def rate_unit(column: Column, ratio: float, standard: bool) -> str | None:
    """`ratio` is the heading's slope in rad/s over the logged values. None leaves it out."""
    if column.unit not in UNITS["yaw_rate"]:
        return next((u for u, size in UNITS["yaw_rate"].items() if _agrees(ratio / size)), None)
    share = ratio / UNITS["yaw_rate"][column.unit]
    if math.isnan(share) or (standard and not _agrees(share)):
        return None
    if not _agrees(share):
        raise UsageError(
            f"the heading turns {share:.3g} times as fast as {column.label} says in {column.unit}, "
            "so a unit or a sign is wrong. Correct it with --unit, or leave the rate out with "
            "--column yaw_rate=none."
        )
    return column.unit


def rate_ratio(time: Array, heading: Array, rate: Array) -> float:
    """The heading's change over the rate's integral, or NaN if the two have little in common."""
    turned = integrate.cumulative_trapezoid(rate, time, initial=0)
    stride = max(1, min(len(time) // 40, 50))
    spans = np.diff(time[::stride])
    unbroken = spans <= 2 * np.median(spans)
    seen, summed = (np.diff(values[::stride])[unbroken] for values in (np.unwrap(heading), turned))
    if not (seen @ summed) ** 2 > 0.6 * (seen @ seen) * (summed @ summed):
        return math.nan
    return float(seen @ summed / (summed @ summed))


def check_rudder(rudder: Array, column: Column, unit: str) -> None:
    largest = np.abs(rudder).max() / DEG
    if largest > 100:
        raise UsageError(
            f"in {unit}, {column.label} puts the rudder at {largest:.0f}°. Give its unit with "
            "--unit rudder=…, or empty the cells whose value means 'no reading'."
        )


def _agrees(ratio: float) -> bool:
    return 0.7 < ratio < 1.4


def _unknown_unit(role: str, column: Column, evidence: str) -> UsageError:
    return UsageError(
        f"the unit of the {role} is not known: {column.label} {evidence}. "
        f"Add --unit {role}=deg or --unit {role}=rad."
    )
