"""The figures in docs/identify.md: python -m benchmarks.identify NAME_OF_A_FUNCTION [ARGUMENT]"""

import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks.identify_cases import fleet
from hil.base.errors import UsageError
from hil.studies.identify import identify
from hil.studies.identify.fitting.fit import fit
from hil.studies.identify.logs.column import LogOptions
from hil.studies.identify.logs.reading import read
from tests.support import esso, hulls, voyages
from tests.support.heading_error import error_deg, least_squares

HULLS = ("kvlcc2", "tanker", "stable hull", "mariner", "ferry")
FITTED = {
    "one zig-zag": [["zig-zag 10/10"], ["zig-zag 15/3"], ["zig-zag -30/10"]],
    "two zig-zags": [["zig-zag 10/10", "zig-zag -30/10"]],
    "autopilot": [["autopilot"]],
    "turn": [["turn"]],
}


def _compare(runs, logs, others):
    """The default's model, its mean error on the others, and that of least squares."""
    found = fit(runs)
    ships = vars(found.ship), least_squares(logs)
    return found.model, *(np.mean([error_deg(ship, log) for log in others]) for ship in ships)


def _report(name, results):
    models, own, plain = zip(*results, strict=True)
    ratios = np.divide(own, plain)
    print(
        f"{name}: {len(own)} fits, {np.median(own):.2f}° against {np.median(plain):.2f}°; ratio",
        *(f"{x:.2f}" for x in np.percentile(ratios, [50, 90, 100])),
        "(median, 90 %, worst)",
        dict(Counter(models)),
        flush=True,
    )


def simulated(seed=2026):
    """The method was chosen on other seeds."""
    results = defaultdict(list)
    for (ship, sea), logs in fleet(int(seed)).items():
        for kind, names in ((key, each) for key in FITTED for each in FITTED[key]):
            fitted = [logs[name] for name in names]
            others = [log for name, log in logs.items() if "zig" in name and name not in names]
            weather = ", in wind" if "wind" in sea else ", calm"
            group = f"hulls, {kind}{weather * (kind == 'one zig-zag')}" if ship in HULLS else ship
            try:
                results[group].append(_compare(list(map(voyages.as_run, fitted)), fitted, others))
            except UsageError as error:
                print("refused", ship, sea, names, error, flush=True)
    for group, found in results.items():
        _report(group, found)
    _report("all", [each for found in results.values() for each in found])


def pond():
    results = []
    for run, other in esso.PAIRS:
        runs = [read(esso.path_of(run), run, LogOptions()).run]
        results.append(_compare(runs, [esso.log_of(run)], [esso.log_of(other)]))
        print(run, other, *results[-1])
    _report("Esso Osaka", results)


def tank(folder):
    """The KVLCC2 zig-zags of SIMMAN 2008 in a folder. Each is fitted, and predicts the others."""
    for pattern, titles, columns in (
        ("HSVA_CPMC_KVLCC2_Z_*.dat", 4, [0, 3, 8, 6]),
        ("MARIN_FREE_KVLCC2_zz_*.dat", 3, [0, 4, 9, 8]),
    ):
        logs, runs, results = [], [], []
        for path in sorted(Path(folder).rglob(pattern)):
            log = np.loadtxt(path, skiprows=titles, usecols=columns, encoding="latin-1").T
            log[0] = np.linspace(0, np.ptp(log[0]), log.shape[1])  # some have only three digits
            log[2] *= np.sign(log[2] @ np.gradient(log[3]))  # whichever way it counts the rudder
            logs.append(log[:, ::4])
            runs.append(voyages.as_run(log, path.name))
        for run, log in zip(runs, logs, strict=True):
            results.append(_compare([run], [log], [other for other in logs if other is not log]))
            print(run.name, *results[-1], flush=True)
        _report(pattern, results)


def abkowitz():
    angles = (10, 20, -25)
    true = [hulls.tactical_diameter(["mariner", hulls.SLOW_LOOP], angle) for angle in angles]
    seas = [{}, {"current_kn": 1.0, "current_to_deg": 60.0}, {"wind_kn": 20.0, "gust_pct": 15.0}]
    with tempfile.TemporaryDirectory() as scratch:
        for k, (noise, sea) in enumerate([(1, {}), *((3, sea) for sea in seas)]):
            logs = hulls.save_mariner(Path(scratch), 100 + k, sea, noise)
            ship = identify(*logs, model="abkowitz", out=Path(scratch, str(k))).files["config"]
            fitted = [hulls.tactical_diameter([ship, hulls.SLOW_LOOP], angle) for angle in angles]
            print(noise, sea, np.round(np.divide(fitted, true) * 100 - 100, 1), "%", flush=True)


def pond_abkowitz():
    """Four zig-zags and a turn are fitted, and every other zig-zag in their folder is predicted."""
    logs = list(map(esso.path_of, ["13_22_52", "13_42_53", "13_39_32", "13_50_28", "13_57_45"]))
    others = sorted(set(logs[0].parent.glob("zigzag*.csv")) - set(logs))
    with tempfile.TemporaryDirectory() as out:
        found = identify(*logs, validate=others, model="abkowitz", length_m=3, out=out)
    for case in found.validated:
        scores = case.as_dict()
        print(*(f"{k} {v}" for k, v in scores.items() if "rms" in k or k in ("log", "grade")))


def coverage(logs=5):
    seeds, hits = iter(range(10_000, 10**9)), defaultdict(list)
    for helm in voyages.HELMS:
        for sea in list(voyages.SEAS) * int(logs):
            with suppress(UsageError):
                hits[helm].append(voyages.covered(helm, sea, next(seeds)))
        print(helm, f"{len(hits[helm])} fitted", np.sum(hits[helm], axis=0), sep=" | ", flush=True)


def size(*sizes):
    write = (
        "import sys; from tests.support.voyages import *; "
        "seconds = int(sys.argv[2]) / 10; "
        "save(sys.argv[1], voyage(autopilot(), duration_s=seconds, dt=0.1, gust_deg=1))"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for rows in sizes or ("10000", "1000000"):
            log = Path(scratch, f"{rows}.csv")
            # In a process of its own, since a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, "-c", write, log, rows], check=True)
            for model in ("auto", "nomoto2", "norrbin"):
                command = [sys.executable, "-m", "hil", "identify", log, "--model", model]
                command += ["--out", Path(scratch, model + rows)]
                child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
                _, status, used = os.wait4(child.pid, 0)
                seconds, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss >> 10
                print(f"{rows} rows, {model}: exit {status}, {seconds:.1f} s, {megabytes} MB")


if __name__ == "__main__":
    functions = simulated, pond, tank, abkowitz, pond_abkowitz, coverage, size
    {each.__name__: each for each in functions}[sys.argv[1]](*sys.argv[2:])
