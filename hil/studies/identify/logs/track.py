"""Where the ship went: by its logged position, or else by its velocities."""

import numpy as np
from scipy import integrate

from hil.base.chart import metres_per_degree
from hil.base.errors import UsageError
from hil.record.samples import Array
from hil.studies.identify.logs.column import UNITS, Column


def track_roles(columns: dict[str, Column]) -> tuple[str, str]:
    for roles in (("north", "east"), ("surge", "sway"), ("speed", "sway")):
        if all(role in columns for role in roles):
            return roles
    raise UsageError(
        "abkowitz needs the position, or the surge and sway speeds. Name them with "
        "--column north=… and east=…, or surge=… and sway=…. Otherwise leave out --model."
    )


def track(columns: dict[str, Column], time: Array, heading: Array) -> tuple[Array, dict[str, str]]:
    """North + i·east in metres at these times, and the unit of each column that was taken."""
    roles = track_roles(columns)
    units = {role: _unit(role, columns[role]) for role in roles}
    logged = [columns[role].values * UNITS[role][units[role]] for role in roles]
    if units[roles[0]] == "deg":
        north_m, east_m = metres_per_degree(float(np.median(logged[0])))
        logged = [logged[0] * north_m, np.unwrap(logged[1], period=360) * east_m]
    first, second = (
        np.interp(time, columns[r].time, v) for r, v in zip(roles, logged, strict=True)
    )
    if roles[0] == "north":
        return first - first[0] + 1j * (second - second[0]), units
    if roles[0] == "speed":
        first = np.sqrt((first**2 - second**2).clip(0))
    velocity = (first + 1j * second) * np.exp(1j * heading)
    return integrate.cumulative_trapezoid(velocity, time, initial=0), units


def _unit(role: str, column: Column) -> str:
    if column.unit in UNITS[role]:
        return column.unit
    if role in ("north", "east") and any(word in column.label.lower() for word in ("lat", "lon")):
        return "deg"
    raise UsageError(
        f"{column.label} has no unit. Add --unit {role}=…, with one of {', '.join(UNITS[role])}."
    )
