"""The emulator's alerts: what raises each, and how an operator acknowledges or silences them."""

import math
from collections.abc import Callable, Mapping

from hil.base.bridge import ACKNOWLEDGED, ALERT_PREFIX, SILENCED, SOUNDING
from hil.base.state import State
from hil.base.units import DEG, short_way
from hil.emulator.heading import lost

SILENCE_S = 30.0
COMPASS_DIFFERENCE = 10 * DEG

Monitor = Callable[[State, float], Mapping[str, bool]]
"""Gets each state and the time since the last. Says, by their names, which alerts stand."""


class Delay:
    """True once a condition has held for this long, so that a wave or a spike raises nothing."""

    def __init__(self, seconds: float = 2.0) -> None:
        self._seconds, self._held_s = seconds, 0.0

    def __call__(self, condition: bool, dt: float) -> bool:
        self._held_s = self._held_s + dt if condition else 0.0
        return self._held_s >= self._seconds


class HeadingMonitor:
    """After a change of set-point, the off-heading alert is held back for as long as the turn may
    take. `turn_time_s` gives that for a state and a turn in radians."""

    def __init__(self, turn_time_s: Callable[[State, float], float]) -> None:
        self._turn_time_s = turn_time_s
        self._setpoint, self._held_back_s = math.nan, 0.0
        self._off_heading, self._difference = Delay(), Delay()

    def __call__(self, state: State, dt: float) -> dict[str, bool]:
        no_heading, error = lost(state, "heading"), abs(short_way(state.setpoint - state.heading))
        limit = state.signals.get("off_heading_limit_deg", 0.0) * DEG or math.inf
        self._held_back_s = self._held_back_s - dt if error > limit else 0.0
        if not abs(short_way(state.setpoint - self._setpoint)) < 0.5 * DEG:
            self._held_back_s = self._turn_time_s(state, error)
        self._setpoint = state.setpoint
        off = error > limit and self._held_back_s <= 0 and not no_heading
        differs = abs(short_way(state.heading2 - state.heading)) > COMPASS_DIFFERENCE
        compared = not (no_heading or lost(state, "heading2"))
        return {
            "heading_lost": no_heading,
            "heading_monitor": self._difference(compared and differs, dt),
            "off_heading": self._off_heading(off, dt),
        }


class AlertList:
    def __init__(self) -> None:
        self._stages: dict[str, float] = {}
        self._silent_s = 0.0
        self._pressed = {"acknowledge": False, "silence": False}

    def update(
        self, standing: Mapping[str, bool], signals: Mapping[str, float], dt: float
    ) -> dict[str, float]:
        """Gives the states to report."""
        before, self._pressed = (
            self._pressed,
            {key: bool(signals.get(key)) for key in self._pressed},
        )
        acknowledge, silence = (now and not before[key] for key, now in self._pressed.items())
        self._silent_s = SILENCE_S if silence else self._silent_s - dt
        for name, stands in standing.items():
            stage = self._stages.get(name) or SOUNDING
            if acknowledge:
                stage = ACKNOWLEDGED
            elif silence and stage == SOUNDING:
                stage = SILENCED
            elif stage == SILENCED and self._silent_s <= 0:
                stage = SOUNDING
            self._stages[name] = stage * stands
        stages = self._stages.values()
        return {ALERT_PREFIX + name: stage for name, stage in self._stages.items()} | {
            "alarm": any(stages),
            "alarm_unacknowledged": SOUNDING in stages or SILENCED in stages,
            "alarm_sounding": SOUNDING in stages,
        }
