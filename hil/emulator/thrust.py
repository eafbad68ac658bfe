"""Turns the force and moment that the laws ask for into an order for each actuator."""

import math
from collections import deque
from collections.abc import Mapping, Sequence

from hil.base.maths import FLOATS
from hil.base.units import DEG, short_way
from hil.control.allocation import FIRST, FREE, SECOND, Columns, allocate, total
from hil.plant.gear import ActuatorSettings
from hil.plant.thrusters import Effector

SPEED_TOLERANCE, ANGLE_TOLERANCE = 0.1, 15 * DEG
MAX_ROUND_TRIP_S = 2.5  # from an order to its feedback, beside the link's periods
MIN_SHARE_TO_TURN = 0.005  # of its thrust: for less, an azimuth stays as it is


class DriveMonitor:
    """Follows one channel, in SI. Its drive has failed when the feedback is not where a sound one
    has lately been. It is then given a small test order, and used again once it follows that."""

    def __init__(self, gear: ActuatorSettings, period_s: float, turns: bool = False) -> None:
        self.failed = False
        self.order = 0.0
        self.position = 0.0  # that of a sound drive, or the feedback of one that has failed
        self._to_si, self._lag_s, self._turns = gear.to_si, gear.lag_s, turns
        self._rate = gear.limit_and_rate[1] * gear.to_si
        self._tolerance = ANGLE_TOLERANCE if turns else SPEED_TOLERANCE
        self._memory_s = MAX_ROUND_TRIP_S + 2 * period_s
        self._clock = 0.0
        self._recent = deque([(0.0, 0.0)])  # times and positions, of which `_memory_s` are kept

    @property
    def wire_order(self) -> float:
        return (self.order % math.tau if self._turns else self.order) / self._to_si

    def observe(self, feedback: float | None, dt: float) -> None:
        if not self.failed and dt:
            self._predict(dt)
        if feedback is None:
            return
        feedback, tolerance = self._nearest(feedback), self._tolerance
        if self.failed:
            self.failed = abs(self._nearest(self.order) - feedback) > tolerance / 2
        elif not self._was_near(feedback):
            self.failed = True
            self.order = feedback * self._turns - math.copysign(2 * tolerance, feedback)
        else:
            return
        self.position, self._recent = feedback, deque([(self._clock, feedback)])

    def _was_near(self, feedback: float) -> bool:
        low, high, recent = feedback - self._tolerance, feedback + self._tolerance, self._recent
        return any(at >= low for _, at in reversed(recent)) and any(
            at <= high for _, at in reversed(recent)
        )

    def _predict(self, dt: float) -> None:
        follow = -math.expm1(-dt / self._lag_s) if self._lag_s else 1.0
        most = self._rate * dt or math.inf
        move = (self._nearest(self.order) - self.position) * follow
        self.position += FLOATS.clip(move, -most, most)
        self._clock += dt
        self._recent.append((self._clock, self.position))
        while self._recent[0][0] < self._clock - self._memory_s:
            self._recent.popleft()

    def _nearest(self, value: float) -> float:
        return self.position + short_way(value - self.position) if self._turns else value


class _Actuator:
    def __init__(
        self, effector: Effector, gears: Mapping[str, ActuatorSettings], period_s: float
    ) -> None:
        gear = gears[effector.channel]
        self.columns, self._limit = effector.in_plane(gear), gear.limit_si
        self._power = 2 if effector.law == "propeller" else 1
        self.drive, self.steering = DriveMonitor(gear, period_s), None
        self.monitors = {effector.channel: self.drive}
        if effector.azimuth:
            self.steering = DriveMonitor(gears[effector.azimuth], period_s, turns=True)
            self.monitors[effector.azimuth] = self.steering

    @property
    def share(self) -> float:
        """Of its largest force, now."""
        part = self.drive.position / self._limit
        return math.copysign(abs(part) ** self._power, part)

    @property
    def as_it_points(self) -> Columns:
        if not self.steering:
            return self.columns
        cos, sin = math.cos(self.steering.position), math.sin(self.steering.position)
        return [[a * cos + b * sin for a, b in zip(*self.columns, strict=True)]]

    @property
    def can_turn(self) -> bool:
        return self.steering is not None and not self.steering.failed

    def push(self, share: float) -> None:
        self.drive.order = math.copysign(abs(share) ** (1 / self._power), share) * self._limit

    def turn_for(self, ahead: float, abeam: float) -> None:
        """To the nearer end of that line, since it can also thrust astern."""
        if self.steering and math.hypot(ahead, abeam) > MIN_SHARE_TO_TURN:
            off = math.atan2(abeam, ahead) - self.steering.position
            self.steering.order = self.steering.position + short_way(2 * off) / 2


class ThrustAllocator:
    """Keeps the heading first. `axes` are those of (X, Y, N) that the laws work with."""

    def __init__(
        self,
        effectors: Sequence[Effector],
        gears: Mapping[str, ActuatorSettings],
        axes: Sequence[int],
        period_s: float,
    ) -> None:
        self._actuators = [_Actuator(effector, gears, period_s) for effector in effectors]
        self._monitors = {n: m for each in self._actuators for n, m in each.monitors.items()}
        # Under a rudder, the thrusters should still turn the hull as little as they can.
        self._slack = (
            SECOND if 0 in axes else FREE,
            SECOND if 1 in axes else FREE,
            FIRST if 2 in axes else 0.1,
        )

    def observe(self, feedback: Mapping[str, float], dt: float) -> list[float]:
        """The force that they give now, as far as it knows."""
        for name, monitor in self._monitors.items():
            monitor.observe(feedback.get(name), dt)
        return _force_of(self._actuators)

    def order(self, demand: Sequence[float]) -> dict[str, float]:
        """In wire units. Azimuths turn to where they would be best, and push as they point now."""
        sound = [each for each in self._actuators if not each.drive.failed]
        unwanted = _force_of([each for each in self._actuators if each.drive.failed])
        rest = [wanted - given for wanted, given in zip(demand, unwanted, strict=True)]
        if any(each.can_turn for each in sound):
            free = [each.columns if each.can_turn else each.as_it_points for each in sound]
            for each, shares in zip(sound, allocate(free, rest, self._slack), strict=True):
                if each.can_turn:
                    each.turn_for(*shares)
        fixed = [each.as_it_points for each in sound]
        for each, (share,) in zip(sound, allocate(fixed, rest, self._slack), strict=True):
            each.push(share)
        return {name: monitor.wire_order for name, monitor in self._monitors.items()}


def _force_of(actuators: Sequence[_Actuator]) -> list[float]:
    return total([each.as_it_points for each in actuators], [[each.share] for each in actuators])
