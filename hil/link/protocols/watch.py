"""A device's view of which sensors still speak."""

import math
from collections.abc import Mapping
from typing import get_args

from hil.base.state import Sensor, State

SENSORS: tuple[Sensor, ...] = get_args(Sensor)
LEAST_PATIENCE_S = 0.5
MISSED_MESSAGES = 3


class SensorWatch:
    """Keeps `State.off` and `State.invalid` for sensors that each send messages of their own."""

    def __init__(self, state: State, rates_hz: Mapping[Sensor, float]) -> None:
        self.patience_s = {
            sensor: max(MISSED_MESSAGES / rates_hz.get(sensor, math.inf), LEAST_PATIENCE_S)
            for sensor in SENSORS
        }
        self.fresh: set[Sensor] = set()
        self._state = state
        self._heard_at = dict.fromkeys(SENSORS, -math.inf)
        self._steady: set[Sensor] | None = None
        self._clock = 0.0
        state.off = frozenset(SENSORS)

    def heard(self, sensor: Sensor, valid: bool) -> None:
        self.fresh.add(sensor)
        if valid == (sensor in self._state.invalid):
            self._state.invalid ^= {sensor}

    def update(self, clock: float) -> None:
        """Stamp the fresh sensors with this time, and put those long silent in `State.off`."""
        fresh, self.fresh = self.fresh, set()
        if fresh != self._steady:  # otherwise nothing changes, which is the usual case
            self._heard_at.update(dict.fromkeys(self._steady or (), self._clock))
            self._heard_at.update(dict.fromkeys(fresh, clock))
            live = {s for s, at in self._heard_at.items() if abs(clock - at) < self.patience_s[s]}
            self._state.off = frozenset(SENSORS) - live
            self._steady = fresh if fresh == live else None
        self._clock = clock
