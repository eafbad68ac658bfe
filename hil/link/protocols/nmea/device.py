"""The autopilot's end of an NMEA link."""

import math
from typing import TYPE_CHECKING

from hil.base.state import State
from hil.link.protocols.interface import Context, DeviceSide, Pilot
from hil.link.protocols.nmea.framing import SentenceReader, frame, kind_of
from hil.link.protocols.nmea.readings import Readings
from hil.link.protocols.nmea.sentences import CARRIERS, TICK, Figures
from hil.link.protocols.watch import SENSORS, SensorWatch

if TYPE_CHECKING:
    from hil.link.protocols.nmea.settings import NmeaSettings


class Answers:
    """What the device sends: ROR, or HTD where the bench waits for the pilot's own report."""

    def __init__(self, settings: "NmeaSettings") -> None:
        self._figures = Figures(settings.decimals)
        self._sign, self._unit_deg = settings.rudder_sign, settings.rudder_unit_deg
        self._as_htd = settings.needs_htd

    def order(self, rudder_deg: float, state: State) -> bytes:
        figures, angle = self._figures, rudder_deg * self._sign
        if not self._as_htd:
            return frame(b"AGROR,%b,A,,V,B" % figures.signed(angle / self._unit_deg))
        order = figures.signed(abs(angle)), b"L" if angle < 0 else b"R"
        headings = figures.bearing(state.setpoint), figures.bearing(state.heading)
        return frame(b"AGHTD,V,%b,%b,H,N,,,,,%b,,,T,A,A,A,%b" % (*order, *headings))

    def echo(self, state: State) -> bytes:
        return frame(b"PHILA,%d" % state.sequence)


class NmeaDevice(DeviceSide):
    """Steers once for each heading: at the $PHILT after it, on ship time, if there always is one,
    and otherwise at once."""

    def __init__(self, settings: "NmeaSettings", context: Context, pilot: Pilot) -> None:
        rates, compass = settings.rates_hz(context), settings.compass(context)
        self._pilot, self._state = pilot, State(time=math.nan)
        self._watch = SensorWatch(
            self._state,
            {s: hz for s in SENSORS if (hz := max(rates.get(name, 0) for name in CARRIERS[s]))},
        )
        self._readings = Readings(settings, self._state, self._watch)
        self._readers = self._readings.by_kind()
        self._sentences, self._answers = SentenceReader(), Answers(settings)
        self._compass = compass.encode()
        self._on_ticks = rates.get(TICK, 0) >= rates.get(compass, 0)

    def receive(self, data: bytes, now: float) -> bytes:
        answers = []
        for body in self._sentences.feed(data):
            fields = body.split(b",")
            kind = kind_of(fields[0])
            if reader := self._readers.get(kind):
                try:
                    reader(fields)
                except IndexError:
                    continue
                if not self._on_ticks and kind == self._compass:
                    answers.append(self.wake(now))
            elif kind == b"PHILT" and len(fields) > 2:
                answers.append(self._tick(fields[1], fields[2]))
        return b"".join(answers)

    def wake(self, now: float) -> bytes:
        """Steer on wall time. If the compass falls silent, this tells the pilot so."""
        self._watch.update(now)
        self.wake_at = now + self._watch.patience_s["heading"]
        return self._steer()

    def _tick(self, sequence: bytes, time_ms: bytes) -> bytes:
        if not (sequence.isdigit() and time_ms.isdigit()):
            return b""
        state, watch, order = self._state, self._watch, b""
        state.sequence = int(sequence)
        if self._on_ticks:
            state.time = float(time_ms) / 1000
            new_heading = "heading" in watch.fresh
            watch.update(state.time)
            if new_heading or "heading" in state.off:
                order = self._steer()
        return order + self._answers.echo(state)

    def _steer(self) -> bytes:
        state = self._state
        if not self._readings.has_setpoint:  # hold the first heading, as a pilot does when engaged
            state.setpoint = state.heading
            self._readings.has_setpoint = "heading" not in state.off | state.invalid
        order = self._pilot(state)
        return self._answers.order(order["rudder"], state) if order else b""
