"""Looks for settings near the given ones, under which a silent or garbled device answers."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, get_args

from msgspec.structs import replace

from hil.base.errors import PortError
from hil.diagnose.probe import WiringProbe
from hil.diagnose.steering import is_proportional
from hil.link.link_diagnosis import detect_protocol, recognisable_protocols
from hil.link.protocols.interface import Context
from hil.link.protocols.modbus.client import NO_REPLY
from hil.link.protocols.modbus.register import ByteOrder, Register, RegisterField
from hil.link.protocols.modbus.register_map import ORDER_ADDRESS
from hil.link.protocols.modbus.settings import ModbusRtuSettings, ModbusSettings, ModbusTcpSettings
from hil.link.protocols.nmea.settings import NmeaSettings
from hil.link.settings import LinkSettings

BAUDS = (115200, 9600, 4800, 38400, 19200, 57600, 230400)
QUICK_TRY_S = 0.18
SLOW_TRY_S = 1.2  # an autopilot that speaks unasked does so at least once a second
MIN_NOISE_BYTES = 12
FRAME_GAPS_S = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
GAP_MARGIN = 1.25


class Variant(NamedTuple):
    settings: LinkSettings
    changes: dict[str, object]  # by key under `link`

    @property
    def fix(self) -> tuple[str, ...]:
        """The changes, as `--set` takes them."""
        words = {key: str(v).lower() if v is True else v for key, v in self.changes.items()}
        return tuple(f"link.{key}={word}" for key, word in words.items())


def other_lines(settings: LinkSettings) -> Iterator[Variant]:
    """Other protocols on this line first, and then each protocol at the other baud rates."""
    kind = settings.port_kind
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
    return [replace(entry, byte_order=RegisterField(entry, usual).byte_order) for entry in writes]


def _other_protocols(settings: LinkSettings, kind: str) -> Iterator[Variant]:
    if kind not in ("serial", "tcp") or settings.order_port or settings.listens:
        return
    others: list[LinkSettings] = [NmeaSettings()]
    for modbus in (ModbusTcpSettings, ModbusRtuSettings) if kind == "tcp" else (ModbusRtuSettings,):
        # This map only reads: nobody has said that the device's registers may be written.
        others.append(modbus(registers={"order": Register(address=ORDER_ADDRESS, type="f32")}))
    line = {key: getattr(settings, key) for key in ("port", "baud", "parity", "stop_bits")}
    for other in others:
        if other.protocol != settings.protocol:
            yield Variant(replace(other, **line), {"protocol": other.protocol})


def _at_other_bauds(variant: Variant, key: str, tried: int | None) -> Iterator[Variant]:
    for baud in BAUDS:
        if baud != tried:
            yield Variant(replace(variant.settings, **{key: baud}), variant.changes | {key: baud})


def search(probe: WiringProbe, settings: LinkSettings) -> Variant | None:
    """A variant under which the device is understood. Its changes are those that were needed."""
    heard_noise, undecided = detect_protocol(probe.heard) == "noise", []
    for variant in other_lines(settings):
        if found := _try(probe, variant, QUICK_TRY_S):
            return found
        if variant.settings.protocol == settings.protocol and not is_garbled(probe):
            undecided.append(variant)
    for variant in undecided if heard_noise else ():
        if found := _try(probe, variant, SLOW_TRY_S):
            return found
    return None


def find_byte_order(probe: WiringProbe) -> Variant | None:
    """The probe is left with the settings that it had."""
    settings, found = probe.settings, None
    orders_move = probe.inbox.rejected_messages or any(order for _, order in probe.orders)
    for variant in other_byte_orders(settings, probe.context, orders_move):
        probe.switch(variant.settings)
        if probe.connect(0.5):
            probe.start_ship_time()
            if is_proportional(probe):
                found = variant
                break
    if probe.settings is not settings:
        probe.switch(settings)
    return found


def find_frame_gap(probe: WiringProbe) -> Variant | None:
    """The pause that a Modbus server needs, if it answers some requests and loses others."""
    settings = probe.settings
    if not (
        isinstance(settings, ModbusSettings) and probe.heard and probe.inbox.rejected[NO_REPLY]
    ):
        return None
    given_s, found = settings.line.gap_s, None
    # With the given gap first, so that a loss by chance is not put down to it.
    if _loses_requests(probe, settings, given_s):
        gaps_s = (
            s for s in FRAME_GAPS_S if s > given_s and not _loses_requests(probe, settings, s)
        )
        if gap_s := round(GAP_MARGIN * next(gaps_s, 0.0), 4):
            found = Variant(replace(settings, frame_gap_s=gap_s), {"frame_gap_s": gap_s})
    probe.switch(settings)
    return found


def _loses_requests(probe: WiringProbe, settings: ModbusSettings, gap_s: float) -> bool:
    timeout_s = min(settings.reply_timeout_s, 0.3)
    probe.switch(replace(settings, frame_gap_s=gap_s, reply_timeout_s=timeout_s))
    probe.handshake.listen(gap_s)
    probe.talk(3 * timeout_s + 6 * gap_s, until=lambda: NO_REPLY in probe.inbox.rejected)
    return NO_REPLY in probe.inbox.rejected


def _try(probe: WiringProbe, variant: Variant, seconds: float) -> Variant | None:
    settings = variant.settings
    seconds += settings.line_time_s(50 if settings.binary else 180)  # the bytes of one exchange
    with suppress(PortError):  # a server may hang up on a foreign protocol, or a driver refuse
        probe.switch(settings)
        is_up = probe.connect(seconds, give_up=lambda: not settings.binary and is_garbled(probe))
        detected = "nothing" if probe.heard_itself else detect_protocol(probe.heard)
        if is_up or detected == settings.protocol:
            return variant
        if detected in recognisable_protocols():
            return Variant(settings, variant.changes | {"protocol": detected})
    return None


def is_garbled(probe: WiringProbe) -> bool:
    return len(probe.heard) >= MIN_NOISE_BYTES and detect_protocol(probe.heard) == "noise"
