"""The end of a Modbus link that answers: the emulator by default, or else the bench."""

import math
from abc import abstractmethod
from array import array
from collections.abc import Iterable
from itertools import groupby

from hil.link.protocols.interface import Side
from hil.link.protocols.modbus.exchange import FUNCTION_TABLES, decode_request, pack_values
from hil.link.protocols.modbus.framing import BROADCAST, ModbusFrame, Reject
from hil.link.protocols.modbus.register import (
    Memory,
    RegisterField,
    Table,
    describe,
    new_memory,
    table_of,
)
from hil.link.protocols.modbus.register_map import ModbusKeys

_ILLEGAL_FUNCTION, _ILLEGAL_ADDRESS, _ILLEGAL_VALUE = 1, 2, 3
_WRITE_FUNCTIONS = (5, 6, 15, 16)
_NOISE_BYTES = 64


class _ModbusException(Exception):
    def __init__(self, code: int, why: str) -> None:
        self.code, self.why = code, why


class ModbusServer(Side):
    """Serves a map. Unmapped addresses between its entries read as 0 and take writes."""

    def __init__(
        self,
        settings: ModbusKeys,
        own: Iterable[RegisterField],
        written: Iterable[RegisterField],
        reject: Reject,
    ) -> None:
        self.memory: Memory = new_memory()
        self._unit = settings.unit
        self._reject = reject
        self._framing = settings.framing(True, reject)
        self._gap_s = 0.0 if self._framing.numbered else settings.line.gap_s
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
        """The client has read these cells."""

    def _ignored(self, why: str) -> None:
        """A good request could not be used, and the client is not told."""

    def receive(self, data: bytes, now: float) -> bytes:
        frames = self._framing.feed(data, now)
        self._unframed = 0 if frames else self._unframed + len(data)
        if self._unframed > _NOISE_BYTES and not self._found and not self._framing.numbered:
            self._unframed = 0
            self._reject("noise", "Bytes came, but no request. Check link.baud and link.parity.")
        replies = []
        for frame in frames:
            if frame.unit == BROADCAST and not self._framing.numbered:
                self._apply_broadcast(frame.body, now)
            elif self._is_for_us(frame):
                replies.append(self._answer(frame, now))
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
        return self._framing.sending(self._reply)

    def _apply_broadcast(self, body: bytes, now: float) -> None:
        if body[0] not in _WRITE_FUNCTIONS:
            return
        try:
            self._serve(body, now)
        except _ModbusException as refusal:  # it may be meant for other units, so it is no reject
            self._ignored(f"A broadcast of function {body[0]} was not applied: {refusal.why}.")

    def _is_for_us(self, frame: ModbusFrame) -> bool:
        if frame.unit == self._unit or (self._framing.numbered and frame.unit in (0, 255)):
            self._found = True
            return True
        if not self._found:  # after that, other units are the normal traffic of a shared line
            asks = f"The autopilot asks for unit {frame.unit}, and link.unit is {self._unit}."
            self._reject("wrong unit", asks)
        return False

    def _answer(self, frame: ModbusFrame, now: float) -> bytes:
        try:
            reply = self._serve(frame.body, now)
        except _ModbusException as refusal:
            reply = bytes([frame.body[0] | 0x80, refusal.code])
            self._reject(
                "exception",
                f"The autopilot's function {frame.body[0]} got exception {refusal.code}: "
                f"{refusal.why}.",
            )
        return self._framing.wrap(frame.transaction, frame.unit, reply)

    def _serve(self, body: bytes, now: float) -> bytes:
        if body[0] not in FUNCTION_TABLES:
            served = ", ".join(map(str, sorted(FUNCTION_TABLES)))
            raise _ModbusException(_ILLEGAL_FUNCTION, f"the functions served are {served}")
        if not (request := decode_request(body)):
            raise _ModbusException(_ILLEGAL_VALUE, "its counts or values are not valid")
        for cells in filter(None, (request.write, request.read)):
            self._check_served(cells)
        if write := request.write:
            if not self._read_only.isdisjoint(write):
                why = f"it wrote {describe(write)}, which it may only read"
                raise _ModbusException(_ILLEGAL_ADDRESS, why)
            self.memory[write.start : write.stop] = array("H", request.values)
            self._written(write, now)
        if not (read := request.read):
            return body[:5]
        values = self.memory[read.start : read.stop]
        self._read(read)
        return body[:1] + pack_values(request.function, values)

    def _check_served(self, cells: range) -> None:
        served = self._served.get(table := table_of(cells), range(0))
        if cells[0] not in served or cells[-1] not in served:
            has = describe(served) if served else f"no {table} address"
            raise _ModbusException(
                _ILLEGAL_ADDRESS,
                f"it asked for {describe(cells)}, and the map has {has}. Addresses count from 0, "
                "so a PLC's 40001 is usually address 0",
            )


def _extents(cells: set[int]) -> dict[Table, range]:
    """For each table in use, the cells from its first in use to its last."""
    tables = groupby(sorted(cells), lambda cell: table_of(range(cell, cell)))
    return {table: range((used := list(group))[0], used[-1] + 1) for table, group in tables}
