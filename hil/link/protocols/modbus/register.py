"""One entry of a register map, and how its value is stored."""

import math
import struct
from array import array
from typing import Annotated, Literal, TypeAlias, get_args

from msgspec import Meta

from hil.base.settings import Settings

Table = Literal["holding", "input", "coil", "discrete"]
NumberType = Literal["u16", "i16", "u32", "i32", "f32"]
ByteOrder = Literal["ABCD", "CDAB", "BADC", "DCBA"]

TABLES: tuple[Table, ...] = get_args(Table)
WRITABLE_TABLES = ("holding", "coil")
BIT_TABLES = ("coil", "discrete")
ADDRESSES = 65536

Memory: TypeAlias = "array[int]"
"""The four tables end to end. A cell is one register, or one coil as 0 or 1."""

_F32_MAX = 3.4028234e38
_TYPES: dict[NumberType, tuple[str, float, float]] = {
    "u16": ("H", 0, 2**16 - 1),
    "i16": ("h", -(2**15), 2**15 - 1),
    "u32": ("I", 0, 2**32 - 1),
    "i32": ("i", -(2**31), 2**31 - 1),
    "f32": ("f", -_F32_MAX, _F32_MAX),
}
# The order in which a value is packed, then that in which its registers are.
_ENDIANS = {"ABCD": (">", ">"), "CDAB": ("<", "<"), "BADC": (">", "<"), "DCBA": ("<", ">")}


class Register(Settings, kw_only=True, omit_defaults=True):
    """One entry of `link.registers`, or one write of `link.at_start` or `link.at_end`."""

    address: Annotated[int, Meta(ge=0)]
    """Counted from 0, as on the wire: a manual's 40001 is usually holding address 0."""
    table: Table = "holding"
    """Holding registers, input registers, coils or discrete inputs."""
    type: NumberType | None = None
    """The number type. It is required for measurements and orders. For other entries the default is
    u16, and u32 for `time`."""
    scale: float = 1.0
    """The value of one count: value = count × scale + offset."""
    offset: float = 0.0
    """The value of a count of 0."""
    byte_order: ByteOrder | None = None
    """Byte order of this entry, where A is the highest byte. If not given, `link.byte_order`
    applies to the 32-bit types."""
    bit: Annotated[int, Meta(ge=0, le=15)] | None = None
    """One bit of the register; 0 is the lowest."""
    value: float | bool | None = None
    """Makes the entry a signal to the autopilot, which has this value until an event sets it."""
    from_pilot: bool = False
    """Makes the entry a signal from the autopilot, which the log records and criteria can judge."""


def new_memory() -> Memory:
    return array("H", [0]) * (len(TABLES) * ADDRESSES)


def cells_at(table: Table, address: int, count: int) -> range:
    start = TABLES.index(table) * ADDRESSES + address
    return range(start, start + count)


def table_of(cells: range) -> Table:
    return TABLES[cells.start // ADDRESSES]


def address_of(cells: range) -> int:
    return cells.start % ADDRESSES


def describe(cells: range) -> str:
    first = address_of(cells)
    rest = f" to {first + len(cells) - 1}" if len(cells) > 1 else ""
    return f"{table_of(cells)} address {first}{rest}"


class RegisterField:
    """An entry, ready to move its value in and out of a `Memory`."""

    def __init__(self, entry: Register, byte_order: ByteOrder, wraps: bool = False) -> None:
        self.entry = entry
        self.type = entry.type or "u16"
        self.is_bit = entry.bit is not None or entry.table in BIT_TABLES
        code, self._lowest, self._highest = _TYPES[self.type]
        size = struct.calcsize(">" + code) // 2
        self.cells = cells_at(entry.table, entry.address, size)
        self.byte_order = entry.byte_order or (byte_order if size == 2 else "ABCD")
        inner, outer = _ENDIANS[self.byte_order]
        self._number = struct.Struct(inner + code)
        self._registers = struct.Struct(f"{outer}{size}H")
        self._stored, self._start = struct.Struct(f"={size}H"), 2 * self.cells.start  # in bytes
        self._wraps = wraps
        self.mask = 0xFFFF
        if self.is_bit:
            self._lowest, self._highest = 0, 1
            self.mask = self._registers.unpack(self._number.pack(1 << (entry.bit or 0)))[0]

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and highest values that fit."""
        low, high = sorted(self._value(count) for count in (self._lowest, self._highest))
        return low, high

    def get(self, memory: Memory) -> float:
        if self.is_bit:
            return 1.0 if memory[self.cells.start] & self.mask else 0.0
        stored = self._registers.pack(*self._stored.unpack_from(memory, self._start))
        return self._value(self._number.unpack(stored)[0])

    def put(self, memory: Memory, value: float) -> bool:
        """Store the value. One that does not fit stores the nearest end, and returns False."""
        if self.is_bit:
            start = self.cells.start
            memory[start] = memory[start] | self.mask if value else memory[start] & ~self.mask
            return True
        count = (value - self.entry.offset) / self.entry.scale
        if self.type != "f32" and math.isfinite(count):
            count = round(count)
        fits = self._lowest <= count <= self._highest
        if not fits:
            count = self._lowest if count < 0 else self._highest
        registers = self._registers.unpack(self._number.pack(count))
        self._stored.pack_into(memory, self._start, *registers)
        if self._wraps and value > 180 and self.get(memory) > 360 - 1e-9:
            return self.put(memory, 0.0)
        return fits

    def _value(self, count: float) -> float:
        return count * self.entry.scale + self.entry.offset
