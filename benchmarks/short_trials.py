"""What it costs to start and to store a trial."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import HIL, Row, at_most, medians, seconds_of, sets, tool

FIRMWARE = Path(__file__).parents[1] / "firmware_stub"
TRIALS, TICKS, RATE_HZ = 100, 600, 20


def beside_one_long_trial(scratch: Path) -> Iterator[Row]:
    """Against the reference autopilot. Its clock is vouched for, since the check would add the
    same second to both."""
    build = [tool("make", "make"), "-C", FIRMWARE, "host", f"BUILD={scratch}"]
    subprocess.run(build, capture_output=True, check=True)
    (suite := scratch / "suite").mkdir()
    for seed in range(TRIALS):
        (suite / f"{seed}.toml").write_text(f"seed = {seed}\n")
    one_core = [tool("taskset", "util-linux"), "-c", str(max(os.sched_getaffinity(0)))]
    wiring = sets(loop_clock="lockstep", link_clock="ship", link_command=f'["{scratch}/autopilot"]')

    def seconds(report: str, ticks: int, *words: object) -> float:
        trial = sets(loop_duration_s=ticks / RATE_HZ, output_report=report)
        out = tempfile.mkdtemp(dir=scratch)
        return seconds_of([*one_core, *HIL, *words, *wiring, *trial, "--out", out])

    for report, more in (("false", ""), ("true", ", each with its report")):
        short = partial(seconds, report, TICKS, "suite", suite)
        ours, theirs = medians(short, partial(seconds, report, TRIALS * TICKS, "run"))
        what = f"100 trials of 600 ticks on one core, beside one of 60,000{more}"
        yield at_most(what, ours, theirs, "s", 2)
