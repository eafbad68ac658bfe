"""What the bench costs when it has little to do, and over a long trial."""

import contextlib
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import hil
from benchmarks.harness import HIL, Row, at_most, run_on_a_terminal, seconds_of, sets

DAY_S = 24 * 3600


def idle(scratch: Path) -> Iterator[Row]:
    share = run_on_a_terminal(scratch).timing.cpu_pct
    yield Row("the loop's share of a core at 20 Hz", f"{share} %", "< 5 %", share < 5)


def start_up(scratch: Path) -> Iterator[Row]:
    def median_ms(*command: object) -> float:
        return statistics.median(seconds_of(command) for _ in range(30)) * 1000

    ours = median_ms(Path(sys.executable).with_name("hil"), "--help")
    theirs = median_ms(sys.executable, "-c", "import click")
    yield at_most("`hil --help`, beside importing click", ours, theirs, "ms", 3)


def _peak_megabytes(out: Path, duration_s: float) -> float:
    """Of all three processes, while the loop runs. Judging the rows afterwards takes more."""
    trial = sets(loop_clock="lockstep", loop_duration_s=duration_s, sea_state=3)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    peak_kb = 0
    with subprocess.Popen([*HIL, "run", "--out", out, *trial], **quiet) as parent:
        while parent.poll() is None:
            with contextlib.suppress(OSError, IndexError):
                children = (
                    Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split()
                )
                statuses = [
                    Path(f"/proc/{pid}/status").read_text() for pid in (parent.pid, *children)
                ]
                if len(children) == 2:
                    sizes = [int(status.split("VmRSS:")[1].split()[0]) for status in statuses]
                    peak_kb = max(peak_kb, sum(sizes))
            time.sleep(0.2)
    return peak_kb / 1024


def memory(scratch: Path) -> Iterator[Row]:
    tenth, day = (_peak_megabytes(scratch / f"{s}", s) for s in (DAY_S // 10, DAY_S))
    yield at_most("memory while 24 h run at 20 Hz, beside 2.4 h", day, tenth, "MB", 1.1)
    result = hil.load(scratch / f"{DAY_S}")
    megabytes = (result.folder / "report.html").stat().st_size / 1e6
    figure = f"{result.verdict}, {result.ticks:,} rows, report {megabytes:.1f} MB"
    yield Row("that trial", figure, "PASS, < 10 MB", result.passed and megabytes < 10)
