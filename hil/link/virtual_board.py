"""The virtual board's program, which make builds when a trial first needs it."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from hil.base.errors import SettingError, UsageError
from hil.base.system import WINDOWS
from hil.base.text import printable

VIRTUAL_BOARD, WALL_CLOCK = "virtual-board", "--wall-clock"
SOURCES = Path(__file__).parents[2] / "firmware_stub"
_NEEDS = (
    "The virtual board needs make, a C compiler and simavr's library. On Debian or Ubuntu: "
    "sudo apt install make gcc libsimavr-dev."
)


def is_firmware(name: str) -> bool:
    return name.lower().endswith(".hex")


def is_virtual_board(command: list[str]) -> bool:
    return bool(command) and Path(command[0]).name == VIRTUAL_BOARD


def prepare(command: list[str]) -> tuple[list[str], str]:
    """What to start for a command that names the virtual board, and `uno` or `mega`."""
    if command[0] == VIRTUAL_BOARD:
        command = [_built_program(), *command[1:]]
    elif not shutil.which(command[0]):
        advice = f'Build it with `make board`, or write "{VIRTUAL_BOARD}" and the bench builds it.'
        raise SettingError("link.command", f"{command[0]!r} was not found. {advice}")
    return command, _board_of(command)


@cache
def _built_program() -> str:
    """It is kept under a hash of its sources, so that no other release's is ever used."""
    sources = sorted([*SOURCES.glob("simavr/*.[ch]"), *SOURCES.glob("bridge/*.[ch]")])
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    program = caches / "hil-bench" / digest[:16] / VIRTUAL_BOARD
    if not program.exists():
        _build(program)
    return str(program)


def _board_of(command: list[str]) -> str:
    done = subprocess.run(
        [*command, "--identify"], stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
    )
    if "Usage:" in done.stderr:
        raise SettingError("link.command", f'must be like ["{VIRTUAL_BOARD}", "firmware.hex"].')
    if done.returncode:
        raise UsageError(printable(done.stderr.strip().removeprefix(f"{VIRTUAL_BOARD}: ")))
    return done.stdout.strip()


def _build(program: Path) -> None:
    if WINDOWS:
        raise UsageError("The virtual board does not run on Windows itself. Use it in WSL.")
    if not shutil.which("make"):
        raise UsageError(f"make was not found. {_NEEDS}")
    with tempfile.TemporaryDirectory() as build:
        # Another compiler's warnings are no reason to refuse.
        make = ["make", "-sC", str(SOURCES), "board", f"BUILD={build}", "WARNINGS="]
        done = subprocess.run(make, capture_output=True, errors="replace")
        if done.returncode:
            lines = done.stderr.splitlines() or ["no message"]
            cause = next((line for line in lines if "error" in line), lines[0])
            raise UsageError(f'make failed: "{printable(cause)}". {_NEEDS}')
        try:
            program.parent.mkdir(parents=True, exist_ok=True)
            copy = shutil.copy(Path(build, VIRTUAL_BOARD), f"{program}.{Path(build).name}")
            os.replace(copy, program)  # whole, since another trial may be about to run it
        except OSError as error:
            advice = "Set XDG_CACHE_HOME to a folder that can be written."
            raise UsageError(f"{program} cannot be stored: {error.strerror}. {advice}") from error
