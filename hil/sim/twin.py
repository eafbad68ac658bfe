"""The `[twin]` table."""

from typing import Annotated

from msgspec import Meta

from hil.base.settings import Bearing, NotNegative, Settings
from hil.sim.events import FaultName


class TwinSettings(Settings, kw_only=True, omit_defaults=True):
    """A second run, with a change that should not affect the steering. The autopilot must steer
    the same in both. With no keys, the second run repeats the first."""

    turned_deg: Bearing = 0.0
    """Add this angle to every heading and direction."""
    mirrored: bool = False
    """Swap port and starboard, also in the weather and the sensors' errors."""
    start_time_s: NotNegative | None = None
    """The `loop.start_time_s` of the second run."""
    without: list[FaultName] = []
    """Kinds of fault to leave out of the second run, such as `traffic`."""
    corrupt_as_lost: bool = False
    """Drop each message that the fault `corrupt` would damage."""
    invalid_reads: Annotated[float, Meta(ge=-360, le=360)] | None = None
    """The `reads` of each `invalid` fault in the second run."""
    second: bool = False
    """Set by the bench in the stored config of the second run."""
