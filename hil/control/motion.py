"""Hold a velocity, a position or a depth, against a load that is not known."""

import math
from dataclasses import dataclass

from hil.base.maths import FLOATS
from hil.base.state import State
from hil.base.units import DEG
from hil.control.pid import Gains
from hil.control.wave_filter import SteeringModel, WaveFilter

CASCADE = 3.0  # how much slower each loop is than the one inside it
FORCE_SHARE = 0.4  # that a move is planned with; the rest is for the weather

MAX_PITCH = 20 * DEG
MIN_SPEED_SHARE = 0.2  # of the speed that it is tuned for; keeps the order finite at rest

DEFAULT_HARD_OVER_S = 5.0  # a drive that could be quicker would only wear
FILTER_UNIT = 1000.0  # a `WaveFilter` takes its errors the short way round, so it works in km


@dataclass(frozen=True)
class MotionAxis:
    """inertia·v̇ + damping·v = order + load, with the order within ±limit."""

    inertia: float
    damping: float
    limit: float
    bandwidth: float  # of the velocity loop, in rad/s

    def approach(self, error: float) -> float:
        """The velocity at which to close an error: one that can still be braked in time."""
        gain, braking = self.bandwidth / CASCADE, FORCE_SHARE * self.limit / self.inertia
        top_speed = FORCE_SHARE * self.limit / self.damping if self.damping > 0 else math.inf
        near = braking / gain  # the velocity below which the approach is exponential
        speed = math.sqrt(2 * braking * abs(error) + near * near) - near
        return math.copysign(min(speed, top_speed), error)


class VelocityLaw:
    """Proportional, with the load observed from the motion. The observer is told the clipped
    order, so it does an integral's work and cannot wind up."""

    def __init__(self, axis: MotionAxis, load: float = 0.0) -> None:
        self.axis, self._load = axis, load
        self.applied = 0.0  # since the last step: its order, unless an allocator knows better
        self._velocity: float | None = None

    def step(self, wanted: float, velocity: float, dt: float, effect: float = 1.0) -> float:
        """`effect` is the share of its usual force that the actuator now gives."""
        axis = self.axis
        if dt and self._velocity is not None:
            force = axis.inertia * (velocity - self._velocity) / dt + axis.damping * velocity
            self._load += (force - self.applied - self._load) * -math.expm1(-axis.bandwidth * dt)
        push = axis.inertia * axis.bandwidth * (wanted - velocity)
        # A hull with negative damping needs it cancelled; any other helps to close the error.
        push += axis.damping * (wanted if axis.damping > 0 else velocity)
        limit = axis.limit * effect
        self.applied, self._velocity = FLOATS.clip(push - self._load, -limit, limit), velocity
        return self.applied / effect


class WaveMotion:
    """The part of the motion on one axis that a `WaveFilter` puts down to waves."""

    def __init__(self, axis: MotionAxis, hard_over_s: float, period_s: float) -> None:
        """`hard_over_s` is 0 for an actuator with no rate limit."""
        self.offset = self.velocity = self._travel = 0.0
        rate = axis.limit / (hard_over_s or DEFAULT_HARD_OVER_S)
        damping, mass = axis.damping or 1e-9 * axis.inertia, axis.inertia * FILTER_UNIT
        model = SteeringModel(1 / damping / FILTER_UNIT, axis.inertia / damping, 0, 0, rate, 0)
        # A `VelocityLaw` and its load observer together act much as this PID does.
        gains = Gains(kp=mass * axis.bandwidth**2, ki=0.0, kd=2 * mass * axis.bandwidth)
        # It starts off, since the wind and the current must first be found quickly.
        self._filter = WaveFilter(model, gains, period_s, on=False)

    def step(self, velocity: float, force: float, dt: float) -> None:
        """Both count from the steady motion in which the trial starts."""
        velocity /= FILTER_UNIT
        self._travel += velocity * dt
        self._filter.predict(force, dt)
        slow_travel, slow_velocity = self._filter.correct(self._travel, velocity, dt)
        self.offset = (self._travel - slow_travel) * FILTER_UNIT
        self.velocity = (velocity - slow_velocity) * FILTER_UNIT


class StationLaw:
    """Goes straight for the target position, whatever the heading."""

    def __init__(self, surge: MotionAxis, sway: MotionAxis) -> None:
        self.surge, self.sway = VelocityLaw(surge), VelocityLaw(sway)

    def step(self, state: State, dt: float, no_fix: bool) -> tuple[float, float]:
        """The forces ahead and to starboard. With `no_fix`, it stops by velocities alone."""
        north, east = state.target_north - state.north, state.target_east - state.east
        distance = 0.0 if no_fix else math.hypot(north, east)
        speed = min(law.axis.approach(distance) for law in (self.surge, self.sway))
        off_the_bow = math.atan2(east, north) - state.heading
        return (
            self.surge.step(speed * math.cos(off_the_bow), state.surge, dt),
            self.sway.step(speed * math.sin(off_the_bow), state.sway, dt),
        )


class DepthLaw:
    """The depth error asks for a pitch, and the stern plane holds it."""

    def __init__(self, pitch: MotionAxis, speed: float) -> None:
        """`pitch` is how the bow goes up for the plane's angle at `speed`."""
        self._pitch, self._speed = VelocityLaw(pitch), speed
        self._bandwidth = pitch.bandwidth / CASCADE**2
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
