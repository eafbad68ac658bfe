"""The interval between frames at 1 kHz as a device sees it, beside a bare C loop."""

import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import (
    FRAME,
    Row,
    at_most,
    medians,
    pseudo_terminal,
    run_on_a_terminal,
    sets,
    tool,
)

FRAMES = 6000
SKIPPED = 100  # connecting
ORDER = b"$AGROR,5.0,A,,V,B*1B\r\n"


def frame_intervals(scratch: Path) -> Iterator[Row]:
    program = scratch / "frames"
    source = Path(__file__).with_name("frames.c")
    subprocess.run([tool("cc", "gcc"), "-O2", "-o", program, source], check=True)

    def p99_error_us(write: Callable[[int], object]) -> float:
        with pseudo_terminal() as (master, slave), (scratch / "arrivals").open("w") as arrivals:
            command = [program, "read", str(FRAMES), ORDER]
            with subprocess.Popen(command, stdin=master, stdout=master, stderr=arrivals):
                write(slave)
        intervals_ns = np.diff(np.loadtxt(scratch / "arrivals", dtype=np.int64)[SKIPPED:])
        return float(np.percentile(abs(intervals_ns - 1e6), 99)) / 1000

    def bare_loop(slave: int) -> None:
        os.set_blocking(slave, False)
        subprocess.run([program, "write", str(FRAMES), FRAME], stdin=slave, stdout=slave)

    def bench(slave: int) -> None:
        trial = sets(loop_rate_hz=1000, loop_duration_s=FRAMES / 1000 + 1, link_baud=4_000_000)
        run_on_a_terminal(scratch, "--port", os.ttyname(slave), *trial)

    ours, theirs = medians(lambda: p99_error_us(bench), lambda: p99_error_us(bare_loop))
    what = "p99 error of the interval between frames at 1 kHz, beside a bare C loop"
    yield at_most(what, ours, theirs, "µs", 1)
