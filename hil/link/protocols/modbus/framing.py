"""Find Modbus frames in a stream of bytes, and wrap PDUs into them.

pymodbus's framers change with each minor release, and throw away a good frame that follows a stray
byte.
"""

import re
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable

from msgspec import Struct

from hil.link.protocols.interface import Message

Reject = Callable[[str, str], None]
"""Takes the cause of a bad message, and advice."""

BROADCAST = 0
"""The unit of an RTU write that every server applies, and none answers."""


class ModbusFrame(Struct, frozen=True):
    transaction: int
    unit: int
    body: bytes  # the function code and its data


class Framing(ABC):
    numbered: bool
    """Whether a reply says which request it answers."""

    def __init__(self, serving: bool, reject: Reject) -> None:
        self.messages: list[Message] | None = None  # given a list, it adds each frame that it finds
        self._serving, self._reject = serving, reject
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
    _START = re.compile(rb"(?s)..\0\0\0[\x02-\xfe].[^\0]")  # a header, and a function
    _STALE_S = 0.5
    _heard_at = 0.0
    _noise_kept = 0  # bytes at the start of the buffer that have been counted as noise
    _request = b""  # the last that a client sent

    def wrap(self, transaction: int, unit: int, body: bytes) -> bytes:
        return self._HEADER.pack(transaction, 0, len(body) + 1, unit) + body

    def sending(self, frame: bytes) -> bytes:
        if not self._serving:
            self._request = frame
        return frame

    def feed(self, data: bytes, now: float) -> list[ModbusFrame]:
        # Half a frame, as a dropped connection leaves, must not swallow the next one.
        if now - self._heard_at >= self._STALE_S:
            self._buffer, self._noise_kept = b"", 0
        buffer, counted = self._buffer + data, self._noise_kept
        frames, start, noise = [], 0, False
        while len(buffer) - start > self._HEADER.size:
            match = self._START.search(buffer, start)
            # With no match, the last few bytes may yet become a header.
            found = match.start() if match else len(buffer) - self._HEADER.size
            noise |= found > max(start, counted)
            start = found
            if not match:
                counted = len(buffer)
                break
            transaction, _, length, unit = self._HEADER.unpack_from(buffer, start)
            end = start + 6 + length
            if reply_at := self._reply_inside(buffer, start, end):
                start, noise = reply_at, True
                continue
            if end > len(buffer):
                break
            body = buffer[start + self._HEADER.size : end]
            frames.append(ModbusFrame(transaction, unit, body))
            self._list((body[0], length), buffer[start:end])
            start = end
        if noise:
            self._reject(
                "noise",
                "Bytes came that are not Modbus TCP. For a serial gateway that passes RTU "
                'frames as they are, set link.protocol = "modbus-rtu".',
            )
        self._buffer, self._heard_at, self._noise_kept = buffer[start:], now, counted - start
        return frames

    def _reply_inside(self, buffer: bytes, start: int, end: int) -> int:
        """Noise can look like a header, and its length would then take in the awaited reply.
        Returns where that reply starts, or 0."""
        request = self._request
        if not request or buffer.startswith(request[:2], start):
            return 0
        functions = re.escape(bytes([request[7], request[7] | 0x80]))
        header = rb"(?s)%b[\x03-\xfe].[%b]" % (re.escape(request[:5]), functions)
        found = re.compile(header).search(buffer, start, end + self._HEADER.size)
        return found.start() if found else 0
