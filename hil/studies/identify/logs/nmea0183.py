"""What NMEA 0183 sentences say. It lives here since `record` may not import `link`."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from hil.link.protocols.nmea.framing import SentenceReader, number
from hil.studies.identify.logs.column import Reading

Fields = list[bytes]

SENTENCE = re.compile(
    r"([$!](?!PCDIN|MXPGN)[A-Z0-9]{2}[A-Z][A-Z0-9]{2,},(?:[^$*]*\*\w?\w?|[^$*\"\t\\;|]*))"
)
_CLOCKS = (b"RMC", b"ZDA", b"GGA")
_IN_PARTS = (b"GSV", b"GSA", b"XDR", b"TXT", b"RTE", b"WPL")  # so they do not come evenly
_PADDING = [b""] * 8  # so that a short sentence has empty fields


def _if_valid(value: bytes, valid: bool) -> float:
    return number(value) if valid else math.nan


def _compass(fields: Fields) -> float:
    """With its deviation. Variation is the same on every heading, so it cannot matter."""
    return number(fields[1]) + number(fields[2] or b"0") * (-1 if fields[3] == b"W" else 1)


def _rudder(fields: Fields) -> float:
    angle, status = fields[1:3] if fields[1] else fields[3:5]
    return _if_valid(angle, status == b"A")


def _transducer_rudder(fields: Fields) -> float:
    for value, unit, name in zip(fields, fields[1:], fields[2:], strict=False):
        if unit == b"D" and name.upper().startswith(b"RUDDER"):
            # Some instruments write −4.3 as -4.-3.
            return -abs(number(value.replace(b"-", b""))) if b".-" in value else number(value)
    return math.nan


def _coordinate(place: int, fields: Fields) -> float:
    degrees, minutes = divmod(
        _if_valid(fields[place], fields[2] != b"V" and fields[6] != b"0"), 100
    )
    return (degrees + minutes / 60) * (-1 if fields[place + 1] in (b"S", b"W") else 1)


def _utc(fields: Fields) -> float:
    hours, rest = divmod(number(fields[1]), 10_000)
    return hours * 3600 + rest // 100 * 60 + rest % 100


_KINDS: list[tuple[bytes, str, str, Callable[[Fields], float]]] = [  # the better first
    (b"HDT", "heading", "deg", lambda fields: number(fields[1])),
    (b"THS", "heading", "deg", lambda fields: _if_valid(fields[1], fields[2] != b"V")),
    (b"HDG", "heading", "deg", _compass),
    (b"HDM", "heading", "deg", lambda fields: number(fields[1])),
    (b"RSA", "rudder", "deg", _rudder),
    (b"XDR", "rudder", "deg", _transducer_rudder),
    (b"ROT", "yaw_rate", "deg/min", lambda fields: _if_valid(fields[1], fields[2] == b"A")),
    (b"VHW", "speed", "kn", lambda fields: number(fields[5])),
    (b"VTG", "speed", "kn", lambda fields: number(fields[5])),
    (b"RMC", "speed", "kn", lambda fields: _if_valid(fields[7], fields[2] == b"A")),
    (b"VBW", "surge", "kn", lambda fields: _if_valid(fields[1], fields[3] == b"A")),
    (b"VBW", "sway", "kn", lambda fields: _if_valid(fields[2], fields[3] == b"A")),
    (b"GGA", "north", "deg", partial(_coordinate, 2)),
    (b"GGA", "east", "deg", partial(_coordinate, 4)),
    (b"RMC", "north", "deg", partial(_coordinate, 3)),
    (b"RMC", "east", "deg", partial(_coordinate, 5)),
    *((kind, "time", "s", _utc) for kind in _CLOCKS),
]


class Sentences:
    def __init__(self, start: str, roles: list[str]) -> None:
        """`start` is the log's. Where most have a checksum, a sentence without was cut short."""
        self.corrupt: Counter[str] = Counter()
        self._kinds: dict[bytes, list[tuple[int, str, str, Callable[[Fields], float]]]] = {}
        for rank, (kind, role, unit, read) in enumerate(_KINDS):
            if role in roles:
                self._kinds.setdefault(kind, []).append((rank, role, unit, read))
        checked = start.count("*") > start.count("$") / 2
        self._reader = SentenceReader(
            self._kinds, lambda cause, _: self.corrupt.update([cause]), checked
        )

    def read(self, sentence: str) -> Iterator[tuple[Reading, float]]:
        if sentence[0] == "$" and sentence[1] != "P" and sentence[3:6].encode() not in _IN_PARTS:
            yield Reading(sentence[1:6]), 0.0
        for kind, given, _ in self._reader.feed(sentence.encode() + b"\n"):
            fields = [*given, *_PADDING]
            for rank, role, unit, read in self._kinds.get(kind, ()):
                yield Reading(sentence[1:6], role, unit, rank), read(fields)
