"""The `[link]` keys of NMEA 0183, and which sentences they send."""

import re
from datetime import UTC, datetime
from typing import Annotated

from msgspec import Meta

from hil.base.errors import SettingError
from hil.base.settings import Positive
from hil.base.units import DEG
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.protocols.interface import BenchSide, Context, DeviceSide, Pilot
from hil.link.protocols.marine import MarineSettings, check_names
from hil.link.protocols.nmea.bench import NmeaBench, user_line
from hil.link.protocols.nmea.device import NmeaDevice
from hil.link.protocols.nmea.sentences import CATALOGUE, SENTENCES, TICK
from hil.link.protocols.nmea.traffic import check_traffic
from hil.link.settings import Rounding


class NmeaSettings(MarineSettings, kw_only=True):
    """NMEA 0183. The order comes back as ROR or HTD, from any talker."""

    catalogue = CATALOGUE

    protocol: str = "nmea"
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

    @property
    def feedback_unit(self) -> float:
        """One unit of RSA, in radians of starboard rudder."""
        return self.rudder_unit_deg * self.rudder_sign * DEG

    def compass(self, context: Context) -> str:
        """The sentence that brings the heading most often."""
        rates = self.rates_hz(context)
        return max(CATALOGUE.carriers["heading"], key=lambda name: rates.get(name, 0))

    def address(self, name: str) -> bytes:
        usual = SENTENCES[name].talker
        return ((usual and (self.talkers.get(name) or self.talker or usual)) + name).encode()

    def bench_side(self, context: Context, inbox: Inbox, faults: LinkFaults) -> BenchSide:
        return NmeaBench(self, context, inbox, faults)

    def device_side(self, context: Context, pilot: Pilot) -> DeviceSide:
        return NmeaDevice(self, context, pilot)


def _name(key: str) -> str:
    return key.upper().removeprefix("$")
