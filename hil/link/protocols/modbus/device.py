"""The autopilot's end of a Modbus link, for the emulator, as server and as client."""

import math
from collections.abc import Sequence

from hil.base.state import SENSORS, SEQUENCES, State
from hil.link.protocols.interface import STEERING_CHANNEL, Autopilot, Context, DeviceSide
from hil.link.protocols.modbus.client import ModbusClient
from hil.link.protocols.modbus.exchange import Request, plan_reads, plan_writes
from hil.link.protocols.modbus.register import Memory
from hil.link.protocols.modbus.register_map import ALL_VALID, STATUS_BITS, ModbusKeys
from hil.link.protocols.modbus.server import ModbusServer
from hil.link.protocols.quantities import QUANTITIES, VALID_FLAGS, reported_values

_MAX_TICKS_SKIPPED = 4096  # a longer jump in the sequence is a new trial


def _ignore(cause: str, advice: str) -> None:
    """The bench is the one that counts bad messages."""


class _ControlTask:
    """Reads a state from the registers, asks the autopilot, and stores its answer."""

    def __init__(self, settings: ModbusKeys, context: Context, autopilot: Autopilot) -> None:
        layout = settings.layout(context)
        self._autopilot, self._rate_hz = autopilot, context.rate_hz
        self._inputs, self._outputs = layout.to_pilot, layout.from_pilot
        self._orders = layout.orders
        self._signals = settings.sent_signals()
        self._rudder_sign = settings.rudder_sign
        carried = {QUANTITIES[name].sensor for name in self._inputs if name in QUANTITIES}
        self._off = frozenset(SENSORS) - carried
        self._sequence: int | None = None
        self._first_heading: float | None = None
        self._steps = self._ticks = 0

    def step(self, memory: Memory) -> bool:
        """False, with nothing done, if this state has been answered already."""
        state = self._state(memory)
        if "sequence" in self._inputs:
            if state.sequence == self._sequence:
                return False
            if "time" not in self._inputs:
                state.time = self._time_by_count(state.sequence)
        self._sequence = state.sequence
        self._steps += 1
        for channel, value in (self._autopilot(state) or {}).items():
            self._orders[channel].put(
                memory, value * (self._rudder_sign if channel == STEERING_CHANNEL else 1)
            )
        beat = self._outputs.get("heartbeat")
        reports = {
            "echo": state.sequence,
            "heartbeat": self._steps % (2 if beat and beat.is_bit else 2**15),
            "pilot_setpoint": QUANTITIES["setpoint"].read(state),
            "alarm": "heading" in state.off | state.invalid,
            "engaged": 1,
        } | reported_values(state)
        for name, field in self._outputs.items():
            if name in reports:
                field.put(memory, reports[name])
        return True

    def _time_by_count(self, sequence: int) -> float:
        """In lockstep the wall clock says nothing of ship time, but the ticks do."""
        skipped = (sequence - (self._sequence or 0)) % SEQUENCES
        self._ticks = self._ticks + skipped if skipped < _MAX_TICKS_SKIPPED else 0
        return self._ticks / self._rate_hz

    def _state(self, memory: Memory) -> State:
        state = State(time=math.nan, off=self._off)
        for name, field in self._inputs.items():
            value = field.get(memory)
            if name in QUANTITIES:
                QUANTITIES[name].write(state, value)
            elif name in self._signals:
                state.signals[name] = value
            elif name in VALID_FLAGS:
                state.invalid |= set() if value else {VALID_FLAGS[name]}
            elif flipped := int(value) ^ ALL_VALID:
                state.invalid |= {sensor for sensor, bit in STATUS_BITS.items() if flipped & bit}
        state.rudder *= self._rudder_sign
        if "setpoint" not in self._inputs:  # with nobody at its keypad, it holds its heading
            if self._first_heading is None and "heading" not in state.invalid:
                self._first_heading = state.heading
            state.setpoint = self._first_heading or 0.0
        return state


class DeviceServer(ModbusServer, DeviceSide):
    def __init__(self, settings: ModbusKeys, context: Context, autopilot: Autopilot) -> None:
        layout = settings.layout(context)
        written = [*layout.to_pilot.values(), *settings.command_fields(context)]
        super().__init__(settings, layout.from_pilot.values(), written, _ignore)
        self._task = _ControlTask(settings, context, autopilot)
        self._trigger = layout.trigger

    def _written(self, cells: range, now: float) -> None:
        if self._trigger and self._trigger.cells[-1] in cells:
            self._task.step(self.memory)


class DeviceClient(ModbusClient, DeviceSide):
    """Polls the bench, as a controller does."""

    def __init__(self, settings: ModbusKeys, context: Context, autopilot: Autopilot) -> None:
        self._period_s = settings.update_period_s(context)
        super().__init__(settings, self._period_s, _ignore)
        layout = settings.layout(context)
        self._task = _ControlTask(settings, context, autopilot)
        self._reads = plan_reads(layout.to_pilot.values(), layout.trigger, settings.read_gap)
        self._writes = plan_writes(
            layout.from_pilot.values(), layout.freshness, settings.write_function, layout.reserved
        )
        self._paced_by_bench = "sequence" in layout.to_pilot
        self._answer_waits = self._answered = False
        self._poll_at = self.wake_at = 0.0

    def _next_exchange(self, now: float) -> Sequence[Request]:
        if self._answer_waits:
            return self._writes
        if now < self._poll_at:
            self.wake_at = self._poll_at
            return ()
        if not self._paced_by_bench:
            self._poll_at = now + self._period_s
        return self._reads or self._writes

    def _ask(self, request: Request, now: float) -> bytes:
        frame = super()._ask(request, now)
        if not self._answered:  # the bench starts later, so the first requests are lost
            self._shorten_timeout(now)
        return frame

    def _exchanged(self, whole: bool, now: float) -> None:
        if not whole:
            return
        self._answered = True
        if self._answer_waits:
            self._answer_waits, self._pause_s = False, 0.0
        elif self._task.step(self.memory):
            self._answer_waits = True
        else:
            self._poll_at = now + self._next_pause_s()
