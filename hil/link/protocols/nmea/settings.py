"""The `[link]` keys of NMEA 0183, and which sentences they send."""

import re
from datetime import UTC, datetime
from typing import Annotated

from msgspec import Meta

from hil.base.errors import SettingError, Unperformable, suggest
from hil.base.settings import NotNegative, Positive
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.protocols.geography import GeographicSettings
from hil.link.protocols.interface import BenchSide, Context, DeviceSide, Pilot
from hil.link.protocols.nmea.bench import NmeaBench, user_line
from hil.link.protocols.nmea.device import NmeaDevice
from hil.link.protocols.nmea.sentences import CARRIERS, SENTENCES, TICK
from hil.link.protocols.nmea.traffic import check_traffic
from hil.link.protocols.refusals import refuse_all_but_steering

DEFAULT_SENTENCES = ("HTC", "RSA", "ROT", "HDT", TICK)
ADDED_FOR = {"route": ("RMC", "XTE", "RMB", "APB"), "position": ("RMC",), "motion": ("XDR",)}


class NmeaSettings(GeographicSettings, kw_only=True):
    """NMEA 0183. The order comes back as ROR or HTD, from any talker."""

    protocol: str = "nmea"
    send_hz: dict[str, NotNegative] = {}
    """Send only these sentences, each at its own rate, such as `{ HDT = 10, HTC = 1 }`; 0 leaves
    one out. Without it, each tick sends HTC, RSA, ROT, HDT, PHILT and what the trial needs."""
    order_hz: Positive | None = None
    """How often the pilot speaks, if not once for each heading. Only the baud check uses it."""
    decimals: Annotated[int, Meta(ge=0, le=6)] = 3
    """Decimals of the angles, rates and speeds that are sent."""
    talker: str | None = None
    """One talker ID for all sentences, in place of the usual one of each."""
    talkers: dict[str, str] = {}
    """Talker IDs of single sentences, such as `{ HDT = "GP" }`."""
    require_checksum: bool = True
    """Reject orders that have no checksum. A wrong checksum is always rejected."""
    rudder_unit_deg: Positive = 1.0
    """Degrees of rudder for each unit of ROR and RSA: 0.35 if the pilot's 100 means 35°."""
    start_utc: datetime = datetime(2025, 6, 1, 12, tzinfo=UTC)
    """The date and time at ship time 0, for RMC and GGA. It is fixed so that trials repeat."""
    at_start: list[str] = []
    """Lines to send before the trial, and again until the pilot answers. A sentence that has
    no checksum gets one."""
    at_end: list[str] = []
    """Lines to send after the trial, also after Ctrl-C, such as a command to stand by."""

    def __post_init__(self) -> None:
        self.send_hz = {_name(key): hz for key, hz in self.send_hz.items()}
        self.talkers = {_name(key): talker.upper() for key, talker in self.talkers.items()}
        self.talker = self.talker and self.talker.upper()

    def check(self) -> None:
        super().check()
        _check_names("send_hz", list(self.send_hz), list(SENTENCES))
        _check_names("talkers", list(self.talkers), [name for name in SENTENCES if name != TICK])
        if self.send_hz and not any(self.send_hz.values()):
            raise SettingError("link.send_hz", "sends nothing. Give a sentence a rate above 0.")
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
        refuse_all_but_steering("NMEA 0183", context)
        rates = self.rates_hz(context)
        for need, names in CARRIERS.items():
            if need in context.needs and rates.keys().isdisjoint(names):
                problem = f"The trial needs the pilot to get the {need.replace('_', ' ')}."
                raise Unperformable("link.send_hz", f"{problem} Add {' or '.join(names)}.")
        if not context.lockstep:
            check_traffic(self, context)

    def rates_hz(self, context: Context) -> dict[str, float]:
        """The sentences that go out, in their order, with the rates that they really have."""
        added = [name for need in context.needs for name in ADDED_FOR.get(need, ())]
        rates = dict(self.send_hz or dict.fromkeys((*DEFAULT_SENTENCES, *added), context.rate_hz))
        if context.lockstep:
            rates[TICK] = context.rate_hz
        if self.setpoint != "bench":
            rates["HTC"] = rates["HSC"] = 0
        return {name: min(rates[name], context.rate_hz) for name in SENTENCES if rates.get(name)}

    def compass(self, context: Context) -> str:
        """The sentence that brings the heading most often."""
        rates = self.rates_hz(context)
        return max(CARRIERS["heading"], key=lambda name: rates.get(name, 0))

    def address(self, name: str) -> bytes:
        usual = SENTENCES[name].talker
        return ((usual and (self.talkers.get(name) or self.talker or usual)) + name).encode()

    @property
    def rudder_sign(self) -> int:
        return -1 if self.invert_rudder else 1

    @property
    def needs_htd(self) -> bool:
        """Whether the bench waits for something that only HTD reports."""
        return self.start == "engaged" or self.setpoint == "pilot"

    def update_period_s(self, context: Context) -> float:
        return 1 / self.rates_hz(context).get(self.compass(context), context.rate_hz)

    def bench_side(self, context: Context, inbox: Inbox, faults: LinkFaults) -> BenchSide:
        return NmeaBench(self, context, inbox, faults)

    def device_side(self, context: Context, pilot: Pilot) -> DeviceSide:
        return NmeaDevice(self, context, pilot)


def _name(key: str) -> str:
    return key.upper().removeprefix("$")


def _check_names(key: str, names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            problem = f"is no sentence that the bench sends. {suggest(name, known)}"
            raise SettingError(f"link.{key}.{name}", problem)
