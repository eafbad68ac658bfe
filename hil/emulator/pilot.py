"""The control law with what a real autopilot needs around it: time, lost sensors and a motor."""

from hil.base.maths import FLOATS, Maths
from hil.base.state import Order, State
from hil.base.units import DEG
from hil.control.pid import Gains, HeadingPid
from hil.emulator.rate_estimator import RateEstimator, lost
from hil.emulator.settings import servo_time
from hil.plant.gear import RudderSettings


class HeadingPilot:
    """A `Pilot` for a rudder. With `maths.arrays()` it steers many ships at once."""

    def __init__(
        self, gains: Gains, rudder: RudderSettings, period_s: float, xp: Maths = FLOATS
    ) -> None:
        self._law = HeadingPid(gains, rudder.limit_deg * DEG, xp)
        self._rudder, self._xp = rudder, xp
        self._rates = RateEstimator(period_s, self._law.reset)
        self._full_speed_error = rudder.rate_deg_s * DEG * servo_time(rudder, period_s)

    def __call__(self, state: State) -> Order:
        dt, angle = self._rates.advance(state), 0.0
        if not lost(state, "heading"):
            angle = self._law.step(state.setpoint, state.heading, self._rates.yaw_rate, dt)
        if self._rudder.drive == "angle":
            return {"rudder": angle / DEG}
        return {"rudder": 0.0 if lost(state, "rudder") else self._motor(angle - state.rudder)}

    def _motor(self, error: float) -> float:
        xp, rudder = self._xp, self._rudder
        speed = xp.clip(error / self._full_speed_error, -1.0, 1.0)
        side = xp.where(speed > 0, 1.0, -1.0)
        if rudder.drive == "relay":
            return xp.where(abs(speed) > 0.5, side, 0.0)
        past_dead_band = side * rudder.dead_band + speed * (1 - rudder.dead_band)
        return xp.where(abs(speed) > 0.01, past_dead_band, 0.0)
