import os
import signal
import sys
import threading
from collections.abc import Callable
from functools import partial

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hil.base.json_text import json_text
from hil.base.system import STOP_SIGNALS
from hil.base.text import command_line, printable
from hil.cli import options, say
from hil.diagnose.check import check_wiring
from hil.diagnose.connection import Person
from hil.diagnose.findings import CheckFinding, Diagnosis
from hil.report.terminal import console
from hil.trial.load import load_with_origins

MARKS = {
    "ok": Text("ok", "green"),
    "note": Text("note", "yellow"),
    "fault": Text("FAULT", "bold red"),
}


@click.command()
@options.configs
@options.port
@options.sets
@options.as_json
def command(
    configs: tuple[str, ...], port: str | None, sets: tuple[str, ...], as_json: bool
) -> None:
    """Talk to an autopilot for a few seconds, and say what is wrong and what to change.

    It sends heading errors of 2°, and larger ones if the autopilot hardly reacts. A real rudder
    will move. The exit code is 0 if nothing is wrong, 1 for a fault, 2 for a wrong config and 3
    if the port fails.

    \b
    Example:
      hil check --port /dev/ttyUSB0 modbus-rtu
    """
    loaded, out = load_with_origins(*configs, port=port, sets=sets), console()
    for number in STOP_SIGNALS:  # so that link.at_end is still sent
        signal.signal(number, signal.default_int_handler)
    person = Person(
        say, _listen_for_enter() if loaded.config.link.start == "enter" else lambda: True
    )
    if as_json:
        diagnosis = check_wiring(loaded, person=person)
        click.echo(json_text(diagnosis), nl=False)
    else:
        diagnosis = check_wiring(loaded, show=partial(_print_finding, out), person=person)
        given = [*configs, *(["--port", port] if port else [])]
        out.print()
        out.print(printable(_next_step(diagnosis, given, sets)), soft_wrap=True)
    sys.exit(diagnosis.exit_code)


def _listen_for_enter() -> Callable[[], bool]:
    """With no terminal there is nobody to press it, so the check starts at once."""
    if not os.isatty(0):
        return lambda: True
    keyboard = threading.Thread(target=os.read, args=(0, 4096), daemon=True)
    keyboard.start()
    return lambda: not keyboard.is_alive()


def _print_finding(out: Console, finding: CheckFinding) -> None:
    mark, text = MARKS[finding.status], printable(finding.text)
    if not out.is_terminal:
        out.print(f"{mark.plain:<7}{finding.topic:<11}{text}", soft_wrap=True)
        return
    row = Table.grid()
    for width in (7, 11, None):
        row.add_column(width=width, overflow="fold")
    row.add_row(mark, Text(finding.topic, "dim"), Text(text))
    out.print(row)


def _next_step(diagnosis: Diagnosis, given: list[str], sets: tuple[str, ...]) -> str:
    fixes = [fix for finding in diagnosis.findings for fix in finding.settings]
    words = [*given, *(word for each in (*sets, *fixes) for word in ("--set", each))]
    if diagnosis.ok:
        return f"All is well. Next: {command_line(['hil', 'run', *words])}"
    if fixes:
        return f"Next: {command_line(['hil', 'check', *words])}"
    return "Fix that, then check again."
