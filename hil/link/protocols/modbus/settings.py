"""Modbus RTU and Modbus TCP: their checks, their sides, and how to recognise them."""

import math
import re

from msgspec import ValidationError

from hil.base.errors import SettingError, Unperformable
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.protocols.interface import (
    STEERING_CHANNEL,
    Autopilot,
    BenchSide,
    Context,
    DeviceSide,
    OneMessage,
)
from hil.link.protocols.modbus import checks
from hil.link.protocols.modbus.bench_client import BenchClient
from hil.link.protocols.modbus.bench_server import BenchServer
from hil.link.protocols.modbus.device import DeviceClient, DeviceServer
from hil.link.protocols.modbus.exchange import LineTiming, Request
from hil.link.protocols.modbus.framing import Framing, Reject, TcpFraming
from hil.link.protocols.modbus.register import Register
from hil.link.protocols.modbus.register_map import ORDER_ADDRESS, ModbusKeys, as_write
from hil.link.protocols.modbus.rtu_framing import RtuFraming, whole_frame_size
from hil.link.settings import NoOrderCause, Rounding

_FUNCTION = rb"[\x01-\x06\x0f\x10\x17\x81-\x86\x8f\x90\x97]"
_RTU_START = re.compile(rb"(?=[\x01-\xf7]" + _FUNCTION + rb")")
_TCP_HEADER = re.compile(rb"(?=\0\0\0([\x03-\xfe])." + _FUNCTION + rb")", re.DOTALL)
_USUAL_BAUDS = (1200, 2400, 4800, 9600, 19200, 38400, 57600, 115200, 230400, 460800, 921600)


class ModbusSettings(ModbusKeys, kw_only=True):
    """Keys of both kinds of Modbus."""

    binary = True

    def check(self) -> None:
        super().check()
        if self.order_port is not None:
            raise SettingError("link.order_port", "does not apply: Modbus answers on link.port.")
        checks.check_entries(self)

    @property
    def rounding(self) -> Rounding:
        return Rounding(1e-7, 1e-7 / 60)  # 32-bit floats are as good as exact

    def check_trial(self, context: Context) -> None:
        layout = self.layout(context)
        checks.check_layout(self, layout, context)
        checks.check_steering(self, layout)
        checks.check_carries(self, layout, context)

    def latest_time_s(self, context: Context) -> float:
        if not (time := self.layout(context).to_pilot.get("time")):
            return 0.0
        return min(time.span[1], 2**24 if time.type == "f32" else math.inf) / 1000  # to the ms

    def check_message(self, key: str, message: OneMessage) -> None:
        if isinstance(message, str):
            example = "{ address = 7, value = 1 }"
            raise Unperformable(key, f"is a line, and Modbus takes a write, such as {example}.")
        try:
            checks.check_write(key, as_write(message), self)
        except ValidationError as error:
            raise SettingError(key, f"is not a register write: {error}.") from None

    def explain_no_order(self, heard: bytes, inbox: Inbox) -> NoOrderCause | None:
        if self.role == "client" or inbox.rejected_messages or inbox.echo_trouble:
            return None
        given = self.entries.get("order")
        address = given.address if isinstance(given, Register) else ORDER_ADDRESS
        place = f", which is at address {address}" * (STEERING_CHANNEL in inbox.in_force)
        text = (
            f"The autopilot sends requests, but none writes the order{place}. "
            "Check link.registers, and that it is engaged."
        )
        return NoOrderCause("only-reads", [text, *inbox.hints.values()])

    def bench_side(self, context: Context, inbox: Inbox, faults: LinkFaults) -> BenchSide:
        side = BenchClient if self.role == "client" else BenchServer
        return side(self, context, inbox, faults)

    def device_side(self, context: Context, autopilot: Autopilot) -> DeviceSide:
        side = DeviceServer if self.role == "client" else DeviceClient
        return side(self, context, autopilot)


class ModbusTcpSettings(ModbusSettings, kw_only=True):
    """Modbus TCP."""

    display_name = "Modbus TCP"
    transport = "tcp"

    protocol: str = "modbus-tcp"
    """The protocol."""

    @classmethod
    def recognises(cls, heard: bytes) -> bool:
        """There is no checksum, so a header must at least give the length that is left."""
        return any(at.start() + 4 + at[1][0] == len(heard) for at in _TCP_HEADER.finditer(heard))

    def check(self) -> None:
        super().check()
        if self.frame_gap_s and self.role == "server":
            raise SettingError("link.frame_gap_s", "does not apply to a Modbus TCP server.")

    @property
    def listens(self) -> bool:
        return self.role == "server" or self.listen

    def framing(self, serving: bool, reject: Reject) -> Framing:
        return TcpFraming(serving, reject)


class ModbusRtuSettings(ModbusSettings, kw_only=True):
    """Modbus RTU, on a serial line or through a gateway that passes its bytes."""

    display_name = "Modbus RTU"

    protocol: str = "modbus-rtu"
    """The protocol."""
    adapter_echo: bool = False
    """The RS-485 adapter returns what is sent. The bench finds that out by itself, unless the
    first request uses function 5 or 6."""

    @classmethod
    def recognises(cls, heard: bytes) -> bool:
        """Noise passes a CRC now and then, so one frame counts only if it came last."""
        data = heard[-512:]
        starts = (match.start() for match in _RTU_START.finditer(data))
        ends = [start + size for start in starts if (size := whole_frame_size(data[start:]))]
        return len(ends) > 1 or any(end >= len(data) - 1 for end in ends)

    def check(self) -> None:
        super().check()
        if not 1 <= self.unit <= 247:
            raise SettingError("link.unit", f"is {self.unit}. On RTU it must be 1 to 247.")

    def check_trial(self, context: Context) -> None:
        super().check_trial(context)
        if self.line_baud and self.role == "client" and not context.lockstep:
            self._check_budget(self.exchange(self.layout(context)), self.update_period_s(context))

    def line_faults(self, context: Context) -> tuple[str, ...]:
        return ("traffic",) * (self.role == "client")

    @property
    def corrupts_on_wire(self) -> bool:
        return self.role == "client"

    def _check_budget(self, exchange: list[Request], period_s: float) -> None:
        takes_s = self.line.time_for(exchange)
        if takes_s <= period_s:
            return
        max_hz = math.floor(10 / takes_s) / 10
        bauds = [
            baud for baud in _USUAL_BAUDS if self._line_at(baud).time_for(exchange) <= period_s
        ]
        faster = f", or link.baud to {bauds[0]} or more" if bauds else ""
        raise SettingError(
            "link.baud",
            f"at {self.line_baud} baud one exchange takes {takes_s * 1000:.1f} ms with its gaps, "
            f"so {1 / period_s:g} Hz does not fit. Set link.poll_hz or loop.rate_hz to "
            f"{max_hz or 0.99 / takes_s:.4g} or less{faster}.",
        )

    @property
    def line(self) -> LineTiming:
        baud = self.line_baud
        return self._line_at(baud) if baud else super().line

    def _line_at(self, baud: int) -> LineTiming:
        gap_s = max(3.5 * 11 / baud, 0.00175) if self.frame_gap_s is None else self.frame_gap_s
        return LineTiming(self.character_bits / baud, gap_s)

    def framing(self, serving: bool, reject: Reject) -> Framing:
        return RtuFraming(serving, reject, self.unit, self.adapter_echo)
