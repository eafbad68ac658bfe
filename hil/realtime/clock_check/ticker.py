"""Sends the made-up headings, and gives the orders that answer them."""

from time import perf_counter
from typing import NamedTuple

from msgspec.structs import replace

from hil.base.state import SEQUENCES, State
from hil.base.units import DEG
from hil.link.link import READ_BYTES, Link
from hil.link.protocols.interface import Context
from hil.realtime.clocks import LockstepClock, Serve
from hil.sim.actuators import Actuators

MAX_GAP_S = 0.48  # between two frames: a sound autopilot's watchdog may trip at 0.5 s
TINY_ERROR, SMALL_ERROR, LARGE_ERROR = 0.1 * DEG, 2 * DEG, 20 * DEG
MAX_PAUSES_IN_A_ROW = 3

Orders = tuple[float, ...]  # for each channel, as a share of its limit


class OutOfTime(Exception):
    pass


class Reply(NamedTuple):
    orders: Orders
    fresh: bool
    gap_s: float  # the most that the autopilot can have waited since the frame before


class Ticker:
    """Carries on the trial's sequence and ship time, with a gear but no ship."""

    def __init__(
        self,
        link: Link,
        clock: LockstepClock,
        serve: Serve,
        state: State,
        gear: Actuators,
        context: Context,
        ticks_per_order: int,
        budget_s: float,
    ) -> None:
        self.rate_hz, self.tick = context.rate_hz, round(state.time * context.rate_hz)
        self.ticks_per_order = ticks_per_order
        self._link, self._clock, self._serve, self._gear = link, clock, serve, gear
        self._limits = {each.name: each.limit * each.to_si for each in context.channels}
        made_up = {"heading", "heading2", "yaw_rate", "rudder"}
        self._state = replace(state, off=state.off - made_up, invalid=state.invalid - made_up)
        self._sent_at = perf_counter()
        self._deadline = self._sent_at + budget_s
        link.to_autopilot.active = link.from_autopilot.active = {}
        link.inbox.release_delayed()

    def send(self, error: float, yaw_rate: float = 0.0, pause_s: float = 0.0) -> Reply:
        inbox, state, until = self._link.inbox, self._state, perf_counter() + pause_s
        if until > self._deadline:
            raise OutOfTime
        while (left := until - perf_counter()) > 0:
            self._serve(left, READ_BYTES)
        self.tick += 1
        self._gear.step(self.tick, inbox.in_force)
        state.sequence, state.time = self.tick % SEQUENCES, self.tick / self.rate_hz
        state.heading = state.heading2 = state.setpoint - error
        state.yaw_rate = yaw_rate
        state.rudder = self._gear.positions[0] if self._gear.has_rudder else 0.0
        state.thrusters = self._gear.thruster_feedback()
        count_before, sent_before, self._sent_at = inbox.orders, self._sent_at, perf_counter()
        self._link.offer(state, self._sent_at)
        self._clock.wait(self.tick + 1)
        orders = tuple(inbox.in_force[name] / limit for name, limit in self._limits.items())
        return Reply(orders, inbox.orders != count_before, perf_counter() - sent_before)
