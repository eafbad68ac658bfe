"""How the order answers a step in the heading error: to one side, and back."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Literal, NamedTuple

from hil.base.state import SEQUENCES
from hil.base.units import DEG, short_way
from hil.diagnose.probe import WiringProbe
from hil.link.protocols.marine import MarineSettings

Input = Literal["set-point", "heading"]

NO_GAIN = 1e-4
SETTLE_S, STEADY_S = 0.25, 0.7
MAX_DELAY_S = 0.9
RAMP_STEP_DEG, RAMP_STEP_S = 2, 0.1  # a filter may reject a larger jump of the heading


class Response(NamedTuple):
    """Changes of the order for each degree of error. Positive is the right way."""

    error_deg: float
    gain: float
    return_gain: float  # when the error goes again
    order: float  # during the step, in degrees or a motor's -1 to 1
    steady: bool  # it was waited for, and had stopped moving each time
    beyond_drift: bool  # it was waited for, and moved far more than it was moving before

    @property
    def responds(self) -> bool:
        return max(abs(self.gain), abs(self.return_gain)) > NO_GAIN

    @property
    def returns(self) -> bool:
        """As a drift, or what is left of an earlier step, does not."""
        return abs(self.gain) > NO_GAIN and 1 / 3 < self.return_gain / self.gain < 3

    @property
    def is_surely_reversed(self) -> bool:
        return self.gain < 0 and self.returns and self.steady


class HeldOrder(NamedTuple):
    order: float
    rate: float  # how fast it was moving at the end, if that was waited for
    steady: bool


class StepTest:
    def __init__(self, probe: WiringProbe) -> None:
        self._probe = probe
        assert probe.context.rudder
        self._channel = probe.context.rudder
        self.inputs: tuple[Input, ...] = ("set-point", "heading")
        # Even whole degrees: as floats their low word is 0, so swapped words show no error.
        self.course_deg: float = 2 * round(probe.start_heading / DEG / 2)
        if not probe.settings.sends_setpoint or "route" in probe.context.needs:
            self.inputs, reported = ("heading",), probe.inbox.reported_setpoint_deg
            turn = 0.0 if reported is None else short_way(reported * DEG - probe.start_heading)
            self.course_deg = (probe.start_heading + turn) / DEG
        # Away from north and south, where an autopilot's angles may wrap.
        self.side = 1 if self.course_deg % 180 < 90 else -1

    def respond(self, moved: Input, size_deg: int, timeout_s: float = 0.0) -> Response:
        """With `timeout_s`, it waits up to that long for each order to move and become steady.
        A negative size steps to the other side."""
        probe, offset_deg = self._probe, self.side * size_deg
        rest = HeldOrder(self._level(probe.inbox.now - SETTLE_S), math.inf, False)
        if timeout_s or probe.state.heading != self.course_deg * DEG:
            rest = self._hold(moved, 0, timeout_s, must_move=False)
        start = probe.inbox.now
        step = self._hold(moved, offset_deg, timeout_s, must_move=True)
        change, drift = step.order - rest.order, rest.rate * (probe.inbox.now - start)
        back = self._hold(moved, 0, timeout_s, must_move=bool(change))
        error_deg = offset_deg if moved == "set-point" else -offset_deg
        return Response(
            abs(error_deg),
            gain=change / error_deg,
            return_gain=(step.order - back.order) / error_deg,
            order=step.order,
            steady=rest.steady and step.steady and back.steady,
            beyond_drift=abs(change) > 5 * drift,
        )

    def follows_setpoint(self, size_deg: int, timeout_s: float) -> bool:
        """Whether the order moves at all. The step ends as soon as it does."""
        before = self._hold("set-point", 0, timeout_s, must_move=False).order
        start = self.move("set-point", self.side * size_deg, self._probe.talk)
        self._probe.talk(timeout_s, until=lambda: abs(self._level(start) - before) > NO_GAIN)
        moved = abs(self._level(start) - before) > NO_GAIN
        self._hold("set-point", 0, 0.0, must_move=False)
        return moved

    def move(self, moved: Input, offset_deg: int, wait: Callable[[float], None]) -> float:
        """Put one input this far from the course. Returns when the last of it was offered."""
        probe = self._probe
        heading = self.course_deg + offset_deg * (moved == "heading")
        setpoint = self.course_deg + offset_deg * (moved == "set-point")
        while abs(left := heading - probe.state.heading / DEG) > RAMP_STEP_DEG + 1e-6:
            step = math.copysign(RAMP_STEP_DEG * DEG, left)
            probe.offer_angles(probe.state.heading + step, setpoint * DEG)
            wait(RAMP_STEP_S)
        return probe.offer_angles(heading * DEG, setpoint * DEG)

    def _hold(self, moved: Input, offset_deg: int, timeout_s: float, must_move: bool) -> HeldOrder:
        probe = self._probe
        before = self._in_force()
        start = self.move(moved, offset_deg, probe.talk)
        sequence = probe.state.sequence
        probe.talk(SETTLE_S + _wait_to_send_s(probe, moved))
        probe.talk(
            probe.settings.timeout_s or MAX_DELAY_S,
            until=lambda: self._has_answered(start, sequence),
        )
        steady, rate = False, math.inf
        while timeout_s and not probe.orders_failed:
            earlier, window_s = self._level(start), max(STEADY_S, (probe.inbox.now - start) / 2)
            self._await_order(window_s)
            level = self._level(start)
            rate = abs(level - earlier) / window_s
            steady = abs(level - earlier) <= max(abs(level - before) / 10, NO_GAIN)
            if (
                steady and (level != before or not must_move)
            ) or probe.inbox.now > start + timeout_s:
                break
        return HeldOrder(self._level(start), rate, steady)

    def _await_order(self, seconds: float) -> None:
        """For at least that long, and until another order has come."""
        probe, orders = self._probe, len(self._probe.orders)
        probe.talk(seconds)
        probe.talk(probe.settings.timeout_s, until=lambda: len(probe.orders) > orders)

    def _has_answered(self, start: float, sequence: int) -> bool:
        """Some orders were on their way before the step. Whether one has come that was not."""
        probe = self._probe
        times, echo = [at for at, _ in probe.orders if at > start], probe.inbox.last_echo
        if probe.orders_failed:
            return True
        if not times or (echo is not None and (echo - sequence) % SEQUENCES > SEQUENCES / 2):
            return False
        return len(times) >= 3 or times[-1] > start + MAX_DELAY_S

    def _in_force(self) -> float:
        return self._probe.inbox.in_force[self._channel.name] / self._channel.to_si

    def _level(self, since: float) -> float:
        """A motor may be driven in pulses, so its order is the mean."""
        now, in_force = self._probe.inbox.now, self._in_force()
        orders = [(at, order) for at, order in self._probe.orders if at > since]
        if self._channel.unit == "deg" or not orders or now <= orders[0][0]:
            return in_force
        spans = pairwise([*orders, (now, in_force)])
        return sum(order * (end - at) for (at, order), (end, _) in spans) / (now - orders[0][0])


def _wait_to_send_s(probe: WiringProbe, moved: Input) -> float:
    """How long a new heading or set-point may wait for its turn to be sent."""
    settings = probe.settings
    if moved == "set-point" and isinstance(settings, MarineSettings):
        rates = settings.rates_hz(probe.context)
        hz = max(rates.get(name, 0) for name in settings.catalogue.setpoints)
        return 1 / hz if hz else 0.0
    return settings.update_period_s(probe.context)
