"""The `[link]` keys of Modbus RTU and Modbus TCP."""

import math
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta

from hil.base.errors import SettingError
from hil.base.settings import NotNegative, Positive
from hil.link.protocols.interface import BenchSide, Context, DeviceSide, Pilot
from hil.link.protocols.modbus import checks
from hil.link.protocols.modbus.exchange import (
    Line,
    Request,
    WriteFunction,
    combine,
    plan_reads,
    plan_writes,
)
from hil.link.protocols.modbus.register import ByteOrder, Field, Register, new_memory
from hil.link.protocols.modbus.register_map import (
    FROM_PILOT,
    KNOWN_SIGNALS,
    RegisterMap,
    lay_out,
    places_an_order,
)
from hil.link.settings import LinkSettings, Rounding

if TYPE_CHECKING:
    from hil.link.faults import LinkFaults
    from hil.link.inbox import Inbox
    from hil.link.protocols.modbus.framing import Complain, Framing

_USUAL_BAUDS = (1200, 2400, 4800, 9600, 19200, 38400, 57600, 115200, 230400, 460800, 921600)


class ModbusSettings(LinkSettings, kw_only=True):
    """Keys of both kinds of Modbus."""

    role: Literal["client", "server"] = "client"
    """The bench's role. As `client` it writes the state and reads the order; as `server` the
    controller polls it."""
    unit: Annotated[int, Meta(ge=0, le=255)] = 1
    """The server's unit number: 1 to 247 on RTU."""
    registers: dict[str, Register | bool] = {}
    """The map, by name. One that places an order replaces the default map, and any other amends
    it. `false` leaves an entry out."""
    default_map: bool = False
    """Keep the default map's other entries even though `registers` places an order."""
    byte_order: ByteOrder = "ABCD"
    """Of the 32-bit entries. `ABCD` has the high word first, and `CDAB` the low word."""
    write_function: WriteFunction = 16
    """How the client writes: 16 for blocks, 23 to write and read in one request, or 6 for one
    register at a time."""
    read_gap: Annotated[int, Meta(ge=0, le=123)] = 0
    """How many unmapped addresses one read may span, to save requests. A write spans none."""
    poll_hz: Positive | None = None
    """How often the state is sent, if less often than every tick."""
    reply_timeout_s: Positive = 1.0
    """How long the client waits for a reply."""
    at_start: list[Register] = []
    """Writes to make before the trial, each with an address and a value."""
    at_end: list[Register] = []
    """Writes to make after the trial, also after Ctrl-C."""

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
        checks.check_layout(self, layout)
        checks.check_steering(self, layout)
        checks.check_carries(self, layout, context)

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

    def bench_side(self, context: Context, inbox: "Inbox", faults: "LinkFaults") -> BenchSide:
        from hil.link.protocols.modbus.bench import BenchClient, BenchServer

        side = (BenchClient if self.role == "client" else BenchServer)(self, context, inbox, faults)
        side.messages = side._framing.messages = []
        return side

    def device_side(self, context: Context, pilot: Pilot) -> DeviceSide:
        from hil.link.protocols.modbus.device import DeviceClient, DeviceServer

        side = DeviceServer if self.role == "client" else DeviceClient
        return side(self, context, pilot)

    @property
    def binary(self) -> bool:
        return True

    @property
    def entries(self) -> dict[str, Register | bool]:
        return {name.strip().lower(): entry for name, entry in self.registers.items()}

    def layout(self, context: Context) -> RegisterMap:
        entries = self.entries
        over_default = self.default_map or not places_an_order(entries)
        if self.setpoint != "bench":
            entries["setpoint"] = False
        return lay_out(entries, context, self.byte_order, over_default=over_default)

    def exchange(self, layout: RegisterMap) -> list[Request]:
        """The requests with which the bench, as client, sends a state and gets an order."""
        writes = plan_writes(layout.to_pilot.values(), layout.cue, self.write_function)
        reads = self.reads(layout)
        return combine(writes, reads) if self.write_function == 23 else writes + reads

    def reads(self, layout: RegisterMap) -> list[Request]:
        return plan_reads(layout.from_pilot.values(), layout.proof, self.read_gap, layout.reserved)

    def command_fields(self) -> list[Field]:
        return [Field(entry, self.byte_order) for entry in self.at_start + self.at_end]

    def commands(self, writes: list[Register]) -> list[Request]:
        """The requests that make these writes, in the order given."""
        requests = []
        for entry in writes:
            field, memory = Field(entry, self.byte_order), new_memory()
            field.put(memory, entry.value or 0)
            for request in plan_writes([field], None, self.write_function):
                requests.append(request._replace(values=[memory[c] for c in request.write]))
        return requests

    @property
    def line(self) -> Line:
        return Line()

    def framing(self, serving: bool, complain: "Complain") -> "Framing":
        raise NotImplementedError


class ModbusTcpSettings(ModbusSettings, kw_only=True):
    """Modbus TCP."""

    protocol: str = "modbus-tcp"
    """The protocol."""

    @property
    def transport(self) -> Literal["tcp"]:
        return "tcp"

    @property
    def listens(self) -> bool:
        return self.role == "server"

    def framing(self, serving: bool, complain: "Complain") -> "Framing":
        from hil.link.protocols.modbus.framing import TcpFraming

        return TcpFraming(serving, complain)


class ModbusRtuSettings(ModbusSettings, kw_only=True):
    """Modbus RTU, on a serial line or through a gateway that passes its bytes."""

    protocol: str = "modbus-rtu"
    """The protocol."""
    frame_gap_s: NotNegative | None = None
    """The silence before each frame: 3.5 characters, and at least 1.75 ms, if not given. A board
    on native USB needs none."""
    adapter_echo: bool = False
    """The RS-485 adapter returns what is sent. The bench finds that out by itself, unless the
    first request uses function 5 or 6."""

    def check(self) -> None:
        super().check()
        if not 1 <= self.unit <= 247:
            raise SettingError("link.unit", f"is {self.unit}. On RTU it must be 1 to 247.")

    def check_trial(self, context: Context) -> None:
        super().check_trial(context)
        if self.line_baud and self.role == "client" and not context.lockstep:
            self._check_budget(self.exchange(self.layout(context)), self.update_period_s(context))

    def _check_budget(self, exchange: list[Request], period_s: float) -> None:
        takes_s = self.line.time_for(exchange)
        if takes_s <= period_s:
            return
        most_hz = math.floor(10 / takes_s) / 10
        bauds = [
            baud for baud in _USUAL_BAUDS if self._line_at(baud).time_for(exchange) <= period_s
        ]
        faster = f", or link.baud to {bauds[0]} or more" if bauds else ""
        raise SettingError(
            "link.baud",
            f"at {self.line_baud} baud one exchange takes {takes_s * 1000:.1f} ms with its gaps, "
            f"so {1 / period_s:g} Hz does not fit. Set link.poll_hz or loop.rate_hz to "
            f"{most_hz or 0.99 / takes_s:.4g} or less{faster}.",
        )

    @property
    def line(self) -> Line:
        return self._line_at(self.line_baud) if self.line_baud else Line(0, self.frame_gap_s or 0)

    def _line_at(self, baud: int) -> Line:
        gap_s = max(3.5 * 11 / baud, 0.00175) if self.frame_gap_s is None else self.frame_gap_s
        return Line(self.character_bits / baud, gap_s)

    def framing(self, serving: bool, complain: "Complain") -> "Framing":
        from hil.link.protocols.modbus.framing import RtuFraming

        return RtuFraming(serving, complain, self.unit, self.adapter_echo)
