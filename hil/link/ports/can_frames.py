"""CAN frames as bytes, so that they can cross a `Port`: the 16 bytes of SocketCAN's can_frame."""

import re
import struct
from typing import NamedTuple

BIT_RATE = 250_000
EXTENDED = 1 << 31
SIZE = 16

_RECORD = struct.Struct("<IB3x8s")
_LOOKS_RIGHT = re.compile(rb"...[\x80-\x9f][\x00-\x08]\x00\x00\x00........", re.DOTALL)
_TYPED = re.compile(r"([01][0-9a-f]{7})#((?:[0-9a-f]{2}){0,8})", re.IGNORECASE)


class CanFrame(NamedTuple):
    identifier: int  # 29 bits
    data: bytes

    def record(self) -> bytes:
        return _RECORD.pack(self.identifier | EXTENDED, len(self.data), self.data)


def parse_frame(text: str) -> CanFrame | None:
    """A frame written as for cansend, such as `09F10D01#00FF`."""
    match = _TYPED.fullmatch(text.strip())
    return CanFrame(int(match[1], 16), bytes.fromhex(match[2])) if match else None


class CanFrameReader:
    """Finds the records in a stream, and passes over anything else."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[CanFrame]:
        data, frames, end = self._unfinished + data, [], 0
        for match in _LOOKS_RIGHT.finditer(data):
            identifier, length, payload = _RECORD.unpack(match[0])
            frames.append(CanFrame(identifier ^ EXTENDED, payload[:length]))
            end = match.end()
        self._unfinished = data[max(end, len(data) - SIZE + 1) :]
        return frames
