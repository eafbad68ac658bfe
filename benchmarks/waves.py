"""What waves cost."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import hil
from benchmarks.harness import HIL, Row, at_most, medians, run_on_a_terminal, seconds_of, sets

TICKS = 20_000
SEAS = {"demo": 5, "motor-boat": 3, "mariner": 5}


def lockstep(scratch: Path) -> Iterator[Row]:
    trial = sets(loop_clock="lockstep", loop_duration_s=TICKS / 20, output_report="false")

    def tick_us(*arguments: str) -> float:
        out = tempfile.mkdtemp(dir=scratch)
        seconds_of([*HIL, "run", "--out", out, *arguments, *trial])
        return hil.load(out).timing.wall_s / TICKS * 1e6

    for ship, state in SEAS.items():
        calm = partial(tick_us, ship)
        rough_us, calm_us = medians(partial(calm, *sets(sea_state=state)), calm)
        what = f"a lockstep tick of `{ship}` in sea state {state}, beside calm water"
        yield at_most(what, rough_us, calm_us, "µs", 2)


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
        return seconds_of([*command, *sets(output_report="false")]) / count * 1e6

    together, singly = medians(partial(run_us, 2000), partial(run_us, 11))
    what = "time a run in a sweep of 2,000 wave heights, beside one too small for arrays"
    yield at_most(what, together, singly, "µs", 0.1)
