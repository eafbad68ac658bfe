"""What every device on the bus must do: claim its address, say what it is, and send a heartbeat.

Some displays drop a source that does not.
"""

import math
from collections.abc import Iterable

from hil.base.version import VERSION
from hil.link.ports.can_frames import SIZE
from hil.link.protocols.nmea2000 import pgns
from hil.link.protocols.nmea2000.codec import (
    BROADCAST,
    MANUFACTURER,
    MARINE_INDUSTRY,
    PgnCodec,
    PgnRequest,
)

HEARTBEAT_S = 60.0
MAX_ANSWER_FRAMES_PER_S = 200  # an eighth of the bus, so that requests never crowd out the trial

_PRIORITY, _HEARTBEAT_PRIORITY = 6, 7
_ANSWERED = (pgns.ADDRESS_CLAIM, pgns.PGN_LIST, pgns.HEARTBEAT, pgns.PRODUCT, pgns.CONFIGURATION)
_NAK = b"\x01\xff\xff\xff\xff"
_ACKNOWLEDGE, _PGN_NOT_SUPPORTED = b"\x02", b"\x01\x00"


class NetworkManagement:
    def __init__(
        self, codec: PgnCodec, source: int, sent: Iterable[int], received: Iterable[int]
    ) -> None:
        self._codec, self._source = codec, source
        self._lists = (
            sorted({*sent, *_ANSWERED, pgns.ISO_ACKNOWLEDGEMENT, pgns.GROUP_FUNCTION}),
            sorted({*received, pgns.ISO_REQUEST, pgns.GROUP_FUNCTION}),
        )
        self._heartbeats = self._room = 0
        self._room_until = -math.inf

    def answer(self, request: PgnRequest, now: float) -> bytes:
        if now >= self._room_until:
            self._room, self._room_until = MAX_ANSWER_FRAMES_PER_S, now + 1
        if self._room <= 0:
            return b""
        records = self._requested(request) or self._refusal(request)
        self._room -= len(records) // SIZE
        return records

    def address_claim(self) -> bytes:
        name: pgns.Values = {
            "uniqueNumber": self._source,
            "manufacturerCode": MANUFACTURER,
            "deviceInstanceLower": 0,
            "deviceInstanceUpper": 0,
            "deviceFunction": 130,  # a PC gateway
            "deviceClass": 25,  # between networks
            "systemInstance": 0,
            "industryGroup": MARINE_INDUSTRY,
            "arbitraryAddressCapable": 0,
        }
        return self._codec.encode(pgns.ADDRESS_CLAIM, name, _PRIORITY)

    def heartbeat(self) -> bytes:
        values: pgns.Values = {
            "dataTransmitOffset": HEARTBEAT_S,
            "sequenceCounter": self._heartbeats,
            "controller1State": "Error Active",  # CAN's name for the normal state
            "equipmentStatus": "Operational",
        }
        self._heartbeats = (self._heartbeats + 1) % 253
        return self._codec.encode(pgns.HEARTBEAT, values, _HEARTBEAT_PRIORITY)

    def _requested(self, request: PgnRequest) -> bytes:
        values: pgns.Values
        match None if request.is_command else request.wanted:
            case pgns.ADDRESS_CLAIM:
                return self.address_claim()
            case pgns.HEARTBEAT:
                return self.heartbeat()
            case pgns.PGN_LIST:
                to = request.source if request.addressed else BROADCAST
                return b"".join(
                    self._codec.raw(pgns.PGN_LIST, bytes([code]) + b"".join(map(_u24, listed)), to)
                    for code, listed in enumerate(self._lists)
                )
            case pgns.PRODUCT:
                values = {
                    "nmea2000Version": 2.1,
                    "productCode": 1,
                    "modelId": "hil-bench",
                    "softwareVersionCode": VERSION,
                    "modelVersion": "Simulated ship",
                    "modelSerialCode": str(self._source),
                    "loadEquivalency": 0,
                }
            case pgns.CONFIGURATION:
                values = {
                    "installationDescription1": "Simulated ship",
                    "installationDescription2": "Not for navigation",
                    "manufacturerInformation": "hil-bench",
                }
            case _:
                return b""
        return self._codec.encode(request.wanted, values, _PRIORITY)

    def _refusal(self, request: PgnRequest) -> bytes:
        """A request to all devices is never refused, or each of them would answer it."""
        if not request.addressed:
            return b""
        wanted = _u24(request.wanted)
        if request.carrier == pgns.ISO_REQUEST:
            return self._codec.raw(pgns.ISO_ACKNOWLEDGEMENT, _NAK + wanted, request.source)
        refusal = _ACKNOWLEDGE + wanted + _PGN_NOT_SUPPORTED
        return self._codec.raw(pgns.GROUP_FUNCTION, refusal, request.source)


def _u24(pgn: int) -> bytes:
    return pgn.to_bytes(3, "little")
