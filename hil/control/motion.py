"""Hold a velocity or a position on one axis, against a load that is not known."""

import math
from dataclasses import dataclass

from hil.base.maths import FLOATS

CASCADE = 3.0  # how much slower each loop is than the one inside it
FORCE_SHARE = 0.4  # that a move is planned with; the rest is for the weather


@dataclass(frozen=True)
class MotionAxis:
    """inertia·v̇ + damping·v = order + load, with the order within ±limit."""

    inertia: float
    damping: float
    limit: float
    bandwidth: float  # of the velocity loop, in rad/s

    @property
    def acceleration(self) -> float:
        return FORCE_SHARE * self.limit / self.inertia

    @property
    def top_speed(self) -> float:
        return FORCE_SHARE * self.limit / self.damping if self.damping > 0 else math.inf

    def approach(self, error: float) -> float:
        """The velocity at which to close an error: one that can still be braked in time."""
        gain, braking = self.bandwidth / CASCADE, self.acceleration
        near = braking / gain  # the velocity below which the approach is exponential
        speed = math.sqrt(2 * braking * abs(error) + near * near) - near
        return math.copysign(min(speed, self.top_speed), error)


class VelocityLaw:
    """Proportional, with the load observed from the motion. The observer is told the clipped
    order, so it does an integral's work and cannot wind up."""

    def __init__(self, axis: MotionAxis, load: float = 0.0) -> None:
        self.axis, self._first_load = axis, load
        self.reset()

    def reset(self) -> None:
        self._load, self._order = self._first_load, 0.0
        self._velocity: float | None = None

    def step(self, wanted: float, velocity: float, dt: float, effect: float = 1.0) -> float:
        """`effect` is the share of its usual force that the actuator now gives."""
        axis = self.axis
        if dt and self._velocity is not None:
            force = axis.inertia * (velocity - self._velocity) / dt + axis.damping * velocity
            self._load += (force - self._order - self._load) * -math.expm1(-axis.bandwidth * dt)
        push = axis.inertia * axis.bandwidth * (wanted - velocity)
        # A hull with negative damping needs it cancelled; any other helps to close the error.
        push += axis.damping * (wanted if axis.damping > 0 else velocity)
        limit = axis.limit * effect
        self._order, self._velocity = FLOATS.clip(push - self._load, -limit, limit), velocity
        return self._order / effect
