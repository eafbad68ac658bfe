"""The autopilot's end of an NMEA link."""

import math
from collections.abc import Sequence
from functools import partial

from hil.base.bridge import PULSES
from hil.base.state import Order, Sensor, State
from hil.base.units import DEG, KNOT, NAUTICAL_MILE
from hil.link.protocols.interface import STEERING_CHANNEL, Autopilot, Context
from hil.link.protocols.nmea.fields import NumberFormat
from hil.link.protocols.nmea.framing import SentenceReader, frame, number
from hil.link.protocols.nmea.helm import signals_in_htc
from hil.link.protocols.nmea.keys import NmeaKeys
from hil.link.protocols.nmea.route_reader import RouteReader
from hil.link.protocols.nmea.second_sources import SECOND
from hil.link.protocols.nmea.sentences import CATALOGUE, SENTENCES, STATION, TICK, address_of
from hil.link.protocols.nmea.status_writer import StatusWriter, htd
from hil.link.protocols.nmea.thrusters import take_trd, trc_lines
from hil.link.protocols.quantities import leg_of
from hil.link.protocols.steering import SteeringDevice

HEADING_ALARM = frame(b"AGALR,,001,A,V,Heading lost")
ALARM_PERIOD_S = 1.0


def _degrees(field: bytes, side: bytes) -> float:
    degrees, minutes = divmod(number(field), 100)
    return (degrees + minutes / 60) * (-1 if side in (b"S", b"W") else 1)


class AnswerWriter:
    """What the device sends: ROR, or HTD where the bench waits for the autopilot's own report."""

    def __init__(self, settings: NmeaKeys) -> None:
        self._numbers = NumberFormat(settings.decimals)
        self._sign, self._unit_deg = settings.rudder_sign, settings.rudder_unit_deg
        self._as_htd = settings.awaits_report

    def orders(self, order: Order, state: State) -> bytes:
        if STEERING_CHANNEL not in order:
            return trc_lines(order) + (htd(state, self._numbers) if self._as_htd else b"")
        rudder = self._rudder(order[STEERING_CHANNEL], state)
        return rudder if len(order) == 1 else rudder + trc_lines(order)

    def _rudder(self, rudder_deg: float, state: State) -> bytes:
        numbers, angle = self._numbers, rudder_deg * self._sign
        if not self._as_htd:
            return frame(b"AGROR,%b,A,,V,B" % numbers.signed(angle / self._unit_deg))
        return htd(state, numbers, angle)

    def echo(self, state: State) -> bytes:
        return frame(b"PHILA,%d" % state.sequence)


class NmeaDevice(SteeringDevice):
    def __init__(self, settings: NmeaKeys, context: Context, autopilot: Autopilot) -> None:
        rates = settings.rates_hz(context)
        super().__init__(autopilot, settings.sensor_rates_hz(context), rates.get(TICK, 0))
        self._readers = {name.encode(): getattr(self, name.lower(), None) for name in SENTENCES}
        self._second_readers = {
            address_of(settings, name): partial(
                getattr(self, first.lower()), sensor=sentence.sensor
            )
            for name, sentence in SENTENCES.items()
            if (first := name.removesuffix(SECOND)) != name
            and address_of(settings, name) != address_of(settings, first)
        }
        self._chart, self._variation_deg = settings.chart, settings.variation_deg
        self._rudder_unit = settings.feedback_unit
        self._route = RouteReader(self._chart)
        self._gets_fix = bool(rates.keys() & {"RMC", "GGA"})
        self._gets_apb = self._gets_heading_order = False
        self._sentences, self._answers = SentenceReader(), AnswerWriter(settings)
        self._compass = max(CATALOGUE.carriers["heading"], key=lambda n: rates.get(n, 0)).encode()
        self._alarmed_at = -math.inf
        self._operated, self._status = context.operated, StatusWriter(settings)
        self._seen = self.state.reports
        self._readers |= {b"ACK": self.ack, b"ACN": self.acn}

    def receive(self, data: bytes, now: float) -> bytes:
        answers, readers, second_readers = b"", self._readers, self._second_readers
        for kind, fields, _ in self._sentences.feed(data):
            try:
                if second_readers and fields[0] in second_readers:
                    second_readers[fields[0]](fields)
                elif reader := readers.get(kind):
                    reader(fields)
                    if kind == self._compass:
                        answers += self.heading_came(now)
                elif kind == b"PHILT" and fields[1].isdigit() and fields[2].isdigit():
                    answers += self.tick_came(int(fields[1]), float(fields[2]) / 1000, now)
            except IndexError:
                continue  # too few fields
        return answers

    def answer(self, order: Order | None, echo: bool) -> bytes:
        lines = self._answers.orders(order, self.state) if order else b""
        if self.state.reports:
            lines += self._status.sentences(self.state, self.clock, order)
        if self._operated and self.state.reports is not self._seen:  # the autopilot has run since
            self._seen = self.state.reports
            self.state.signals = self.state.signals | dict.fromkeys(PULSES, 0.0)
        if not self.heading_lost:
            self._alarmed_at = -math.inf
        elif abs(self.clock - self._alarmed_at) >= ALARM_PERIOD_S - 1e-9:
            self._alarmed_at = self.clock
            lines += HEADING_ALARM
        return lines + self._answers.echo(self.state) if echo else lines

    # These take the fields of the sentence of their name. Too few raise `IndexError`.

    def htc(self, fields: Sequence[bytes]) -> None:
        self._gets_heading_order = True
        if self._operated:
            self.state.signals = self.state.signals | signals_in_htc(fields)
        if fields[4] != b"T" or not self._gets_apb:
            self._steer_for(fields[10])
        if fields[4] == b"T" and self.state.leg:
            self.state.leg.turn_radius = number(fields[8] or b"0") * NAUTICAL_MILE

    def ack(self, fields: Sequence[bytes]) -> None:
        self.state.signals = self.state.signals | {"acknowledge": 1.0}

    def acn(self, fields: Sequence[bytes]) -> None:
        pressed = {"acknowledge": fields[5] == b"A", "silence": fields[5] == b"S"}
        self.state.signals = self.state.signals | pressed

    def hsc(self, fields: Sequence[bytes]) -> None:
        self._gets_heading_order = True
        self._steer_for(fields[1])

    def rsa(self, fields: Sequence[bytes]) -> None:
        self.sense("rudder", number(fields[1]) * self._rudder_unit, fields[2] == b"A")

    def rot(self, fields: Sequence[bytes]) -> None:
        self.sense("yaw_rate", number(fields[1]) * DEG / 60, fields[2] == b"A")

    def hdt(self, fields: Sequence[bytes], sensor: Sensor = "heading") -> None:
        self.sense(sensor, number(fields[1]) * DEG)

    def ths(self, fields: Sequence[bytes], sensor: Sensor = "heading") -> None:
        self.sense(sensor, number(fields[1]) * DEG, fields[2] != b"V")

    def hdm(self, fields: Sequence[bytes], sensor: Sensor = "heading") -> None:
        self.sense(sensor, (number(fields[1]) + self._variation_deg) * DEG)

    def hdg(self, fields: Sequence[bytes], sensor: Sensor = "heading") -> None:
        self.hdm(fields, sensor)  # the bench's compass has no deviation

    def vhw(self, fields: Sequence[bytes]) -> None:
        self.sense("speed", number(fields[5]) * KNOT)
        if fields[1]:
            self.hdt(fields)

    def vbw(self, fields: Sequence[bytes]) -> None:
        self.sense("speed", number(fields[1]) * KNOT, fields[3] == b"A")
        self.take("surge", number(fields[4]) * KNOT)
        self.take("sway", number(fields[5]) * KNOT)

    def trd(self, fields: Sequence[bytes]) -> None:
        take_trd(fields, self.state)

    def rmc(self, fields: Sequence[bytes], sensor: Sensor = "position") -> None:
        self._fix(fields[3:7], fields[2] == b"A", sensor)
        if sensor != "position":
            return
        speed, course = number(fields[7]) * KNOT, number(fields[8]) * DEG % math.tau
        self.take("north_rate", speed * math.cos(course))
        self.take("east_rate", speed * math.sin(course))

    def gga(self, fields: Sequence[bytes], sensor: Sensor = "position") -> None:
        self._fix(fields[2:6], fields[6] != b"0", sensor)

    def mwv(self, fields: Sequence[bytes]) -> None:
        self.take("wind_angle", number(fields[1]) * DEG)
        self.take("wind_speed", number(fields[3]) * KNOT)

    def xdr(self, fields: Sequence[bytes]) -> None:
        for value, name in zip(fields[2::4], fields[4::4], strict=False):
            if name in (b"PITCH", b"ROLL"):
                self.take(name.decode().lower(), number(value) * DEG)

    def wpl(self, fields: Sequence[bytes]) -> None:
        lat, lon = _degrees(fields[1], fields[2]), _degrees(fields[3], fields[4])
        north, east = point = self._chart.north_east(lat, lon)
        self._route.place(fields[5], point)
        if fields[5] == STATION:
            self.take("target_north", north)
            self.take("target_east", east)

    def rte(self, fields: Sequence[bytes]) -> None:
        self._route.names = fields[5:]

    def xte(self, fields: Sequence[bytes]) -> None:
        self._cross_track(fields[1], fields[3], fields[4])

    def apb(self, fields: Sequence[bytes]) -> None:
        self._gets_apb = True
        if self._cross_track(fields[1], fields[3], fields[4]):
            self._steer_for(fields[13])
            leg = leg_of(self.state)
            leg.bearing, leg.destination = number(fields[8]) * DEG, fields[10].decode("latin-1")
            if self._gets_fix:
                self._route.fill(leg, fields[10], (self.state.north, self.state.east))

    def rmb(self, fields: Sequence[bytes]) -> None:
        valid = self._cross_track(fields[1], fields[2], fields[3])
        if valid and not (self._gets_apb or self._gets_heading_order):
            self._steer_for(fields[11])

    def _cross_track(self, status: bytes, miles: bytes, side: bytes) -> bool:
        distance = number(miles) * NAUTICAL_MILE
        return self.cross_track(distance if side == b"L" else -distance, status == b"A")

    def _fix(self, fields: Sequence[bytes], valid: bool, sensor: Sensor) -> None:
        lat, lon = _degrees(fields[0], fields[1]), _degrees(fields[2], fields[3])
        self.fix(*self._chart.north_east(lat, lon), valid, sensor)

    def _steer_for(self, field: bytes) -> None:
        self.take("setpoint", number(field) * DEG)
