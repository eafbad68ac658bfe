"""The station-keeping law."""

import math

from hil.base.state import State
from hil.control.motion import MotionAxis, VelocityLaw


class StationLaw:
    """Goes straight for the target position, whatever the heading."""

    def __init__(self, surge: MotionAxis, sway: MotionAxis) -> None:
        self._surge, self._sway = VelocityLaw(surge), VelocityLaw(sway)

    def reset(self) -> None:
        self._surge.reset()
        self._sway.reset()

    def step(self, state: State, dt: float, no_fix: bool) -> tuple[float, float]:
        """The forces ahead and to starboard. With `no_fix`, it stops by velocities alone."""
        north, east = state.target_north - state.north, state.target_east - state.east
        distance = 0.0 if no_fix else math.hypot(north, east)
        speed = min(law.axis.approach(distance) for law in (self._surge, self._sway))
        off_the_bow = math.atan2(east, north) - state.heading
        return (
            self._surge.step(speed * math.cos(off_the_bow), state.surge, dt),
            self._sway.step(speed * math.sin(off_the_bow), state.sway, dt),
        )
