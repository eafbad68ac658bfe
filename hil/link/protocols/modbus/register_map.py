"""The `[link]` keys of both kinds of Modbus, and the map and requests that follow from them."""

import math
from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, convert
from msgspec.structs import replace

from hil.base.settings import NotNegative, Positive
from hil.base.state import ACTUATORS, CHANNELS, SENSORS, THRUSTER_CHANNELS, Sensor
from hil.link.protocols.interface import STEERING_CHANNEL, Context, OneMessage
from hil.link.protocols.modbus.exchange import (
    LineTiming,
    Request,
    WriteFunction,
    plan_reads,
    plan_writes,
)
from hil.link.protocols.modbus.framing import Framing, Reject
from hil.link.protocols.modbus.register import (
    ByteOrder,
    Register,
    RegisterField,
    cells_at,
    new_memory,
)
from hil.link.protocols.quantities import QUANTITIES, VALID_FLAGS, offered_quantities
from hil.link.settings import LinkSettings

ALL_VALID = 0b0011
STATUS_BITS: dict[Sensor, int] = {sensor: 1 << bit for bit, sensor in enumerate(SENSORS)}
"""The bit of `status` that flips when a sensor is off or invalid."""

ORDERS = {"order" if name == STEERING_CHANNEL else f"order_{name}": name for name in CHANNELS}
"""The channel of each order entry."""

PLAIN_INTEGERS = ("sequence", "echo", "status")
KNOWN_SIGNALS = ("alarm", "engaged")
TO_PILOT = (*QUANTITIES, "status", *VALID_FLAGS)
FROM_PILOT = (*ORDERS, "echo", "heartbeat", "pilot_setpoint", *KNOWN_SIGNALS)

# Devices rely on these addresses, so only ever add at the end.
_FLOATS = (
    *("heading", "yaw_rate", "rudder", "setpoint", "speed"),
    *("north", "east", "surge", "sway", "target_north", "target_east", "cross_track"),
    *("roll", "pitch", "depth", "heave", "pitch_rate", "target_depth", "roll_rate"),
    *("target_speed", "waypoint_bearing", "waypoint_distance", "course", "ground_speed"),
    *("heading2", "north2", "east2"),
    *("waypoint_number", "arrived", "leg_bearing", "next_bearing", "turn_radius"),
)
_DEFAULT_STATE = {
    "sequence": Register(address=0),
    "status": Register(address=1),
    "time": Register(address=2),
} | {name: Register(address=4 + 2 * i, type="f32") for i, name in enumerate(_FLOATS)}
ORDER_ADDRESS = 102
_DEFAULT_ANSWER = {"echo": Register(address=100)} | {
    name: Register(address=ORDER_ADDRESS + 2 * i, type="f32")
    for i, name in enumerate(list(ORDERS)[: len(ACTUATORS)])
}
_THRUSTER_ORDERS_AT, _THRUSTER_FEEDBACK_AT = 140, 300


class RegisterMap(NamedTuple):
    to_pilot: dict[str, RegisterField]
    from_pilot: dict[str, RegisterField]
    reserved: range
    """Cells that the device is known to have, whether or not this trial uses them."""

    @property
    def orders(self) -> dict[str, RegisterField]:
        """By channel."""
        return {ORDERS[name]: field for name, field in self.from_pilot.items() if name in ORDERS}

    @property
    def trigger(self) -> RegisterField | None:
        """The entry that is written last, so that a device finds a whole state when it moves."""
        return self.to_pilot.get("sequence") or self.to_pilot.get("heading")

    @property
    def freshness(self) -> RegisterField | None:
        """The entry that shows an order to be fresh."""
        return self.from_pilot.get("echo") or self.from_pilot.get("heartbeat")


def _defaults(settings: LinkSettings, context: Context) -> dict[str, Register]:
    """The state's block runs up to the last value needed, so that one write carries it."""
    last = max(_DEFAULT_STATE[name].address for name in offered_quantities(settings, context))
    entries = {name: e for name, e in _DEFAULT_STATE.items() if e.address <= last} | _DEFAULT_ANSWER
    count = max((THRUSTER_CHANNELS.index(n) + 1 for n in context.thruster_channels), default=0)
    for i, name in enumerate(THRUSTER_CHANNELS[:count]):
        entries[name] = Register(address=_THRUSTER_FEEDBACK_AT + 2 * i, type="f32")
        entries[f"order_{name}"] = Register(address=_THRUSTER_ORDERS_AT + 2 * i, type="f32")
    return entries


def _answer_block(defaults: dict[str, Register]) -> range:
    ends = [entry.address + 2 for name, entry in defaults.items() if name in ORDERS]
    return cells_at("holding", 100, max(ends, default=100) - 100)


def make_field(name: str, entry: Register, byte_order: ByteOrder) -> RegisterField:
    if name == "time" and entry.type is None:
        entry = replace(entry, type="u32")
    if name in PLAIN_INTEGERS and entry.type == "i16":
        entry = replace(entry, type="u16")  # a PLC's INT holds the same bits
    return RegisterField(entry, byte_order, wraps=name in QUANTITIES and QUANTITIES[name].wraps)


def as_write(message: OneMessage) -> Register:
    return convert(message, Register)


class ModbusKeys(LinkSettings, kw_only=True):
    role: Literal["client", "server"] = "client"
    """The bench's role. As `client` it writes the state and reads the order. As `server` it holds
    the registers, and the autopilot polls it."""
    unit: Annotated[int, Meta(ge=0, le=255)] = 1
    """The server's unit number: 1 to 247 on RTU."""
    registers: dict[str, Register | bool] = {}
    """The register map, by name. If it gives an order's address, it replaces the default map.
    Otherwise it changes only the entries that it names. `false` leaves an entry out."""
    default_map: bool = False
    """Keep the default map's other entries even though `registers` gives an order's address."""
    byte_order: ByteOrder = "ABCD"
    """Byte order of the 32-bit entries. `ABCD` has the high word first, and `CDAB` the low word."""
    write_function: WriteFunction = 16
    """The function code that the client writes with: 16 for blocks, 23 to write and read in one
    request, or 6 for one register at a time."""
    read_gap: Annotated[int, Meta(ge=0, le=123)] = 0
    """How many unmapped addresses one read may include, so that fewer requests are needed. A write
    never includes any."""
    poll_hz: Positive | None = None
    """How often the state is sent, if less often than every tick."""
    reply_timeout_s: Positive = 1.0
    """How long the client waits for a reply."""
    frame_gap_s: NotNegative | None = None
    """The silence before each frame, for a device or gateway that loses a request which comes too
    soon after its reply. If not given: 3.5 characters and at least 1.75 ms on a serial line, and
    none on a network. A board on native USB needs none."""
    at_start: list[Register] = []
    """Writes to make before the trial, each with an address and a value."""
    at_end: list[Register] = []
    """Writes to make after the trial, also after Ctrl-C."""

    def update_period_s(self, context: Context) -> float:
        return 1 / min(context.rate_hz, self.poll_hz or math.inf)

    def sent_signals(self) -> dict[str, float]:
        return {
            name: float(entry.value)
            for name, entry in self.entries.items()
            if isinstance(entry, Register) and entry.value is not None
        }

    def received_signals(self) -> tuple[str, ...]:
        return tuple(
            name
            for name, entry in self.entries.items()
            if isinstance(entry, Register)
            and (name in KNOWN_SIGNALS or (entry.from_pilot and name not in FROM_PILOT))
        )

    @property
    def entries(self) -> dict[str, Register | bool]:
        return {name.strip().lower(): entry for name, entry in self.registers.items()}

    def layout(self, context: Context) -> RegisterMap:
        """The map of one trial. It leaves out the orders that this vessel does not take."""
        entries, channels = self.entries, context.channel_names
        places_an_order = any(isinstance(entries.get(name), Register) for name in ORDERS)
        defaults = {} if places_an_order and not self.default_map else _defaults(self, context)
        if not self.sends_setpoint:
            entries["setpoint"] = False
        layout = RegisterMap({}, {}, _answer_block(defaults))
        for name, entry in {**defaults, **entries}.items():
            if isinstance(entry, Register) and (name not in ORDERS or ORDERS[name] in channels):
                sent = name in TO_PILOT or entry.value is not None
                side = layout.to_pilot if sent else layout.from_pilot
                side[name] = make_field(name, entry, self.byte_order)
        return layout

    def exchange(self, layout: RegisterMap) -> list[Request]:
        """The requests with which the bench, as client, sends a state and gets an order."""
        writes = plan_writes(layout.to_pilot.values(), layout.trigger, self.write_function)
        reads = self.reads(layout)
        can_combine = writes and reads and (writes[-1].function, reads[0].function) == (16, 3)
        if self.write_function == 23 and can_combine:
            return [*writes[:-1], Request(23, writes[-1].write, reads[0].read), *reads[1:]]
        return writes + reads

    def reads(self, layout: RegisterMap) -> list[Request]:
        return plan_reads(
            layout.from_pilot.values(), layout.freshness, self.read_gap, layout.reserved
        )

    def command_fields(self, context: Context) -> list[RegisterField]:
        once = map(as_write, [*(message for _, message in self.commands.each()), *context.messages])
        return [
            RegisterField(entry, self.byte_order) for entry in (*self.at_start, *self.at_end, *once)
        ]

    def requests(self, writes: Iterable[Register]) -> list[Request]:
        """The requests that make these writes, in the order given."""
        requests = []
        for entry in writes:
            field, memory = RegisterField(entry, self.byte_order), new_memory()
            field.put(memory, entry.value or 0)
            for request in plan_writes([field], None, self.write_function):
                requests.append(replace(request, values=[memory[c] for c in request.write]))
        return requests

    @property
    def line(self) -> LineTiming:
        return LineTiming(0, self.frame_gap_s or 0)

    def framing(self, serving: bool, reject: Reject) -> Framing:
        raise NotImplementedError
