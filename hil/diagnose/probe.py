"""A link to an autopilot with no simulated ship: the check sets the heading itself."""

import copy
import math
from cmath import rect
from collections.abc import Callable
from time import perf_counter

from msgspec.structs import replace

from hil.base.state import State
from hil.link.device.watch import DeviceWatch
from hil.link.link import Link
from hil.link.link_diagnosis import HEARD_BYTES
from hil.link.ports.interface import Port
from hil.link.ports.opening import open_bench_port
from hil.link.protocols.interface import STEERING_CHANNEL, Context
from hil.link.settings import LinkSettings
from hil.link.tap import WireRecorder
from hil.realtime.handshake import MAX_CONNECT_HZ, handshake_for

_QUIET_S = 0.03
_ANSWER_WAIT_S = 0.4


class WiringProbe:
    """Speaks on one port, with settings that may change between attempts."""

    def __init__(self, port: Port, settings: LinkSettings, context: Context, state: State) -> None:
        self.port = port
        rate_hz = min(context.rate_hz, MAX_CONNECT_HZ)
        self.context = replace(context, rate_hz=rate_hz)
        self.state, self.start_heading = copy.copy(state), state.heading
        self._protocol = settings.protocol
        self.watch = DeviceWatch(settings, lockstep=True)  # it waits for answers, as lockstep does
        self.before_offer: Callable[[], None] | None = None  # once the state has its time
        self._start(settings)

    def switch(self, settings: LinkSettings) -> None:
        if settings.port_kind == "tcp" and not (settings.command or settings.listens):
            self.port.close()  # a foreign protocol may have put the server out of step
            self.port = open_bench_port(settings)
        self.port.retune(settings)
        until = perf_counter() + _QUIET_S
        while perf_counter() < until:  # what is still arriving belongs to the last attempt
            self.port.read(HEARD_BYTES)
        self._start(settings)

    def _start(self, settings: LinkSettings) -> None:
        self.settings = settings
        self._period_s = settings.update_period_s(self.context)
        self.heard = b""
        self.replies_s: list[float] = []
        self.orders: list[tuple[float, float]] = []  # when each came, and its rudder in radians
        self._answers_each_frame, self._last_reply_s = bool(settings.timeout_s), 0.0
        self.link = Link(self.port, settings, self.context, WireRecorder())
        self.inbox = self.link.inbox
        if settings.protocol == self._protocol and not settings.emulated:
            self.link.listener = self.watch.hear
        self.handshake = handshake_for(settings)(
            self.link, settings, self.context.rate_hz, self.state, self._record_traffic
        )
        self._orders_seen, self._last_sent = 0, b""
        self._ship_time_0: float | None = None
        self.state.time = 0.0

    @property
    def orders_are_implausible(self) -> bool:
        return not {"implausible", "not a number"}.isdisjoint(self.inbox.rejected)

    @property
    def orders_have_stopped(self) -> bool:
        """For as long as would fail a trial."""
        timeout_s = self.settings.timeout_s or math.inf
        return bool(self.orders) and self.inbox.now - self.orders[-1][0] > timeout_s

    @property
    def orders_failed(self) -> bool:
        return self.orders_are_implausible or self.orders_have_stopped

    @property
    def heard_itself(self) -> bool:
        """Whether the latest input is only a copy of the bench's own frame."""
        return bool(self._last_sent) and self.heard.endswith(self._last_sent)

    def connect(self, timeout_s: float, give_up: Callable[[], bool] = lambda: False) -> bool:
        return self.handshake.await_order(self.link.clock() + timeout_s, give_up)

    def start_ship_time(self) -> None:
        """What went wrong while the autopilot started up is forgotten."""
        self.talk(0.1)
        self.inbox.rejected.clear()
        self.replies_s.clear()
        self._ship_time_0 = perf_counter()

    def talk(self, seconds: float, until: Callable[[], bool] = lambda: False) -> None:
        deadline = perf_counter() + seconds
        while not until() and (now := perf_counter()) < deadline:
            if now >= self._next_offer():
                self._answers_each_frame &= self._is_answered() or not self._ship_time_0
                self._offer()
            self.handshake.serve(min(self._next_offer(), deadline))

    def pass_ship_time(self, seconds: float, until: Callable[[], bool]) -> None:
        """In lockstep it passes by a tick for each echo, however quick or slow those are."""
        inbox, state, end = self.inbox, self.state, self.state.time + seconds
        is_in_step = (self.context.lockstep or self.settings.steps_device) and inbox.echoes
        while is_in_step and state.time < end - 1e-3 and not until():
            self._ship_time_0 = perf_counter() - state.time - 1 / self.context.rate_hz
            self._offer()
            is_in_step = self._await(lambda: inbox.last_echo == inbox.last_sent)
            self._ship_time_0 = perf_counter() - state.time
        if state.time < end - 1e-3:
            self.talk(end - state.time, until)

    def offer_angles(self, heading: float, setpoint: float) -> float:
        """Talk until these have been offered, and return when that was."""
        state = self.state
        velocity = complex(state.north_rate, state.east_rate) * rect(1, heading - state.heading)
        state.north_rate, state.east_rate = velocity.real, velocity.imag
        state.heading = state.heading2 = heading
        state.setpoint = setpoint
        before = self.handshake.offers
        self.talk(math.inf, until=lambda: self.handshake.offers > before)
        return self.handshake.offered_at

    def ping(self, pause_s: float) -> float | None:
        """Offer one state to an autopilot with nothing left to answer, and time its answer."""
        handshake, inbox = self.handshake, self.inbox
        self._await(self._is_answered)
        handshake.listen(max(handshake.next_offer(self._period_s) - perf_counter(), 0) + pause_s)
        self._offer()
        if inbox.echoes and inbox.last_sent == self.state.sequence:
            is_echoed = self._await(lambda: inbox.last_echo == self.state.sequence)
            return self._last_reply_s if is_echoed else None
        return self.orders[-1][0] - handshake.offered_at if self._await(self._is_answered) else None

    def _await(self, condition: Callable[[], bool]) -> bool:
        deadline = self.handshake.offered_at + self._answer_wait_s
        while not condition() and perf_counter() < deadline:
            self.handshake.serve(deadline)
        return condition()

    def _offer(self) -> None:
        now, rudder = perf_counter(), self.context.rudder
        if self._ship_time_0 and self.settings.steps_device:  # however slowly it runs
            self.state.time += 1 / self.context.rate_hz
        else:
            self.state.time = now - (self._ship_time_0 or now)
        if rudder and rudder.unit == "deg":  # an autopilot may stop if its rudder does not follow
            limit = rudder.limit * rudder.to_si
            self.state.rudder = min(max(self.inbox.in_force[rudder.name], -limit), limit)
        if self.before_offer:
            self.before_offer()
        self.handshake.offer()

    @property
    def _answer_wait_s(self) -> float:
        if self.settings.steps_device:
            return self.settings.connect_timeout_s
        return max(_ANSWER_WAIT_S, 2 * self._last_reply_s)

    def _is_answered(self) -> bool:
        return bool(self.orders) and self.orders[-1][0] > self.handshake.offered_at

    def _next_offer(self) -> float:
        """It waits for each answer, so that frames never queue before a slow autopilot. One that
        leaves a frame unanswered has a rate of its own, and gets frames as in a trial."""
        waits = self._answers_each_frame and not self._is_answered()
        return self.handshake.next_offer(max(self._period_s, self._answer_wait_s * waits))

    def _record_traffic(self) -> None:
        inbox, settings = self.inbox, self.settings
        for _, direction, data in self.link.tap.take():
            if direction == "<":
                self.heard = (self.heard + data)[-HEARD_BYTES:]
                if settings.protocol == "modbus-rtu":  # many RS-485 adapters echo
                    self.heard = self.heard.replace(self._last_sent, b"")
            elif direction == ">":
                self._last_sent = data
        if inbox.orders != self._orders_seen:
            self._orders_seen = inbox.orders
            self.orders.append((inbox.now, inbox.in_force.get(STEERING_CHANNEL, 0.0)))
        if not math.isnan(inbox.reply_s):
            self.replies_s.append(inbox.reply_s)
            self._last_reply_s, inbox.reply_s = inbox.reply_s, math.nan
