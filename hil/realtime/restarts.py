"""After the last tick: find out whether the autopilot restarted, and which firmware it has."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from time import perf_counter

import msgspec

from hil.base.errors import HilError
from hil.base.state import TARGETS, State
from hil.link.device.banners import Sighting
from hil.link.device.watch import VERSION, DeviceWatch
from hil.link.link import Link
from hil.link.settings import LinkSettings
from hil.realtime.connect import retry_while_absent
from hil.realtime.endings import TrialEnded
from hil.realtime.parent import Parent
from hil.record.summary import Cause, Ending, LinkFigures
from hil.sim.events import Event

BOOT_S = 10.0
VERSION_WAIT_S = 6.0
OFFER_S = 0.5
STILL_TALKING_S = 1.5
REACTION_S = 3.0  # of ship time, in which an autopilot's prints may be its answer to an event

_SILENT = ("silence", "no-echo", "no-echo-in-fault", "not-engaged")
_PLAIN_KEYS = {"at_s", "live", "sea", "speed_kn", *(k for t in TARGETS.values() for k in t.keys)}


class RestartCheck:
    def __init__(self, watch: DeviceWatch, settings: LinkSettings, parent: Parent) -> None:
        self._watch, self._settings, self._parent = watch, settings, parent

    def wait_for_boot(
        self, ending: Ending, link: Link, state: State, reopen: Callable[[], Link]
    ) -> None:
        """A board that fell silent may be booting, and show that only when it is back."""
        watch, settings = self._watch, self._settings
        # Opening a serial port again could itself reset the board.
        hung_up = ending.code == "port" and settings.port_kind == "tcp" and not settings.command
        is_away = ending.code in _SILENT and perf_counter() > watch.heard_at + STILL_TALKING_S
        is_back = watch.has_doubts and ending.code in _SILENT
        may_show = (hung_up and watch.has_sure_sign) or (is_away and watch.has_sign) or is_back
        if watch.certain or not may_show:
            return
        self._parent.tell("Waiting to see whether the autopilot restarted")
        self._parent.tap.remark("end of the trial; waiting to see whether the autopilot restarted")
        deadline = perf_counter() + max(BOOT_S, settings.boot_quiet_s)
        with suppress(HilError, TrialEnded):
            if hung_up:
                link = retry_while_absent(reopen, deadline, self._parent.listen)
                link.to_autopilot.time = state.time
            pause, offer_at = watch.pause, 0.0
            while (now := perf_counter()) < deadline and not watch.certain and watch.pause is pause:
                link.quiet = not (hung_up or watch.counters or watch.has_doubts)  # for a bootloader
                if now >= offer_at and not link.quiet:
                    link.offer(state, now)
                    offer_at = now + OFFER_S
                self._serve(link)
        link.quiet = False

    def wait_for_timers(self, ending: Ending, link: Link, end_s: float) -> None:
        """A greeting that came again may be on a timer, which a lockstep trial can outrun."""
        watch, limit = self._watch, perf_counter() + VERSION_WAIT_S
        with suppress(HilError, TrialEnded):
            while ending.kind == "completed" and not watch.certain:
                if not any(perf_counter() < due < limit for due in watch.timers_due(end_s)):
                    return
                self._serve(link)

    def conclude(
        self, ending: Ending, figures: LinkFigures, events: Sequence[Event], end_s: float
    ) -> Ending:
        """The trial's ending, in the light of any restart. It adds to `figures`."""
        is_provoked = partial(_is_provoked, events)
        shown, doubtful = self._watch.end_trial(is_provoked, end_s, perf_counter())
        figures.restarts_s = [round(each.at_s, 6) for each in shown]
        if not shown:
            figures.notes += [_doubt(each) for each in doubtful[:1]]
            return ending
        cause = _restart(shown)
        if figures.bench_fault_code == "command-lost":  # the restart explains that
            figures.bench_fault = ""
        figures.notes.append(cause)  # so that it is told under any verdict
        # A lost port or echo is no fault of the bench's if the board restarted.
        is_judged = ending.kind in ("completed", "failed") or ending.code in ("port", *_SILENT)
        if self._settings.on_restart == "note" or not is_judged:
            return ending
        return Ending("failed", (cause.text, *ending.reasons), True, cause.code, cause.figures)

    def wait_for_version(self, link: Link) -> None:
        """It may be sent only now and then, and a lockstep trial can be over in a moment."""
        deadline = perf_counter() + VERSION_WAIT_S
        with suppress(HilError, TrialEnded):
            while self._lacks_version and link.tap.bytes_received and perf_counter() < deadline:
                self._serve(link)

    def identify(self, figures: LinkFigures) -> None:
        figures.device = self._watch.identity
        if self._lacks_version and figures.bytes_received:
            text = (
                "No line matched link.version_line, so the firmware's version is not recorded. Ask "
                "for it in link.at_start, or make the board greet with link.reset."
            )
            figures.notes.append(Cause("no-version", text=text))

    @property
    def _lacks_version(self) -> bool:
        is_named = bool(self._settings.version_line) and not self._settings.emulated
        return is_named and VERSION not in self._watch.identity

    def _serve(self, link: Link) -> None:
        link.serve(0.05)
        link.port.check()
        self._parent.listen()


def _is_provoked(events: Sequence[Event], from_s: float, to_s: float) -> bool:
    """By a fault, a command, or any other event that does more than set a target."""
    for event in events:
        lasts_s = (event.for_s or float("inf")) if event.fault else 0.0
        overlaps = event.at_s <= to_s and from_s <= event.at_s + lasts_s + REACTION_S
        if overlaps and msgspec.to_builtins(event).keys() - _PLAIN_KEYS:
            return True
    return False


def _restart(shown: Sequence[Sighting]) -> Cause:
    first, more = shown[0], len(shown) - 1
    after_s, at_s = round(first.pause.after_s, 3), round(first.at_s, 3)
    when = f"between {after_s:g} and {at_s:g} s" if at_s - after_s > 0.25 else f"at {at_s:g} s"
    again = f" It did so {more + 1} times, last at {shown[-1].at_s:g} s." if more else ""
    text = (
        f"The autopilot restarted {when}: {first.evidence}.{again} "
        "Look for a watchdog reset, a crash, or a dip in its supply."
    )
    return Cause("restarted", {"at_s": at_s, "last_order_s": after_s, "count": more + 1}, text)


def _doubt(sighting: Sighting) -> Cause:
    text = (
        f"The autopilot may have restarted at {sighting.at_s:g} s: {sighting.evidence}. If it "
        "sends that line only as it starts, give it as link.banner, and a repeat is a FAIL."
    )
    return Cause("may-have-restarted", {"at_s": sighting.at_s}, text)
