"""The bench's side of an FMU's process. No call waits for longer than its time-out."""

import os
import shutil
import signal
import subprocess
import tempfile
import weakref
from collections import defaultdict
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from hil.base import system
from hil.base.errors import ModelError, SettingError
from hil.base.pipe import Pipe
from hil.base.text import printable
from hil.plant.ships.fmu.variables import Declared

OPENING_S = 120.0  # to import FMPy, and to unpack the file

FileVersion = tuple[str, int, int]  # a file's path, time and size

# Loading a config builds many ships, and a process takes about a second to start.
_idle: defaultdict[FileVersion, list["FmuProcess"]] = defaultdict(list)


def file_version(file: str) -> FileVersion:
    if not os.path.isfile(file):
        raise SettingError(
            "ship.file", f"{file} is not a file. Give its path from the working folder."
        )
    status = os.stat(file)
    return os.path.abspath(file), status.st_mtime_ns, status.st_size


def acquire(file: str) -> "FmuProcess":
    build = file_version(file)
    with suppress(IndexError):
        while not (process := _idle[build].pop()).alive:
            process.end()
        return process
    return FmuProcess(file, build)


class FmuProcess:
    declared: dict[str, Declared]
    step_s: float  # 0 if the FMU takes any

    def __init__(self, file: str, build: FileVersion) -> None:
        if not find_spec("fmpy"):
            raise SettingError("ship.model", "needs FMPy. Run: pip install 'hil-bench[fmu]'")
        self._version, folder = build, tempfile.mkdtemp(prefix="hil-fmu-")
        self._process, connection = system.spawn("hil.plant.ships.fmu.host")
        self._pipe = Pipe(connection)
        self.end = weakref.finalize(self, _end, self._process, self._pipe, folder)
        self._reply(OPENING_S)
        self.declared, self.step_s = self.call("open", file, folder, timeout_s=OPENING_S)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, method: str, *arguments: object, timeout_s: float) -> Any:
        """After any error the process has ended."""
        self._pipe.send((method, arguments, timeout_s))
        self._pipe.flush()
        return self._reply(timeout_s)

    def release(self) -> None:
        _idle[self._version].append(self)

    def _reply(self, timeout_s: float) -> Any:
        try:
            replies = self._pipe.wait(timeout_s)
            if not replies and self._pipe.ended:
                raise ModelError(f"it crashed ({self._how_it_ended()})")
            if not replies:
                raise ModelError(f"it gave no answer for {timeout_s:g} s (ship.timeout_s)")
            if isinstance(replies[0], ModelError):
                raise ModelError(printable(str(replies[0]))[:400])
            if isinstance(replies[0], SettingError):
                raise replies[0]
        except BaseException:
            self.end()
            raise
        return replies[0]

    def _how_it_ended(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        code = self._process.returncode or 0
        return signal.strsignal(-code) or f"signal {-code}" if code < 0 else f"exit code {code}"


def _end(process: subprocess.Popen[bytes], pipe: Pipe, folder: str) -> None:
    pipe.close()
    process.kill()
    process.wait()
    shutil.rmtree(folder, ignore_errors=True)
