"""The `[link]` keys of NMEA 0183."""

from datetime import UTC, datetime
from typing import Annotated

from msgspec import Meta

from hil.base.settings import Positive, Settings
from hil.base.units import DEG
from hil.link.protocols.marine import MarineSettings
from hil.link.protocols.nmea.pins import PinSettings


class SetpointReport(Settings, kw_only=True):
    """The maker's own sentence that reports the autopilot's set-point, in place of HTD."""

    sentence: str
    """The start of the sentence, such as `PXYZ,STATUS`."""
    field: Annotated[int, Meta(ge=1)]
    """The number of the field that has the set-point in degrees. The first field after the address
    is 1."""
    magnetic: bool = False
    """The value is a magnetic heading, so the bench adds `link.variation_deg`."""


class NmeaKeys(MarineSettings, kw_only=True):
    protocol: str = "nmea"
    order_hz: Positive | None = None
    """How often the autopilot sends an order, if not once for each heading. It is used only to
    check that the traffic fits the baud rate."""
    decimals: Annotated[int, Meta(ge=0, le=6)] = 3
    """Decimals of the angles, rates and speeds that are sent."""
    talker: str | None = None
    """One talker ID for all sentences, in place of their usual ones. A second compass or position
    source keeps its own."""
    talkers: dict[str, str] = {}
    """Talker IDs of single sentences, such as `{ HDT = "GP" }`."""
    require_checksum: bool = True
    """Reject orders that have no checksum. A wrong checksum is always rejected."""
    rudder_unit_deg: Positive = 1.0
    """Degrees of rudder for each unit of ROR and RSA: 0.35 if the autopilot's 100 means 35°."""
    start_utc: datetime = datetime(2025, 6, 1, 12, tzinfo=UTC)
    """The date and time at ship time 0, for RMC and GGA. It is fixed so that trials repeat."""
    at_start: list[str] = []
    """Lines to send before the trial, and again until the autopilot answers. A sentence that has
    no checksum gets one."""
    at_end: list[str] = []
    """Lines to send after the trial, also after Ctrl-C, such as a command to go to standby."""
    setpoint_report: SetpointReport | None = None
    pins: PinSettings | None = None

    @property
    def feedback_unit(self) -> float:
        """One unit of RSA, in radians of starboard rudder."""
        return self.rudder_unit_deg * self.rudder_sign * DEG
