"""The `[twin]` table."""

from typing import Annotated

from msgspec import Meta

from hil.base.settings import Bearing, NotNegative, Settings
from hil.sim.events import FaultName


class TwinSettings(Settings, kw_only=True, omit_defaults=True):
    """A second run, which differs in a way that should not matter. Both must steer alike. With no
    keys it is a plain repeat."""

    turned_deg: Bearing = 0.0
    """Add this to every heading and direction."""
    mirrored: bool = False
    """Swap port and starboard, also in the weather and the sensors' errors."""
    start_time_s: NotNegative | None = None
    """Its `loop.start_time_s`."""
    without: list[FaultName] = []
    """Kinds of fault that it does not have, such as `traffic`."""
    corrupt_as_lost: bool = False
    """Lose each message that the fault `corrupt` hits."""
    invalid_reads: Annotated[float, Meta(ge=-360, le=360)] | None = None
    """The `reads` of each fault `invalid`."""
    second: bool = False
    """Set by the bench in the stored config of the second run."""
