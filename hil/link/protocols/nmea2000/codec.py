"""Between named fields and CAN records. The package nmea2000 knows the layouts."""

import math
import struct
from collections.abc import Callable, Container, Iterator
from typing import Any, NamedTuple

from can import Message
from nmea2000 import NMEA2000Decoder, NMEA2000Field, NMEA2000Message, create_encoder
from nmea2000.input_formats import N2KFormat

from hil.link.ports.can_frames import CanFrame, CanFrameReader
from hil.link.protocols.nmea2000.pgns import (
    ECHO,
    GROUP_FUNCTION,
    ISO_ACKNOWLEDGEMENT,
    ISO_REQUEST,
    TICK,
    Values,
)

MANUFACTURER = 2046  # the project has no code of its own, and canboat lists no maker with this one
MARINE_INDUSTRY = 4
BROADCAST = 255

_PROPRIETARY = struct.Struct("<HHI")  # whose it is, the sequence, and ship time in ms
_OURS = MANUFACTURER | 0b11 << 11 | MARINE_INDUSTRY << 13
_PRIORITY = 2
_LAST_PRIORITY = 3  # so that a tick or an echo never wins the bus from what it closes
_MANAGEMENT_PRIORITY = 6


class ReceivedPgn(NamedTuple):
    pgn: int
    source: int
    fields: dict[str, Any]

    def number(self, name: str) -> float:
        """NaN for a field that is not available."""
        value = self.fields.get(name)
        return float(value) if isinstance(value, int | float) else math.nan

    def true_bearing(self, name: str, reference: str, variation: float) -> float:
        return self.number(name) + (variation if self.fields.get(reference) == "Magnetic" else 0)


class PgnRequest(NamedTuple):
    """Another device asks for a PGN, or commands a change to one."""

    carrier: int  # the PGN that the request itself has
    source: int
    wanted: int
    addressed: bool  # to this device alone
    is_command: bool = False


class PgnCodec:
    """`on_frame` gets the PGN and source of every frame, and the frame."""

    def __init__(
        self,
        source: int,
        wanted: Container[int],
        on_frame: Callable[[int, int, CanFrame], None] = lambda pgn, source, frame: None,
    ) -> None:
        self._source, self._wanted, self._on_frame = source, wanted, on_frame
        self._encoder = create_encoder(N2KFormat.PYTHON_CAN)
        self._decoder = NMEA2000Decoder(N2KFormat.PYTHON_CAN)
        self._frames = CanFrameReader()
        self._fast_packets = 0

    def encode(self, pgn: int, values: Values, priority: int = _PRIORITY) -> bytes:
        """The records of one message, or none if a value is beyond its field."""
        fields = [NMEA2000Field(id=name, value=v) for name, v in values.items() if v is not None]
        message = NMEA2000Message(
            PGN=pgn, priority=priority, source=self._source, destination=BROADCAST, fields=fields
        )
        try:
            frames = self._encoder.encode(message)
        except ValueError:
            return b""
        return b"".join(
            CanFrame(frame.arbitration_id, bytes(frame.data)).record() for frame in frames
        )

    def proprietary(self, pgn: int, sequence: int, time: float = 0.0) -> bytes:
        data = _PROPRIETARY.pack(_OURS, sequence, round(time * 1000) % 2**32)
        return CanFrame(_LAST_PRIORITY << 26 | pgn << 8 | self._source, data).record()

    def raw(self, pgn: int, payload: bytes, destination: int) -> bytes:
        """A message to one address, for layouts that the package cannot encode."""
        parts = [payload]
        if pgn != ISO_ACKNOWLEDGEMENT:  # the others are fast packets
            self._fast_packets = (self._fast_packets + 1) % 8
            sized = bytes([len(payload)]) + payload
            parts = [
                bytes([self._fast_packets << 5 | at // 7]) + sized[at : at + 7].ljust(7, b"\xff")
                for at in range(0, len(sized), 7)
            ]
        identifier = _MANAGEMENT_PRIORITY << 26 | (pgn | destination) << 8 | self._source
        return b"".join(CanFrame(identifier, part).record() for part in parts)

    def feed(self, data: bytes) -> Iterator[ReceivedPgn | PgnRequest]:
        """The messages that this data completes. Those that are not wanted have no fields."""
        for frame in self._frames.feed(data):
            pgn, source, destination, _ = NMEA2000Decoder.extract_header(frame.identifier)
            self._on_frame(pgn, source, frame)
            is_for_us = destination in (self._source, BROADCAST)
            if is_for_us and (
                request := _request(pgn, source, destination != BROADCAST, frame.data)
            ):
                yield request
            if pgn not in self._wanted:
                yield ReceivedPgn(pgn, source, {})
            elif len(frame.data) < 8:
                continue
            elif pgn in (TICK, ECHO):
                owner, sequence, time_ms = _PROPRIETARY.unpack(frame.data)
                if owner == _OURS:
                    yield ReceivedPgn(pgn, source, {"sequence": sequence, "time": time_ms / 1000})
            elif message := self._decoder.decode(
                Message(arbitration_id=frame.identifier, data=frame.data)
            ):
                yield ReceivedPgn(pgn, source, {field.id: field.value for field in message.fields})


def _request(pgn: int, source: int, addressed: bool, data: bytes) -> PgnRequest | None:
    """A group function's first frame has its code, 0 to request or 1 to command, and the PGN."""
    if pgn == ISO_REQUEST and len(data) >= 3:
        return PgnRequest(pgn, source, int.from_bytes(data[:3], "little"), addressed)
    if pgn == GROUP_FUNCTION and len(data) == 8 and data[0] % 32 == 0 and data[2] <= 1:
        return PgnRequest(pgn, source, int.from_bytes(data[3:6], "little"), addressed, data[2] == 1)
    return None
