"""The `[loop]` table."""

import math
from typing import Annotated, Literal

from msgspec import Meta

from hil.base.errors import SettingError
from hil.base.settings import NotNegative, Positive, Settings

MAX_TICKS = 20_000_000
RUN_ON_STEPS = 120


class LoopSettings(Settings, kw_only=True):
    """The loop and its clock."""

    rate_hz: Annotated[float, Meta(ge=0.1, le=100_000)] = 20.0
    """Ticks a second."""
    duration_s: NotNegative = 30.0
    """Ship time; 0 runs until ended. If not given, it is long enough for the ship, the events, the
    criteria's windows and the route. A trial has at most 20 million ticks."""
    max_duration_s: Positive | None = None
    """Run on past `duration_s` while the vessel is still closing on its target, up to this time.
    The default, if no duration is given, is 60 turn times more, and at least 600 s more. A layer
    that gives only `duration_s` removes it."""
    start_time_s: Annotated[float, Meta(ge=0, le=1e9)] = 0.0
    """What the clock on the wire reads at tick 0, and while connecting. Events, criteria and the
    log still count from 0. It does not reach a board's own `millis()`."""
    clock: Literal["realtime", "lockstep"] = "realtime"
    """`lockstep` starts each tick when the autopilot has echoed the one before."""
    max_overrun_pct: Annotated[float, Meta(ge=0, le=100)] = 1.0
    """The trial is INVALID if more of its ticks than this are a whole period late."""
    max_late_s: Positive = 0.25
    """The trial is INVALID if any tick starts, or writes its frame, later than this."""
    priority: Annotated[int, Meta(ge=0, le=99)] = 0
    """Ask for SCHED_FIFO at this priority, in real time; 0 does not ask."""
    cpu: Annotated[int, Meta(ge=0, le=4095)] | None = None
    """Ask to pin the loop to this core."""
    scale_to_ship: bool = False
    """Stretch the duration, the events' times, and the criteria's windows and time limits by the
    ship's turn time: the time that full rudder takes to turn it 20°, over the default's 10 s."""

    def check(self) -> None:
        for key in ("duration_s", "max_duration_s"):
            if ((seconds := getattr(self, key)) or 0) * self.rate_hz > MAX_TICKS:
                raise SettingError(
                    f"loop.{key}",
                    f"{seconds:g} s at {self.rate_hz:g} Hz is more than {MAX_TICKS:,} ticks. "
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
        return round(self.duration_s * self.rate_hz) if self.duration_s else MAX_TICKS

    @property
    def possible_ends(self) -> list[int]:
        """The ticks at which the trial may end. All but the last need the vessel to be at rest."""
        first, last = self.last_tick, round((self.max_duration_s or 0) * self.rate_hz)
        if last <= first:
            return [first]
        step_s = math.ceil((last - first) / self.rate_hz / RUN_ON_STEPS)
        return [*range(first, last, math.ceil(step_s * self.rate_hz)), last]
