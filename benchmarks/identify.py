"""The figures in docs/identify.md: python -m benchmarks.identify NAME_OF_A_FUNCTION"""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import numpy as np

from hil.base.errors import UsageError
from hil.studies.identify.fitting.fit import fit
from hil.studies.identify.logs.column import LogOptions
from hil.studies.identify.logs.reading import read
from tests.support import esso, voyages


def coverage(logs=50):
    seeds = iter(range(10_000, 10**9))
    for helm in voyages.HELMS:
        for sea in voyages.SEAS:
            hits = []
            for _ in range(logs):
                with suppress(UsageError):
                    hits.append(voyages.covered(helm, sea, next(seeds)))
            print(helm, sea, f"{len(hits)} fitted", np.sum(hits, axis=0), sep=" | ", flush=True)


def higher_orders(logs=40):
    ships = {
        "nomoto2": {"K": 0.185, "T": 118, "T2": 7.8, "T3": 18.5, "duration_s": 900, "dt": 0.5},
        "norrbin": {"K": 0.18, "T": 27, "n3": 0.4},
    }
    for model, ship in ships.items():
        hits = []
        for seed, sea in zip(range(logs), cycle(voyages.SEAS.values())):
            log = voyages.voyage(voyages.zigzag(), seed=seed, **ship, **sea)
            figures = fit([voyages.as_run(log)], model).parameters
            hits.append([voyages.holds(f, ship[name.rstrip("1")]) for name, f in figures.items()])
        print(model, f"{logs} fitted", np.sum(hits, axis=0), sep=" | ", flush=True)


def pairs():
    def own(method):
        def figures(run):
            ship = fit([read(esso.path_of(run), run, LogOptions()).run], method=method).ship
            return ship.K, ship.T

        return figures

    methods = {name: own(name) for name in ("likelihood", "response", "differences", "recursive")}
    methods |= {"equation error": esso.equation_error, "output error": esso.output_error}
    for name, figures in methods.items():
        errors = [esso.error_deg(*figures(fitted), other) for fitted, other in esso.PAIRS]
        print(name, np.round(errors, 1), f"median {np.median(errors):.1f}")


def size():
    write = (
        "import sys; from tests.support.voyages import *; "
        "seconds = int(sys.argv[2]) / 10; "
        "save(sys.argv[1], voyage(autopilot(), duration_s=seconds, dt=0.1, gust_deg=1))"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for rows in (10_000, 100_000, 1_000_000):
            log = Path(scratch, f"{rows}.csv")
            # In a process of its own, since a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, "-c", write, log, str(rows)], check=True)
            command = [sys.executable, "-m", "hil", "identify", log, "--out", log.with_suffix("")]
            _, status, used = os.wait4(subprocess.Popen(command).pid, 0)
            seconds = used.ru_utime + used.ru_stime
            print(f"{rows} rows: exit {status}, {seconds:.1f} s of CPU, {used.ru_maxrss >> 10} MB")


if __name__ == "__main__":
    {each.__name__: each for each in (coverage, higher_orders, pairs, size)}[sys.argv[1]]()
