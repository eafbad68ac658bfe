"""How a run ends before its time, and whose fault that is."""

import math
from typing import Literal

from hil.base.bridge import NOTICE_S
from hil.base.errors import (
    AutopilotExited,
    AutopilotStopped,
    HilError,
    LogError,
    ModelError,
    PortError,
)
from hil.base.registry import plug_in_fault
from hil.link.inbox import Inbox
from hil.link.settings import LinkSettings
from hil.record.summary import Ending
from hil.sim.faults import Faults
from hil.sim.simulation import ShipFailed

PROGRAM_LOST = ("program-ended", "no-echo")  # it crashed, or it hung


class TrialEnded(Exception):
    """Ends the trial, from wherever the loop is."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending

    @classmethod
    def invalid(cls, code: str, *reasons: str, final: bool = False) -> "TrialEnded":
        return cls(Ending("invalid", reasons, final, code))


def ending_for(error: Exception) -> Ending:
    """Raises the error again if it is a bug in the bench."""
    reasons = (str(error),)
    match error:
        case TrialEnded():
            return error.ending
        case ShipFailed():
            return Ending("failed", reasons, code=error.code, figures={"at_s": error.time})
        case ModelError():
            return Ending("invalid", reasons, code="ship-model")
        case AutopilotStopped():
            return Ending("invalid", reasons, code="program-stopped")
        case AutopilotExited():
            return Ending("failed", reasons, code="program-ended")
        case LogError():
            return Ending("invalid", reasons, code="log")
        case PortError():
            return Ending("invalid", reasons, code="port")
        case HilError():
            return Ending(
                "invalid", reasons, code="port" if isinstance(error, PortError) else "bench"
            )
    if fault := plug_in_fault(error):
        return Ending("invalid", (fault,), code="bench")
    raise error


class SilenceWatch:
    """It counts in ticks, so that both clocks judge alike."""

    def __init__(
        self, settings: LinkSettings, rate_hz: float, inbox: Inbox, may_stop: bool = False
    ) -> None:
        self.fresh_ticks = 0
        self._settings, self._rate_hz, self._inbox = settings, rate_hz, inbox
        self._allowed = settings.timeout_s * rate_hz or math.inf
        self._must_be_engaged = settings.start == "engaged"
        self._orders_seen = self._gap = self._longest_gap = 0
        self._silent_ticks = 0.0
        self._weight, self._by_hand = 1.0, False
        self._may_stop, self._has_stopped = may_stop, False
        self._may_stop_until_s = -math.inf

    @property
    def is_allowed(self) -> bool:
        return not self._weight

    @property
    def longest_gap_s(self) -> float:
        return max(self._gap, self._longest_gap) / self._rate_hz

    @property
    def gap_s(self) -> float:
        return self._gap / self._rate_hz

    def allow_for(self, faults: Faults, by_hand: bool) -> None:
        if self._may_stop and any(event.may_stop_steering for event in faults.in_force):
            self._may_stop_until_s = math.inf
        else:
            until_s = self._inbox.states.time + NOTICE_S
            self._may_stop_until_s = min(self._may_stop_until_s, until_s)
        self._by_hand = by_hand
        self._weight = 0.0 if by_hand else faults.silence_weight(self._settings.timeout_s)

    def allow_to_take_over(self, seconds: float) -> None:
        """More time for the first order after hand steering."""
        self._silent_ticks = -seconds * self._rate_hz

    def tick(self, time_s: float, asked: bool) -> None:
        """A tick whose state was never sent is not `asked`: that silence is the bench's own."""
        inbox = self._inbox
        fresh, self._orders_seen = inbox.orders != self._orders_seen, inbox.orders
        if fresh and (not self._must_be_engaged or inbox.is_engaged):
            self.fresh_ticks += 1
            if self._gap or self._silent_ticks:
                self._longest_gap = max(self._gap, self._longest_gap)
                self._gap, self._silent_ticks, self._has_stopped = 0, 0.0, False
        elif asked and time_s and not self._by_hand:
            self._gap += 1
            self._silent_ticks = self._silent_ticks + self._weight if self._weight else 0.0
            self._has_stopped |= time_s <= self._may_stop_until_s and inbox.warns
            if self._silent_ticks > self._allowed and not self._has_stopped:
                raise self._silent(time_s)

    def fault(self, code: str, *reasons: str) -> TrialEnded:
        """The emulator is part of the bench, so its silence says nothing of any autopilot."""
        is_own = self._settings.emulated or code in self._settings.bench_silences
        kind: Literal["invalid", "failed"] = "invalid" if is_own else "failed"
        return TrialEnded(Ending(kind, reasons, code=code))

    def _silent(self, time_s: float) -> TrialEnded:
        since = f"for {self._settings.timeout_s:g} s, up to {time_s:g} s into the trial"
        code, reason = "silence", f"No valid order came {since} (link.timeout_s)."
        if self._must_be_engaged and not self._inbox.is_engaged:
            code, reason = "not-engaged", f"The autopilot was not engaged {since}."
        return self.fault(code, reason, *self._inbox.troubles())
