"""The bench's end of a Modbus link, as the server."""

import math
from array import array
from collections import deque
from collections.abc import Sequence

from hil.base.state import State
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.protocols.interface import BenchSide, Context, OneMessage
from hil.link.protocols.modbus.bench_data import OrderReader, StateWriter
from hil.link.protocols.modbus.exchange import Request
from hil.link.protocols.modbus.register import RegisterField, describe
from hil.link.protocols.modbus.register_map import ModbusKeys, as_write
from hil.link.protocols.modbus.server import ModbusServer

_UNREAD_S = 3.0  # of ship time


class BenchServer(ModbusServer, BenchSide):
    """Holds the newest state for the controller to read, and takes the orders that it writes."""

    def __init__(
        self, settings: ModbusKeys, context: Context, inbox: Inbox, faults: LinkFaults
    ) -> None:
        layout = settings.layout(context)
        own = [*layout.to_pilot.values(), *settings.command_fields(context)]
        super().__init__(settings, own, layout.from_pilot.values(), inbox.reject)
        self.messages = self._framing.messages = []
        self._settings, self._inbox = settings, inbox
        self._writer = StateWriter(settings, context, inbox, faults)
        self._reader = OrderReader(settings, context, layout, inbox)
        self._incoming = list(layout.from_pilot.values())
        self._orders = set(layout.orders.values())
        self._echo = layout.from_pilot.get("echo")
        self._freshness = {layout.freshness} if layout.freshness else set()
        self._never_written = self._orders | self._freshness
        self._half_written: set[int] = set()
        self._unread: set[int] = set()
        self._once: deque[Request] = deque()
        self._time_s, self._overdue_s = 0.0, math.inf

    def send(self, messages: Sequence[OneMessage], now: float) -> bytes:
        self._once += self._settings.requests(map(as_write, messages))
        self._store_next_command()
        return b""

    def offer(self, state: State, now: float) -> bytes:
        self._time_s = state.time
        if state.time > self._overdue_s:
            self._overdue_s, cell = math.inf, min(self._unread)
            self._inbox.command_lost(
                f"The autopilot never read {describe(range(cell, cell + 1))}, which holds a "
                "command. Make it read that in each cycle, or check the command's address."
            )
        if self._writer.offer(state):
            self._writer.store(self.memory)
        return b""

    def begin(self, now: float) -> bytes:
        self._store_commands(self._settings.requests(self._settings.at_start))
        return b""

    def end(self, now: float) -> bytes:
        commands = self._settings.requests(self._settings.at_end)
        self._store_commands(commands)
        self._unread |= {cell for command in commands for cell in command.write}
        return b""

    @property
    def finished(self) -> bool:
        return not self._unread and self.wake_at == math.inf

    def _store_commands(self, commands: Sequence[Request]) -> None:
        for command in commands:
            self.memory[command.write.start : command.write.stop] = array("H", command.values)

    def _ignored(self, why: str) -> None:
        self._inbox.hint("broadcast", why)

    def _read(self, cells: range) -> None:
        if self._unread:
            self._unread.difference_update(cells)
            if not self._unread:
                self._overdue_s, self._inbox.lost_command = math.inf, ""
        self._store_next_command()

    def _store_next_command(self) -> None:
        if self._once and not self._unread:  # each stays until the controller has seen it
            self._unread, self._overdue_s = set(self._once[0].write), self._time_s + _UNREAD_S
            self._store_commands([self._once.popleft()])

    def _written(self, cells: range, now: float) -> None:
        done = {field for field in self._incoming if self._completes(field, cells)}
        if self._never_written:
            self._never_written -= done
            self._report_unwritten()
        self._reader.signals(self.memory, done)
        triggers = {self._echo} if self._echo else self._orders | self._freshness
        is_half_written = any(
            cell in self._half_written for field in self._orders for cell in field.cells
        )
        if not (done.isdisjoint(triggers) or is_half_written or self._never_written):
            self._reader.order(self.memory, now)

    def _report_unwritten(self) -> None:
        addresses = sorted(field.entry.address for field in self._never_written)
        trouble = (
            f"The autopilot has not written address {', '.join(map(str, addresses))}. Write the "
            "order and its echo, or set link.registers.echo = false if it has none."
        )
        self._inbox.echo_trouble = trouble if addresses else ""

    def _completes(self, field: RegisterField, cells: range) -> bool:
        """Function 6 writes a 32-bit value in two halves, and half of one is nonsense."""
        hit = [cell for cell in field.cells if cell in cells]
        self._half_written.update(hit)
        if hit and self._half_written.issuperset(field.cells):
            self._half_written.difference_update(field.cells)
            return True
        return False
