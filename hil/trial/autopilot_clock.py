"""What this process knows of each autopilot's clock, and what that means for a lockstep trial."""

import os
import threading
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from hil.base.system import WINDOWS
from hil.config.model import Config
from hil.link.keys import PYTHON
from hil.realtime.endings import PROGRAM_LOST
from hil.realtime.parent import ClockFinding
from hil.record.summary import Cause, Ending, LinkFigures
from hil.trial import programs

MAX_CHECKS = 3  # of one autopilot, while none of them can tell

OWN_CLOCK = (
    "The autopilot keeps time by its own clock: a short pause in wall time changed its orders "
    "each time. Lockstep does not run in real time, so it cannot judge this autopilot. "
    "Make the autopilot take its time steps from the ship time that the bench sends, or set "
    'loop.clock = "realtime".'
)
NOT_CHECKED = 'link.clock = "ship" says that the autopilot keeps ship time. That was not checked.'
_UNKNOWN = (
    "The bench could not tell whether the autopilot keeps ship time, as lockstep needs: {}. "
    'If it does, set link.clock = "ship". If not, set loop.clock = "realtime".'
)
_WHY_UNKNOWN = {
    "no answer": "it had stopped answering",
    "no response": "after the trial its orders hardly followed the heading",
    "erratic": "its orders varied too much to show the effect of a pause",
    "too slow": "it answered too slowly, or this computer was too busy",
}


@dataclass
class AutopilotClock:
    finding: ClockFinding = "no answer"
    checks: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)
    """Held for a check, so that trials beside it wait for what it finds."""

    @property
    def check_is_due(self) -> bool:
        return self.finding in _WHY_UNKNOWN and self.checks < MAX_CHECKS

    def record(self, finding: ClockFinding) -> None:
        self.finding, self.checks = finding, self.checks + 1

    def apply(self, ending: Ending, link: LinkFigures) -> tuple[Ending, LinkFigures]:
        if ending.kind == "interrupted":
            return ending, link
        with self.lock:
            finding = self.finding
        if finding == "own":
            fault = f"{OWN_CLOCK} {link.bench_fault}".strip()
            crashed = ending.kind == "failed" and ending.code in PROGRAM_LOST
            notes = [*link.notes, *(ending.causes()[:1] if crashed else ())]
            link = replace(link, bench_fault=fault, bench_fault_code="own-clock", notes=notes)
            return replace(ending, final=True), link
        if finding == "ship" or ending.kind == "invalid":
            return ending, link
        note = Cause("clock-vouched", text=NOT_CHECKED)
        if finding != "vouched":
            note = Cause("clock-unknown", text=_UNKNOWN.format(_WHY_UNKNOWN[finding]))
        return ending, replace(link, notes=[*link.notes, note])


_known: dict[str, AutopilotClock] = {}


def clock_of(config: Config) -> AutopilotClock:
    link = config.link
    if link.emulated or link.steps_device or link.port_kind == PYTHON or not config.loop.lockstep:
        return AutopilotClock("ship")
    if link.clock == "ship":
        return AutopilotClock("vouched")
    plugged_in = 0  # the next device may get the same name
    with suppress(OSError, ValueError):
        if not WINDOWS:  # where this would open the port, and so reset many boards
            plugged_in = os.stat(link.port).st_ctime_ns
    wiring = (link.protocol, link.port, plugged_in, getattr(link, "unit", None), link.reset)
    key = repr((wiring, link.command, programs.hashes(link.command)))
    return _known.setdefault(key, AutopilotClock())
