"""Requests and replies as bytes: a function code and its data."""

import struct
from collections.abc import Sequence

from hil.link.protocols.modbus.exchange import READ_FUNCTIONS, Request
from hil.link.protocols.modbus.register import Table, address_of, cells_at

FUNCTION_TABLES: dict[int, Table] = {function: table for table, function in READ_FUNCTIONS.items()}
FUNCTION_TABLES |= {5: "coil", 15: "coil", 6: "holding", 16: "holding", 23: "holding"}

_BIT_FUNCTIONS = (1, 2, 15)
_COIL_ON = 0xFF00
_MAX_READ = {1: 2000, 2: 2000, 3: 125, 4: 125, 23: 125}
_MAX_WRITTEN = {15: 1968, 16: 123, 23: 121}
_SPAN = struct.Struct(">HH")


def encode_request(request: Request, values: Sequence[int]) -> bytes:
    """A write is acknowledged with the first five of these bytes."""
    function, write = request.function, request.write
    if function in (5, 6):
        value = values[0] * (_COIL_ON if function == 5 else 1)
        return struct.pack(">BHH", function, address_of(write), value)
    spans = [_SPAN.pack(address_of(cells), len(cells)) for cells in (request.read, write) if cells]
    return b"".join([bytes([function]), *spans, pack_values(function, values) if write else b""])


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
        elif function in _MAX_WRITTEN:
            request = Request(function, cells, values=unpack_values(function, body[6:], number))
        else:
            request = Request(function, read=cells)
    except struct.error:
        return None
    for span, limits in ((request.read, _MAX_READ), (request.write, _MAX_WRITTEN)):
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
