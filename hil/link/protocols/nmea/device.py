"""The autopilot's end of an NMEA link."""

import math

from hil.base.state import Order, State
from hil.link.protocols.interface import STEERING_CHANNEL, Context, Pilot
from hil.link.protocols.nmea.framing import SentenceReader, frame, kind_of
from hil.link.protocols.nmea.keys import NmeaKeys
from hil.link.protocols.nmea.readings import SentenceParser
from hil.link.protocols.nmea.sentences import CATALOGUE, TICK, NumberFormat
from hil.link.protocols.steering import SteeringDevice

HEADING_ALARM = frame(b"AGALR,,001,A,V,Heading lost")
ALARM_PERIOD_S = 1.0


class AnswerWriter:
    """What the device sends: ROR, or HTD where the bench waits for the pilot's own report."""

    def __init__(self, settings: NmeaKeys) -> None:
        self._numbers = NumberFormat(settings.decimals)
        self._sign, self._unit_deg = settings.rudder_sign, settings.rudder_unit_deg
        self._as_htd = settings.awaits_report

    def order(self, rudder_deg: float, state: State) -> bytes:
        numbers, angle = self._numbers, rudder_deg * self._sign
        if not self._as_htd:
            return frame(b"AGROR,%b,A,,V,B" % numbers.signed(angle / self._unit_deg))
        order = numbers.signed(abs(angle)), b"L" if angle < 0 else b"R"
        headings = numbers.bearing(state.setpoint), numbers.bearing(state.heading)
        return frame(b"AGHTD,V,%b,%b,H,N,,,,,%b,,,T,A,A,A,%b" % (*order, *headings))

    def echo(self, state: State) -> bytes:
        return frame(b"PHILA,%d" % state.sequence)


class NmeaDevice(SteeringDevice):
    def __init__(self, settings: NmeaKeys, context: Context, pilot: Pilot) -> None:
        rates = settings.rates_hz(context)
        super().__init__(pilot, settings.sensor_rates_hz(context), rates.get(TICK, 0))
        self._readers = SentenceParser(settings, self.watch).by_kind()
        self._sentences, self._answers = SentenceReader(), AnswerWriter(settings)
        self._compass = max(CATALOGUE.carriers["heading"], key=lambda n: rates.get(n, 0)).encode()
        self._alarmed_at = -math.inf

    def receive(self, data: bytes, now: float) -> bytes:
        answers = []
        for body in self._sentences.feed(data):
            fields = body.split(b",")
            kind = kind_of(fields[0])
            try:
                if reader := self._readers.get(kind):
                    reader(fields)
                    if kind == self._compass:
                        answers.append(self.heading_came(now))
                elif kind == b"PHILT" and fields[1].isdigit() and fields[2].isdigit():
                    answers.append(self.tick_came(int(fields[1]), float(fields[2]) / 1000, now))
            except IndexError:
                continue  # too few fields
        return b"".join(answers)

    def answer(self, order: Order | None, echo: bool) -> bytes:
        lines = self._answers.order(order[STEERING_CHANNEL], self.state) if order else b""
        if not self.heading_lost:
            self._alarmed_at = -math.inf
        elif abs(self.watch.clock - self._alarmed_at) >= ALARM_PERIOD_S - 1e-9:
            self._alarmed_at = self.watch.clock
            lines += HEADING_ALARM
        return lines + self._answers.echo(self.state) if echo else lines
