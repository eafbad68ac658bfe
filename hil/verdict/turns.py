"""The rate and radius of a turn, and the rudder order around a change of mode. For one run."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hil.record.samples import Array
from hil.verdict.series import Flags, Series

MIN_TURN_DEG = 5.0
STEADY_PART = (0.3, 0.7)  # of the turn: after the ship has begun to swing, before it is checked
MODE_CHANGE_S = 3.0


class Turn(NamedTuple):
    rate_deg_min: float
    radius_m: float


def turns(series: Series) -> list[Turn]:
    """One for each change of set-point. On a route the window is taken as one turn."""
    heading = np.unwrap(series.columns["heading_deg"], period=360)
    heading = heading - series.columns.get("wave_yaw_deg", 0.0)
    moved = np.hypot(np.diff(series.columns["north_m"]), np.diff(series.columns["east_m"]))
    sailed = np.concatenate([[0.0], moved.cumsum()])
    return [
        _steady_part(
            series.time[rows], (heading[rows] - heading[rows][0]) / size, sailed[rows], size
        )
        for rows, size in _asked(series, heading)
        if abs(size) >= MIN_TURN_DEG
    ]


def _asked(series: Series, heading: Array) -> Iterator[tuple[slice, float]]:
    if not series.stepped:
        yield slice(None), heading[-1] - heading[0]
    for rows in series.step_stretches:
        size, turned = -series.error[rows][0], heading[rows][-1] - heading[rows][0]
        other_way = abs(size) > 170 and size * turned < 0  # at half a circle either way is right
        yield rows, size - 360 * np.sign(size) * other_way


def _steady_part(time: Array, share: Array, sailed: Array, size_deg: float) -> Turn:
    farthest = np.maximum.accumulate(share)
    if farthest[-1] < STEADY_PART[1]:
        return Turn(np.nan, np.nan)
    times = [_time_at(each, farthest, time) for each in STEADY_PART]
    degrees = abs(size_deg) * (STEADY_PART[1] - STEADY_PART[0])
    distance = np.ptp(np.interp(times, time, sailed))
    return Turn(60 * degrees / (times[1] - times[0]), distance / np.radians(degrees))


def _time_at(share: float, farthest: Array, time: Array) -> float:
    row = int(np.searchsorted(farthest, share))
    return float(np.interp(share, farthest[row - 1 : row + 1], time[row - 1 : row + 1]))


def mode_change_steps(series: Series, wanted: Array) -> list[float]:
    """How far the autopilot orders the rudder from where it was, just after each change of mode."""
    columns, time = series.columns, series.time
    by_hand = series.by_hand
    changed = np.zeros(len(time) - 1, dtype=bool)
    for name in {"by_hand", "engaged", "mode"} & columns.keys():
        changed |= abs(np.diff(columns[name])) > 0
    steps = []
    for row in np.flatnonzero(changed & ~by_hand[1:]) + 1:
        rows = slice(row, np.searchsorted(time, time[row] + MODE_CHANGE_S, "right"))
        orders = wanted[rows][~by_hand[rows]]
        steps.append(float(abs(orders - columns["rudder_deg"][row - 1]).max()))
    return steps


def stretches(flags: Flags) -> list[slice]:
    """Each run of rows in which the flag holds."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [slice(first, end) for first, end in zip(edges[::2], edges[1::2], strict=True)]


def standby_steering(series: Series) -> list[float]:
    """For each time in standby: how far the autopilot went on steering. It may hold its order,
    bring it to 0, or follow the rudder."""
    time, columns = series.time, series.columns
    idle = series.by_hand & ~(columns.get("engaged", 0 * time) > 0)
    figures = []
    for whole in stretches(idle):
        rows = slice(int(np.searchsorted(time, time[whole.start] + MODE_CHANGE_S)), whole.stop)
        if len(order := columns["standby_order_deg"][rows]):
            growth = abs(order) - np.minimum.accumulate(abs(order))
            rudder = columns["rudder_deg"][whole]
            beyond_rudder = max(order.max() - rudder.max(), rudder.min() - order.min(), 0.0)
            apart = abs(order - columns["rudder_deg"][rows]).mean()
            figures.append(float(min(growth.max(), max(beyond_rudder, apart))))
    return figures
