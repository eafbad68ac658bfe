"""Requests: those that carry a map across the link, their bytes, and their time on a line."""

import struct
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from msgspec import Struct

from hil.link.protocols.modbus.register import (
    RegisterField,
    Table,
    address_of,
    cells_at,
    describe,
    table_of,
)

WriteFunction = Literal[16, 23, 6]

READ_FUNCTIONS: dict[Table, int] = {"coil": 1, "discrete": 2, "holding": 3, "input": 4}
MAX_READ, MAX_WRITTEN = 125, 121  # registers in a request, under any function
_NOTHING = range(0)
FUNCTION_TABLES: dict[int, Table] = {function: table for table, function in READ_FUNCTIONS.items()}
FUNCTION_TABLES |= {5: "coil", 15: "coil", 6: "holding", 16: "holding", 23: "holding"}

_BIT_FUNCTIONS = (1, 2, 15)
_COIL_ON = 0xFF00
_READ_LIMITS = {1: 2000, 2: 2000, 3: 125, 4: 125, 23: 125}
_WRITE_LIMITS = {15: 1968, 16: 123, 23: 121}
_SPAN = struct.Struct(">HH")


class Request(Struct, frozen=True, dict=True):
    function: int
    write: range = _NOTHING
    read: range = _NOTHING
    values: Sequence[int] = ()
    """What to write, if not what the memory holds."""

    def __str__(self) -> str:
        parts = (("write", self.write), ("read", self.read))
        what = " and ".join(f"{verb} {describe(cells)}" for verb, cells in parts if cells)
        return f"function {self.function} ({what})"

    @cached_property
    def head(self) -> bytes:
        """The function, and the address and count of what it reads and writes."""
        spans = (_SPAN.pack(address_of(c), len(c)) for c in (self.read, self.write) if c)
        return b"".join([bytes([self.function]), *spans])

    @cached_property
    def head_of_reply(self) -> bytes:
        """To a read: the function, and the count of bytes."""
        return bytes([self.function, self.read_bytes])

    @cached_property
    def read_bytes(self) -> int:
        return (len(self.read) + 7) // 8 if self.function in (1, 2) else 2 * len(self.read)

    @cached_property
    def rtu_bytes(self) -> int:
        """The size of the request and its reply together."""
        count = len(self.write)
        asked = {15: 9 + (count + 7) // 8, 16: 9 + 2 * count, 23: 13 + 2 * count}
        return asked.get(self.function, 8) + (5 + self.read_bytes if self.read else 8)


class LineTiming(NamedTuple):
    """The timing of a serial line. Both are 0 where nothing bounds the speed."""

    byte_s: float = 0.0
    gap_s: float = 0.0

    def time_of(self, request: Request) -> float:
        return request.rtu_bytes * self.byte_s + 2 * self.gap_s

    def time_for(self, requests: Iterable[Request]) -> float:
        return sum(map(self.time_of, requests))


def plan_writes(
    fields: Iterable[RegisterField],
    last: RegisterField | None,
    function: WriteFunction,
    spare: range = _NOTHING,
) -> list[Request]:
    """Requests that write these fields, with `last` in the last, and no other cell but `spare`."""
    blocks = _blocks(fields, MAX_WRITTEN, 0, spare)
    if function == 6:
        blocks = [range(cell, cell + 1) for block in blocks for cell in block]
    blocks.sort(key=lambda block: _holds(block, last))
    register, coil = (6, 5) if function == 6 else (16, 15)
    return [Request(coil if table_of(block) == "coil" else register, block) for block in blocks]


def plan_reads(
    fields: Iterable[RegisterField], first: RegisterField | None, gap: int, spare: range = _NOTHING
) -> list[Request]:
    """Requests that read these fields, with `first` in the first, so that none is older."""
    blocks = _blocks(fields, MAX_READ, gap, spare)
    blocks.sort(key=lambda block: not _holds(block, first))
    return [Request(READ_FUNCTIONS[table_of(block)], read=block) for block in blocks]


def _holds(block: range, field: RegisterField | None) -> bool:
    return field is not None and any(cell in block for cell in field.cells)


def _blocks(fields: Iterable[RegisterField], max_size: int, gap: int, spare: range) -> list[range]:
    blocks: list[range] = []
    for cells in sorted((field.cells for field in fields), key=lambda cells: cells.start):
        if blocks and table_of(blocks[-1]) == table_of(cells):
            joined, between = range(blocks[-1].start, cells.stop), range(blocks[-1].stop, cells[0])
            bridged = len(between) <= gap or (between[0] in spare and between[-1] in spare)
            if bridged and len(joined) <= max_size:
                blocks[-1] = joined
                continue
        blocks.append(cells)
    return blocks


def encode_request(request: Request, values: Sequence[int]) -> bytes:
    """A write is acknowledged with the first five of these bytes."""
    function, write = request.function, request.write
    if function in (5, 6):
        value = values[0] * (_COIL_ON if function == 5 else 1)
        return struct.pack(">BHH", function, address_of(write), value)
    return request.head + pack_values(function, values) if write else request.head


@lru_cache(8)  # a client repeats its reads
def decode_request(body: bytes) -> Request | None:
    """None if its counts or values are not valid."""
    function, table = body[0], FUNCTION_TABLES[body[0]]
    try:
        address, number = _SPAN.unpack_from(body, 1)
        cells = cells_at(table, address, number)
        if function in (5, 6):
            value = number if function == 6 else number // _COIL_ON
            request = Request(function, cells_at(table, address, 1), values=[value])
        elif function == 23:
            write = cells_at(table, *_SPAN.unpack_from(body, 5))
            request = Request(23, write, cells, unpack_values(23, body[10:], len(write)))
        elif function in _WRITE_LIMITS:
            request = Request(function, cells, values=unpack_values(function, body[6:], number))
        else:
            request = Request(function, read=cells)
    except struct.error:
        return None
    for span, limits in ((request.read, _READ_LIMITS), (request.write, _WRITE_LIMITS)):
        if function in limits and not 1 <= len(span) <= limits[function]:
            return None
    # Counts that disagree with the data do not survive a round trip.
    return request if encode_request(request, request.values) == body else None


def pack_values(function: int, values: Sequence[int]) -> bytes:
    """Registers, or bits from the lowest up, behind the count of their bytes."""
    if function not in _BIT_FUNCTIONS:
        return struct.pack(f">B{len(values)}H", 2 * len(values), *values)
    size, bits = (len(values) + 7) // 8, sum(bool(bit) << n for n, bit in enumerate(values))
    return bytes([size]) + bits.to_bytes(size, "little")


def unpack_values(function: int, data: bytes, count: int) -> Sequence[int]:
    if function not in _BIT_FUNCTIONS:
        return struct.unpack(f">{count}H", data)
    bits = int.from_bytes(data, "little")
    return [bits >> n & 1 for n in range(count)]
