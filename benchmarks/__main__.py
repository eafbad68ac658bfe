"""`python -m benchmarks [NAME…]`. It exits 1 if a target is missed."""

import sys
import tempfile
from pathlib import Path
from pkgutil import resolve_name

from benchmarks.harness import Unavailable

BENCHMARKS = {
    "lateness": "jitter:lateness",
    "loaded": "jitter:lateness_under_load",
    "live": "jitter:lateness_with_the_live_page",
    "intervals": "intervals:frame_intervals",
    "top-rate": "throughput:top_rate",
    "lockstep": "throughput:lockstep",
    "modbus": "throughput:modbus_round_trip",
    "acceptance": "throughput:acceptance",
    "calm": "waves:calm",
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
    missed = False
    print("| what | figure | target | |\n| --- | --- | --- | --- |")
    for name in names or BENCHMARKS:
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
