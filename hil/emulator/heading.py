"""The laws with what a real autopilot needs around them: time, lost sensors and a motor."""

import math
from collections.abc import Callable
from time import perf_counter

from msgspec.structs import replace

from hil.base.maths import FLOATS, Maths
from hil.base.state import Order, Sensor, State
from hil.base.units import DEG, short_way
from hil.control.pid import Gains, HeadingPid
from hil.control.track import TrackLaw
from hil.control.wave_filter import WaveFilter
from hil.emulator.settings import servo_time
from hil.link.protocols.interface import Autopilot
from hil.plant.gear import RudderSettings

MAX_STEP_S = 1.0
RATE_FILTER_S = 0.5


class RateEstimator:
    """Works out the time since the last step, and a yaw rate that is missing."""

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
            dt = 0.0
        elif dt > self._longest_step:
            dt = self._longest_step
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


class HeadingAutopilot:
    """An `Autopilot` for a rudder. With `maths.arrays()` it steers many ships at once."""

    def __init__(
        self,
        gains: Gains,
        rudder: RudderSettings,
        period_s: float,
        xp: Maths = FLOATS,
        wave_filter: WaveFilter | None = None,
    ) -> None:
        self.law = HeadingPid(gains, rudder.limit_deg * DEG, xp)
        self.rudder, self._xp = rudder, xp
        self._rates = RateEstimator(period_s, self._reset)
        self._filter = wave_filter
        self.angle = 0.0  # that the rudder was last told to take
        self._full_speed_error = rudder.rate_deg_s * DEG * servo_time(rudder, period_s)

    def __call__(self, state: State) -> Order:
        dt, angle = self._rates.advance(state), 0.0
        if wave_filter := self._filter:
            wave_filter.predict(self.angle, dt)
        if not lost(state, "heading"):
            heading, yaw_rate = state.heading, self._rates.yaw_rate
            if wave_filter:
                heading, yaw_rate = wave_filter.correct(heading, yaw_rate, dt)
            angle = self.law.step(state.setpoint, heading, yaw_rate, dt)
        self.angle = angle
        if self.rudder.drive == "angle":
            return {"rudder": angle / DEG}
        return {"rudder": 0.0 if lost(state, "rudder") else self._motor(angle - state.rudder)}

    def _reset(self) -> None:
        self.law.reset()
        if self._filter:
            self._filter.reset()

    def _motor(self, error: float) -> float:
        xp, rudder = self._xp, self.rudder
        speed = xp.clip(error / self._full_speed_error, -1.0, 1.0)
        side = xp.where(speed > 0, 1.0, -1.0)
        if rudder.drive == "relay":
            return xp.where(abs(speed) > 0.5, side, 0.0)
        past_dead_band = side * rudder.dead_band + speed * (1 - rudder.dead_band)
        return xp.where(abs(speed) > 0.01, past_dead_band, 0.0)


class TrackAutopilot:
    """Turns the track's bearing and the cross-track error into a heading for an `Autopilot`."""

    def __init__(
        self,
        law: TrackLaw,
        helm: Autopilot,
        period_s: float,
        anticipate: Callable[[float, float], None],
    ) -> None:
        """`anticipate` takes the rate and acceleration of the heading in a turn."""
        self._law, self._helm, self._anticipate = law, helm, anticipate
        self._rates = RateEstimator(period_s, law.reset)

    def __call__(self, state: State) -> Order | None:
        dt = self._rates.advance(state)
        if not state.leg or lost(state, "heading"):
            return self._helm(state)
        leg = None if lost(state, "position") else state.leg
        heading = self._law.step(state.setpoint, leg, state.heading, state.speed, dt)
        self._anticipate(self._law.rate, self._law.acceleration)
        return self._helm(replace(state, setpoint=heading))
