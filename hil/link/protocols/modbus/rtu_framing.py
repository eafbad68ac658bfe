"""Modbus RTU frames in a stream of bytes. Only the CRC is pymodbus's."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pkgutil import resolve_name
from typing import cast

from hil.link.protocols.modbus.framing import BROADCAST, Framing, ModbusFrame, Reject

Crc = Callable[[bytes], int]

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


class RtuFraming(Framing):
    """Frames by length and CRC, since USB adapters blur the gaps between frames."""

    numbered = False
    # Only one frame is ever due, so these bounds lose nothing and keep a flood cheap.
    _MAX_KEPT = 600
    _MAX_FALSE_STARTS = 4
    _MAX_FRAME = 256
    _SILENCE_S = 0.05  # longer than a USB adapter's pauses within a frame

    def __init__(self, serving: bool, reject: Reject, unit: int, echoes: bool) -> None:
        super().__init__(serving, reject)
        self._unit = unit
        pymodbus_crc()  # not as the first frame is due
        self._sizes = _REQUEST_SIZES if serving else _REPLY_SIZES
        # Another unit's frame is only looked for at the start: enough to say that it came.
        self._starts = re.compile(
            rb"(?s)(?:\A.|%b)(?=[%b])"
            % (re.escape(bytes([unit])), re.escape(bytes(self._sizes.keys())))
            + (rb"|\0(?=[\x05\x06\x0f\x10])" if serving else b"")  # a broadcast write
        )
        self._burst, self._heard_at = b"", 0.0  # the bytes since the last frame or silence
        self._adapter_echoes = echoes
        self._own_frame = b""

    def wrap(self, transaction: int, unit: int, body: bytes) -> bytes:
        frame = bytes([unit]) + body
        return frame + _crc(frame).to_bytes(2)

    def sending(self, frame: bytes) -> bytes:
        self._buffer = self._burst = b""
        # Functions 5 and 6 are answered with a copy, which is an echo only if others were too.
        self._own_frame = frame if self._adapter_echoes or frame[1] not in (5, 6) else b""
        return frame

    def feed(self, data: bytes, now: float) -> list[ModbusFrame]:
        self._buffer = (self._buffer + data[-self._MAX_KEPT :])[-self._MAX_KEPT :]
        if self._serving:
            earlier = self._burst if now - self._heard_at < self._SILENCE_S else b""
            self._burst, self._heard_at = (earlier + data)[: self._MAX_KEPT], now
        if self._own_frame and self._is_within_echo():
            return []
        frames = self._unknown_request() or self._search(first_new=len(self._buffer) - len(data))
        if frames:
            self._burst = self._buffer if self._serving else b""
            if not self._adapter_echoes:
                self._own_frame = b""
        return frames

    def _unknown_request(self) -> list[ModbusFrame]:
        """An unknown function has no known size, so its frame is a whole burst that passes the CRC.

        Looking inside a burst would now and then find one in the data of another frame.
        """
        frame = self._burst.lstrip(b"\x00\xff")
        if not 4 <= len(frame) <= self._MAX_FRAME:
            return []
        is_ours = frame[0] == self._unit
        if (is_ours and frame[1] in self._sizes) or not is_whole(frame):
            return []
        self._burst = b""  # whoever it was for, the next frame starts here
        if not is_ours or frame[1] & 0x80:
            return []
        self._buffer = b""
        self._list((frame[1], len(frame)), frame)
        return [ModbusFrame(0, frame[0], frame[1:-2])]

    def _is_within_echo(self) -> bool:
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
            self._burst = after if self._serving else b""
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
                if is_whole(frame := buffer[start:end]):
                    frames.append(ModbusFrame(0, frame[0], frame[1:-2]))
                    is_for_us = frame[0] in (self._unit, BROADCAST)
                    self._list((frame[1], end - start) if is_for_us else None, frame)
                    taken, unfinished = end, None
                    if taken == len(buffer):
                        break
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


@lru_cache(16)  # reads and acknowledgements are the same in every tick
def _crc(data: bytes) -> int:
    return pymodbus_crc()(data)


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
    return len(frame) >= 4 and _crc(frame) == 0
