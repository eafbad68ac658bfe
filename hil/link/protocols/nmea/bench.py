"""The bench's end of an NMEA link."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from hil.base.errors import SettingError
from hil.base.state import State
from hil.base.text import escape_bytes
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.protocols.interface import STEERING_CHANNEL, BenchSide, Context, Message, OneMessage
from hil.link.protocols.nmea.framing import (
    MAX_SENTENCE_BYTES,
    SentenceReader,
    checksum,
    frame,
    kind_of,
    number,
)
from hil.link.protocols.nmea.keys import NmeaKeys, SetpointReport
from hil.link.protocols.nmea.other_traffic import OtherTraffic
from hil.link.protocols.nmea.sentences import SENTENCES, SentenceFields, address_of
from hil.link.protocols.nmea.status import StatusReader
from hil.link.protocols.nmea.thrusters import TrcReader
from hil.link.protocols.schedule import Schedule

_ANSWERS = {"acknowledge": b"A", "silence": b"S"}


def user_line(line: str, key: str = "link") -> bytes:
    """A line of the user's as it goes on the wire."""
    if not (line.isascii() and line.strip().isprintable()):
        raise SettingError(key, f"{line!r} must be one line of plain ASCII.")
    text = line.strip().encode()
    if text.startswith((b"$", b"!")):
        start, star, given = text.partition(b"*")
        right = checksum(start[1:])
        if given and star + given.upper() != right:
            problem = f"{line!r} should end in {right.decode()}. Or leave the checksum out."
            raise SettingError(key, problem)
        text = start + right
    return text + b"\r\n"


def _as_line(fields: Sequence[bytes]) -> str:
    body = b",".join(fields)
    return (b"$" + body + checksum(body)).decode("latin-1")


class NmeaBench(BenchSide):
    messages: list[Message]

    def __init__(
        self,
        settings: NmeaKeys,
        context: Context,
        inbox: Inbox,
        faults: LinkFaults,
        traffic: OtherTraffic,
    ) -> None:
        self._traffic = traffic
        self._settings, self._inbox, self._faults = settings, inbox, faults
        self._fields = SentenceFields(settings, context)
        self._schedule = Schedule(
            (
                ((address_of(settings, name) + b",", fill, SENTENCES[name].sensor), hz)
                for name, hz in settings.rates_hz(context).items()
                for fill in SENTENCES[name].fills
            ),
            context.rate_hz,
        )
        self._status = status = StatusReader(inbox.states)
        self._handlers: dict[bytes, Callable[[Sequence[bytes]], None]] = {
            b"ROR": self._ror,
            b"HTD": self._htd,
            b"PHILA": self._phila,
        }
        self._has_rudder = bool(context.rudder)
        if not context.rudder:
            del self._handlers[b"ROR"]
        if context.thruster_channels:
            self._handlers[b"TRC"] = TrcReader(context.channels, inbox)
        self._reader = SentenceReader({*self._handlers}, inbox.reject, settings.require_checksum)
        self._handlers |= {b"ALR": status.alr, b"ALF": status.alf, b"ALC": status.alc}
        self._handlers |= {b"HBT": status.hbt, b"ALA": lambda _: None}
        if report := settings.setpoint_report:
            start = report.sentence.strip("$, ").upper().encode().split(b",")
            kind = kind_of(start[0])
            self._handlers[kind] = partial(self._setpoint, report, start, self._handlers.get(kind))
        self._listening, self._plain_line = inbox.reads_lines, b""
        self._signals: Mapping[str, float] = {}
        self._sends_ror = False
        self.messages = []

    def offer(self, state: State, now: float) -> bytes:
        fields, off, tick = self._fields, state.off, b""
        sentences = []
        for address, fill, sensor in self._schedule.due(state, now):
            if fill is SentenceFields.philt:
                tick = frame(address + fill(fields, state))
                self._inbox.sent(state.sequence)
            elif sensor not in off and (body := fill(fields, state)):
                sentences.append(frame(address + body))
        if self._faults:
            sentences = [self._traffic.due(), *self._faults.pass_on(sentences, self._corrupt)]
        if state.signals and state.signals != self._signals:
            sentences.insert(0, self._answer_alerts(state.signals))
        return b"".join(sentences) + tick

    def send(self, messages: Sequence[OneMessage], now: float) -> bytes:
        return b"".join(user_line(str(line)) for line in messages)

    def begin(self, now: float) -> bytes:
        return self.send(self._settings.at_start, now)

    def end(self, now: float) -> bytes:
        return self.send(self._settings.at_end, now)

    def receive(self, data: bytes, now: float) -> bytes:
        inbox = self._inbox
        if inbox.states.reads_lines:
            self._read_plain_lines(data)
        for kind, fields, whole in self._reader.feed(data):
            orders = inbox.orders
            if handler := self._handlers.get(kind):
                handler(fields)
            awaited = self._listening and inbox.heard(_as_line(fields))
            if handler or awaited:
                self.messages.append(((kind, awaited, inbox.orders > orders), whole))
        return b""

    def _answer_alerts(self, signals: Mapping[str, float]) -> bytes:
        before, self._signals = self._signals, dict(signals)
        talker = address_of(self._settings, "HTC")[:2]
        pressed = [name for name in _ANSWERS if signals.get(name) and not before.get(name)]
        alerts = self._inbox.states.alerts
        by_alr = any(one.sounding and not key.managed for key, one in alerts.items())
        if by_alr and "silence" in pressed:
            self._inbox.hint(
                "silence",
                "An alarm came as ALR, which cannot be silenced, so nothing was sent for it. "
                "Use ALF and ACN, or give link.commands.silence and link.states.alarm_sounding.",
            )
        return b"".join(self._status.answers(_ANSWERS[name], talker) for name in pressed)

    def _read_plain_lines(self, data: bytes) -> None:
        """Some show their mode in a line that is no sentence."""
        *lines, rest = re.split(rb"[\r\n]", self._plain_line + data)
        self._plain_line = rest[:MAX_SENTENCE_BYTES]
        for line in lines:
            if line and b"$" not in line and self._inbox.states.line(line.decode("latin-1")):
                self.messages.append(("state", line + b"\n"))

    def _corrupt(self, sentence: bytes) -> bytes:
        """A bit that makes an early "*" can leave a right checksum, which many parsers take."""
        while True:
            spoiled = self._faults.flip_bit(sentence, spare_end=2)  # the next must still be found
            body = spoiled[1:].partition(b"*")[0]
            if not spoiled.startswith(b"$" + body + checksum(body)):
                return spoiled

    def _ror(self, fields: Sequence[bytes]) -> None:
        self._sends_ror = True
        if len(fields) < 3:
            fields = (*fields, b"", b"")
        value = number(fields[1])
        if math.isnan(value):
            self._reject_value("ROR", fields[1])
        elif fields[2].strip().upper() != b"A":
            advice = (
                "ROR is an order only with the status A after its angle, as in $AGROR,5.0,A,,V,B. "
                "V is right in standby, so check first that the autopilot is engaged."
            )
            self._inbox.reject("flagged invalid", advice)
        else:
            self._inbox.order({STEERING_CHANNEL: value * self._settings.rudder_unit_deg})

    def _htd(self, fields: Sequence[bytes]) -> None:
        fields = [field.strip().upper() for field in fields] + [b""] * 13
        (angle, side), engaged = fields[2:4], self._status.htd(fields)
        variation = self._settings.variation_deg if fields[13] == b"M" else 0.0
        self._inbox.setpoint(number(fields[10]) + variation)
        if not self._has_rudder or (not angle and (self._sends_ror or not engaged)):
            return  # a report of its state, not meant as an order
        if self._sends_ror:
            both = (
                "The autopilot gives a rudder angle in both ROR and HTD, and the later one counts."
            )
            self._inbox.hint("two orders", f"{both} If HTD's is not an order, leave it out.")
        value = number(angle)
        if math.isnan(value):
            self._reject_value("HTD", angle)
        elif value < 0 or (value and side not in (b"L", b"R")):
            advice = "HTD gives the rudder angle without a sign, and then L or R."
            self._inbox.reject("no side", advice)
        else:
            self._inbox.order({STEERING_CHANNEL: -value if side == b"L" else value})

    def _setpoint(
        self,
        report: SetpointReport,
        start: list[bytes],
        usual: Callable[[Sequence[bytes]], None] | None,
        fields: Sequence[bytes],
    ) -> None:
        if usual:
            usual(fields)
        if len(fields) > report.field and [f.upper() for f in fields[: len(start)]] == start:
            variation = self._settings.variation_deg * report.magnetic
            self._inbox.setpoint(number(fields[report.field]) + variation)

    def _phila(self, fields: Sequence[bytes]) -> None:
        sequence = fields[1].strip() if len(fields) > 1 else b""
        if sequence.isdigit():
            self._inbox.echo(int(sequence))
        else:
            self._inbox.reject("bad echo", "$PHILA must repeat the first field of $PHILT.")

    def _reject_value(self, kind: str, field: bytes) -> None:
        if field.strip():
            advice = f"The rudder angle in {kind} was '{escape_bytes(field[:20])}'."
            self._inbox.reject("not a number", f"{advice} Send a plain decimal, such as -5.0.")
        else:
            self._inbox.reject("empty field", f"The rudder angle in {kind} was empty.")
