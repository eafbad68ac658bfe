"""The bench's end of an NMEA 2000 link."""

import math
from collections.abc import Iterable, Sequence
from itertools import cycle

from hil.base.state import State
from hil.base.units import DEG
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.ports.can_frames import CanFrame, parse_frame
from hil.link.protocols.interface import STEERING_CHANNEL, BenchSide, Context, Message, OneMessage
from hil.link.protocols.nmea2000 import pgns
from hil.link.protocols.nmea2000.codec import PgnCodec, PgnRequest, ReceivedPgn
from hil.link.protocols.nmea2000.management import HEARTBEAT_S, NetworkManagement
from hil.link.protocols.nmea2000.pgns import Nmea2000Keys
from hil.link.protocols.schedule import Schedule
from hil.link.states import matches

MOTOR_ORDERS = {words: float(order) for order, words in pgns.DIRECTIONS.items()}
ENGAGED_MODES = (
    "Follow-Up Device",
    "Heading Control Standalone",
    "Heading Control",
    "Track Control",
)
_FLAGS = {
    "overridden": "override",
    "at_rudder_limit": "rudderLimitExceeded",
    "off_heading": "offHeadingLimitExceeded",
    "off_track": "offTrackLimitExceeded",
}
ORDER_FIELDS = {
    pgns.RUDDER: ("angleOrder", "directionOrder"),
    pgns.CONTROL: ("commandedRudderAngle", "commandedRudderDirection"),
}
_DECODED = (*ORDER_FIELDS, pgns.ECHO)
_USEFUL = {*_DECODED, pgns.ISO_REQUEST, *pgns.ALERTS}
_NO_INSTANCE = 255
TRAFFIC_EVERY_S = 0.25
# Depth, temperature, fluid level, battery, and a maker's own. None of them affects steering.
_OTHER_TRAFFIC = (
    ("0DF50B", "0010270000DCFAFF"),
    ("15FD08", "000000316FFFFFFF"),
    ("19F211", "00A861D0070000FF"),
    ("19F214", "00F6040A00FFFF00"),
    ("1CFF7F", "FE9F0102"),
)
_FAST_PACKETS = {pgns.CONTROL, *pgns.ALERTS}


def _records(frames: Iterable[str]) -> bytes:
    return b"".join(frame.record() for frame in map(parse_frame, frames) if frame)


class Nmea2000Bench(BenchSide):
    messages: list[Message]

    def __init__(
        self, settings: Nmea2000Keys, context: Context, inbox: Inbox, faults: LinkFaults
    ) -> None:
        self._settings, self._inbox, self._faults = settings, inbox, faults
        self._codec = PgnCodec(settings.source, _DECODED, self._list_frame)
        self.messages = []
        self._fields = pgns.PgnFields(settings, context)
        rates = [(int(name), hz) for name, hz in settings.rates_hz(context).items()]
        self._schedule = Schedule(rates, context.rate_hz)
        self._drives_motor = context.drives_motor
        sent = (number for number, _ in rates)
        self._management = NetworkManagement(self._codec, settings.source, sent, _DECODED)
        other = next(
            each for each in (35, 36, 37) if each not in (settings.source, settings.pilot_source)
        )
        self._traffic = cycle(f"{header}{other:02X}#{data}" for header, data in _OTHER_TRAFFIC)
        self._instances: set[int] = set()  # of the rudders that have had orders

    def offer(self, state: State, now: float) -> bytes:
        messages, tick = [], b""
        for number in self._schedule.due(state, now):
            if number == pgns.TICK:
                time = state.start_time + state.time
                tick = self._codec.proprietary(number, state.sequence, time)
                self._inbox.sent(state.sequence)
                continue
            pgn = pgns.PGNS[number]
            if pgn.sensor not in state.off and (values := pgn.fields(self._fields, state)):
                messages.append(self._codec.encode(number, values))
        if self._faults:  # CAN has a CRC, so a corrupt frame never arrives
            messages = self._faults.pass_on(messages, lambda message: None)
            if self._faults.hits_every("traffic", TRAFFIC_EVERY_S):
                messages.insert(0, _records([next(self._traffic)]))
        return b"".join(messages) + tick

    def begin(self, now: float) -> bytes:
        if self.wake_at == math.inf:
            self.wake_at = now
        return self._management.address_claim() + _records(self._settings.at_start)

    def wake(self, now: float) -> bytes:
        self.wake_at = now + HEARTBEAT_S
        return self._management.heartbeat()

    def send(self, messages: Sequence[OneMessage], now: float) -> bytes:
        return _records(map(str, messages))

    def end(self, now: float) -> bytes:
        return _records(self._settings.at_end)

    def receive(self, data: bytes, now: float) -> bytes:
        answers = b""
        for heard in self._codec.feed(data):
            if isinstance(heard, PgnRequest):
                if heard.source != self._settings.source:
                    answers += self._management.answer(heard, now)
            elif heard.source == self._settings.source:
                self._own_address(heard)
            elif self._settings.pilot_source in (None, heard.source):
                self._take(heard)
        return answers

    def _list_frame(self, pgn: int, source: int, frame: CanFrame) -> None:
        states, typed = self._inbox.states, f"{frame.identifier:08X}#{frame.data.hex()}"
        useful = self._settings.pilot_source in (None, source) and (
            (states.reads_lines and source != self._settings.source and states.line(typed))
            or pgn in _USEFUL
            or any(matches(each, str(pgn)) for each in self._inbox.heard_counts)
        )
        is_own = source == self._settings.source  # handed back by the adapter, and so no junk
        part = frame.data[0] % 32 if frame.data and pgn in _FAST_PACKETS else 0
        self.messages.append(((pgn, source, part) if useful or is_own else None, frame.record()))

    def _own_address(self, heard: ReceivedPgn) -> None:
        """Some adapters hand back the bench's own frames, but those never hold an order."""
        if heard.pgn in ORDER_FIELDS and not math.isnan(heard.number(ORDER_FIELDS[heard.pgn][0])):
            advice = f"The autopilot has the bench's address, {heard.source}. Change link.source."
            self._inbox.reject("same address", advice)

    def _take(self, heard: ReceivedPgn) -> None:
        inbox = self._inbox
        inbox.heard(str(heard.pgn))
        if heard.pgn == pgns.ECHO:
            inbox.echo(heard.fields["sequence"])
        if heard.pgn == pgns.CONTROL:
            overridden = heard.fields["override"] == "Yes"
            if heard.fields["steeringMode"] is not None or overridden:
                inbox.engaged(heard.fields["steeringMode"] in ENGAGED_MODES and not overridden)
            for name, field in _FLAGS.items():
                if heard.fields[field] in ("Yes", "No"):
                    inbox.states.report(name, heard.fields[field] == "Yes")
            variation = self._settings.variation_deg * DEG
            setpoint = heard.true_bearing("headingToSteerCourse", "headingReference", variation)
            inbox.setpoint(setpoint / DEG)
        if heard.pgn in ORDER_FIELDS:
            angle, direction = ORDER_FIELDS[heard.pgn]
            order = heard.number(angle) / DEG
            if self._drives_motor:
                order = MOTOR_ORDERS.get(heard.fields[direction], math.nan)
            # With no order it is feedback, or a report.
            if not math.isnan(order) and self._is_for_our_rudder(heard):
                inbox.order({STEERING_CHANNEL: order})

    def _is_for_our_rudder(self, heard: ReceivedPgn) -> bool:
        instances, given = self._instances, self._settings.rudder_instance
        if heard.pgn == pgns.CONTROL:  # it names no rudder
            return len(instances) < 2
        instance = _NO_INSTANCE if heard.fields["instance"] is None else heard.fields["instance"]
        instances.add(instance)
        if given is None and len(instances) > 1:
            self._inbox.hint(
                "two rudders",
                "PGN 127245 has orders for more than one rudder, and the bench follows the lowest "
                "instance. To follow another, set link.rudder_instance.",
            )
        return bool(instance == (min(instances) if given is None else given))
