"""`hil check`: a few seconds with an autopilot, to say what is wrong and what to change."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from hil.base.errors import AutopilotExited, PortError
from hil.config.model import Config
from hil.diagnose.connection import ConnectionCheck, Person
from hil.diagnose.device import identity, restart_seen
from hil.diagnose.findings import CheckFinding, Diagnosis, fault, note, ok
from hil.diagnose.motor import MotorCheck
from hil.diagnose.probe import WiringProbe
from hil.diagnose.replies import judge_replies
from hil.diagnose.steering import SteeringCheck
from hil.emulator.settings import EmulatorSettings
from hil.link.link_diagnosis import display_name
from hil.link.ports.command import check_command, reset_board
from hil.link.ports.interface import Port
from hil.link.ports.opening import open_bench_port
from hil.realtime.connect import retry_while_absent
from hil.trial.build import build_simulation, link_context
from hil.trial.emulator import emulator_gains
from hil.trial.load import Loaded
from hil.trial.turn_time import turn_time
from hil.trial.workers import Workers

Show = Callable[[CheckFinding], None]
NOBODY = Person()
MIN_STEP_TIMEOUT_S, MAX_STEP_TIMEOUT_S = 3.0, 15.0  # for an order to follow a step
_LINE_ERRORS = ("bad checksum", "partial sentence", "noise", "no reply", "late reply")


def check_wiring(
    loaded: Loaded, show: Show = lambda finding: None, person: Person = NOBODY
) -> Diagnosis:
    """`show` gets each finding as it is made."""
    config, link = loaded.config, loaded.config.link
    check_command(link)
    starts_up = link.command or link.emulated or link.listens or link.reset != "none"
    waits_in_full = (
        bool(starts_up or link.commands_in_use.engage) or "link.connect_timeout_s" in loaded.origins
    )
    findings: list[CheckFinding] = []

    def report(finding: CheckFinding) -> None:
        findings.append(finding)
        show(finding)

    try:
        with ExitStack() as stack:
            check = WiringCheck(config, _open(config, stack), waits_in_full, person)
            check.run(report)
    except PortError as error:
        report(fault("port", "port-failed", str(error)))
    except AutopilotExited as error:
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
    def __init__(self, config: Config, port: Port, waits_in_full: bool, person: Person) -> None:
        self._config, self._settings, self._context = config, config.link, link_context(config)
        with build_simulation(config) as simulation:
            self._probe = WiringProbe(port, config.link, self._context, simulation.state)
        self._connection = ConnectionCheck(self._probe, self._context, waits_in_full, person)

    def run(self, report: Show) -> None:
        probe = self._probe
        try:
            for finding in self._examine():
                report(finding)
        finally:
            with suppress(PortError):
                for finding in self._connection.close():
                    report(finding)
            probe.port.close()  # which `switch` may have opened anew

    def _examine(self) -> Iterator[CheckFinding]:
        probe = self._probe
        if self._settings.emulated:
            yield note(
                "port", "emulator", "This is the built-in emulator. For a device, give --port."
            )
        else:
            done = "Started" if self._settings.command else "Opened"
            yield ok("port", "opened", f"{done} {probe.port.address}.")
        yield from self._connection.connect()
        if not self._connection.is_up:
            return
        settings = probe.settings
        at = f" at {settings.line_baud} baud" if settings.line_baud else ""
        yield ok("link", "connected", f"Orders come over {display_name(settings.protocol)}{at}.")
        yield from self._examine_orders()

    def _examine_orders(self) -> Iterator[CheckFinding]:
        probe, steering = self._probe, None
        period_s = probe.settings.update_period_s(self._context)
        probe.start_ship_time()
        probe.watch.begin_trial(probe.inbox.now)
        if self._context.rudder:
            steering = self._steering_check(period_s)
            steering.measure()
        else:
            probe.talk(1.0)
            yield note("sign", "no-rudder", "This vessel has no rudder, so signs are not checked.")
        yield from identity(probe)
        if restart := restart_seen(probe):  # which makes the measurements invalid
            yield restart
            return
        has_stopped = probe.orders_have_stopped and not (steering and probe.orders_are_implausible)
        is_consistent = steering and steering.is_consistent
        found = list(steering.findings()) if steering and not has_stopped else []
        found[:0] = self._troubles()
        if not (has_stopped or probe.settings.bench_silences):  # or it is an I/O card that replies
            found.append(judge_replies(probe, period_s))
        # These try other settings, so they come last. What they find explains the rest.
        cause = self._connection.missing_frame_gap()
        if steering and not (cause or has_stopped or is_consistent):
            cause = self._connection.wrong_byte_order()
        yield from [cause] if cause else found

    def _steering_check(self, period_s: float) -> SteeringCheck | MotorCheck:
        if self._config.rudder.drive != "angle":
            return MotorCheck(self._probe, self._config.rudder)
        config = replace(self._config, emulator=EmulatorSettings())
        timeout_s = min(max(turn_time(config) / 3, MIN_STEP_TIMEOUT_S), MAX_STEP_TIMEOUT_S)
        return SteeringCheck(self._probe, emulator_gains(config, period_s).kp, timeout_s)

    def _troubles(self) -> Iterator[CheckFinding]:
        probe, inbox = self._probe, self._probe.inbox
        line_errors = sum(inbox.rejected[cause] for cause in _LINE_ERRORS)
        does_harm = (
            probe.orders_have_stopped
            or probe.orders_are_implausible
            or line_errors > len(probe.orders) / 10
        )
        for text in inbox.troubles() if inbox.rejected_messages else ():
            if does_harm:
                yield fault("orders", "orders-rejected", text, **inbox.rejected)
            else:
                yield note(
                    "orders",
                    "some-rejected",
                    f"{text} Enough valid orders arrive.",
                    **inbox.rejected,
                )
        if inbox.bench_fault:
            yield fault("link", "misinformed", inbox.bench_fault)
        if probe.orders_have_stopped:
            why = "" if inbox.rejected_messages else inbox.echo_trouble
            why = why or "If it sends an order only on a change, set link.timeout_s = 0."
            text = f"The orders stopped for more than link.timeout_s. {why}"
            yield fault("orders", "orders-stopped", text, timeout_s=probe.settings.timeout_s)
        if probe.settings.start == "engaged" and not inbox.is_engaged:
            text = "The autopilot went to standby during the check."
            yield fault("orders", "not-engaged", text)
        if self._context.lockstep and not inbox.echoes:
            text = 'It sends no echo, and lockstep needs one: set loop.clock = "realtime".'
            yield fault("orders", "no-echo", text)
