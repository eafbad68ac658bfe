"""A conversation with an autopilot in which no ship moves: the bench only says where it heads."""

import copy
import math
from collections.abc import Callable
from time import perf_counter

from msgspec.structs import replace

from hil.base.state import FIRST_CONNECT_SEQUENCE, SEQUENCES, State
from hil.link.inbox import Inbox
from hil.link.link import FASTEST_CONNECT_HZ, REPEAT_OPENING_S, Link
from hil.link.link_diagnosis import HEARD_BYTES
from hil.link.ports import Port, open_bench_port
from hil.link.ports.address import kind_of
from hil.link.protocols.interface import Context
from hil.link.settings import LinkSettings
from hil.link.tap import Tap

_QUIET_S = 0.03


class Probe:
    """Speaks on one port, with settings that may change between attempts."""

    def __init__(self, port: Port, settings: LinkSettings, context: Context, state: State) -> None:
        self.port = port
        rate_hz = min(context.rate_hz, FASTEST_CONNECT_HZ)
        self.context = replace(context, rate_hz=rate_hz, lockstep=False)
        self.state = copy.copy(state)
        self.state.sequence = FIRST_CONNECT_SEQUENCE - 1
        self._start(settings)

    def switch(self, settings: LinkSettings) -> None:
        if kind_of(settings.port) == "tcp" and not (settings.command or settings.listens):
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
        self.exchanges = 0
        self._link = Link(self.port, settings, self.context, Tap())
        self._began = self._offered_at = self._line_free_at = -math.inf
        self._orders_seen = 0
        self._ship_time_0: float | None = None
        self._last_sent = b""

    @property
    def inbox(self) -> Inbox:
        return self._link.inbox

    @property
    def is_up(self) -> bool:
        return self.inbox.link_is_up

    @property
    def orders_are_absurd(self) -> bool:
        return not {"implausible", "not a number"}.isdisjoint(self.inbox.rejected)

    @property
    def has_fallen_silent(self) -> bool:
        """For as long as would fail a trial."""
        patience_s = self.settings.timeout_s or math.inf
        return bool(self.orders) and self.inbox.now - self.orders[-1][0] > patience_s

    @property
    def heard_itself(self) -> bool:
        """Whether the latest input is only a copy of the bench's own frame."""
        return bool(self._last_sent) and self.heard.endswith(self._last_sent)

    @property
    def bytes_moved(self) -> int:
        return self._link.tap.bytes_sent + self._link.tap.bytes_received

    def connect(self, patience_s: float) -> bool:
        """Wait for the first valid order, as a trial does."""
        self.talk(patience_s, until=lambda: self.is_up)
        return self.is_up

    def start_ship_time(self) -> None:
        """What went wrong while the pilot started up is forgotten."""
        self.talk(0.1)
        self.inbox.rejected.clear()
        self.replies_s.clear()
        self._ship_time_0 = perf_counter()

    def talk(self, seconds: float, until: Callable[[], bool] = lambda: False) -> None:
        deadline = perf_counter() + seconds
        while not until() and perf_counter() < deadline:
            self._step()

    def say(self, heading: float, setpoint: float) -> float:
        """Talk until these have been offered, and return when that was."""
        self.state.heading, self.state.setpoint = heading, setpoint
        before = self.exchanges
        self.talk(math.inf, until=lambda: self.exchanges > before)
        return self._offered_at

    def listen(self, seconds: float) -> None:
        """Offer nothing for a while."""
        self._line_free_at = math.inf
        self.talk(seconds)
        self._line_free_at = 0.0

    def end(self) -> bool:
        """Send the user's closing lines or writes. Returns whether they got out."""
        return self._link.end()

    def close(self) -> None:
        self.port.close()

    def _step(self) -> None:
        link, now = self._link, perf_counter()
        if not self.is_up and now >= self._began + REPEAT_OPENING_S:
            self._began = now
            link.begin()
        if now >= self._next_offer():
            self._offer(now)
        link.serve(min(self._next_offer() - perf_counter(), 0.02))
        self.port.check()
        self._take_note()

    def _next_offer(self) -> float:
        """It waits a while for each answer, so that frames never queue before a slow pilot."""
        wait_s = self._period_s
        answered = self.orders and self.orders[-1][0] > self._offered_at
        if not answered and self.settings.timeout_s:
            wait_s = max(wait_s, 0.5 if self._ship_time_0 else 0.15)
        return max(self._offered_at + wait_s, self._line_free_at)

    def _offer(self, now: float) -> None:
        state = self.state
        state.sequence = (state.sequence + 1) % SEQUENCES
        state.time = now - self._ship_time_0 if self._ship_time_0 else 0.0
        before = self._link.tap.bytes_sent
        self._link.offer(state, now)
        bits = (self._link.tap.bytes_sent - before) * self.settings.character_bits
        self._line_free_at = now + bits / (self.settings.line_baud or math.inf)
        self._offered_at = now
        self.exchanges += 1

    def _take_note(self) -> None:
        inbox, settings = self.inbox, self.settings
        for _, direction, data in self._link.tap.take():
            if direction == "<":
                self.heard = (self.heard + data)[-HEARD_BYTES:]
                if settings.protocol == "modbus-rtu":  # many RS-485 adapters echo
                    self.heard = self.heard.replace(self._last_sent, b"")
            elif direction == ">":
                self._last_sent = data
        if inbox.orders != self._orders_seen:
            self._orders_seen = inbox.orders
            self.orders.append((inbox.now, inbox.in_force.get("rudder", 0.0)))
        if not math.isnan(inbox.reply_s):
            self.replies_s.append(inbox.reply_s)
            inbox.reply_s = math.nan
