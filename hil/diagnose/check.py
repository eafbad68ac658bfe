"""`hil check`: a few seconds with an autopilot, to say what is wrong and what to change."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from hil.base.errors import PilotExited, PortError
from hil.config.model import Config
from hil.diagnose.examination import Examination
from hil.diagnose.findings import Diagnosis, Finding
from hil.link.ports import Port, PortAbsent, check_command, open_bench_port, reset_board
from hil.link.settings import LinkSettings
from hil.trial.workers import Workers

Show = Callable[[Finding], None]


def check_wiring(config: Config, show: Show = lambda finding: None) -> Diagnosis:
    """`show` gets each finding as it is made."""
    check_command(config.link)
    findings: list[Finding] = []

    def report(finding: Finding) -> None:
        findings.append(finding)
        show(finding)

    try:
        with _opened(config) as port:
            Examination(config, port).run(report)
    except PortError as error:
        report(Finding("port", "fault", str(error)))
    except PilotExited as error:
        report(Finding("program", "fault", str(error)))
    ok = all(finding.status != "fault" for finding in findings)
    return Diagnosis(ok=ok, port=config.link.port, findings=findings)


@contextmanager
def _opened(config: Config) -> Iterator[Port]:
    with ExitStack() as stack:
        address = None
        if config.link.emulated:
            address = stack.enter_context(stack.enter_context(Workers()).emulator(config))
        log = Path(stack.enter_context(tempfile.TemporaryDirectory()), "output")
        yield stack.enter_context(closing(_open(config.link, address, log)))


def _open(settings: LinkSettings, address: str | None, log: Path) -> Port:
    """Only a board that has just been reset is waited for."""
    reset_board(settings)
    deadline = time.monotonic() + settings.connect_timeout_s
    while isinstance(settings.reset, list) and time.monotonic() < deadline:
        with suppress(PortAbsent):
            return open_bench_port(settings, address=address, command_log=log)
        time.sleep(0.1)
    return open_bench_port(settings, address=address, command_log=log)
