"""Keeps wave yaw away from the heading law, so that the rudder does not chase each wave."""

from dataclasses import dataclass

from hil.base.maths import FLOATS, Maths
from hil.control.pid import Gains

RATE_SHARE = 0.2  # of the gear's rate: the RMS that the waves may ask for
SLOWEST, FIRST, FASTEST = 0.5, 0.8, 3.0  # the observer's bandwidth, over the loop's
ADAPT_S = 30.0
WAVE_S = 4.0  # what changes more slowly than this is no wave
SWING_SMOOTHING_S, SWING_MEMORY_S = 0.5, 40.0
SWINGS_ON, SWINGS_OFF = 4.0, 1.0  # a turn has three at most


@dataclass(frozen=True)
class SteeringModel:
    """What the autopilot takes its ship and gear to be: second-order Nomoto, in radians."""

    K: float
    T1: float
    T2: float
    T3: float
    rudder_rate: float
    rudder_lag_s: float


class SwingDetector:
    """Whether the law, with no filter, would swing the rudder to and fro at over `rate`."""

    def __init__(self, gains: Gains, rate: float, on: bool, xp: Maths) -> None:
        self.on, self._swings = on, SWINGS_ON * on
        self._gains, self._rate, self._xp = gains, rate, xp
        self._yaw_rate = self._smoothed = self._side = 0.0

    def step(self, yaw_rate: float, dt: float) -> None:
        xp, gains, smoothing = self._xp, self._gains, SWING_SMOOTHING_S
        move = gains.kp * yaw_rate * dt + gains.kd * (yaw_rate - self._yaw_rate)
        self._yaw_rate = yaw_rate
        self._smoothed = rate = (self._smoothed * smoothing + move) / (smoothing + dt)
        swung = (abs(rate) > self._rate) & (rate * self._side <= 0)
        self._side = xp.where(swung, rate, self._side)
        self._swings = self._swings * (1 - dt / SWING_MEMORY_S) + swung
        self.on = self._swings > xp.where(self.on, SWINGS_OFF, SWINGS_ON)


class WaveFilter:
    """An observer of the heading, the yaw rate and a steady push, driven by the rudder orders.

    The ship's answer to its rudder comes from the model, so a turn is seen with no lag. The
    compass corrects the model through a low-pass filter, as quickly as the gear can afford. No
    wave period is assumed, because a ship under way meets a wide band of them.
    """

    def __init__(
        self, model: SteeringModel, gains: Gains, period_s: float, on: bool, xp: Maths = FLOATS
    ) -> None:
        """`on` is how it starts. After that it is on only while the readings call for it."""
        self._model, self._gains, self._starts_on, self._xp = model, gains, on, xp
        self._damping, self._drive = 1 / model.T1, model.K / model.T1
        self._allowed_rate = RATE_SHARE * model.rudder_rate
        loop = xp.sqrt(abs(gains.kp * self._drive))
        self._fastest = xp.minimum(FASTEST * loop, 0.2 / period_s)
        self._slowest = xp.minimum(SLOWEST * loop, self._fastest)
        self._first = xp.minimum(FIRST * loop, self._fastest)
        self.reset()

    def reset(self) -> None:
        self._detector = SwingDetector(self._gains, self._allowed_rate, self._starts_on, self._xp)
        self._initialised = self._running = False
        self._heading = self._yaw_rate = self._disturbance = self._rudder = self._lagged = 0.0
        self._error = self._slow_error = 0.0
        self._bandwidth = self._first

    def predict(self, order: float, dt: float) -> None:
        """Move the model on, under the order that stood meanwhile."""
        self._running = self._running or (self._initialised and dt > 0)
        if not self._running:
            return
        model, most = self._model, self._model.rudder_rate * dt
        move = (order - self._rudder) * dt / (model.rudder_lag_s + dt + 1e-9)
        self._rudder = self._rudder + self._xp.clip(move, -most, most)
        lag_rate = (self._rudder - self._lagged) / (model.T2 + dt + 1e-9)
        self._lagged = self._lagged + lag_rate * dt
        helm = self._lagged + model.T3 * lag_rate
        turning = self._drive * helm + self._disturbance - self._damping * self._yaw_rate
        change = turning * dt / (1 + self._damping * dt / 2)
        self._heading = self._heading + (self._yaw_rate + change / 2) * dt
        self._yaw_rate = self._yaw_rate + change

    def correct(self, heading: float, yaw_rate: float, dt: float) -> tuple[float, float]:
        """Take in the readings. Gives the heading and the yaw rate to steer by."""
        xp, gains = self._xp, self._gains
        if not self._running:  # until time moves
            self._heading, self._initialised = heading, True
            return heading, yaw_rate
        cutoff, to_heading, to_rate, to_disturbance = self._observer_gains()
        innovation = xp.short_way(heading - self._heading)
        self._error = error = (self._error + innovation * dt) / (1 + cutoff * dt)
        self._heading = self._heading + to_heading * error * dt
        self._yaw_rate = self._yaw_rate + to_rate * error * dt
        self._disturbance = self._disturbance + to_disturbance * error * dt

        self._slow_error = self._slow_error + (error - self._slow_error) * dt / (WAVE_S + dt)
        asked = (gains.kp * to_heading + gains.kd * to_rate) * (error - self._slow_error)
        load = xp.minimum((asked / self._allowed_rate) ** 2, 9.0)
        bandwidth = self._bandwidth * (1 + (1 - load) * dt / ADAPT_S)
        self._bandwidth = xp.clip(bandwidth, self._slowest, self._fastest)

        self._detector.step(yaw_rate, dt)
        on = self._detector.on
        return xp.where(on, self._heading, heading), xp.where(on, self._yaw_rate, yaw_rate)

    def _observer_gains(self) -> tuple[float, float, float, float]:
        """For the poles (s + p)(s + ω)(s² + ω·s + ω²). A well-damped hull keeps its own as p."""
        w, damping = self._bandwidth, self._damping
        p = self._xp.maximum(w, damping)
        cutoff = 2 * w + p - damping
        to_heading = 2 * w * (w + p) - cutoff * damping
        return cutoff, to_heading, w * w * (w + 2 * p) - to_heading * damping, p * w * w * w
