"""NMEA 0183: its checks, its two sides, and how to recognise it."""

import math
import re
from collections.abc import Callable, Collection, Hashable

from msgspec.structs import replace

from hil.base.bridge import (
    ALARM_STATES,
    ALERT_PREFIX,
    ALERT_WORDS,
    HEARTBEAT_STATE,
    LIMIT_STATES,
    MODE_STATES,
    PULSES,
)
from hil.base.errors import SettingError, Unperformable
from hil.base.state import SEQUENCES, Leg, RoutePoint, State
from hil.base.units import DEG, KNOT
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.protocols.budget import overload, rate_that_fits, too_fast
from hil.link.protocols.interface import (
    Autopilot,
    BenchSide,
    Context,
    DeviceSide,
    OneMessage,
)
from hil.link.protocols.marine import check_names
from hil.link.protocols.nmea.bench import NmeaBench, user_line
from hil.link.protocols.nmea.card import CardBench, explain_no_report
from hil.link.protocols.nmea.card_settings import BITS_PER_BYTE, MAX_BURST_BYTES_S, CardKeys
from hil.link.protocols.nmea.device import AnswerWriter, NmeaDevice
from hil.link.protocols.nmea.framing import frame, kind_of_line
from hil.link.protocols.nmea.helm import IN_HTC
from hil.link.protocols.nmea.no_order import SENTENCE, explain_no_order
from hil.link.protocols.nmea.other_traffic import KINDS, MAX_STANDARD_BYTES, OtherTraffic
from hil.link.protocols.nmea.second_sources import SECOND
from hil.link.protocols.nmea.sentences import CATALOGUE, SENTENCES, TICK, NmeaKeys, SentenceFields
from hil.link.settings import NoOrderCause, Rounding


class NmeaSettings(CardKeys, kw_only=True):
    """NMEA 0183. The order comes back as ROR or HTD, from any talker."""

    catalogue = CATALOGUE
    display_name = "NMEA 0183"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.send_hz = {_name(key): hz for key, hz in self.send_hz.items()}
        self.talkers = {_name(key): talker.upper() for key, talker in self.talkers.items()}
        self.talker = self.talker and self.talker.upper()

    def check(self) -> None:
        super().check()
        check_names("link.talkers", self.talkers, [name for name in SENTENCES if name != TICK])
        talkers = {f"talkers.{name}": talker for name, talker in self.talkers.items()}
        for key, talker in {"talker": self.talker, **talkers}.items():
            if talker is not None and not re.fullmatch("[A-OQ-Z][A-Z0-9]", talker):
                problem = (
                    f"{talker!r} is no talker ID. Give two characters, such as II, not P first."
                )
                raise SettingError(f"link.{key}", problem)
        for key, lines in (("at_start", self.at_start), ("at_end", self.at_end)):
            for line in lines:
                user_line(line, f"link.{key}")

    def check_trial(self, context: Context) -> None:
        on_pins = {"rudder"} if self.pins and self.pins.potentiometer else set()
        super().check_trial(replace(context, needs=context.needs - on_pins))
        self._check_second_talkers(self.rates_hz(context).keys())
        if self.uses_card:
            self.check_card(context, _sent_bytes_s(self, context))
        elif not context.lockstep:
            check_traffic(self, context)

    def _check_second_talkers(self, sent: Collection[str]) -> None:
        for name in sent:
            first = name.removesuffix(SECOND)
            if first != name and self.address_of(first) == self.address_of(name):
                problem = f"is the talker of {first} too. Give the second source its own."
                raise SettingError(f"link.talkers.{name}", problem)

    def line_faults(self, context: Context) -> Collection[str]:
        if self.uses_card and not (self.pins and self.pins.baud):  # its room is not known
            return ()
        has_room = self._spare_bytes_s(context) >= MAX_STANDARD_BYTES / 4
        return KINDS * has_room + ("split",) * (self.port_kind != "udp" and not self.uses_card)

    def _line_bytes_s(self, context: Context) -> float:
        if self.uses_card and self.pins and self.pins.baud:
            return min(self.pins.baud / BITS_PER_BYTE, MAX_BURST_BYTES_S)
        return math.inf if context.lockstep or not self.line_baud else 1 / self.line_time_s(1)

    def _spare_bytes_s(self, context: Context) -> float:
        return (self._line_bytes_s(context) - _sent_bytes_s(self, context)) / 2

    def check_message(self, key: str, message: OneMessage) -> None:
        if not isinstance(message, str):
            raise Unperformable(key, "is a register write, and this link takes a line of text.")
        user_line(message, key)

    def reported_states(self) -> tuple[str, ...]:
        alerts = (ALERT_PREFIX + name for name in (*ALERT_WORDS, *self.alerts, "unknown"))
        return (*MODE_STATES, *LIMIT_STATES, HEARTBEAT_STATE, *ALARM_STATES, *alerts)

    def operator_signals(self, context: Context) -> Collection[str]:
        if self.needs_person:
            return ()
        return (*PULSES, *(IN_HTC if "HTC" in self.rates_hz(context) else ()))

    def how_to_send(self, signal: str) -> str:
        return 'send HTC (link.send_hz, with link.setpoint = "bench")'

    @property
    def rounding(self) -> Rounding:
        return Rounding(10.0**-self.decimals, 10.0**-self.decimals / 60)  # ROT is in a minute

    @classmethod
    def recognises(cls, heard: bytes) -> bool:
        return bool(SENTENCE.search(heard))

    def explain_no_order(self, heard: bytes, inbox: Inbox) -> NoOrderCause | None:
        if self.pins and self.pins.has_motor:
            return explain_no_report(inbox)
        return explain_no_order(heard, inbox)

    def line_classifier(self, context: Context) -> Callable[[bytes], Hashable]:
        return kind_of_line

    def bench_side(self, context: Context, inbox: Inbox, faults: LinkFaults) -> BenchSide:
        side = (CardBench if self.uses_card else NmeaBench)(self, context, inbox, faults)
        if (spare_bytes_s := self._spare_bytes_s(context)) < math.inf:
            side.others = OtherTraffic(faults, self._line_bytes_s(context), spare_bytes_s)
        return side

    def device_side(self, context: Context, pilot: Autopilot) -> DeviceSide:
        return NmeaDevice(self, context, pilot)


def _name(key: str) -> str:
    return key.upper().removeprefix("$")


def _widest_state(settings: NmeaKeys, context: Context) -> State:
    """A state that fills every field: three digits in each bearing, and a minus where one fits."""
    bearing, speed = (230 + settings.variation_deg / 2) * DEG, 60 * KNOT
    leg = Leg("origin", "destination", 0.0, 0.0, bearing, bearing, 1e7, 1e5, -speed, False)
    leg.points = (RoutePoint(0, "origin", 0.0, 0.0),) * 3
    leg.turn_radius = 1e4 * ("turns" in context.needs)
    return State(
        sequence=SEQUENCES - 1,
        time=86_400.0,
        heading=bearing,
        heading2=bearing,
        yaw_rate=-100 * DEG,
        rudder=-90 * DEG * settings.rudder_sign,
        setpoint=bearing,
        speed=speed,
        north_rate=-speed,
        wind_speed=100 * KNOT,
        wind_angle=bearing,
        surge=-speed,
        sway=-speed,
        thrusters=dict.fromkeys(context.thruster_channels, -1.0),
        roll=-179 * DEG,
        pitch=-89 * DEG,
        leg=leg,
    )


def _sent_bytes_s(settings: NmeaKeys, context: Context) -> float:
    fields, state = SentenceFields(settings, context), _widest_state(settings, context)
    return sum(
        len(frame(settings.address_of(name) + b"," + body)) * hz
        for name, hz in settings.rates_hz(context).items()
        for fill in SENTENCES[name].fills
        if (body := fill(fields, state))
    )


def check_traffic(settings: NmeaKeys, context: Context) -> None:
    rates, state = settings.rates_hz(context), _widest_state(settings, context)
    sent, answers = _sent_bytes_s(settings, context), AnswerWriter(settings)
    order_hz = settings.order_hz or 1 / settings.update_period_s(context)
    echo_hz = min(rates.get(TICK, 0), settings.order_hz or context.rate_hz)
    widest = {each.name: -90.0 if each == context.rudder else -100.0 for each in context.channels}
    heard = len(answers.orders(widest, state)) * order_hz + len(answers.echo(state)) * echo_hz
    load_out = settings.line_time_s(sent)
    load_in = settings.line_time_s(heard, of_orders=True)
    if load_in > 1 and settings.order_hz:
        problem = overload("The autopilot's orders", load_in, settings.order_line_baud)
        fits = rate_that_fits(settings.order_hz, load_in)
        raise SettingError("link.order_hz", f"{problem} Raise the baud rate; {fits} Hz would fit.")
    load = load_out if settings.order_hz else max(load_out, load_in)
    if load <= 1:
        return
    if load == load_out:
        problem = overload("The sentences", load, settings.line_baud)
    else:
        problem = overload("The autopilot's orders", load, settings.order_line_baud)
        problem += " If it does not answer each heading, give link.order_hz."
    raise too_fast(problem, load, context.rate_hz, rates if settings.send_hz else None)
