"""NMEA 0183: its checks, its two sides, and how to recognise it."""

import re

from hil.base.errors import SettingError
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.protocols.interface import BenchSide, Context, DeviceSide, Pilot
from hil.link.protocols.marine import check_names
from hil.link.protocols.nmea.bench import NmeaBench, user_line
from hil.link.protocols.nmea.device import NmeaDevice
from hil.link.protocols.nmea.framing import kind_of
from hil.link.protocols.nmea.keys import NmeaKeys
from hil.link.protocols.nmea.sentences import CATALOGUE, SENTENCES, TICK
from hil.link.protocols.nmea.traffic import check_traffic
from hil.link.settings import NoOrderCause, Rounding

_SENTENCE = re.compile(rb"[$!](P[A-Z]{3,}|[A-Z][A-Z0-9][A-Z]{3}),[ -~]*[\r\n]")


class NmeaSettings(NmeaKeys, kw_only=True):
    """NMEA 0183. The order comes back as ROR or HTD, from any talker."""

    catalogue = CATALOGUE
    display_name = "NMEA 0183"

    def __post_init__(self) -> None:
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
        super().check_trial(context)
        if not context.lockstep:
            check_traffic(self, context)

    @property
    def rounding(self) -> Rounding:
        return Rounding(10.0**-self.decimals, 10.0**-self.decimals / 60)  # ROT is in a minute

    @classmethod
    def recognises(cls, heard: bytes) -> bool:
        return bool(_SENTENCE.search(heard))

    def explain_no_order(self, heard: bytes, inbox: Inbox) -> NoOrderCause | None:
        kinds = {kind_of(address).decode() for address in _SENTENCE.findall(heard)}
        spoiled = inbox.rejected.keys() & {"no checksum", "bad checksum"}
        if not kinds or kinds & {"ROR", "HTD"} or spoiled:
            return None
        if TICK in kinds:
            why = "its TX is joined to its RX, or the device echoes what it gets"
            return NoOrderCause(
                "hears-itself", [f"The bench hears its own sentences and no order: {why}."]
            )
        cure = "it send its order as ROR or HTD."
        if "RSA" in kinds:
            sends = "The autopilot sends RSA, which reports where a rudder is and orders nothing."
            return NoOrderCause("sends-rsa", [f"{sends} Make {cure}"])
        sends = f"The autopilot sends {', '.join(sorted(kinds)[:12])}, but no rudder order."
        return NoOrderCause("other-sentences", [f"{sends} Engage it, and make {cure}"])

    def bench_side(self, context: Context, inbox: Inbox, faults: LinkFaults) -> BenchSide:
        return NmeaBench(self, context, inbox, faults)

    def device_side(self, context: Context, pilot: Pilot) -> DeviceSide:
        return NmeaDevice(self, context, pilot)


def _name(key: str) -> str:
    return key.upper().removeprefix("$")
