"""What NMEA 2000 messages say, in any text form that the package nmea2000 reads."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from nmea2000 import NMEA2000Decoder
from nmea2000.input_formats import detect_format

from hil.link.protocols.nmea2000 import pgns
from hil.studies.identify.logs.column import Reading

_FIELDS = {  # the better first
    pgns.HEADING: [("heading", "rad", "heading")],
    pgns.RUDDER: [("rudder", "rad", "position")],
    pgns.RATE_OF_TURN: [("yaw_rate", "rad/s", "rate")],
    pgns.SPEED: [("speed", "m/s", "speedWaterReferenced")],
    pgns.COURSE: [("speed", "m/s", "sog")],
    pgns.POSITION: [("north", "deg", "latitude"), ("east", "deg", "longitude")],
}
_RANK = 100  # after the sentences of NMEA 0183, in a log that has both
_NEXT_FIELD = re.compile(r"[;,|\s]+")
_MAX_FIELDS = 6  # of a logger's own, before the message


class Pgns:
    def __init__(self) -> None:
        self._decoders: dict[Any, NMEA2000Decoder] = {}
        self.corrupt = 0

    def knows(self, lines: list[str]) -> bool:
        for line in lines:
            self._decode(line)
        return bool(self._decoders)

    def read(self, line: str) -> Iterator[tuple[Reading, float]]:
        if (message := self._decode(line)) and message.PGN in _FIELDS:
            values = {field.id: field.value for field in message.fields}
            parts = (
                f"{key} {values[key]} " for key in ("instance", "reference") if values.get(key)
            )
            source = f"PGN {message.PGN} {''.join(parts)}from {message.source}"
            yield Reading(source), 0.0
            for role, unit, field in _FIELDS[message.PGN]:
                if values.get(field) is not None:
                    rank = _RANK + list(_FIELDS).index(message.PGN)
                    yield Reading(source, role, unit, rank), values[field]

    def _decode(self, text: str) -> Any:
        text = text.strip().replace('"', "")
        for _ in range(_MAX_FIELDS):
            with suppress(ValueError):
                return self._decode_as(detect_format(text), text)
            text = "".join(_NEXT_FIELD.split(text, 1)[1:])
        return None

    def _decode_as(self, form: Any, text: str) -> Any:
        if form not in self._decoders:
            self._decoders[form] = NMEA2000Decoder(form, include_pgns=list(_FIELDS))
        try:
            return self._decoders[form].decode(text)
        except Exception:  # the package raises many kinds for a corrupt line
            self.corrupt += 1
            return None
