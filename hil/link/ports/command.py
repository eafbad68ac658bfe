"""The user's programs: a host build of the firmware as the autopilot, and a board's reset."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from hil.base.errors import HilError, PilotExited, PortError, SettingError
from hil.base.text import printable
from hil.link.ports.address import PORT_PLACEHOLDER, is_portable
from hil.link.ports.interface import Port
from hil.link.settings import LOOPBACK, LinkSettings

RESET_TIMEOUT_S = 60.0  # long enough to flash a board
_LAST_BYTES_S = 0.05


class Program:
    """A program that runs under `keeper`, and so cannot outlive this process."""

    def __init__(self, command: list[str], log: Path | None, **stdio: object) -> None:
        self.name = printable(command[0])
        self._outcome: int | str | None = None
        self._keeper = subprocess.Popen(
            [sys.executable, "-I", "-S", Path(__file__).with_name("keeper.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # out of Ctrl-C's reach, so that it hears the closing lines
        )
        assert self._keeper.stdin and self._keeper.stdout
        self._lifeline, self._report = self._keeper.stdin, self._keeper.stdout
        job = {"command": command, "log": log and str(log), **stdio}
        self._lifeline.write(json.dumps(job).encode() + b"\n")
        self._lifeline.flush()

    def waitables(self) -> list[int]:
        return [] if is_portable() else [self._report.fileno()]

    def outcome(self, wait_s: float = 0.0) -> int | str | None:
        """The exit status, or why it could not start, or None while it runs."""
        if wait_s:
            with suppress(subprocess.TimeoutExpired):
                self._keeper.wait(wait_s)
        if self._outcome is None and self._keeper.poll() is not None:
            self._outcome = json.loads(self._report.read() or b'"the process around it died"')
        return self._outcome

    def end(self) -> None:
        with suppress(OSError):
            self._lifeline.close()
        self.outcome(wait_s=5.0)
        self._report.close()


class CommandPort(Port):
    """A port whose far end is a program that it owns."""

    def __init__(self, line: Port, program: Program, log: Path | None) -> None:
        self.address = program.name
        self._line, self._program, self._log = line, program, log
        self._closed = False

    def waitables(self) -> list[int]:
        return self._line.waitables() + self._program.waitables()

    def read(self, limit: int) -> bytes:
        data = self._line.read(limit)
        if not data:
            self._check_program()
        return data

    def write(self, data: bytes) -> int:
        return self._line.write(data)

    def check(self) -> None:
        self._check_program()
        self._line.check()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._line.drain()
            self._program.outcome(wait_s=_LAST_BYTES_S)  # time to act on them
            self._program.end()
            self._line.close()

    def _check_program(self) -> None:
        if (outcome := self._program.outcome()) is not None:
            raise self._explain(outcome)

    def _explain(self, outcome: int | str) -> HilError:
        if isinstance(outcome, str):
            return PortError(f"{self.address} could not be run ({outcome}): check link.command.")
        where = f" Its output is in {self._log.name}." if self._log else ""
        return PilotExited(f"The autopilot {self.address} {_ending(outcome)}.{where}")


def names_port(command: list[str]) -> bool:
    return any(PORT_PLACEHOLDER in word for word in command)


def with_port(command: list[str], port: object) -> list[str]:
    return [word.replace(PORT_PLACEHOLDER, str(port)) for word in command]


def check_command(settings: LinkSettings) -> None:
    """Raise `SettingError` unless the programs that the trial is about to start can be run."""
    if settings.command:
        _check_program("link.command", settings.command[0])
        needs_terminal = settings.port == LOOPBACK and settings.transport == "serial"
        if needs_terminal and is_portable() and names_port(settings.command):
            raise SettingError(
                "link.command",
                "{port} needs a pseudo-terminal, which this system lacks. Leave it out to use "
                'standard input and output, or set link.port = "tcp://127.0.0.1:0".',
            )
    if isinstance(settings.reset, list) and not settings.emulated:
        _check_program("link.reset", settings.reset[0])


def reset_board(settings: LinkSettings) -> None:
    """Run the `link.reset` program, if there is one, to its end."""
    if not isinstance(settings.reset, list) or settings.emulated:
        return
    command = settings.reset
    if names_port(command):
        from hil.link.ports.serial_line import device_path

        command = with_port(command, device_path(settings.port))
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "reset.log")
        program = Program(command, log)
        try:
            outcome = program.outcome(wait_s=RESET_TIMEOUT_S)
        finally:
            program.end()
        said = last_words(log)
    if outcome != 0:
        raise PortError(
            f"The reset program {program.name} {_ending(outcome)}"
            f"{f' ({said})' if said else ''}: check link.reset."
        )


def last_words(log: Path) -> str:
    """The last line of a program's output, safe to print."""
    lines = log.read_text(errors="replace").strip().splitlines() if log.exists() else []
    return printable(lines[-1][:200]) if lines else ""


def _ending(outcome: int | str | None) -> str:
    if outcome is None:
        return f"did not end within {RESET_TIMEOUT_S:g} s"
    if isinstance(outcome, str):
        return f"could not be run ({outcome})"
    if outcome >= 0:
        return f"exited with status {outcome}"
    names = {number.value: f" ({number.name})" for number in signal.Signals}
    return f"was killed by signal {-outcome}{names.get(-outcome, '')}"


def _check_program(key: str, program: str) -> None:
    if shutil.which(program):
        return
    if os.path.isfile(program) and not os.access(program, os.X_OK):
        problem = "is not executable. Run `chmod +x` on it, or put its interpreter first."
    elif os.path.isfile(program):
        problem = f"is not on the PATH. Write ./{printable(program)} for the one in this folder."
    elif " " in program:
        problem = 'was not found. There is no shell, so list each word: ["program", "argument"].'
    else:
        problem = f"was not found. Build it first; paths start from {os.getcwd()}."
    raise SettingError(key, f"{program!r} {problem}")
