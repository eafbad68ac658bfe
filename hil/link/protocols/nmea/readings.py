"""How a device reads the bench's sentences back into a state."""

import math
from collections.abc import Callable

from hil.base.units import DEG, KNOT, NAUTICAL_MILE
from hil.link.protocols.nmea.framing import number
from hil.link.protocols.nmea.keys import NmeaKeys
from hil.link.protocols.nmea.sentences import SENTENCES
from hil.link.protocols.steering import SensorWatch


def _degrees(field: bytes, side: bytes) -> float:
    degrees, minutes = divmod(number(field), 100)
    return (degrees + minutes / 60) * (-1 if side in (b"S", b"W") else 1)


class SentenceParser:
    """Each public method takes the fields of one sentence. Too few raise `IndexError`."""

    def __init__(self, settings: NmeaKeys, watch: SensorWatch) -> None:
        self._watch, self._set, self._sense = watch, watch.take, watch.sense
        self._chart = settings.chart
        self._variation_deg = settings.variation_deg
        self._rudder_unit = settings.feedback_unit
        self._gets_apb = self._gets_heading_order = False

    def by_kind(self) -> dict[bytes, Callable[[list[bytes]], None]]:
        readers = {name.encode(): getattr(self, name.lower(), None) for name in SENTENCES}
        return {kind: reader for kind, reader in readers.items() if reader}

    def htc(self, fields: list[bytes]) -> None:
        self._gets_heading_order = True
        if fields[4] != b"T" or not self._gets_apb:
            self._steer(fields[10])

    def hsc(self, fields: list[bytes]) -> None:
        self._gets_heading_order = True
        self._steer(fields[1])

    def rsa(self, fields: list[bytes]) -> None:
        self._sense("rudder", number(fields[1]) * self._rudder_unit, fields[2] == b"A")

    def rot(self, fields: list[bytes]) -> None:
        self._sense("yaw_rate", number(fields[1]) * DEG / 60, fields[2] == b"A")

    def hdt(self, fields: list[bytes]) -> None:
        self._sense("heading", number(fields[1]) * DEG)

    def ths(self, fields: list[bytes]) -> None:
        self._sense("heading", number(fields[1]) * DEG, fields[2] != b"V")

    def hdm(self, fields: list[bytes]) -> None:
        self._sense("heading", (number(fields[1]) + self._variation_deg) * DEG)

    def hdg(self, fields: list[bytes]) -> None:
        self.hdm(fields)  # the bench's compass has no deviation

    def vhw(self, fields: list[bytes]) -> None:
        self._set("speed", number(fields[5]) * KNOT)
        if fields[1]:
            self.hdt(fields)

    def rmc(self, fields: list[bytes]) -> None:
        self._fix(fields[3:7], fields[2] == b"A")
        speed, course = number(fields[7]) * KNOT, number(fields[8]) * DEG % math.tau
        self._set("north_rate", speed * math.cos(course))
        self._set("east_rate", speed * math.sin(course))

    def gga(self, fields: list[bytes]) -> None:
        self._fix(fields[2:6], fields[6] != b"0")

    def mwv(self, fields: list[bytes]) -> None:
        self._set("wind_angle", number(fields[1]) * DEG)
        self._set("wind_speed", number(fields[3]) * KNOT)

    def xdr(self, fields: list[bytes]) -> None:
        for value, name in zip(fields[2::4], fields[4::4], strict=False):
            if name in (b"PITCH", b"ROLL"):
                self._set(name.decode().lower(), number(value) * DEG)

    def xte(self, fields: list[bytes]) -> None:
        self._cross_track(fields[1], fields[3], fields[4])

    def apb(self, fields: list[bytes]) -> None:
        self._gets_apb = True
        if self._cross_track(fields[1], fields[3], fields[4]):
            self._steer(fields[13])

    def rmb(self, fields: list[bytes]) -> None:
        valid = self._cross_track(fields[1], fields[2], fields[3])
        if valid and not (self._gets_apb or self._gets_heading_order):
            self._steer(fields[11])

    def _cross_track(self, status: bytes, miles: bytes, side: bytes) -> bool:
        distance = number(miles) * NAUTICAL_MILE
        return self._watch.cross_track(distance if side == b"L" else -distance, status == b"A")

    def _fix(self, fields: list[bytes], valid: bool) -> None:
        lat, lon = _degrees(fields[0], fields[1]), _degrees(fields[2], fields[3])
        self._watch.fix(*self._chart.north_east(lat, lon), valid)

    def _steer(self, field: bytes) -> None:
        self._set("setpoint", number(field) * DEG)
