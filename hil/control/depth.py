"""The depth law: the depth error asks for a pitch, and the stern plane holds it."""

import math

from hil.base.maths import FLOATS
from hil.base.state import State
from hil.base.units import DEG
from hil.control.motion import CASCADE, MotionAxis, VelocityLaw

MAX_PITCH = 20 * DEG
MIN_SPEED_SHARE = 0.2  # of the speed that it is tuned for; keeps the order finite at rest


class DepthLaw:
    def __init__(self, pitch: MotionAxis, speed: float) -> None:
        """`pitch` is how the bow goes up for the plane's angle at `speed`."""
        self._pitch, self._speed = VelocityLaw(pitch), speed
        self._bandwidth = pitch.bandwidth / CASCADE**2
        self._sinking = 0.0

    def reset(self) -> None:
        self._pitch.reset()
        self._sinking = 0.0

    def step(self, state: State, dt: float) -> float:
        """The plane's angle, positive to dive."""
        speed = max(state.speed, MIN_SPEED_SHARE * self._speed)
        # A hull that is light or heavy, or heeled in a turn, does not go where it points.
        sinking = state.heave * math.cos(state.roll) + state.sway * math.sin(state.roll)
        self._sinking += (sinking - self._sinking) * -math.expm1(-self._bandwidth * dt)
        climb = self._bandwidth * (state.depth - state.target_depth) + self._sinking
        pitch = FLOATS.clip(climb / speed, -MAX_PITCH, MAX_PITCH)
        wanted = self._pitch.axis.approach(pitch - state.pitch)
        return -self._pitch.step(wanted, state.pitch_rate, dt, (speed / self._speed) ** 2)
