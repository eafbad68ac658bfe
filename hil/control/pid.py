"""The built-in heading law: a PID with rate feedback and anti-windup."""

from dataclasses import dataclass

from hil.base.maths import FLOATS, Maths
from hil.base.units import DEG, short_way

INTEGRATED_ERROR = 3 * DEG


@dataclass(frozen=True)
class Gains:
    kp: float  # rudder for each degree of error
    ki: float  # 1/s
    kd: float  # s


class HeadingPid:
    """order = kp·e + ki·∫e dt − kd·r, clipped to ±limit."""

    def __init__(self, gains: Gains, limit: float, xp: Maths = FLOATS) -> None:
        self._gains, self._limit, self._xp = gains, limit, xp
        self._integral = 0.0

    def reset(self) -> None:
        self._integral = 0.0

    def step(self, setpoint: float, heading: float, yaw_rate: float, dt: float) -> float:
        xp, gains, limit = self._xp, self._gains, self._limit
        error = short_way(setpoint - heading)
        wanted = gains.kp * error + self._integral - gains.kd * yaw_rate
        # The integral is there for weather helm. It rests while the order is clipped, and takes
        # only a few degrees of a turn's large error, which would come back as overshoot.
        growth = gains.ki * dt * xp.clip(error, -INTEGRATED_ERROR, INTEGRATED_ERROR)
        clipped = (abs(wanted) >= limit) & (wanted * error > 0)
        self._integral = self._integral + xp.where(clipped, 0.0, growth)
        return xp.clip(wanted, -limit, limit)
