"""The end of a Modbus link that answers: the emulator by default, or else the bench."""

import math
import struct
from abc import abstractmethod
from array import array
from collections.abc import Iterable, Sequence

from pymodbus.constants import ExcCodes
from pymodbus.exceptions import ModbusIOException
from pymodbus.pdu import DecodePDU, ExceptionResponse, ModbusPDU
from pymodbus.pdu.register_message import ReadWriteMultipleRegistersRequest

from hil.link.protocols.interface import Side
from hil.link.protocols.modbus.exchange import READ_FUNCTIONS
from hil.link.protocols.modbus.framing import Complain, Frame
from hil.link.protocols.modbus.register import (
    ADDRESSES,
    TABLES,
    Field,
    Memory,
    Table,
    cells_at,
    describe,
    new_memory,
)
from hil.link.protocols.modbus.settings import ModbusSettings

_TABLES: dict[int, Table] = {function: table for table, function in READ_FUNCTIONS.items()}
_TABLES |= {5: "coil", 15: "coil", 6: "holding", 16: "holding", 23: "holding"}
_NOISE_BYTES = 64


class _Refusal(Exception):
    def __init__(self, code: ExcCodes, why: str) -> None:
        self.code, self.why = code, why


class Server(Side):
    """Serves a map. Unmapped addresses between its entries read as 0 and take writes."""

    def __init__(
        self,
        settings: ModbusSettings,
        own: Iterable[Field],
        written: Iterable[Field],
        complain: Complain,
    ) -> None:
        self.memory: Memory = new_memory()
        self._unit = settings.unit
        self._gap_s = settings.line.gap_s
        self._complain = complain
        self._framing = settings.framing(True, complain)
        own_cells = {cell for field in own for cell in field.cells}
        written_cells = {cell for field in written for cell in field.cells}
        self._read_only = own_cells - written_cells
        self._served = _extents(own_cells | written_cells)
        self._reply = b""
        self._found = False
        self._unframed = 0

    @abstractmethod
    def _written(self, cells: range, now: float) -> None:
        """The client has written these cells."""

    def _read(self, cells: range) -> None:
        """The client is reading these cells."""

    def receive(self, data: bytes, now: float) -> bytes:
        frames = self._framing.feed(data, now)
        self._unframed = 0 if frames else self._unframed + len(data)
        if self._unframed > _NOISE_BYTES and not self._found and not self._framing.numbered:
            self._unframed = 0
            self._complain("noise", "Bytes came, but no request. Check link.baud and link.parity.")
        replies = [self._answer(frame, now) for frame in frames if self._is_for_us(frame)]
        if not replies:
            return b""
        # A serial client has one request open, so it has given up all but the last.
        self._reply = b"".join(replies) if self._framing.numbered else replies[-1]
        self.wake_at = now + self._gap_s
        return self.wake(now)

    def wake(self, now: float) -> bytes:
        if now < self.wake_at:
            return b""
        self.wake_at = math.inf
        self._framing.sending(self._reply)
        return self._reply

    def _is_for_us(self, frame: Frame) -> bool:
        if frame.unit == self._unit or (self._framing.numbered and frame.unit in (0, 255)):
            self._found = True
            return True
        if not self._found:  # after that, other units are the normal traffic of a shared line
            asks = f"The controller asks for unit {frame.unit}, and link.unit is {self._unit}."
            self._complain("wrong unit", asks)
        return False

    def _answer(self, frame: Frame, now: float) -> bytes:
        try:
            reply = self._serve(self._decode(frame.body), now)
        except _Refusal as refusal:
            reply = ExceptionResponse(frame.body[0], refusal.code)
            self._complain(
                "exception",
                f"The controller's function {frame.body[0]} got exception {refusal.code:d}: "
                f"{refusal.why}.",
            )
        reply.dev_id, reply.transaction_id = frame.unit, frame.transaction
        return self._framing.wrap(reply)

    def _decode(self, body: bytes) -> ModbusPDU:
        if body[0] not in _TABLES:
            served = ", ".join(map(str, sorted(_TABLES)))
            raise _Refusal(ExcCodes.ILLEGAL_FUNCTION, f"the functions served are {served}")
        try:
            request = self._framing.decoder.decode(body)
            # Counts that disagree with the data do not survive a round trip.
            if request.x_encode() == body[1:] and _counts_agree(request):
                return request
        except (ModbusIOException, ValueError, struct.error):
            pass
        raise _Refusal(ExcCodes.ILLEGAL_VALUE, "its counts or values are not valid")

    def _serve(self, request: ModbusPDU, now: float) -> ModbusPDU:
        table = _TABLES[request.function_code]
        values: Sequence[int]
        if isinstance(request, ReadWriteMultipleRegistersRequest):
            values = request.write_registers
            write = self._cells(table, request.write_address, len(values))
            read = self._cells(table, request.read_address, request.read_count)
        elif values := request.registers or request.bits:
            write, read = self._cells(table, request.address, len(values)), range(0)
        else:
            write, read = range(0), self._cells(table, request.address, request.count)
        reply = DecodePDU.pdu_table[request.function_code][1]()
        if write:
            self._write(write, values, now)
            reply.address, reply.count = request.address, len(write)
        if read:
            self._read(read)
            values = self.memory[read.start : read.stop]
        reply.registers, reply.bits = values, [bool(value) for value in values]
        return reply

    def _cells(self, table: Table, address: int, count: int) -> range:
        cells, served = cells_at(table, address, count), self._served[table]
        if cells[0] not in served or cells[-1] not in served:
            has = describe(served) if served else f"no {table} address"
            raise _Refusal(
                ExcCodes.ILLEGAL_ADDRESS,
                f"it asked for {describe(cells)}, and the map has {has}. Addresses count from 0, "
                "so a controller's 40001 is usually address 0",
            )
        return cells

    def _write(self, cells: range, values: Sequence[int], now: float) -> None:
        if not self._read_only.isdisjoint(cells):
            why = f"it wrote {describe(cells)}, where the map has values for it to read"
            raise _Refusal(ExcCodes.ILLEGAL_ADDRESS, why)
        self.memory[cells.start : cells.stop] = array("H", values)
        self._written(cells, now)


def _counts_agree(request: ModbusPDU) -> bool:
    if isinstance(request, ReadWriteMultipleRegistersRequest):
        return request.write_count == len(request.write_registers)
    return request.function_code != 16 or 0 < request.count == len(request.registers)


def _extents(cells: set[int]) -> dict[Table, range]:
    """For each table, the cells from the first in use to the last."""
    extents = {}
    for table in TABLES:
        whole = cells_at(table, 0, ADDRESSES)
        used = [cell for cell in cells if cell in whole]
        extents[table] = range(min(used), max(used) + 1) if used else range(0)
    return extents
