"""The requests that carry a map across the link, and the time that they take on a serial line."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from hil.link.protocols.modbus.register import Field, Table, describe, table_of

WriteFunction = Literal[16, 23, 6]

READ_FUNCTIONS: dict[Table, int] = {"coil": 1, "discrete": 2, "holding": 3, "input": 4}
MAX_READ, MAX_WRITTEN = 125, 121  # registers in a request, under any function
_NOTHING = range(0)


class Request(NamedTuple):
    function: int
    write: range = _NOTHING
    read: range = _NOTHING
    values: Sequence[int] = ()
    """What to write, if not what the memory holds."""

    def __str__(self) -> str:
        parts = (("write", self.write), ("read", self.read))
        what = " and ".join(f"{verb} {describe(cells)}" for verb, cells in parts if cells)
        return f"function {self.function} ({what})"

    @property
    def read_bytes(self) -> int:
        return (len(self.read) + 7) // 8 if self.function in (1, 2) else 2 * len(self.read)

    @property
    def rtu_bytes(self) -> int:
        """The size of the request and its reply together."""
        count = len(self.write)
        asked = {15: 9 + (count + 7) // 8, 16: 9 + 2 * count, 23: 13 + 2 * count}
        return asked.get(self.function, 8) + (5 + self.read_bytes if self.read else 8)


class LineTiming(NamedTuple):
    """The timing of a serial line. Both are 0 where nothing bounds the speed."""

    byte_s: float = 0.0
    gap_s: float = 0.0

    def time_for(self, requests: Iterable[Request]) -> float:
        return sum(request.rtu_bytes * self.byte_s + 2 * self.gap_s for request in requests)


def plan_writes(
    fields: Iterable[Field], last: Field | None, function: WriteFunction, spare: range = _NOTHING
) -> list[Request]:
    """Requests that write these fields, with `last` in the last, and no other cell but `spare`."""
    blocks = _blocks(fields, MAX_WRITTEN, 0, spare)
    if function == 6:
        blocks = [range(cell, cell + 1) for block in blocks for cell in block]
    blocks.sort(key=lambda block: _holds(block, last))
    register, coil = (6, 5) if function == 6 else (16, 15)
    return [Request(coil if table_of(block) == "coil" else register, block) for block in blocks]


def plan_reads(
    fields: Iterable[Field], first: Field | None, gap: int, spare: range = _NOTHING
) -> list[Request]:
    """Requests that read these fields, with `first` in the first, so that none is older."""
    blocks = _blocks(fields, MAX_READ, gap, spare)
    blocks.sort(key=lambda block: not _holds(block, first))
    return [Request(READ_FUNCTIONS[table_of(block)], read=block) for block in blocks]


def combine(writes: list[Request], reads: list[Request]) -> list[Request]:
    """The same exchange, with the last write and the first read as one function 23 if they can."""
    if writes and reads and (writes[-1].function, reads[0].function) == (16, 3):
        return [*writes[:-1], Request(23, writes[-1].write, reads[0].read), *reads[1:]]
    return writes + reads


def _holds(block: range, field: Field | None) -> bool:
    return field is not None and any(cell in block for cell in field.cells)


def _blocks(fields: Iterable[Field], most: int, gap: int, spare: range) -> list[range]:
    blocks: list[range] = []
    for cells in sorted((field.cells for field in fields), key=lambda cells: cells.start):
        if blocks and table_of(blocks[-1]) == table_of(cells):
            joined, between = range(blocks[-1].start, cells.stop), range(blocks[-1].stop, cells[0])
            bridged = len(between) <= gap or (between[0] in spare and between[-1] in spare)
            if bridged and len(joined) <= most:
                blocks[-1] = joined
                continue
        blocks.append(cells)
    return blocks
