"""A sweep's speed beside python-control's, and its memory at a million runs."""

import contextlib
import csv
import math
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import HIL, ROUNDS, Row, Unavailable, seconds_of, sets

KP, KI, KD = 2.0, 0.04, 12.0
DT, STEPS = 0.05, 600
LIMIT, RATE, TURN, INTEGRATED = map(math.radians, (35, 7, 20, 3))
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def _command(out: Path, side: int, report: str) -> list[str]:
    vary = [f"--vary=ship.K=0.1:0.5:{side}", f"--vary=ship.T=4:20:{side}"]
    fixed = sets(emulator_kp=KP, emulator_ki=KI, emulator_kd=KD, loop_duration_s=STEPS * DT)
    return [*HIL, "sweep", *vary, *fixed, *sets(output_report=report), "--out", str(out)]


def _clip(value, limit):
    return -limit if value < -limit else limit if value > limit else value


def _tick(_, state, setpoint, ship):
    """The default trial's loop: the PID with its anti-windup, the gear, and the bilinear ship."""
    heading, rate, rudder, integral = state.tolist()  # plain floats are the fastest here
    error = (setpoint.item() - heading + math.pi) % math.tau - math.pi
    wanted = KP * error + integral - KD * rate
    if abs(wanted) < LIMIT or wanted * error <= 0:
        integral += KI * DT * _clip(error, INTEGRATED)
    moved = rudder + _clip(_clip(wanted, LIMIT) - rudder, RATE * DT)
    ratio = 2 * ship["T"] / DT
    new_rate = ((ratio - 1) * rate + ship["K"] * (rudder + moved)) / (ratio + 1)
    return [heading + DT * (rate + new_rate) / 2, new_rate, moved, integral]


def final_errors_by_python_control(ships: list[dict[str, float]]) -> list[float]:
    import control

    loop = control.nlsys(_tick, None, inputs=1, states=4, dt=DT)
    times = np.arange(STEPS + 1) * DT
    setpoint = np.where(times >= 1, TURN, 0.0)
    responses = (control.input_output_response(loop, times, setpoint, params=s) for s in ships)
    return [math.degrees(abs(r.states[0, -STEPS // 10 - 1 :] - TURN).max()) for r in responses]


def against_python_control(scratch: Path) -> Iterator[Row]:
    try:
        import control  # noqa: F401  loaded before it is timed, unlike the sweep
    except ImportError:
        raise Unavailable("it needs python-control, from the extra `test`") from None
    seconds_of(_command(scratch / "warm-up", 100, "false"))
    ours, theirs = [], []
    for attempt in range(ROUNDS):
        out = scratch / f"{attempt}"
        ours.append(seconds_of(_command(out, 100, "false")) / 10_000)
        with (out / "results.csv").open() as file:
            rows = list(csv.DictReader(file))[attempt::199]
        ships = [{name: float(row[f"ship.{name}"]) for name in "KT"} for row in rows]
        start = time.perf_counter()
        errors = final_errors_by_python_control(ships)
        theirs.append((time.perf_counter() - start) / len(rows))
        # The two must be the same loop, but for the sweep's rounding as on the wire.
        np.testing.assert_allclose([float(r["final_error_deg"]) for r in rows], errors, atol=0.01)
    us, their_us = (statistics.median(times) * 1e6 for times in (ours, theirs))
    yield Row(
        "time a run in a sweep of 10,000 × 600 steps, beside python-control",
        f"{us:.3g} µs beside {their_us:,.0f} µs: 1/{their_us / us:.0f}",
        "≤ 1/200",
        us <= their_us / 200,
    )


def million_runs(scratch: Path) -> Iterator[Row]:
    """The peaks of all its processes, added up, with the page."""
    peaks_kb, start = {}, time.perf_counter()
    with subprocess.Popen(_command(scratch, 1000, "true"), **QUIET) as parent:
        while parent.poll() is None:
            with contextlib.suppress(OSError, IndexError):
                children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text()
                for pid in (str(parent.pid), *children.split()):
                    status = Path(f"/proc/{pid}/status").read_text()
                    peaks_kb[pid] = int(status.split("VmHWM:")[1].split()[0])
            time.sleep(0.05)
    seconds, megabytes = time.perf_counter() - start, sum(peaks_kb.values()) / 1024
    with (scratch / "results.csv").open("rb") as file:
        rows = sum(1 for _ in file) - 1
    page = (scratch / "report.html").stat().st_size / 1e6
    figure = f"{megabytes:.0f} MB in {len(peaks_kb)} processes, {seconds:.0f} s, page {page:.1f} MB"
    yield Row("a sweep of a million runs", figure, "< 1 GB", rows == 10**6 and megabytes < 1000)
