"""The built-in heading law, a PID with rate feedback and anti-windup, and its gains."""

from dataclasses import dataclass

from hil.base.maths import FLOATS, Maths
from hil.base.units import DEG

INTEGRATED_ERROR = 3 * DEG


@dataclass(frozen=True)
class Gains:
    kp: float  # rudder for each degree of error
    ki: float  # 1/s
    kd: float  # s


class HeadingPid:
    """order = kp·e + ki·∫e dt − kd·r, clipped to ±limit."""

    def __init__(self, gains: Gains, limit: float, xp: Maths = FLOATS) -> None:
        self.gains, self.limit, self._xp = gains, limit, xp
        self.feed_forward = self._integral = 0.0

    def reset(self) -> None:
        self._integral = 0.0

    def anticipate(self, K: float, T: float, rate: float, acceleration: float) -> None:
        """Feed forward the rudder with which a Nomoto ship follows a turning set-point."""
        self.feed_forward = (self.gains.kd + 1 / K) * rate + T / K * acceleration

    def step(self, setpoint: float, heading: float, yaw_rate: float, dt: float) -> float:
        xp, gains, limit = self._xp, self.gains, self.limit
        error = xp.short_way(setpoint - heading)
        wanted = gains.kp * error + self._integral - gains.kd * yaw_rate
        if self.feed_forward:
            wanted += self.feed_forward
        # The integral is there for weather helm. It rests while the order is clipped, and takes
        # only a few degrees of a turn's large error, which would come back as overshoot.
        growth = gains.ki * dt * xp.clip(error, -INTEGRATED_ERROR, INTEGRATED_ERROR)
        clipped = (abs(wanted) >= limit) & (wanted * error > 0)
        self._integral = self._integral + xp.where(clipped, 0.0, growth)
        return xp.clip(wanted, -limit, limit)


def place_poles(K: float, T: float, bandwidth: float) -> Gains:
    """Critically damped at `bandwidth` rad/s, with the integral a decade slower.

    A hull with more damping than that needs no rate feedback, and gets one pole there.
    """
    damping = 2 * bandwidth * T - 1
    kd = max(damping / K, 0.0)
    kp = bandwidth * (1 + K * kd - bandwidth * T) / K
    return Gains(kp=kp, ki=kp * bandwidth / 10, kd=kd)


def safe_bandwidth(turn_s: float, hard_over_s: float, delay_s: float) -> float:
    """The fastest loop that the ship, the gear's rate and the delays all leave well damped.

    `turn_s` is the time that full rudder takes to turn the ship 20°, `hard_over_s` the gear's
    time from midships to its limit, and `delay_s` the sum of the lags and sample periods.
    """
    return 1 / max(turn_s / 2.2, hard_over_s / 1.2, 6 * delay_s)
