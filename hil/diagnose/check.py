"""`hil check`: a few seconds with an autopilot, to say what is wrong and what to change."""

import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from hil.base.errors import PilotExited, PortError
from hil.config.model import Config
from hil.diagnose.examination import BOOT_S, WiringCheck
from hil.diagnose.findings import CheckFinding, Diagnosis, fault
from hil.link.ports import Port, check_command, open_bench_port, reset_board
from hil.realtime.connect import retry_while_absent
from hil.trial.load import Loaded
from hil.trial.workers import Workers

Show = Callable[[CheckFinding], None]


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
    ok = all(finding.status != "fault" for finding in findings)
    return Diagnosis(ok=ok, port=link.port, findings=findings)


def _open(config: Config, stack: ExitStack) -> Port:
    """Only a board that has just been reset is waited for."""
    link, address = config.link, None
    if link.emulated:
        address = stack.enter_context(stack.enter_context(Workers()).emulator(config))
    log = Path(stack.enter_context(tempfile.TemporaryDirectory()), "output")
    reset_board(link)
    deadline = time.perf_counter() + link.connect_timeout_s if isinstance(link.reset, list) else 0
    attempt = partial(open_bench_port, link, address=address, command_log=log)
    return stack.enter_context(closing(retry_while_absent(attempt, deadline, time.sleep)))
