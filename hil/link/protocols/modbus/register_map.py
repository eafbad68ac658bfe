"""Which value is at which address: the default map, and what a config makes of it."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from hil.base.state import CHANNELS, Sensor
from hil.link.protocols.interface import STEERING_CHANNEL, Context
from hil.link.protocols.modbus.register import ByteOrder, Field, Register, cells_at
from hil.link.protocols.quantities import QUANTITIES, VALID_FLAGS, offered_quantities

ALL_VALID = 0b0011
STATUS_BITS: dict[Sensor, int] = {"heading": 1, "yaw_rate": 2, "rudder": 4, "position": 8}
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
)
_DEFAULT_STATE = {
    "sequence": Register(address=0),
    "status": Register(address=1),
    "time": Register(address=2),
} | {name: Register(address=4 + 2 * i, type="f32") for i, name in enumerate(_FLOATS)}
_DEFAULT_ANSWER = {"echo": Register(address=100)} | {
    name: Register(address=102 + 2 * i, type="f32") for i, name in enumerate(ORDERS)
}
_ANSWER_BLOCK = cells_at("holding", 100, 2 + 2 * len(ORDERS))

Entries = Mapping[str, Register | bool]


class RegisterMap(NamedTuple):
    to_pilot: dict[str, Field]
    from_pilot: dict[str, Field]
    reserved: range
    """Cells that the device is known to have, whether or not this trial uses them."""

    @property
    def orders(self) -> dict[str, Field]:
        """By channel."""
        return {ORDERS[name]: field for name, field in self.from_pilot.items() if name in ORDERS}

    @property
    def cue(self) -> Field | None:
        """The entry that is written last, so that a device finds a whole state when it moves."""
        return self.to_pilot.get("sequence") or self.to_pilot.get("heading")

    @property
    def proof(self) -> Field | None:
        """The entry that shows an order to be fresh."""
        return self.from_pilot.get("echo") or self.from_pilot.get("heartbeat")


def places_an_order(entries: Entries) -> bool:
    return any(isinstance(entries.get(name), Register) for name in ORDERS)


def default_entries(context: Context) -> dict[str, Register]:
    """The state's block runs up to the last value needed, so that one write carries it."""
    needed = ("speed", *offered_quantities(context))
    last = max(_DEFAULT_STATE[name].address for name in needed)
    return {name: e for name, e in _DEFAULT_STATE.items() if e.address <= last} | _DEFAULT_ANSWER


def lay_out(
    entries: Entries, context: Context, byte_order: ByteOrder, *, over_default: bool
) -> RegisterMap:
    """The map of one trial. It leaves out the orders that this vessel does not take."""
    channels = {channel.name for channel in context.channels}
    layout = RegisterMap({}, {}, _ANSWER_BLOCK if over_default else range(0))
    defaults = default_entries(context) if over_default else {}
    for name, entry in {**defaults, **entries}.items():
        if isinstance(entry, Register) and (name not in ORDERS or ORDERS[name] in channels):
            sent = name in TO_PILOT or entry.value is not None
            side = layout.to_pilot if sent else layout.from_pilot
            side[name] = make_field(name, entry, byte_order)
    return layout


def make_field(name: str, entry: Register, byte_order: ByteOrder) -> Field:
    if name == "time" and entry.type is None:
        entry = replace(entry, type="u32")
    if name in PLAIN_INTEGERS and entry.type == "i16":
        entry = replace(entry, type="u16")  # a PLC's INT holds the same bits
    return Field(entry, byte_order, wraps=name in QUANTITIES and QUANTITIES[name].wraps)
