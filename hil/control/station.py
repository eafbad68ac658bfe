"""The station-keeping law."""

import math

from hil.base.state import State
from hil.control.motion import Axis, VelocityLaw


class StationLaw:
    """Goes straight for the target position, whatever the heading."""

    def __init__(self, surge: Axis, sway: Axis) -> None:
        self._surge, self._sway = VelocityLaw(surge), VelocityLaw(sway)

    def reset(self) -> None:
        self._surge.reset()
        self._sway.reset()

    def step(self, state: State, dt: float, blind: bool) -> tuple[float, float]:
        """The forces ahead and to starboard. When `blind`, it stops by its velocities alone."""
        north, east = state.target_north - state.north, state.target_east - state.east
        distance = 0.0 if blind else math.hypot(north, east)
        speed = min(law.axis.approach(distance) for law in (self._surge, self._sway))
        off_the_bow = math.atan2(east, north) - state.heading
        return (
            self._surge.step(speed * math.cos(off_the_bow), state.surge, dt),
            self._sway.step(speed * math.sin(off_the_bow), state.sway, dt),
        )

    def time_to_move(self, distance: float) -> float:
        return max(law.axis.time_to_move(distance) for law in (self._surge, self._sway))
