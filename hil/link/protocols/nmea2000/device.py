"""The autopilot's end of an NMEA 2000 link."""

import math

from hil.base.state import Order
from hil.base.units import DEG
from hil.link.protocols.interface import STEERING_CHANNEL, Autopilot, Context
from hil.link.protocols.nmea2000 import pgns
from hil.link.protocols.nmea2000.codec import PgnCodec, ReceivedPgn
from hil.link.protocols.nmea2000.pgns import Nmea2000Keys
from hil.link.protocols.steering import SteeringDevice

_REFERENCE = "courseBearingReference"
_COPIED_FIELDS = {
    pgns.ATTITUDE: {"pitch": "pitch", "roll": "roll"},
    pgns.WIND: {"wind_speed": "windSpeed", "wind_angle": "windAngle"},
}


class Nmea2000Device(SteeringDevice):
    def __init__(self, settings: Nmea2000Keys, context: Context, autopilot: Autopilot) -> None:
        rates = settings.rates_hz(context)
        super().__init__(autopilot, settings.sensor_rates_hz(context), rates.get(str(pgns.TICK), 0))
        self._settings, self._chart = settings, settings.chart
        given = settings.pilot_source
        source = (settings.source + 1) % pgns.ADDRESSES if given is None else given
        self._codec = PgnCodec(source, (*pgns.PGNS, pgns.TICK))
        self._fields = pgns.PgnFields(settings, context)
        self._drives_motor = context.drives_motor
        self._gets_setpoint = str(pgns.CONTROL) in rates
        self._gets_cross_track = str(pgns.CROSS_TRACK) in rates
        self._keeps_track = "route" in context.needs

    def receive(self, data: bytes, now: float) -> bytes:
        answers = []
        for heard in self._codec.feed(data):
            if not isinstance(heard, ReceivedPgn) or heard.source != self._settings.source:
                continue
            if heard.pgn == pgns.TICK:
                answers.append(self.tick_came(heard.fields["sequence"], heard.fields["time"], now))
            self._take(heard)
            if heard.pgn == pgns.HEADING:
                answers.append(self.heading_came(now))
        return b"".join(answers)

    def answer(self, order: Order | None, echo: bool) -> bytes:
        records = b""
        if order and self._settings.awaits_report:
            report = self._fields.control(self.state) | {"commandedRudderDirection": None}
            records += self._codec.encode(pgns.CONTROL, report)
        if order:
            value = order[STEERING_CHANNEL] * self._settings.rudder_sign
            fields: pgns.Values = {"angleOrder": value * DEG}
            if self._drives_motor:
                fields = {"directionOrder": pgns.DIRECTIONS.get(round(value))}
            fields["instance"] = self._fields.rudder_instance
            records += self._codec.encode(pgns.RUDDER, fields)
        return records + self._codec.proprietary(pgns.ECHO, self.state.sequence) * echo

    def _take(self, heard: ReceivedPgn) -> None:
        variation = self._settings.variation_deg * DEG
        match heard.pgn:
            case pgns.HEADING:
                self.sense("heading", heard.true_bearing("heading", "reference", variation))
            case pgns.RATE_OF_TURN:
                self.sense("yaw_rate", heard.number("rate"))
            case pgns.RUDDER:
                self.sense("rudder", heard.number("position") * self._settings.rudder_sign)
            case pgns.SPEED:
                self.sense("speed", heard.number("speedWaterReferenced"))
            case pgns.CONTROL:
                fields = "headingToSteerCourse", "headingReference"
                self.take("setpoint", heard.true_bearing(*fields, variation))
            case pgns.NAVIGATION:
                self._take_waypoint(heard, variation)
            case pgns.POSITION:
                lat, lon = heard.number("latitude"), heard.number("longitude")
                self.fix(*self._chart.north_east(lat, lon))
            case pgns.CROSS_TRACK:
                self.cross_track(heard.number("xte"))
            case _:
                for name, field in _COPIED_FIELDS.get(heard.pgn, {}).items():
                    self.take(name, heard.number(field))

    def _take_waypoint(self, heard: ReceivedPgn, variation: float) -> None:
        track, to_go = (
            heard.true_bearing(f"bearing{start}ToDestinationWaypoint", _REFERENCE, variation)
            for start in ("Origin", "Position")
        )
        if not self._gets_setpoint:
            self.take("setpoint", track if self._keeps_track else to_go)
        if not self._gets_cross_track:
            self.cross_track(heard.number("distanceToWaypoint") * math.sin(track - to_go))
