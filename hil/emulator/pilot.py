"""The control law with what a real pilot needs around it: time, lost sensors and a motor."""

import math
from time import perf_counter

from hil.base.maths import FLOATS, Maths
from hil.base.state import Order, State
from hil.base.units import DEG, short_way
from hil.control.pid import Gains, HeadingPid
from hil.emulator.settings import servo_time
from hil.plant.gear import RudderSettings

LONGEST_STEP_S = 1.0
RATE_FILTER_S = 0.5


class HeadingPilot:
    """A `Pilot` for a rudder. With `maths.arrays()` it steers many ships at once."""

    def __init__(
        self, gains: Gains, rudder: RudderSettings, period_s: float, xp: Maths = FLOATS
    ) -> None:
        self._law = HeadingPid(gains, rudder.limit_deg * DEG, xp)
        self._rudder, self._xp = rudder, xp
        self._longest_step = max(LONGEST_STEP_S, period_s)
        self._full_speed_error = rudder.rate_deg_s * DEG * servo_time(rudder, period_s)
        self._time = math.inf
        self._heading: float | None = None
        self._yaw_rate = 0.0

    def __call__(self, state: State) -> Order:
        dt = self._advance(state.time)
        if _lost(state, "heading"):
            self._heading, angle = None, 0.0
        else:
            self._estimate_yaw_rate(state, dt)
            angle = self._law.step(state.setpoint, state.heading, self._yaw_rate, dt)
        if self._rudder.drive == "angle":
            return {"rudder": angle / DEG}
        return {"rudder": 0.0 if _lost(state, "rudder") else self._motor(angle - state.rudder)}

    def _advance(self, ship_time: float) -> float:
        time = perf_counter() if math.isnan(ship_time) else ship_time
        dt, self._time = time - self._time, time
        if dt < 0:  # a new trial
            self._law.reset()
            self._heading, self._yaw_rate = None, 0.0
        return min(max(dt, 0.0), self._longest_step)

    def _estimate_yaw_rate(self, state: State, dt: float) -> None:
        if not _lost(state, "yaw_rate"):
            self._yaw_rate = state.yaw_rate
        elif self._heading is not None and dt:
            turned = short_way(state.heading - self._heading)
            self._yaw_rate = (self._yaw_rate * RATE_FILTER_S + turned) / (RATE_FILTER_S + dt)
        self._heading = state.heading

    def _motor(self, error: float) -> float:
        xp, rudder = self._xp, self._rudder
        speed = xp.clip(error / self._full_speed_error, -1.0, 1.0)
        side = xp.where(speed > 0, 1.0, -1.0)
        if rudder.drive == "relay":
            return xp.where(abs(speed) > 0.5, side, 0.0)
        past_dead_band = side * rudder.dead_band + speed * (1 - rudder.dead_band)
        return xp.where(abs(speed) > 0.01, past_dead_band, 0.0)


def _lost(state: State, sensor: str) -> bool:
    return sensor in state.off or sensor in state.invalid
