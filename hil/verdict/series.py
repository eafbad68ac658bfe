"""A trial's rows as measures see them.

Time runs along the last axis. A sweep passes many runs at once, along the first.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hil.record.samples import Array
from hil.verdict.steps import Step

Flags = NDArray[np.bool_]

TOLERANCE = 2e-6  # the log has six decimals


def short_way_deg(angle: Array) -> Array:
    return np.asarray(angle - 360 * np.rint(angle / 360))


@dataclass(frozen=True)
class Series:
    columns: Mapping[str, Array]
    first_setpoint_deg: float | Array  # the heading at the start, before any event
    limit_deg: float | Array
    rate_deg_s: float | Array
    end_s: float  # where the rows would end, had the trial run its course
    stepped: bool = True  # false on a route, where the set-point glides
    start_s: float = 0.0
    link_counts: Mapping[str, int] = field(default_factory=dict)  # by measure
    events_s: tuple[float, ...] = ()  # when each event, or its fault, is over

    def window(self, from_s: float | None, to_s: float | None) -> "Series":
        if from_s is None and to_s is None:
            return self
        start_s, end_s = from_s or 0.0, self.end_s if to_s is None else to_s
        first, last = np.searchsorted(self.time, [start_s - TOLERANCE, end_s + TOLERANCE])
        # A set-point or target given at the very end of a window belongs to what comes after it.
        if last - first > 1 and self._new_goal_at(int(last) - 1):
            last -= 1
            end_s = self.time[last - 1]
        return replace(
            self,
            columns={name: column[..., first:last] for name, column in self.columns.items()},
            first_setpoint_deg=self.setpoint_before(int(first)),
            start_s=start_s,
            end_s=end_s,
        )

    def _new_goal_at(self, row: int) -> bool:
        targets = (column for name, column in self.columns.items() if name.startswith("target_"))
        return row in self.step_rows or any(np.any(t[..., row] != t[..., row - 1]) for t in targets)

    def setpoint_before(self, row: int) -> float | Array:
        if row:
            return self.columns["setpoint_deg"][..., row - 1]
        return self.first_setpoint_deg

    @property
    def time(self) -> Array:
        return self.columns["t_s"]

    @cached_property
    def dt(self) -> float:
        return float(self.time[-1] - self.time[0]) / (len(self.time) - 1)

    @property
    def whole(self) -> bool:
        """Whether the rows reach the end."""
        return len(self.time) > 1 and self.time[-1] > self.end_s - self.dt * 0.999

    @cached_property
    def error(self) -> Array:
        """Heading less set-point, the short way round."""
        error = self.columns["heading_deg"] - self.columns["setpoint_deg"]
        return (
            error
            if -180 < error.min(initial=0) <= error.max(initial=0) < 180
            else short_way_deg(error)
        )

    @property
    def error_less_waves(self) -> Array:
        waves = self.columns.get("wave_yaw_deg")
        return self.error if waves is None else self.error - waves

    @cached_property
    def step_rows(self) -> list[int]:
        """The rows at which a new set-point first stands."""
        return np.flatnonzero(self.setpoint_changes.any(0)).tolist() if self.stepped else []

    @cached_property
    def steps(self) -> list[Step]:
        return [self._step(rows.start, rows.stop) for rows in self.step_stretches]

    @property
    def step_stretches(self) -> list[slice]:
        """Each lasts until the next, or until a person takes the wheel."""
        ends = np.sort([*self.step_rows, len(self.time), *np.flatnonzero(self.by_hand)])
        return [slice(row, int(ends[ends.searchsorted(row, "right")])) for row in self.step_rows]

    @property
    def by_hand(self) -> Flags:
        return np.asarray(self.columns.get("by_hand", 0 * self.time) > 0)

    def _step(self, start: int, end: int) -> Step:
        setpoint = self.columns["setpoint_deg"][..., start]
        size = abs(short_way_deg(setpoint - self.setpoint_before(start)))
        return Step.of(self.time[start:end], self.error[..., start:end], size)

    @cached_property
    def setpoint_changes(self) -> NDArray[np.bool_]:
        """The same for each run, as a flag for each row."""
        setpoint = np.atleast_2d(self.columns["setpoint_deg"])
        changes = np.diff(setpoint, prepend=setpoint[:, :1])
        changes[:, 0] = setpoint[:, 0] - self.first_setpoint_deg
        return np.asarray((abs(short_way_deg(changes)) > 1e-4) & ~self.by_hand)

    def last_tenth(self, values: Array) -> Array:
        """NaN if the trial never got there."""
        if not self.whole:
            return np.full_like(values[..., :1], np.nan)
        start = self.end_s - (self.end_s - self.start_s) / 10
        return values[..., min(np.searchsorted(self.time, start - TOLERANCE), len(self.time) - 1) :]
