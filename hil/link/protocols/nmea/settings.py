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
from hil.base.errors import SettingError
from hil.link.commands import as_line
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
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
from hil.link.protocols.nmea.device import NmeaDevice
from hil.link.protocols.nmea.framing import kind_of_line
from hil.link.protocols.nmea.helm import IN_HTC
from hil.link.protocols.nmea.line_load import check_traffic, sent_bytes_s
from hil.link.protocols.nmea.no_order import SENTENCE, explain_no_order
from hil.link.protocols.nmea.other_traffic import KINDS, MAX_STANDARD_BYTES, OtherTraffic
from hil.link.protocols.nmea.second_sources import SECOND
from hil.link.protocols.nmea.sentences import CATALOGUE, SENTENCES, TICK, address_of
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
                advice = "Give two characters, such as II. The first must not be P."
                problem = f"{talker!r} is not a talker ID. {advice}"
                raise SettingError(f"link.{key}", problem)
        self.check_start_and_end()

    def check_trial(self, context: Context) -> None:
        on_pins = {"rudder"} if self.pins and self.pins.potentiometer else set()
        super().check_trial(replace(context, needs=context.needs - on_pins))
        self._check_second_talkers(self.rates_hz(context).keys())
        if self.uses_card:
            self.check_card(context, sent_bytes_s(self, context))
        elif not context.lockstep:
            check_traffic(self, context)

    def _check_second_talkers(self, sent: Collection[str]) -> None:
        for name in sent:
            first = name.removesuffix(SECOND)
            if first != name and address_of(self, first) == address_of(self, name):
                problem = f"is also the talker of {first}. Give the second source another one."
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
        return (self._line_bytes_s(context) - sent_bytes_s(self, context)) / 2

    def check_message(self, key: str, message: OneMessage) -> None:
        user_line(as_line(key, message), key)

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
        traffic = OtherTraffic(faults, self._line_bytes_s(context), self._spare_bytes_s(context))
        return (CardBench if self.uses_card else NmeaBench)(self, context, inbox, faults, traffic)

    def device_side(self, context: Context, autopilot: Autopilot) -> DeviceSide:
        return NmeaDevice(self, context, autopilot)


def _name(key: str) -> str:
    return key.upper().removeprefix("$")
