"""Refuse a map that is wrong in itself, or that cannot carry a trial."""

import re

from hil.base.errors import SettingError, Unperformable, suggest
from hil.link.protocols.interface import Context
from hil.link.protocols.modbus.register import (
    ADDRESSES,
    BIT_TABLES,
    WRITABLE_TABLES,
    Register,
    RegisterField,
    describe,
    new_memory,
)
from hil.link.protocols.modbus.register_map import (
    FROM_PILOT,
    ORDERS,
    PLAIN_INTEGERS,
    TO_PILOT,
    ModbusKeys,
    RegisterMap,
    as_write,
    make_field,
)
from hil.link.protocols.quantities import QUANTITIES, check_orders, needed_flags, needed_quantities

_MAP = "link.registers"
_MEASURED = {*QUANTITIES, *ORDERS, "pilot_setpoint"} - {
    "sequence",
    "time",
    "waypoint_number",
    "arrived",
}
_NEVER_NEGATIVE = (
    *("time", "speed", "depth", "target_depth", "wind_speed", "sequence"),
    *("waypoint_distance", "ground_speed", "waypoint_number", "arrived", "turn_radius"),
    "motor_current",
)


def check_entries(settings: ModbusKeys) -> None:
    """What can be said without knowing the trial."""
    for name, entry in settings.entries.items():
        key = f"{_MAP}.{name}"
        if entry is True:
            raise SettingError(key, "is true. Give it an address, or leave it out with false.")
        _check_name(key, name, entry)
        if entry:
            _check_storage(key, entry)
            _check_meaning(key, name, entry)
            _check_value(key, make_field(name, entry, settings.byte_order))
    for key, writes in settings.start_and_end.items():
        for entry in writes:
            check_write(key, entry, settings)
    for name in (name for name, pattern in settings.states.items() if pattern.on):
        raise SettingError(f"link.states.{name}", "Modbus has no text. Give signal and values.")


def check_write(key: str, entry: Register, settings: ModbusKeys) -> None:
    if entry.value is None or entry.bit is not None or entry.from_pilot:
        raise SettingError(
            key, "each write takes an address and a value, for a whole register or a coil."
        )
    _check_storage(key, entry)
    _check_value(key, field := RegisterField(entry, settings.byte_order))
    if settings.role == "client":
        _check_writable(key, field, settings)


def _check_name(key: str, name: str, entry: Register | bool) -> None:
    sent = isinstance(entry, Register) and entry.value is not None
    received = isinstance(entry, Register) and entry.from_pilot
    if sent and received:
        raise SettingError(key, "has both value and from_pilot. Remove one of them.")
    if name in TO_PILOT or name in FROM_PILOT:
        if sent or (received and name in TO_PILOT):
            raise SettingError(key, "is a reserved name. Give your signal another name.")
    elif not (sent or received):
        raise SettingError(
            key,
            f"is not a known entry. {suggest(name, TO_PILOT + FROM_PILOT)} A signal of your own "
            "needs a value (to the autopilot) or from_pilot = true.",
        )
    elif not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise SettingError(key, "is not a valid name. Use letters, digits and _, a letter first.")


def _check_storage(key: str, entry: Register) -> None:
    if entry.scale == 0:
        raise SettingError(f"{key}.scale", "is 0. It is the value of one count, such as 0.1.")
    plain = (entry.scale, entry.offset) == (1, 0)
    if entry.table in BIT_TABLES and (not plain or entry.type or entry.byte_order or entry.bit):
        raise SettingError(key, f"a {entry.table} is one bit: it takes no type, scale or bit.")
    if entry.bit is not None and (not plain or entry.type not in (None, "u16")):
        raise SettingError(key, "a bit takes no type, scale or offset.")


def _check_meaning(key: str, name: str, entry: Register) -> None:
    is_bit = entry.bit is not None or entry.table in BIT_TABLES
    if is_bit and name in (*_MEASURED, *PLAIN_INTEGERS, "time"):
        raise SettingError(key, "does not fit one bit. Give it a register.")
    if name in _MEASURED and entry.type is None:
        raise SettingError(key, 'needs a type, such as type = "f32", or "i16" with scale = 0.1.')
    if name in PLAIN_INTEGERS and (entry.type == "f32" or (entry.scale, entry.offset) != (1, 0)):
        raise SettingError(key, "is a plain integer: it takes no f32, scale or offset.")
    if name in QUANTITIES and name != "sequence":
        low, high = make_field(name, entry, "ABCD").span
        holds = f"holds {low:g} to {high:g}"
        if QUANTITIES[name].wraps:
            if low > 0 or high < 360 - abs(entry.scale):
                raise SettingError(key, f"{holds}, not 0 to 360. Change its type or scale.")
        elif low >= 0 and name not in _NEVER_NEGATIVE:
            raise SettingError(
                key, f"{holds}, but can be negative. Use a signed type or an offset."
            )


def _check_value(key: str, field: RegisterField) -> None:
    entry = field.entry
    if entry.address + len(field.cells) > ADDRESSES:
        raise SettingError(
            key,
            f"goes past the last address, {ADDRESSES - 1}. A manual's 400001 is usually address 0.",
        )
    if entry.value is not None and not field.put(new_memory(), entry.value):
        low, high = field.span
        raise SettingError(key, f"holds {low:g} to {high:g}, not {entry.value:g}. Change its type.")


def check_layout(settings: ModbusKeys, layout: RegisterMap, context: Context) -> None:
    """Entries must not overlap, and the client must be able to write its own."""
    named = {f"{_MAP}.{name}": f for name, f in (layout.to_pilot | layout.from_pilot).items()}
    sent = set(layout.to_pilot.values())
    users: dict[int, list[str]] = {}
    for key, field in named.items():
        for cell in field.cells:
            for other in users.setdefault(cell, []):
                if field.mask & named[other].mask or (field in sent) != (named[other] in sent):
                    raise SettingError(key, _overlap(settings, other, named[other]))
            users[cell].append(key)
    writes = [("link.at_start", entry) for entry in settings.at_start]
    writes += [(key, as_write(message)) for key, message in settings.commands.each()]
    for key, entry in writes + [("event", as_write(message)) for message in context.messages]:
        cells = RegisterField(entry, settings.byte_order).cells
        for other in (other for cell in cells for other in users.get(cell, ())):
            if named[other] in sent:  # the next state would undo the write at once
                raise SettingError(key, _overlap(settings, other, named[other]))
    written = layout.to_pilot if settings.role == "client" else layout.from_pilot
    for name, field in written.items():
        _check_writable(f"{_MAP}.{name}", field, settings)


def _overlap(settings: ModbusKeys, other: str, field: RegisterField) -> str:
    name = other.removeprefix(f"{_MAP}.")
    whose = "" if name in settings.entries else " of the default map"
    return f"overlaps {name}{whose}, at {describe(field.cells)}. Move one, or set {name} = false."


def _check_writable(key: str, field: RegisterField, settings: ModbusKeys) -> None:
    if field.entry.table not in WRITABLE_TABLES:
        client = "bench" if settings.role == "client" else "autopilot"
        raise SettingError(
            key,
            f'is in the table "{field.entry.table}", which the {client} cannot write as the '
            "client. Use a holding register or a coil, or change link.role.",
        )


def check_steering(settings: ModbusKeys, layout: RegisterMap) -> None:
    """An autopilot must not be failed for a value that the map does not send."""
    wanted = ["heading"]
    if settings.sends_setpoint and "heading" in layout.to_pilot:
        wanted.append("setpoint")
    for name in wanted:
        if name not in layout.to_pilot and name not in settings.entries:
            raise SettingError(
                _MAP,
                f"has an order, so it replaces the default map, but it has no {name}. Add {name}, "
                "or keep the other default entries with link.default_map = true. If the device "
                f"does not need it, set {name} = false.",
            )
    if "echo" in layout.from_pilot:
        if "sequence" not in layout.to_pilot:
            raise SettingError(_MAP, "has an echo but no sequence. Add one, or set echo = false.")
        if "heartbeat" in layout.from_pilot:
            raise SettingError(f"{_MAP}.heartbeat", "replaces the echo. Set echo = false.")
    if settings.start == "engaged" and "engaged" not in {*layout.from_pilot, *settings.states}:
        raise SettingError("link.start", f'is "engaged", so {_MAP} needs an entry named engaged.')
    if settings.setpoint == "pilot" and "pilot_setpoint" not in layout.from_pilot:
        raise SettingError("link.setpoint", f'is "pilot", so {_MAP} needs a pilot_setpoint entry.')


def check_carries(settings: ModbusKeys, layout: RegisterMap, context: Context) -> None:
    channels = context.channel_names
    for name, entry in settings.entries.items():
        if entry and name in ORDERS:
            check_orders(f"{_MAP}.{name}", [ORDERS[name]], context)
    needed = needed_quantities(settings, context) + [n for n, c in ORDERS.items() if c in channels]
    if "validity" in context.needs and "status" not in layout.to_pilot:
        needed += needed_flags(context) or ["status"]
    missing = [name for name in needed if name not in layout.to_pilot | layout.from_pilot]
    if missing:
        raise Unperformable(_MAP, f"has no {', '.join(missing)}, which this trial needs.")
    if context.lockstep and "echo" not in layout.from_pilot:
        raise Unperformable(_MAP, 'has no echo, which lockstep needs. Use loop.clock = "realtime".')
    if context.listen_for:
        raise Unperformable(
            "link.protocol",
            "a criterion waits for a sentence, and Modbus has none. Judge a signal of "
            f"{_MAP} instead.",
        )
