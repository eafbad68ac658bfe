"""What the benchmarks share."""

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import tty
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import hil
from hil.record.folder import Result

ROUNDS = 5
HIL = [sys.executable, "-m", "hil"]
# What the bench sends in one tick, and what an autopilot answers.
FRAME = (
    b"$INHTC,V,,,H,N,35.0,,,,20.000,,,T,C*1A\r\n$IIRSA,-1.234,A,,V*50\r\n$TIROT,12.345,A*0A\r\n"
    b"$HEHDT,12.345,T*2E\r\n$PHILT,12345,123450*79\r\n"
)
ANSWER = b"$AGROR,-1.234,A,,V,B*37\r\n$PHILA,12345*41\r\n"


class Row(NamedTuple):
    what: str
    figure: str
    target: str = ""
    met: bool | None = None


class Unavailable(Exception):
    """This machine lacks something that the benchmark needs."""


def short(value: float, digits: int = 3) -> str:
    return f"{float(f'{value:.{digits}g}'):g}"


def medians(*measures: Callable[[], float]) -> list[float]:
    """In turns, so that a noisy spell on the machine hits all alike."""
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS)]
    return [statistics.median(each) for each in zip(*rounds, strict=True)]


def at_most(what: str, ours: float, theirs: float, unit: str, target: float) -> Row:
    figure = f"{short(ours)} {unit} beside {short(theirs)} {unit}: {short(ours / theirs, 2)}×"
    return Row(what, figure, f"≤ {target:g}×", ours / theirs <= target)


def tool(name: str, package: str) -> str:
    if path := shutil.which(name):
        return path
    raise Unavailable(f"it needs {name}, from {package}")


def seconds_of(command: Sequence[object], **options: object) -> float:
    """The wall time of a command, which must succeed."""
    start = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True, **options)
    return time.perf_counter() - start


def unprivileged() -> list[str]:
    """What goes before a command, so that it cannot raise its priority even if root runs it."""
    prefix = [tool("prlimit", "util-linux"), "--rtprio=0", "--nice=0"]
    if not os.geteuid():
        prefix += [tool("setpriv", "util-linux"), "--bounding-set=-all", "--inh-caps=-all"]
    raise_priority = [sys.executable, "-c", "import os; os.nice(-1)"]
    if not subprocess.run([*prefix, *raise_priority], capture_output=True).returncode:
        raise Unavailable("this user's privileges cannot be dropped")
    return prefix


@contextlib.contextmanager
def pseudo_terminal() -> Iterator[tuple[int, int]]:
    master, slave = os.openpty()
    tty.setraw(slave)
    try:
        yield master, slave
    finally:
        os.close(slave)
        os.close(master)


@contextlib.contextmanager
def background(command: list[str], **options: object) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def every_core_loaded(scratch: Path) -> contextlib.AbstractContextManager[object]:
    stress = [tool("stress-ng", "stress-ng"), "--quiet", f"--cpu={os.cpu_count()}", "--timeout=600"]
    return background(stress, cwd=scratch)


def run_on_a_terminal(
    scratch: Path,
    *arguments: str,
    on_output: Callable[[bytes], None] = lambda data: None,
    prefix: Sequence[str] = (),
) -> Result:
    """`hil run` as a user sees it: with the display, the log and the report."""
    out = Path(tempfile.mkdtemp(dir=scratch))
    master, slave = os.openpty()

    def read_display() -> None:
        with contextlib.suppress(OSError):
            while data := os.read(master, 65536):
                on_output(data)

    reader = threading.Thread(target=read_display)
    reader.start()
    command = [*prefix, *HIL, "run", "--out", str(out), *arguments]
    subprocess.run(command, stdout=slave, stderr=slave, env=os.environ | {"TERM": "xterm"})
    os.close(slave)
    reader.join()
    os.close(master)
    return hil.load(out)


def sets(**settings: object) -> list[str]:
    """`loop_rate_hz=1` gives `--set loop.rate_hz=1`."""
    return [f"--set={key.replace('_', '.', 1)}={value}" for key, value in settings.items()]
