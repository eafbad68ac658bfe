"""Connects as a trial does. If no order comes, it looks for the settings under which one does."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from hil.base.errors import PortError, SettingError
from hil.diagnose import fixes
from hil.diagnose.findings import CheckFinding, fault, note
from hil.diagnose.probe import WiringProbe
from hil.diagnose.search import BAUDS, Variant, find_byte_order, find_frame_gap, is_garbled, search
from hil.link.link_diagnosis import detect_protocol, explain_silence
from hil.link.protocols.interface import Context
from hil.link.protocols.modbus.client import NO_REPLY
from hil.link.settings import LinkSettings
from hil.realtime.endings import TrialEnded
from hil.realtime.engaging import MODE_UNKNOWN, await_person, engage, stand_by

ROUND_RATES_HZ = (200, 100, 50, 20, 10, 5, 2, 1)
BOOT_S = 3.0  # a board that restarts when its port opens takes about two
WARM_UP_S = 7.0  # more, for an autopilot that may first need a steady heading
_LINE_MAY_BE_WRONG = ("no-bytes", "noise", "garbled-line", "plain-text", "hears-itself")


class Person(NamedTuple):
    """Whoever is at the bench."""

    prompt: Callable[[str], None] = lambda text: None
    pressed_enter: Callable[[], bool] = lambda: True


class ConnectionCheck:
    """`working` has the settings under which the device understands the bench.

    Without `waits_in_full`, it looks for a fault long before link.connect_timeout_s.
    """

    def __init__(
        self, probe: WiringProbe, context: Context, waits_in_full: bool, person: Person
    ) -> None:
        self._probe, self._context, self._waits_in_full = probe, context, waits_in_full
        self._settings = self.working = probe.settings
        self._person, self._awaits_person = person, probe.settings.start != "order"
        self._timeout_s = probe.settings.connect_timeout_s if waits_in_full else BOOT_S
        self.is_up = self._has_failed = self._may_be_engaged = False

    def connect(self) -> Iterator[CheckFinding]:
        """This leaves the probe connected, and `is_up` set, if any settings allow that."""
        try:
            yield from self._reach_or_explain()
            if self._awaits_person and not self._has_failed:
                yield from self._await_person()
        except TrialEnded as ended:
            yield self._fail(fault("orders", "not-engaged", " ".join(ended.ending.reasons)))
        self.is_up = self._probe.inbox.link_is_up and not self._has_failed
        self._may_be_engaged |= self.is_up

    def close(self) -> Iterator[CheckFinding]:
        """Leave the autopilot as a trial does."""
        probe, commands = self._probe, self.working.commands_in_use
        if probe.settings is not self.working:
            probe.switch(self.working)
        if commands.standby and self._may_be_engaged and not probe.handshake.offers:
            probe.talk(commands.confirm_s, until=lambda: probe.inbox.states.engaged is not None)
        if not stand_by(probe.link, self.working) and self._may_be_engaged:
            if probe.inbox.is_engaged:
                text = "The autopilot is still engaged after link.commands.standby."
                yield fault("link", "closing-failed", text)
            else:
                text = "The autopilot's mode is not known. Put it in standby by hand."
                yield note("link", "mode-unknown", text)
        if not probe.link.end():
            text = "link.at_end may not have reached the autopilot: check that it is in standby."
            yield fault("link", "closing-failed", text)

    def _reach_or_explain(self) -> Iterator[CheckFinding]:
        try:
            is_reached = self._reach(self._timeout_s)
        except TrialEnded:  # a device that loses requests loses commands too
            if not (gap := self.missing_frame_gap()):
                raise
            yield gap
            yield from self._reach_or_fail(self._timeout_s)
            return
        if not is_reached:
            yield from self._find_the_cause()

    def _find_the_cause(self) -> Iterator[CheckFinding]:
        probe, reason = self._probe, self._why_no_order()
        if probe.orders_are_implausible:
            yield self._fail(self.wrong_byte_order() or reason)
        elif reason.code == "wrong-protocol":
            fix = f"link.protocol={detect_protocol(probe.heard)}"
            yield self._fail(replace(reason, settings=(fix,)))
        elif reason.code in _LINE_MAY_BE_WRONG and not self._settings.command:
            yield from self._search(reason, may_be_booting=not self._waits_in_full)
        elif gap := self.missing_frame_gap():
            yield gap
            yield from self._reach_or_fail(self._timeout_s)
        elif self._awaits_person:
            return
        elif self._waits_in_full or not self._reach(WARM_UP_S):
            yield self._fail(
                self._with_time_waited(self._why_no_order() if probe.heard else reason)
            )

    def _await_person(self) -> Iterator[CheckFinding]:
        probe, settings = self._probe, self.working
        if settings.start == "enter" and not self._person.pressed_enter():
            self._person.prompt("Engage the autopilot, then press Enter.")
        elif settings.start == "engaged" and not probe.inbox.is_engaged:
            silent = "" if probe.heard else " Nothing has come from it so far."
            waits = f"The check waits up to {settings.start_timeout_s:g} s."
            self._person.prompt(f"Engage the autopilot.{silent} {waits}")
        repeat = probe.handshake.repeat_state
        await_person(probe.link, settings, repeat, self._person.pressed_enter, lambda: probe.heard)
        self._may_be_engaged = True
        if not probe.connect(settings.connect_timeout_s):
            yield self._fail(self._why_no_order())

    def _fail(self, finding: CheckFinding) -> CheckFinding:
        self._has_failed = True
        return finding

    def missing_frame_gap(self) -> CheckFinding | None:
        if not (found := find_frame_gap(self._probe)):
            return None
        self.working = found.settings
        self._probe.switch(self.working)
        return fixes.short_frame_gap(found)

    def wrong_byte_order(self) -> CheckFinding | None:
        found = find_byte_order(self._probe)
        return fixes.wrong_byte_order(found) if found else None

    def _reach(self, timeout_s: float, unless_garbled: bool = False) -> bool:
        """Whether an order came, or the mode of an autopilot that a person is to engage."""
        probe, states = self._probe, self._probe.inbox.states

        def shows_standby() -> bool:
            return self._awaits_person and states.engaged is not None

        def give_up() -> bool:
            return shows_standby() or (unless_garbled and is_garbled(probe))

        try:
            return self._engage(timeout_s) and (
                probe.connect(timeout_s, give_up) or shows_standby()
            )
        except PortError:
            if self._settings.port_kind != "tcp":
                raise
            return False  # a server may hang up on a protocol that it does not speak

    def _engage(self, timeout_s: float) -> bool:
        """By link.commands, if there are any. False if the line may be wrong."""
        probe = self._probe
        if not probe.settings.commands_in_use.engage:
            return True
        try:
            deadline = probe.link.clock() + timeout_s
            was_sent = engage(probe.link, probe.settings, probe.handshake.repeat_state, deadline)
        finally:
            states = probe.inbox.states
            self._may_be_engaged |= probe.inbox.is_engaged or states.mode_is_stale
        is_heard = probe.inbox.orders or probe.inbox.states.engaged is not None
        line_may_be_wrong = self._why_no_order().code in (*_LINE_MAY_BE_WRONG, "wrong-protocol")
        if not is_heard and (line_may_be_wrong or NO_REPLY in probe.inbox.rejected):
            return False
        if not was_sent:
            self._person.prompt(MODE_UNKNOWN)
        return True

    def _reach_or_fail(self, timeout_s: float) -> Iterator[CheckFinding]:
        if not (self._reach(timeout_s) or self._awaits_person):
            yield self._fail(self._why_no_order())

    def _search(self, reason: CheckFinding, may_be_booting: bool) -> Iterator[CheckFinding]:
        probe, settings = self._probe, self._settings
        found = search(probe, settings)
        probe.switch(settings)
        # On native USB any baud rate works, so a device that has just started seems to need one.
        if self._reach(BOOT_S if found else 0.6, unless_garbled=True):
            return
        if found and (probe.heard_itself or not settings.recognises(probe.heard)):
            yield from self._adopt(found)
        elif self._awaits_person and reason.code in ("no-bytes", "plain-text"):
            return  # it may have nothing to say in standby
        elif may_be_booting:  # and held in its bootloader by all that was sent
            probe.handshake.outwait_bootloader()
            if not self._reach(WARM_UP_S, unless_garbled=True):
                reason = self._why_no_order() if probe.heard else reason
                if reason.code in _LINE_MAY_BE_WRONG:
                    yield from self._search(reason, may_be_booting=False)
                else:
                    yield self._fail(reason)
        elif settings.recognises(probe.heard) and not probe.heard_itself:
            yield self._fail(self._why_no_order())
        else:
            yield self._fail(reason)
            if settings.port_kind == "serial":
                tried = ", ".join(map(str, sorted(BAUDS)))
                yield note("search", "search-failed", f"No order came at any of {tried} baud.")

    def _adopt(self, found: Variant) -> Iterator[CheckFinding]:
        if "protocol" in found.changes:
            yield self._fail(fixes.wrong_line(self._settings, found))
            return
        yield fixes.wrong_line(self._settings, found)
        self._probe.switch(found.settings)
        self.working = found.settings
        if refusal := self._refusal(found.settings, self._context.rate_hz):
            fitting = (hz for hz in ROUND_RATES_HZ if not self._refusal(found.settings, hz))
            fix = (f"loop.rate_hz={hz}" for hz in islice(fitting, 1))
            yield fault("traffic", "line-too-slow", refusal, *fix)
        yield from self._reach_or_fail(self._timeout_s)

    def _why_no_order(self) -> CheckFinding:
        probe = self._probe
        code, sentences = explain_silence(probe.settings, probe.heard, probe.inbox)
        code = "hears-itself" if probe.heard_itself else code
        return fault("link", code, " ".join(sentences))

    def _with_time_waited(self, reason: CheckFinding) -> CheckFinding:
        if self._waits_in_full or self._probe.inbox.rejected_messages:
            return reason
        waited = (
            f"The check waited {BOOT_S + WARM_UP_S:g} s. For longer, set link.connect_timeout_s."
        )
        return replace(reason, text=f"{reason.text} {waited}")

    def _refusal(self, settings: LinkSettings, rate_hz: float) -> str:
        """Why a trial at this rate would be refused, if it would."""
        try:
            settings.check_trial(replace(self._context, rate_hz=rate_hz))
        except SettingError as error:
            return str(error)
        return ""
