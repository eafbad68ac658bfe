"""`python -m benchmarks [NAME…]`. It exits 1 if a target is missed."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from pkgutil import resolve_name

from benchmarks.harness import HIL, Unavailable, sets

BENCHMARKS = {
    "lateness": "jitter:lateness",
    "priority": "jitter:lateness_with_priority",
    "loaded": "jitter:lateness_under_load",
    "live": "jitter:lateness_with_the_live_page",
    "intervals": "intervals:frame_intervals",
    "top-rate": "throughput:top_rate",
    "lockstep": "throughput:lockstep",
    "short-trials": "short_trials:beside_one_long_trial",
    "modbus": "throughput:modbus_round_trip",
    "acceptance": "throughput:acceptance",
    "waves": "waves:lockstep",
    "waves-1khz": "waves:real_time",
    "waves-sweep": "waves:sweep",
    "sweep": "sweep:against_python_control",
    "sweep-memory": "sweep:million_runs",
    "idle": "footprint:idle",
    "start-up": "footprint:start_up",
    "memory": "footprint:memory",
}


def main(names: list[str]) -> int:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose from: {', '.join(BENCHMARKS)}.")
    with tempfile.TemporaryDirectory() as cache:
        # An installed package is byte-compiled, and a checkout may not be.
        os.environ |= {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        warm_up = [*HIL, "run", *sets(loop_clock="lockstep"), "--out", f"{cache}/trial"]
        subprocess.run(warm_up, capture_output=True, check=True)
        return run(names or list(BENCHMARKS))


def run(names: list[str]) -> int:
    missed = False
    print("| what | figure | target | |\n| --- | --- | --- | --- |")
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                for row in resolve_name(f"benchmarks.{BENCHMARKS[name]}")(Path(scratch)):
                    word = {True: "met", False: "MISSED", None: ""}[row.met]
                    print(f"| {row.what} | {row.figure} | {row.target} | {word} |", flush=True)
                    missed |= word == "MISSED"
            except Unavailable as reason:
                print(f"| {name} | not run: {reason} | | |", flush=True)
    return missed


sys.exit(main(sys.argv[1:]))
