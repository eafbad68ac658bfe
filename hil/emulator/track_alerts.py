"""What raises the emulator's alerts in track control."""

import math

from hil.base.state import State
from hil.base.units import KNOT
from hil.control.track import wheel_over_distance
from hil.emulator.alerts import Delay
from hil.emulator.heading import lost

EARLY_WARNING_S, WHEEL_OVER_ALARM_S = 90.0, 20.0  # before the wheel-over line
POSITION_DIFFERENCE_M = 100.0
LOW_SPEED, LOW_SPEED_SHARE = 3 * KNOT, 0.6  # the share is of the usual speed, for slow vessels


class TrackMonitor:
    """A `Monitor`. The course-difference alarm is the heading monitor's `off_heading`."""

    def __init__(self, usual_speed: float) -> None:
        self._low_speed = min(LOW_SPEED, LOW_SPEED_SHARE * usual_speed)
        self._usual_speed = usual_speed
        self._difference, self._off_track, self._slow = Delay(), Delay(), Delay()

    def __call__(self, state: State, dt: float) -> dict[str, bool]:
        fixed, to_wheel_over_s, off_track = not lost(state, "position"), math.inf, False
        if fixed and (leg := state.leg):
            off_track = abs(leg.cross_track) > (state.signals.get("off_track_limit_m") or math.inf)
            if leg.turn_radius and leg.next_bearing != leg.bearing:
                speed = math.hypot(state.north_rate, state.east_rate) or self._usual_speed
                to_wheel_over_s = wheel_over_distance(leg) / speed
        apart = math.hypot(state.north2 - state.north, state.east2 - state.east)
        differs = fixed and not lost(state, "position2") and apart > POSITION_DIFFERENCE_M
        slow = not lost(state, "speed") and state.speed < self._low_speed
        return {
            "position_lost": not fixed,
            "position_monitor": self._difference(differs, dt),
            "off_track": self._off_track(off_track, dt),
            "low_speed": self._slow(slow, dt),
            "course_change": WHEEL_OVER_ALARM_S < to_wheel_over_s <= EARLY_WARNING_S,
            "wheel_over": -WHEEL_OVER_ALARM_S < to_wheel_over_s <= WHEEL_OVER_ALARM_S,
        }
