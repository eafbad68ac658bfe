"""Find Modbus frames in a stream of bytes, and wrap PDUs into them.

Only the CRC is pymodbus's. Its framers change with each minor release, and throw away a good frame
that follows a stray byte.
"""

import re
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from pkgutil import resolve_name
from typing import NamedTuple, cast

from hil.link.protocols.interface import Message

Crc = Callable[[bytes], int]
Reject = Callable[[str, str], None]
"""Takes the cause of a bad message, and advice."""

# By function: an RTU frame's size without its data, and where its byte count is, if it has one.
_REQUEST_SIZES = {
    **dict.fromkeys((1, 2, 3, 4, 5, 6, 8), (8, 0)),
    **dict.fromkeys((7, 11, 12, 17), (4, 0)),
    **{15: (9, 6), 16: (9, 6), 20: (5, 2), 21: (5, 2)},
    **{22: (10, 0), 23: (13, 10), 24: (6, 0), 43: (7, 0)},
}
_REPLY_SIZES = {
    **dict.fromkeys((1, 2, 3, 4, 12, 17, 20, 21, 23), (5, 2)),
    **dict.fromkeys((5, 6, 8, 11, 15, 16), (8, 0)),
    **{7: (5, 0), 22: (10, 0), 24: (6, 3)},
    **{function | 0x80: (5, 0) for function in _REQUEST_SIZES},
}


class ModbusFrame(NamedTuple):
    transaction: int
    unit: int
    body: bytes  # the function code and its data


class Framing(ABC):
    numbered: bool
    """Whether a reply says which request it answers."""

    def __init__(self, reject: Reject) -> None:
        self.messages: list[Message] | None = None  # given a list, it adds each frame that it finds
        self._reject = reject
        self._buffer = b""

    @abstractmethod
    def wrap(self, transaction: int, unit: int, body: bytes) -> bytes: ...

    @abstractmethod
    def feed(self, data: bytes, now: float) -> list[ModbusFrame]: ...

    def sending(self, frame: bytes) -> bytes:
        """Note that this frame is going out now, and return it."""
        return frame

    def _list(self, kind: Hashable, frame: bytes) -> None:
        if self.messages is not None:
            self.messages.append((kind, frame))


class TcpFraming(Framing):
    numbered = True
    _HEADER = struct.Struct(">HHHB")
    _STALE_S = 0.5
    _heard_at = 0.0

    def wrap(self, transaction: int, unit: int, body: bytes) -> bytes:
        return self._HEADER.pack(transaction, 0, len(body) + 1, unit) + body

    def feed(self, data: bytes, now: float) -> list[ModbusFrame]:
        # Half a frame, as a dropped connection leaves, must not swallow the next one.
        buffer = self._buffer + data if now - self._heard_at < self._STALE_S else data
        frames, start = [], 0
        while len(buffer) - start >= self._HEADER.size:
            transaction, protocol, length, unit = self._HEADER.unpack_from(buffer, start)
            end = start + 6 + length
            if protocol or not 2 <= length <= 254:
                self._reject(
                    "noise",
                    "Bytes came that are not Modbus TCP. For a serial gateway that passes RTU "
                    'frames as they are, set link.protocol = "modbus-rtu".',
                )
                end = len(buffer)
            elif end > len(buffer):
                break
            else:
                body = buffer[start + self._HEADER.size : end]
                frames.append(ModbusFrame(transaction, unit, body))
                self._list((body[0], length), buffer[start:end])
            start = end
        self._buffer, self._heard_at = buffer[start:], now
        return frames


class RtuFraming(Framing):
    """Frames by length and CRC, since USB adapters blur the gaps between frames."""

    numbered = False
    # Only one frame is ever due, so these bounds lose nothing and keep a babbling device cheap.
    _MAX_KEPT = 600
    _MAX_FALSE_STARTS = 4

    def __init__(self, serving: bool, reject: Reject, unit: int, echoes: bool) -> None:
        super().__init__(reject)
        self._unit, self._crc = unit, pymodbus_crc()
        self._sizes = _REQUEST_SIZES if serving else _REPLY_SIZES
        # Another unit's frame is only looked for at the start: enough to say that it came.
        self._starts = re.compile(
            rb"(?s)(?:\A.|%b)(?=[%b])"
            % (re.escape(bytes([unit])), re.escape(bytes(self._sizes.keys())))
        )
        self._adapter_echoes = echoes
        self._own_frame = b""

    def wrap(self, transaction: int, unit: int, body: bytes) -> bytes:
        frame = bytes([unit]) + body
        return frame + self._crc(frame).to_bytes(2)

    def sending(self, frame: bytes) -> bytes:
        self._buffer = b""
        # Functions 5 and 6 are answered with a copy, which is an echo only if others were too.
        self._own_frame = frame if self._adapter_echoes or frame[1] not in (5, 6) else b""
        return frame

    def feed(self, data: bytes, now: float) -> list[ModbusFrame]:
        self._buffer = (self._buffer + data[-self._MAX_KEPT :])[-self._MAX_KEPT :]
        if self._own_frame and self._amid_echo():
            return []
        frames = self._search(first_new=len(self._buffer) - len(data))
        if frames and not self._adapter_echoes:
            self._own_frame = b""
        return frames

    def _amid_echo(self) -> bool:
        """Strip the adapter's copy of the frame just sent. True while it is still arriving."""
        heard = self._buffer.lstrip(b"\x00\xff")  # a driver that turns round can glitch
        # A write and its acknowledgement begin alike, and one can even be part of the other.
        alike = heard[:6] == self._own_frame[:6] and heard != self._own_frame
        if alike and not self._adapter_echoes and is_whole(heard):
            return False
        _, echo, after = heard.partition(self._own_frame)
        if echo:
            self._list("adapter's echo", echo)
            self._buffer, self._own_frame, self._adapter_echoes = after, b"", True
            return False
        return self._own_frame.startswith(heard)

    def _search(self, first_new: int) -> list[ModbusFrame]:
        buffer, frames = self._buffer, []
        taken = false_starts = 0
        unfinished: int | None = None
        corrupt = False
        for match in self._starts.finditer(buffer):
            start = match.start()
            if start < taken:
                continue
            end = start + _size(self._sizes, buffer[start : start + 11])
            if end > len(buffer):
                unfinished = start if unfinished is None else unfinished
            elif false_starts < self._MAX_FALSE_STARTS or end == len(buffer):
                if is_whole(buffer[start:end]):
                    frames.append(ModbusFrame(0, buffer[start], buffer[start + 1 : end - 2]))
                    taken, unfinished = end, None
                    kind = (buffer[start + 1], end - start) if buffer[start] == self._unit else None
                    self._list(kind, buffer[start:end])
                else:
                    false_starts += 1
                    ours = buffer[start] == self._unit
                    corrupt |= ours and unfinished is None and end > first_new
        if corrupt and not frames:
            self._reject(
                "bad checksum",
                "A frame failed its CRC. Check the cable, link.baud, link.parity and "
                "link.stop_bits.",
            )
        self._buffer = buffer[max(taken, len(buffer) - 1) if unfinished is None else unfinished :]
        return frames


def _size(sizes: dict[int, tuple[int, int]], head: bytes) -> int:
    """If the byte count has not come yet, this is still more than has."""
    size, count_at = sizes[head[1]]
    return size + head[count_at] if 0 < count_at < len(head) else size


@cache
def pymodbus_crc() -> Crc:
    """It is slow to import, and has had three homes: since 3.7, late in 3.6, and before."""
    for home in ("framer.rtu:FramerRTU", "message.rtu:MessageRTU"):
        with suppress(ImportError, AttributeError):
            return cast(Crc, resolve_name(f"pymodbus.{home}.compute_CRC"))
    return cast(Crc, resolve_name("pymodbus.utilities:computeCRC"))


def whole_frame_size(data: bytes) -> int:
    """Of the RTU request or reply that the data starts with; 0 if there is none."""
    sizes = [_size(each, data) for each in (_REQUEST_SIZES, _REPLY_SIZES) if data[1] in each]
    return next((size for size in sizes if size <= len(data) and is_whole(data[:size])), 0)


def is_whole(frame: bytes) -> bool:
    """Whether an RTU frame ends in its own CRC."""
    return len(frame) >= 4 and pymodbus_crc()(frame) == 0
