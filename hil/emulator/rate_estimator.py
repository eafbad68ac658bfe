"""What an autopilot works out for itself: the time since its last step, and a missing yaw rate."""

import math
from collections.abc import Callable
from time import perf_counter

from hil.base.state import Sensor, State
from hil.base.units import short_way

MAX_STEP_S = 1.0
RATE_FILTER_S = 0.5


class RateEstimator:
    def __init__(self, period_s: float, on_new_trial: Callable[[], None]) -> None:
        self.yaw_rate = 0.0
        self._longest_step, self._on_new_trial = max(MAX_STEP_S, period_s), on_new_trial
        self._time = math.inf
        self._heading: float | None = None

    def advance(self, state: State) -> float:
        """Take in a new state. Gives the time since the one before."""
        time = perf_counter() if math.isnan(state.time) else state.time
        dt, self._time = time - self._time, time
        if dt < 0:
            self._on_new_trial()
            self._heading, self.yaw_rate = None, 0.0
        dt = min(max(dt, 0.0), self._longest_step)
        heading = None if lost(state, "heading") else state.heading
        if not lost(state, "yaw_rate"):
            self.yaw_rate = state.yaw_rate
        elif heading is not None and self._heading is not None and dt:
            turned = short_way(heading - self._heading)
            self.yaw_rate = (self.yaw_rate * RATE_FILTER_S + turned) / (RATE_FILTER_S + dt)
        self._heading = heading
        return dt


def lost(state: State, sensor: Sensor) -> bool:
    return sensor in state.off or sensor in state.invalid
