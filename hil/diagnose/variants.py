"""Settings near the given ones, under which a device that makes no sense might."""

from collections.abc import Iterator
from typing import NamedTuple, get_args

from msgspec.structs import replace

from hil.link.ports.address import kind_of
from hil.link.protocols.interface import Context
from hil.link.protocols.modbus.register import ByteOrder, Field, Register
from hil.link.protocols.modbus.settings import ModbusRtuSettings, ModbusSettings, ModbusTcpSettings
from hil.link.protocols.nmea.settings import NmeaSettings
from hil.link.settings import LinkSettings

BAUDS = (115200, 9600, 4800, 38400, 19200, 57600, 230400)


class Variant(NamedTuple):
    settings: LinkSettings
    changes: dict[str, object]  # by key under `link`

    @property
    def cure(self) -> tuple[str, ...]:
        """The changes, as `--set` takes them."""
        words = {key: str(v).lower() if v is True else v for key, v in self.changes.items()}
        return tuple(f"link.{key}={word}" for key, word in words.items())


def other_lines(settings: LinkSettings) -> Iterator[Variant]:
    """Other protocols on this line first, and then each protocol at the other baud rates."""
    kind = kind_of(settings.port)
    others = list(_other_protocols(settings, kind))
    yield from others
    if kind != "serial":
        return
    if settings.order_port:
        yield from _at_other_bauds(Variant(settings, {}), "order_baud", settings.order_line_baud)
    for variant in (Variant(settings, {}), *others):
        yield from _at_other_bauds(variant, "baud", settings.line_baud)
    if isinstance(settings, ModbusRtuSettings):  # whose usual parity is even
        parity = "even" if settings.parity == "none" else "none"
        variant = Variant(replace(settings, parity=parity), {"parity": parity})
        yield variant
        yield from _at_other_bauds(variant, "baud", settings.line_baud)


def other_byte_orders(
    settings: LinkSettings, context: Context, orders_move: bool
) -> Iterator[Variant]:
    """The whole map in each other byte order, and the order's entry alone if it is not always 0."""
    if not isinstance(settings, ModbusSettings):
        return
    layout = settings.layout(context)
    wide = [f for f in (*layout.to_pilot.values(), *layout.from_pilot.values()) if len(f.cells) > 1]
    order = layout.from_pilot.get("order")
    # The opening and closing writes keep their meaning, whatever is tried.
    fixed = replace(
        settings,
        at_start=_with_byte_order(settings.at_start, settings.byte_order),
        at_end=_with_byte_order(settings.at_end, settings.byte_order),
    )
    for other in get_args(ByteOrder):
        if other != settings.byte_order and any(f.entry.byte_order is None for f in wide):
            yield Variant(replace(fixed, byte_order=other), {"byte_order": other})
        if orders_move and order in wide and other != order.byte_order:
            registers = settings.entries | {"order": replace(order.entry, byte_order=other)}
            alone = replace(fixed, registers=registers, default_map=bool(layout.reserved))
            yield Variant(alone, _order_entry_changes(settings, order.entry, other))


def _order_entry_changes(settings: ModbusSettings, entry: Register, to: str) -> dict[str, object]:
    changes: dict[str, object] = {"registers.order.byte_order": to}
    if "order" not in settings.entries:
        changes |= {"registers.order.address": entry.address, "registers.order.type": entry.type}
        changes["default_map"] = True
    return changes


def _with_byte_order(writes: list[Register], usual: ByteOrder) -> list[Register]:
    return [replace(entry, byte_order=Field(entry, usual).byte_order) for entry in writes]


def _other_protocols(settings: LinkSettings, kind: str) -> Iterator[Variant]:
    if kind not in ("serial", "tcp") or settings.order_port or settings.listens:
        return
    others: list[LinkSettings] = [NmeaSettings()]
    for modbus in (ModbusTcpSettings, ModbusRtuSettings) if kind == "tcp" else (ModbusRtuSettings,):
        # This map only reads: nobody has said that the device's registers may be written.
        others.append(modbus(registers={"order": Register(address=102, type="f32")}))
    line = {key: getattr(settings, key) for key in ("port", "baud", "parity", "stop_bits")}
    for other in others:
        if other.protocol != settings.protocol:
            yield Variant(replace(other, **line), {"protocol": other.protocol})


def _at_other_bauds(variant: Variant, key: str, tried: int | None) -> Iterator[Variant]:
    for baud in BAUDS:
        if baud != tried:
            yield Variant(replace(variant.settings, **{key: baud}), variant.changes | {key: baud})
