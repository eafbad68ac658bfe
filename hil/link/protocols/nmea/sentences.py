"""The sentences that the bench sends: how a state fills each, and when each is needed."""

import math
from collections.abc import Callable
from datetime import UTC, timedelta
from functools import partial
from typing import NamedTuple

from hil.base.state import THRUSTER_CHANNELS, THRUSTERS, Sensor, State
from hil.base.units import DEG, KNOT, NAUTICAL_MILE
from hil.link.protocols.interface import Context
from hil.link.protocols.marine import Catalogue
from hil.link.protocols.nmea.helm import with_signals
from hil.link.protocols.nmea.keys import NmeaKeys
from hil.link.protocols.nmea.route_sentences import RouteFields
from hil.link.protocols.nmea.second_sources import SECOND, of_second_source
from hil.link.protocols.nmea.thrusters import trd

TICK = "PHILT"
STATION = b"DP"  # the waypoint that is the position to hold


class SentenceFields(RouteFields):
    """Each public method gives the fields of one sentence, or nothing if it has nothing to say."""

    def __init__(self, settings: NmeaKeys, context: Context) -> None:
        super().__init__(settings.decimals, settings.chart)
        start = settings.start_utc
        self._start = start.astimezone(UTC) if start.tzinfo else start
        self._variation = settings.variation_deg * DEG
        side = b"W" if settings.variation_deg < 0 else b"E"
        self._variation_fields = b"%.1f,%b" % (abs(settings.variation_deg), side)
        self._rudder_unit = settings.feedback_unit
        rudder = context.rudder
        self._rudder_limit = b"%.1f" % rudder.limit if rudder and rudder.unit else b""
        self._on_station = "station" in context.needs
        self._keeps_track = "route" in context.needs
        compasses = settings.rates_hz(context).keys() & CATALOGUE.carriers["heading"]
        self._vhw_is_compass = compasses == {"VHW"}  # it then outlasts the log

    def htc(self, state: State) -> bytes:
        modes, radius, track = b"H,N", b"", b""
        setpoint = self._bearing(state.setpoint)
        if self._keeps_track and (leg := state.leg):
            modes, track = b"T,N", self._bearing(leg.bearing)
            if leg.turn_radius:  # the track then follows the arc
                modes, radius, track = b"T,R", b"%.4f" % (leg.turn_radius / NAUTICAL_MILE), setpoint
        body = b"V,,,%b,%b,,%b,,%b,,%b,T,C" % (modes, self._rudder_limit, radius, setpoint, track)
        return with_signals(body, state.signals) if state.signals else body

    def hsc(self, state: State) -> bytes:
        return self._true_and_magnetic(state.setpoint) + b",C"

    def rsa(self, state: State) -> bytes:
        angle = self._signed(state.rudder / self._rudder_unit)
        return angle + (b",V,,V" if "rudder" in state.invalid else b",A,,V")

    def rot(self, state: State) -> bytes:
        per_minute = self._signed(state.yaw_rate * 60 / DEG)
        return per_minute + (b",V" if "yaw_rate" in state.invalid else b",A")

    def hdt(self, state: State) -> bytes:
        return b",T" if "heading" in state.invalid else self._bearing(state.heading) + b",T"

    def ths(self, state: State) -> bytes:
        return self._bearing(state.heading) + (b",V" if "heading" in state.invalid else b",A")

    def hdm(self, state: State) -> bytes:
        return self._magnetic_heading(state) + b",M"

    def hdg(self, state: State) -> bytes:
        return self._magnetic_heading(state) + b",0.0,E," + self._variation_fields

    def vhw(self, state: State) -> bytes:
        lost = "heading" in state.invalid or "heading" in state.off
        headings = b",T,,M" if lost else self._true_and_magnetic(state.heading)
        if "speed" in state.off and not self._vhw_is_compass:
            return b""
        no_speed = "speed" in state.invalid or "speed" in state.off
        return headings + b"," + (b",N,,K" if no_speed else self._knots_and_kmh(state.speed))

    def vbw(self, state: State) -> bytes:
        water = self._signed(state.speed / KNOT) + (b",,V" if "speed" in state.invalid else b",,A")
        if not self._on_station:
            return b"" if "speed" in state.off else water + b",,,V"
        ground = self._signed(state.surge / KNOT), self._signed(state.sway / KNOT)
        return b"%b,%b,%b,A" % (b",,V" if "speed" in state.off else water, *ground)

    def station(self, state: State) -> bytes:
        if not self._on_station:
            return b""
        return self._position(state.target_north, state.target_east, 5) + b"," + STATION

    def vtg(self, state: State) -> bytes:
        course, speed = self._over_ground(state)
        mode = self._fix(state)[1]
        return b",".join((self._true_and_magnetic(course), self._knots_and_kmh(speed), mode))

    def rmc(self, state: State) -> bytes:
        course, speed = self._over_ground(state)
        time, date = self._time_and_date(state)
        status, mode = self._fix(state)
        motion = self._short.signed(speed / KNOT), self._short.bearing(course)
        position = self._position(state.north, state.east, 5)
        return b",".join((time, status, position, *motion, date, self._variation_fields, mode))

    def gga(self, state: State) -> bytes:
        time, position = self._time_and_date(state)[0], self._position(state.north, state.east, 5)
        quality = b"0,00," if "position" in state.invalid else b"1,10,0.9"
        return b"%b,%b,%b,0.0,M,0.0,M,," % (time, position, quality)

    def mwv(self, state: State) -> bytes:
        speed = self._signed(state.wind_speed / KNOT)
        return b"%b,R,%b,N,A" % (self._bearing(state.wind_angle), speed)

    def xdr(self, state: State) -> bytes:
        pitch, roll = self._signed(state.pitch / DEG), self._signed(state.roll / DEG)
        return b"A,%b,D,PITCH,A,%b,D,ROLL" % (pitch, roll)

    def philt(self, state: State) -> bytes:
        return b"%d,%d" % (state.sequence, (state.start_time + state.time) * 1000 + 0.5)

    def _magnetic_heading(self, state: State) -> bytes:
        return b"" if "heading" in state.invalid else self._bearing(state.heading - self._variation)

    def _true_and_magnetic(self, angle: float) -> bytes:
        return b"%b,T,%b,M" % (self._bearing(angle), self._bearing(angle - self._variation))

    def _knots_and_kmh(self, speed: float) -> bytes:
        return b"%b,N,%b,K" % (self._signed(speed / KNOT), self._signed(speed * 3.6))

    def _time_and_date(self, state: State) -> tuple[bytes, bytes]:
        at = self._start + timedelta(seconds=state.start_time + state.time)
        time = b"%02d%02d%02d.%02d" % (at.hour, at.minute, at.second, at.microsecond // 10_000)
        return time, b"%02d%02d%02d" % (at.day, at.month, at.year % 100)

    @staticmethod
    def _over_ground(state: State) -> tuple[float, float]:
        north, east = state.north_rate, state.east_rate
        return math.atan2(east, north), math.hypot(north, east)


Fill = Callable[[SentenceFields, State], bytes]


class Sentence(NamedTuple):
    talker: str
    fields: Fill
    sensor: Sensor | None = None  # it falls silent with this one
    more: tuple[Fill, ...] = ()  # further sentences of its kind, which go out with it

    @property
    def fills(self) -> tuple[Fill, ...]:
        return self.fields, *self.more


_FROM, _TO, _NEXT = (partial(SentenceFields.wpl, which=which) for which in range(3))
_THRUSTERS = tuple(partial(trd, thruster=number) for number in THRUSTERS)

# In the order of sending. Headings come late, so an autopilot that acts on one has the rest.
SENTENCES = {
    "HTC": Sentence("IN", SentenceFields.htc),
    "HSC": Sentence("IN", SentenceFields.hsc),
    "RMC": Sentence("GP", SentenceFields.rmc, "position"),
    "GGA": Sentence("GP", SentenceFields.gga, "position"),
    "VTG": Sentence("GP", SentenceFields.vtg, "position"),
    "WPL": Sentence("GP", _FROM, more=(_TO, _NEXT, SentenceFields.station)),
    "RTE": Sentence("GP", SentenceFields.rte),
    "XTE": Sentence("GP", SentenceFields.xte, "position"),
    "RMB": Sentence("GP", SentenceFields.rmb, "position"),
    "APB": Sentence("GP", SentenceFields.apb, "position"),
    "RMC2": Sentence("GL", of_second_source(SentenceFields.rmc), "position2"),
    "GGA2": Sentence("GL", of_second_source(SentenceFields.gga), "position2"),
    "HDG2": Sentence("HF", of_second_source(SentenceFields.hdg), "heading2"),
    "THS2": Sentence("HN", of_second_source(SentenceFields.ths), "heading2"),
    "HDT2": Sentence("HN", of_second_source(SentenceFields.hdt), "heading2"),
    "VBW": Sentence("VW", SentenceFields.vbw),
    "MWV": Sentence("WI", SentenceFields.mwv),
    "XDR": Sentence("II", SentenceFields.xdr),
    "TRD": Sentence("ER", _THRUSTERS[0], more=_THRUSTERS[1:]),
    "RSA": Sentence("II", SentenceFields.rsa, "rudder"),
    "ROT": Sentence("TI", SentenceFields.rot, "yaw_rate"),
    "VHW": Sentence("VW", SentenceFields.vhw),
    "HDM": Sentence("HC", SentenceFields.hdm, "heading"),
    "HDG": Sentence("HC", SentenceFields.hdg, "heading"),
    "THS": Sentence("HE", SentenceFields.ths, "heading"),
    "HDT": Sentence("HE", SentenceFields.hdt, "heading"),
    TICK: Sentence("", SentenceFields.philt),
}


def address_of(settings: NmeaKeys, name: str) -> bytes:
    usual = SENTENCES[name].talker
    common = None if name.endswith(SECOND) else settings.talker
    talker = usual and (settings.talkers.get(name) or common or usual)
    return (talker + name.removesuffix(SECOND)).encode()


CATALOGUE = Catalogue(
    names=list(SENTENCES),
    usual=("HTC", "RSA", "ROT", "HDT", TICK),
    added_for={
        "route": ("RMC", "XTE", "RMB", "APB"),
        "turns": ("WPL", "RTE"),
        "position": ("RMC",),
        "motion": ("XDR",),
        "heading2": ("HDT2",),
        "position2": ("RMC2",),
        "speed_log": ("VBW", "VHW"),
        "station": ("RMC", "VBW", "WPL"),
        "thrusters": ("TRD",),
    },
    carriers={
        "heading": ("HDT", "THS", "HDG", "HDM", "VHW"),
        "yaw_rate": ("ROT",),
        "rudder": ("RSA",),
        "position": ("RMC", "GGA", "APB", "RMB", "XTE"),
        "route": ("APB", "RMB", "XTE"),
        "heading2": ("HDT2", "THS2", "HDG2"),
        "position2": ("RMC2", "GGA2"),
        "speed_log": ("VBW", "VHW"),
    },
    setpoints=("HTC", "HSC"),
    bearings=("APB", "RMB"),
    tick=TICK,
    next_waypoint=("WPL", "RTE", "HTC"),
    usual_hz={"WPL": 1, "RTE": 1},
    orders=THRUSTER_CHANNELS,
    for_station=(("RMC", "GGA"), ("VBW",), ("WPL",)),
)
