"""`hil check`: a few seconds with an autopilot, to say what is wrong and what to change."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from hil.base.errors import PilotExited, PortError, SettingError
from hil.config.model import Config
from hil.diagnose.findings import CheckFinding, Diagnosis, fault, note, ok
from hil.diagnose.probe import WiringProbe
from hil.diagnose.replies import judge_replies
from hil.diagnose.search import BAUDS, Variant, other_byte_orders, search
from hil.diagnose.steering import SteeringCheck
from hil.emulator.settings import EmulatorSettings
from hil.link.link_diagnosis import (
    detect_protocol,
    display_name,
    explain_silence,
    recognisable_protocols,
)
from hil.link.ports.address import kind_of
from hil.link.ports.command import check_command, reset_board
from hil.link.ports.interface import Port
from hil.link.ports.opening import open_bench_port
from hil.link.settings import LinkSettings
from hil.realtime.connect import retry_while_absent
from hil.trial.build import build_simulation, link_context
from hil.trial.emulator import emulator_gains
from hil.trial.load import Loaded
from hil.trial.workers import Workers

Show = Callable[[CheckFinding], None]
ROUND_RATES_HZ = (200, 100, 50, 20, 10, 5, 2, 1)
BOOT_S = 3.0  # a board that restarts when its port opens takes about two


def check_wiring(loaded: Loaded, show: Show = lambda finding: None) -> Diagnosis:
    """`show` gets each finding as it is made."""
    config, link = loaded.config, loaded.config.link
    check_command(link)
    starts_up = link.command or link.emulated or link.listens or link.reset != "none"
    is_patient = starts_up or "link.connect_timeout_s" in loaded.origins
    findings: list[CheckFinding] = []

    def report(finding: CheckFinding) -> None:
        findings.append(finding)
        show(finding)

    try:
        with ExitStack() as stack:
            examination = WiringCheck(config, _open(config, stack))
            examination.run(link.connect_timeout_s if is_patient else BOOT_S, report)
    except PortError as error:
        report(fault("port", "port-failed", str(error)))
    except PilotExited as error:
        report(fault("program", "program-ended", str(error)))
    is_sound = all(finding.status != "fault" for finding in findings)
    return Diagnosis(ok=is_sound, port=link.port, findings=findings)


def _open(config: Config, stack: ExitStack) -> Port:
    """Only a board that has just been reset is waited for."""
    link, address = config.link, None
    if link.emulated:
        address = stack.enter_context(stack.enter_context(Workers()).emulator(config))
    scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    log = Path(stack.enter_context(scratch), "output")
    reset_board(link)
    deadline = time.perf_counter() + link.connect_timeout_s if isinstance(link.reset, list) else 0
    attempt = partial(open_bench_port, link, address=address, command_log=log)
    return stack.enter_context(closing(retry_while_absent(attempt, deadline, time.sleep)))


class WiringCheck:
    def __init__(self, config: Config, port: Port) -> None:
        self._config, self._settings, self._context = config, config.link, link_context(config)
        self._working = config.link  # the settings under which the closing lines are understood
        with build_simulation(config) as simulation:
            self._probe = WiringProbe(port, config.link, self._context, simulation.state)

    def run(self, patience_s: float, report: Callable[[CheckFinding], None]) -> None:
        try:
            for finding in self._examine(patience_s):
                report(finding)
        finally:
            with suppress(PortError):
                if self._probe.settings is not self._working:
                    self._probe.switch(self._working)
                if not self._probe.link.end():
                    text = "link.at_end may not have reached the pilot: is it left engaged?"
                    report(fault("link", "closing-failed", text))
            self._probe.port.close()  # which `switch` may have opened anew

    def _examine(self, patience_s: float) -> Iterator[CheckFinding]:
        probe = self._probe
        if self._settings.emulated:
            yield note(
                "port", "emulator", "This is the built-in emulator. For a device, give --port."
            )
        else:
            done = "Started" if self._settings.command else "Opened"
            yield ok("port", "opened", f"{done} {probe.port.address}.")
        if not self._connect(patience_s):
            yield from self._find_the_line(patience_s)
        if not probe.inbox.link_is_up:
            return
        settings = probe.settings
        at = f" at {settings.line_baud} baud" if settings.line_baud else ""
        yield ok("link", "connected", f"Orders come over {display_name(settings.protocol)}{at}.")
        yield from self._examine_orders()

    def _connect(self, patience_s: float) -> bool:
        try:
            return self._probe.connect(patience_s)
        except PortError:
            if kind_of(self._settings.port) != "tcp":
                raise
            return False  # a server may hang up on a protocol that it does not speak

    def _find_the_line(self, patience_s: float) -> Iterator[CheckFinding]:
        """No order came. This leaves the probe connected if other settings cure that."""
        probe, settings = self._probe, self._settings
        detected, reason = detect_protocol(probe.heard), self._why_no_order()
        if probe.orders_are_absurd:
            yield self._find_byte_order() or reason
        elif (
            detected in recognisable_protocols().keys() - {settings.protocol}
            and not probe.heard_itself
        ):
            yield replace(reason, settings=(f"link.protocol={detected}",))
        elif (detected == settings.protocol and not probe.heard_itself) or settings.command:
            yield reason
        else:
            yield from self._search(reason, may_be_booting=patience_s < settings.connect_timeout_s)

    def _search(self, reason: CheckFinding, may_be_booting: bool) -> Iterator[CheckFinding]:
        probe, settings = self._probe, self._settings
        found = search(probe, settings)
        probe.switch(settings)
        if self._connect(0.6):
            return  # it was only slow to start
        if found:
            yield from self._adopt(found)
            return
        if may_be_booting:  # and held in its bootloader by all that was sent
            probe.handshake.outwait_bootloader()
            if not self._connect(1.0):
                yield from self._search(reason, may_be_booting=False)
            return
        yield reason
        if kind_of(settings.port) == "serial":
            tried = ", ".join(map(str, sorted(BAUDS)))
            yield note("search", "search-failed", f"No order came at any of {tried} baud.")

    def _adopt(self, found: Variant) -> Iterator[CheckFinding]:
        probe, settings = self._probe, self._settings
        yield _wrong_line(settings, found)
        if "protocol" in found.changes:
            return
        probe.switch(found.settings)
        self._working = found.settings
        if refusal := self._refusal(found.settings, self._context.rate_hz):
            fitting = (hz for hz in ROUND_RATES_HZ if not self._refusal(found.settings, hz))
            cure = (f"loop.rate_hz={hz}" for hz in islice(fitting, 1))
            yield fault("traffic", "line-too-slow", refusal, *cure)
        if not probe.connect(BOOT_S):
            yield self._why_no_order()

    def _why_no_order(self) -> CheckFinding:
        probe = self._probe
        code, sentences = explain_silence(probe.settings, probe.heard, probe.inbox)
        return fault("link", code, " ".join(sentences))

    def _refusal(self, settings: LinkSettings, rate_hz: float) -> str:
        """Why a trial at this rate would be refused, if it would."""
        try:
            settings.check_trial(replace(self._context, rate_hz=rate_hz))
        except SettingError as error:
            return str(error)
        return ""

    def _examine_orders(self) -> Iterator[CheckFinding]:
        probe, steering = self._probe, None
        probe.start_ship_time()
        if self._context.rudder:
            steering = SteeringCheck(probe)
            steering.measure()
        else:
            probe.talk(1.0)
            yield note("sign", "no-rudder", "This vessel has no rudder, so signs are not checked.")
        troubles = list(self._troubles())
        if probe.has_fallen_silent and not (steering and probe.orders_are_absurd):
            yield from troubles
            return
        period_s = probe.settings.update_period_s(self._context)
        reply = judge_replies(probe, period_s, steering.lag_s if steering else None)
        if steering and not steering.makes_sense and (swapped := self._find_byte_order()):
            yield swapped
        else:
            yield from troubles
            yield from steering.findings(self._usual_gain(period_s)) if steering else ()
        yield reply

    def _usual_gain(self, period_s: float) -> float:
        return emulator_gains(replace(self._config, emulator=EmulatorSettings()), period_s).kp

    def _troubles(self) -> Iterator[CheckFinding]:
        probe, inbox = self._probe, self._probe.inbox
        for text in inbox.troubles() if inbox.rejected_messages else ():
            yield fault("orders", "orders-rejected", text, **inbox.rejected)
        if probe.has_fallen_silent:
            why = "" if inbox.rejected_messages else inbox.echo_trouble
            text = f"The orders stopped for more than link.timeout_s. {why}".strip()
            yield fault("orders", "orders-stopped", text, timeout_s=probe.settings.timeout_s)
        if probe.settings.start == "engaged" and not inbox.is_engaged:
            text = "The autopilot does not report that it is engaged, as link.start needs."
            yield fault("orders", "not-engaged", text)
        if self._context.lockstep and not inbox.echoes:
            text = 'It sends no echo, and lockstep needs one: set loop.clock = "realtime".'
            yield fault("orders", "no-echo", text)

    def _find_byte_order(self) -> CheckFinding | None:
        probe = self._probe
        orders_move = probe.inbox.rejected_messages or any(order for _, order in probe.orders)
        for variant in other_byte_orders(probe.settings, probe.context, orders_move):
            probe.switch(variant.settings)
            if not probe.connect(0.5):
                continue
            probe.start_ship_time()
            if SteeringCheck(probe).is_proportional():
                probe.switch(self._working)
                return _wrong_byte_order(variant)
        probe.switch(self._working)
        return None


def _wrong_line(settings: LinkSettings, found: Variant) -> CheckFinding:
    changes = found.changes
    said = []
    if protocol := changes.get("protocol"):
        said.append(f"The device speaks another protocol, {display_name(str(protocol))}.")
    if baud := changes.get("baud") or changes.get("order_baud"):
        given = settings.line_baud if "baud" in changes else settings.order_line_baud
        said.append(f"The baud rate is wrong: it works at {baud}, not at {given}.")
    if parity := changes.get("parity"):
        said.append(f"The parity is wrong: it works with {parity}.")
    code = "wrong-protocol" if protocol else "wrong-parity" if parity else "wrong-baud"
    figures = {key: value for key, value in changes.items() if isinstance(value, int)}
    return fault("link", code, " ".join([*said, _settings_to_make(found)]), *found.cure, **figures)


def _wrong_byte_order(found: Variant) -> CheckFinding:
    whole_map = "byte_order" in found.changes
    order = found.changes["byte_order" if whole_map else "registers.order.byte_order"]
    swapped = "words" if order in ("ABCD", "CDAB") else "bytes"
    where = "32-bit values" if whole_map else "the order"
    text = f"The {swapped} of {where} are swapped: it steers with word order {order}."
    return fault("registers", "wrong-byte-order", f"{text} {_settings_to_make(found)}", *found.cure)


def _settings_to_make(found: Variant) -> str:
    lines = [f"link.{key} = {json.dumps(value)}" for key, value in found.changes.items()]
    return f"Set {', '.join(lines)}."
