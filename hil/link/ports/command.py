"""The user's programs: a host build of the firmware as the autopilot, and a board's reset."""

import atexit
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hil.base.errors import AutopilotExited, AutopilotStopped, PortError, SettingError
from hil.base.system import OWN_CONSOLE, REAL_PYTHON, STOP_SIGNALS, WINDOWS
from hil.base.text import printable
from hil.link.keys import LOOPBACK, PYTHON
from hil.link.ports.address import PORT_PLACEHOLDER, is_portable
from hil.link.ports.interface import Port
from hil.link.settings import LinkSettings

RESET_TIMEOUT_S = 60.0  # long enough to flash a board
_LAST_BYTES_S = 0.05
_END_S = 5.0
_WINDOWS_CTRL_C = 0xC000013A
_WINDOWS_ENDINGS = {
    0xC0000005: "access violation",
    0xC0000094: "division by zero",
    0xC00000FD: "stack overflow",
    0xC0000135: "a DLL is missing",
    _WINDOWS_CTRL_C: "Ctrl-C, or its console was closed",
}


_idle_wrappers: "list[subprocess.Popen[bytes]]" = []


@atexit.register
def _close_idle_wrappers() -> None:
    while _idle_wrappers:
        _close_wrapper(_idle_wrappers.pop())


def _take_wrapper() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (wrapper := _idle_wrappers.pop()).poll() is not None:
            _close_wrapper(wrapper)
        return wrapper
    return subprocess.Popen(
        [REAL_PYTHON, "-I", "-S", Path(__file__).with_name("process_wrapper.py")],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,  # out of Ctrl-C's reach, so that it hears the closing lines
        creationflags=OWN_CONSOLE,
    )


def _close_wrapper(wrapper: "subprocess.Popen[bytes]") -> None:
    with suppress(subprocess.TimeoutExpired):
        wrapper.communicate(timeout=_END_S)


class Program:
    """A program that runs under `process_wrapper`, and so cannot outlive this process."""

    def __init__(self, key: str, command: list[str], log: Path | None, **stdio: object) -> None:
        self.name = printable(command[0])
        self._status: int | None = None
        self._wrapper, self._wrapper_is_ready = _take_wrapper(), False
        assert self._wrapper.stdin and self._wrapper.stdout
        self._requests, self._reports = self._wrapper.stdin, self._wrapper.stdout
        self.waitables = [] if is_portable() else [self._reports.fileno()]
        job = {
            "command": [find_program(command[0]), *command[1:]],
            "log": log and os.path.abspath(log),
            "cwd": os.getcwd(),
            "env": dict(os.environ),
            **stdio,
        }
        self._requests.write(json.dumps(job).encode() + b"\n")
        if (refusal := self._reports.readline()) != b"\n":
            _close_wrapper(self._wrapper)
            cause = refusal.decode().strip()
            advice = f"check {key}, and a script's #! line and its line ends"
            raise PortError(f"{self.name} could not be run ({cause}): {advice}.")

    def status(self, wait_s: float = 0.0) -> int | None:
        """The exit status, or minus the signal that ended it, or None while it runs."""
        if self._status is None and self._has_report(wait_s):
            status, _, ready = self._reports.readline().partition(b" ")
            self._status, self._wrapper_is_ready = int(status or self._wrapper.wait()), bool(ready)
        return self._status

    def end(self) -> None:
        """Call it once."""
        with suppress(OSError):
            self._requests.write(b"\n")
        self.status(wait_s=_END_S)
        if self._wrapper_is_ready:
            _idle_wrappers.append(self._wrapper)
        else:
            _close_wrapper(self._wrapper)

    def _has_report(self, wait_s: float) -> bool:
        if not WINDOWS:
            return bool(select.select([self._reports], [], [], wait_s)[0])
        with suppress(subprocess.TimeoutExpired):  # there a wrapper ends with its program
            self._wrapper.wait(wait_s)
        return self._wrapper.poll() is not None


class CommandPort(Port):
    """A port whose far end is a program that it owns."""

    def __init__(self, line: Port, program: Program, log: Path | None) -> None:
        self.address = program.name
        self._line, self._program, self._log = line, program, log
        self._closed, self._has_unread = False, True

    def waitables(self) -> list[int]:
        return self._line.waitables() + self._program.waitables

    def is_silent(self) -> bool:
        return self._line.is_silent()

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

    def discard_output(self) -> None:
        self._has_unread = False

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            if self._has_unread:
                self._line.drain()
                self._program.status(wait_s=_LAST_BYTES_S)  # time to act on them
            self._program.end()
            self._line.close()

    def _check_program(self) -> None:
        if (status := self._program.status()) is not None:
            if -status in STOP_SIGNALS or status == _WINDOWS_CTRL_C:
                raise AutopilotStopped(
                    f"The autopilot {self.address} {_ending(status)}, which is a request to stop "
                    "and not a crash. Run the trial again."
                )
            said = _last_words(self._log) if self._log else ""
            raise AutopilotExited(f"The autopilot {self.address} {_ending(status)}{said}.")


def find_program(name: str) -> str:
    """Windows itself would look beside the real Python first, and so miss a venv's `python`."""
    return (shutil.which(name) or shutil.which(f"{name}.exe") or name) if WINDOWS else name


def names_port(command: list[str]) -> bool:
    return any(PORT_PLACEHOLDER in word for word in command)


def with_port(command: list[str], port: object) -> list[str]:
    return [word.replace(PORT_PLACEHOLDER, str(port)) for word in command]


def check_command(settings: LinkSettings) -> None:
    """Raise `SettingError` unless the programs that the trial is about to start can be run."""
    if settings.port_kind == PYTHON:
        problem = "names a Python function. Give it to hil.run(autopilot=…), or give another port."
        raise SettingError("link.port", problem)
    if not settings.adapted_command() and settings.command:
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


def reset_board(settings: LinkSettings, pause: Callable[[float], None] = time.sleep) -> None:
    """Run the `link.reset` program, if there is one, to its end. `pause` may raise to stop it."""
    if not isinstance(settings.reset, list) or settings.emulated:
        return
    command = settings.reset
    if names_port(command):
        from hil.link.ports.serial_line import device_path

        command = with_port(command, device_path(settings.port))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        log = Path(folder, "reset.log")
        program = Program("link.reset", command, log)
        try:
            deadline = time.monotonic() + RESET_TIMEOUT_S
            while (status := program.status()) is None and time.monotonic() < deadline:
                pause(0.02)
        finally:
            program.end()
        said = _last_words(log)
    if status != 0:
        ending = _ending(status)
        raise PortError(f"The reset program {program.name} {ending}{said}: check link.reset.")


def _last_words(log: Path) -> str:
    """The last line of a program's output, ready to go into a sentence."""
    with suppress(OSError, IndexError):
        line = log.read_text(errors="replace").strip().splitlines()[-1]
        return f' (its last output: "{printable(line[-200:])}")'
    return ""


def _ending(status: int | None) -> str:
    if status is None:
        return f"did not end within {RESET_TIMEOUT_S:g} s"
    if status >= 0xC0000000:
        return f"ended with status 0x{status:X} ({_WINDOWS_ENDINGS.get(status, 'a crash')})"
    if status >= 0:
        return f"exited with status {status}"
    names = {number.value: f" ({number.name})" for number in signal.Signals}
    return f"was killed by signal {-status}{names.get(-status, '')}"


def _check_program(key: str, program: str) -> None:
    if shutil.which(find_program(program)):
        return
    if os.path.isfile(program) and WINDOWS:
        problem = 'is not a Windows program. Put its interpreter first: ["python", "script.py"].'
    elif os.path.isfile(program) and not os.access(program, os.X_OK):
        problem = "is not executable. Run `chmod +x` on it, or put its interpreter first."
    elif os.path.isfile(program):
        problem = f"is not on the PATH. Write ./{printable(program)} for the one in this folder."
    elif " " in program:
        problem = 'was not found. There is no shell, so list each word: ["program", "argument"].'
    else:
        problem = f"was not found. Build it first; paths start from {os.getcwd()}."
    raise SettingError(key, f"{program!r} {problem}")
