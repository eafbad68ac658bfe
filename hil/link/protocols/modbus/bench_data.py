"""What the bench puts in the registers and takes from them, in either role."""

import math
from collections.abc import Iterable
from typing import get_args

from msgspec.structs import replace

from hil.base.state import Channel, State
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.protocols.interface import Context
from hil.link.protocols.modbus.register import ByteOrder, Memory, RegisterField
from hil.link.protocols.modbus.register_map import ALL_VALID, STATUS_BITS, ModbusKeys, RegisterMap
from hil.link.protocols.quantities import QUANTITIES, VALID_FLAGS

_TINY = 1e-30  # what a round number becomes when its words are swapped


class StateWriter:
    """Takes each state through the link's faults, and stores the newest that got through."""

    def __init__(
        self, settings: ModbusKeys, context: Context, inbox: Inbox, faults: LinkFaults
    ) -> None:
        self.sequence = -1  # of the state last stored
        self.corrupt_on_wire = False  # set by a caller that can really corrupt a frame
        self.is_corrupt = False  # then: whether the newest state is to be corrupted
        self._inbox, self._faults = inbox, faults
        self._lockstep = context.lockstep
        self._period_s = settings.update_period_s(context)
        self._due_s = 0.0
        self._rudder_sign = settings.rudder_sign
        self._fields = settings.layout(context).to_pilot
        self._quantities = [
            (n, f, QUANTITIES[n]) for n, f in self._fields.items() if n in QUANTITIES
        ]
        self._flags = [(f, VALID_FLAGS[n]) for n, f in self._fields.items() if n in VALID_FLAGS]
        self._first_signals = settings.sent_signals()
        self._newest: State | None = None

    def offer(self, state: State) -> bool:
        """Whether there is now something new to store."""
        due = state.time >= self._due_s - 1e-9 or state.time == 0
        passed = []
        if due:
            self._due_s = (math.floor(state.time / self._period_s + 1e-6) + 1) * self._period_s
            self.is_corrupt = False
            leg = state.leg and replace(state.leg)
            passed = [replace(state, leg=leg, signals=dict(state.signals))]
            if self._newest is None:
                self._newest = passed[0]
        if self._faults:
            passed = self._faults.pass_on(passed, self._corrupt)
        if self._newest is None or not (passed or self._lockstep):
            return False
        if passed:
            self._newest = passed[-1]
        self._newest.sequence, self._newest.time = state.sequence, state.time
        return True

    def _corrupt(self, state: State) -> State | None:
        self.is_corrupt = self.corrupt_on_wire and "delay" not in self._faults.active
        return state if self.is_corrupt else None

    def store(self, memory: Memory) -> None:
        state = self._newest
        assert state is not None
        invalid = state.off | state.invalid
        for name, field, quantity in self._quantities:
            value = quantity.read(state) * (self._rudder_sign if name == "rudder" else 1)
            if not field.put(memory, value):
                self._out_of_range(name, value)
                invalid |= {quantity.sensor} if quantity.sensor else set()
        for name, first in self._first_signals.items():
            value = state.signals.get(name, first)
            if not self._fields[name].put(memory, value):
                self._out_of_range(name, value)
        if status := self._fields.get("status"):
            status.put(memory, ALL_VALID ^ sum(STATUS_BITS[sensor] for sensor in invalid))
        for field, sensor in self._flags:
            field.put(memory, sensor not in invalid)
        if state.sequence != self.sequence:
            self.sequence = state.sequence
            self._inbox.sent(state.sequence)

    def _out_of_range(self, name: str, value: float) -> None:
        low, high = self._fields[name].span
        self._inbox.misinformed(
            f"The bench could not send {name} = {value:g}: link.registers.{name} holds {low:g} to "
            f"{high:g}, so the value was clipped. Give it a wider type or scale.",
        )


class OrderReader:
    """Reports the autopilot's registers to the inbox."""

    def __init__(
        self, settings: ModbusKeys, context: Context, layout: RegisterMap, inbox: Inbox
    ) -> None:
        self._inbox = inbox
        self._orders = layout.orders
        self._channels = context.channels
        self._echo = layout.from_pilot.get("echo")
        self._heartbeat = layout.from_pilot.get("heartbeat")
        self._reported = [
            (name, layout.from_pilot[name])
            for name in (*settings.received_signals(), "pilot_setpoint")
            if name in layout.from_pilot
        ]
        self._timeout_s = settings.timeout_s or math.inf
        self._last_heartbeat: float | None = None
        self._alive_until = -math.inf
        self._last_order: dict[str, float] = {}

    def echo(self, memory: Memory) -> int | None:
        return round(self._echo.get(memory)) if self._echo else None

    def signals(self, memory: Memory, among: Iterable[RegisterField] | None = None) -> None:
        for name, field in self._reported:
            if among is not None and field not in among:
                continue
            value = field.get(memory)
            if not math.isfinite(value):
                self._inbox.reject("not a number", f"The autopilot's {name} was {value}.")
            elif name == "pilot_setpoint":
                self._inbox.setpoint(value)
            else:
                self._inbox.signal(name, value)
                if name == "engaged":
                    self._inbox.engaged(bool(value))

    def order(self, memory: Memory, now: float) -> None:
        order = {channel: field.get(memory) for channel, field in self._orders.items()}
        hint = ""
        for channel in self._channels:
            if not abs(order[channel.name]) <= channel.plausible:
                hint = hint or _other_readings(self._orders[channel.name], memory, channel)
            elif 0 < abs(order[channel.name]) < _TINY and "tiny" not in self._inbox.hints:
                advice = _other_readings(self._orders[channel.name], memory, channel)
                self._inbox.hint("tiny", f"An order read as {order[channel.name]:.2g}. {advice}")
        if (echo := self.echo(memory)) is not None:
            self._inbox.polled(order, echo, hint)
        elif not self._heartbeat or self._is_alive(self._heartbeat.get(memory), order, now):
            self._inbox.order(order, hint)

    def _is_alive(self, beat: float, order: dict[str, float], now: float) -> bool:
        """A heartbeat may be slower than the orders, so between beats a changed order counts."""
        has_moved = self._last_heartbeat is not None and beat != self._last_heartbeat
        changed = order != self._last_order
        self._last_heartbeat, self._last_order = beat, order
        if has_moved:
            self._alive_until = now + self._timeout_s
        fresh = has_moved or (changed and now <= self._alive_until)
        stuck = f"The device answers, but its heartbeat stays at {beat:g}."
        self._inbox.echo_trouble = "" if fresh else stuck
        return fresh


def _other_readings(field: RegisterField, memory: Memory, channel: Channel) -> str:
    """Advice on an implausible order: the settings under which its registers would make sense."""
    signed = field.type.replace("u", "i")
    others = [("type", signed)] if signed != field.type else []
    if len(field.cells) == 2:
        others += [("byte_order", order) for order in get_args(ByteOrder)]
    for key, setting in others:
        value = RegisterField(replace(field.entry, **{key: setting}), field.byte_order).get(memory)
        if 1e-6 < abs(value) <= channel.limit:
            cause = "The word order may be wrong: with" if key == "byte_order" else "With"
            return f'{cause} {key} = "{setting}" it would be {value:.6g}.'
    return "Check the order's address, type, scale and word order (byte_order) in link.registers."
