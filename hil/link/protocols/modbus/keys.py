"""The `[link]` keys of both kinds of Modbus, and the map and requests that follow from them."""

import math
from typing import Annotated, Literal

from msgspec import Meta

from hil.base.settings import Positive
from hil.link.protocols.interface import Context
from hil.link.protocols.modbus.exchange import (
    LineTiming,
    Request,
    WriteFunction,
    combine,
    plan_reads,
    plan_writes,
)
from hil.link.protocols.modbus.framing import Framing, Reject
from hil.link.protocols.modbus.register import ByteOrder, Field, Register, new_memory
from hil.link.protocols.modbus.register_map import (
    FROM_PILOT,
    KNOWN_SIGNALS,
    RegisterMap,
    lay_out,
    places_an_order,
)
from hil.link.settings import LinkSettings


class ModbusKeys(LinkSettings, kw_only=True):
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
    def line(self) -> LineTiming:
        return LineTiming()

    def framing(self, serving: bool, reject: Reject) -> Framing:
        raise NotImplementedError
