"""The `[link]` keys of NMEA 2000."""

from typing import Annotated

from msgspec import Meta

from hil.link.protocols.marine import MarineSettings

ADDRESSES = 252

Address = Annotated[int, Meta(ge=0, lt=ADDRESSES)]


class Nmea2000Keys(MarineSettings, kw_only=True):
    protocol: str = "nmea2000"
    source: Address = 100
    """The bench's address on the bus. No other device may have it."""
    pilot_source: Address | None = None
    """Take orders only from this address."""
    magnetic: bool = False
    """Send magnetic headings in place of true ones."""
    at_start: list[str] = []
    """Frames to send before the trial, and again until the pilot answers, as `09F10D64#00FF`."""
    at_end: list[str] = []
    """Frames to send after the trial, also after Ctrl-C."""

    @property
    def emulator_source(self) -> int:
        return (self.source + 1) % ADDRESSES if self.pilot_source is None else self.pilot_source
