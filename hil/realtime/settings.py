"""The `[loop]` table."""

from typing import Annotated, Literal

from msgspec import Meta

from hil.base.errors import SettingError
from hil.base.settings import NotNegative, Positive, Settings

MOST_TICKS = 20_000_000


class LoopSettings(Settings, kw_only=True):
    """The loop and its clock."""

    rate_hz: Annotated[float, Meta(ge=0.1, le=100_000)] = 20.0
    """Ticks a second."""
    duration_s: NotNegative = 30.0
    """Ship time; 0 runs until ended. If not given, it is longer for a ship that is slower to turn,
    and long enough for a route. A trial has at most 20 million ticks."""
    clock: Literal["realtime", "lockstep"] = "realtime"
    """`lockstep` starts each tick when the pilot has echoed the one before."""
    max_overrun_pct: Annotated[float, Meta(ge=0, le=100)] = 1.0
    """The trial is INVALID if more of its ticks than this start a whole period late."""
    max_late_s: Positive = 0.25
    """The trial is INVALID if any tick starts later than this."""
    priority: Annotated[int, Meta(ge=0, le=99)] = 0
    """Ask for SCHED_FIFO at this priority, in real time; 0 does not ask."""
    cpu: Annotated[int, Meta(ge=0, le=4095)] | None = None
    """Ask to pin the loop to this core."""
    scale_to_ship: bool = False
    """Stretch the duration, the events' times, and the criteria's windows and time limits by the
    ship's pace: the time that full rudder takes to turn it 20°, over the default ship's 10 s."""

    def check(self) -> None:
        if self.duration_s * self.rate_hz > MOST_TICKS:
            raise SettingError(
                "loop.duration_s",
                f"{self.duration_s:g} s at {self.rate_hz:g} Hz is more than {MOST_TICKS:,} ticks. "
                "Shorten the trial, or lower loop.rate_hz.",
            )
        if self.duration_s and self.last_tick < 1:
            raise SettingError("loop.duration_s", "is less than one tick. Make it longer.")
        if not self.duration_s and self.lockstep:
            raise SettingError(
                "loop.duration_s", "0 runs until ended, which needs real time. Give a duration."
            )

    @property
    def lockstep(self) -> bool:
        return self.clock == "lockstep"

    @property
    def last_tick(self) -> int:
        return round(self.duration_s * self.rate_hz) if self.duration_s else MOST_TICKS
