"""What waves cost, and that calm water pays nothing for them."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import (
    HIL,
    Row,
    Unavailable,
    at_most,
    medians,
    run_on_a_terminal,
    sets,
    tool,
)

ROOT = Path(__file__).parents[1]
BEFORE = "96296f2"  # version 0.2.0
TICKS = 30_000
SEAS = {"demo": 5, "motor-boat": 3, "mariner": 5}


def _tick_us(scratch: Path, source: Path, *arguments: str) -> float:
    """In lockstep, with the emulator, for the bench in the folder `source`."""
    out = Path(tempfile.mkdtemp(dir=scratch))
    trial = sets(loop_clock="lockstep", loop_duration_s=TICKS / 20, output_report="false")
    subprocess.run(
        [*HIL, "run", "--out", str(out), *arguments, *trial],
        cwd=source,
        env=os.environ | {"PYTHONPATH": str(source)},
        capture_output=True,
        check=True,
    )
    return json.loads((out / "trial.json").read_bytes())["timing"]["wall_s"] / TICKS * 1e6


def calm(scratch: Path) -> Iterator[Row]:
    archive = subprocess.run([tool("git", "git"), "archive", BEFORE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        raise Unavailable(f"it needs the commit {BEFORE}, from a full clone")
    (before := scratch / "before").mkdir()
    subprocess.run(["tar", "x"], cwd=before, input=archive.stdout, check=True)
    ours, theirs = medians(*(partial(_tick_us, scratch, source) for source in (ROOT, before)))
    yield at_most("a calm lockstep tick, beside version 0.2.0", ours, theirs, "µs", 1)


def lockstep(scratch: Path) -> Iterator[Row]:
    for ship, state in SEAS.items():
        tick_us = partial(_tick_us, scratch, ROOT, ship)
        rough, smooth = medians(partial(tick_us, *sets(sea_state=state)), tick_us)
        what = f"a lockstep tick of `{ship}` in sea state {state}, beside calm water"
        yield at_most(what, rough, smooth, "µs", 2)


def real_time(scratch: Path) -> Iterator[Row]:
    for ship in ("demo", "mariner"):
        trial = sets(loop_rate_hz=1000, loop_duration_s=30, sea_state=5)
        result = run_on_a_terminal(scratch, ship, *trial, "--set=criteria.final_error_deg=false")
        overruns = 100 * result.timing.overruns / result.ticks
        what = f"1 kHz for 30 s with `{ship}` in sea state 5"
        figure = f"{result.verdict}, {overruns:.2f} % overruns"
        yield Row(what, figure, "< 1 %", result.passed and overruns < 1)


def sweep(scratch: Path) -> Iterator[Row]:
    def run_us(count: int) -> float:
        out = tempfile.mkdtemp(dir=scratch)
        vary = f"--vary=sea.wave_height_m=1:4:{count}"
        command = [*HIL, "sweep", vary, "--out", out, "--jobs=1"]
        start = time.perf_counter()
        subprocess.run([*command, *sets(output_report="false")], capture_output=True, check=True)
        return (time.perf_counter() - start) / count * 1e6

    together, singly = medians(partial(run_us, 2000), partial(run_us, 11))
    what = "time a run in a sweep of 2,000 wave heights, beside one too small for arrays"
    yield at_most(what, together, singly, "µs", 0.1)
