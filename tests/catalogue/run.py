"""Measures `acceptance` and `hil hunt` on the catalogue: python -m tests.catalogue.run --help"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

CATALOGUE = Path(__file__).parent
SUITE_TARGET_PCT, WITH_HUNT_TARGET_PCT = 80, 95
VERDICTS = {0: "PASS", 1: "FAIL", 3: "INVALID"}


@dataclass(frozen=True)
class Variant:
    part: str
    name: str
    protocol: str
    sound: bool
    about: str


@dataclass
class Outcome:
    variant: Variant
    suite: str | None = None
    trials: list[str] = field(default_factory=list)  # those that failed or were INVALID
    hunts: list[str] = field(default_factory=list)  # for a sound variant, one a seed from 1


def parts():
    return sorted(path.parent.name for path in CATALOGUE.glob("*/catalogue.toml"))


def variants(part):
    tables = tomllib.loads((CATALOGUE / part / "catalogue.toml").read_text("utf-8"))
    return {name: Variant(part, name, **table) for name, table in tables.items()}


def build(part, folder):
    """Compiles a part into the folder, and returns the program."""
    program = Path(folder).resolve() / "autopilot"
    program.parent.mkdir(parents=True, exist_ok=True)
    sources = sorted((CATALOGUE / part).glob("*.c"))
    subprocess.run(["cc", "-O2", "-o", program, *sources, "-lm"], check=True)
    return program


def wiring(variant, program):
    """The settings for a variant, as `hil.run` takes them."""
    return {
        "link": {"command": [str(program), variant.name], "protocol": variant.protocol},
        "loop": {"clock": "lockstep"},
        "output": {"report": False},
    }


def wiring_options(variant, program):
    """The same settings, for a command line."""
    return [
        f"--set={table}.{key}={json.dumps(value, ensure_ascii=False)}"
        for table, keys in wiring(variant, program).items()
        for key, value in keys.items()
    ]


def run_hil(*words):
    """The verdict and the JSON. A command that gives neither must not count as a finding."""
    command = [sys.executable, "-m", "hil", *map(str, words), "--jobs=1", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    try:
        return VERDICTS[done.returncode], json.loads(done.stdout)
    except (KeyError, ValueError):
        sys.exit(f"{' '.join(command)}\nexited with {done.returncode}:\n{done.stderr}")


def measure(variant, program, folder, only=None, seeds=10):
    outcome, options = Outcome(variant), wiring_options(variant, program)
    if only != "hunt":
        outcome.suite, suite = run_hil("suite", "acceptance", *options, "--out", folder / "suite")
        outcome.trials = [
            trial["name"] + (" (INVALID)" if trial["verdict"] == "INVALID" else "")
            for trial in suite["trials"]
            if trial["verdict"] in ("FAIL", "INVALID")
        ]
    if only != "suite" and variant.sound:
        outcome.hunts = [
            run_hil("hunt", *options, f"--set=seed={seed}", "--out", folder / f"hunt-{seed}")[0]
            for seed in range(1, seeds + 1)
        ]
    elif only != "suite" and outcome.suite != "FAIL":
        outcome.hunts = [run_hil("hunt", *options, "--out", folder / "hunt")[0]]
    return outcome


def describe(outcome):
    variant, details = outcome.variant, []
    if variant.sound:
        result = "ok" if {outcome.suite, *outcome.hunts} <= {None, "PASS"} else "WRONG"
    else:
        result = "caught" if "FAIL" in (outcome.suite, *outcome.hunts) else "MISSED"
    if outcome.suite:
        details.append(f"suite {outcome.suite} {', '.join(outcome.trials)}".strip())
    for verdict in sorted(set(outcome.hunts)):
        seeds = [str(seed) for seed, got in enumerate(outcome.hunts, 1) if got == verdict]
        details.append(f"hunt {verdict}" + (f" (seed {', '.join(seeds)})" if variant.sound else ""))
    kind = "sound" if variant.sound else "bug"
    return f"{variant.name:36} {kind:5} {result:6}  {'; '.join(details)}"


def summarise(outcomes, only=None):
    """Lines of figures, each with whether it meets its target."""
    bugs = [outcome for outcome in outcomes if not outcome.variant.sound]
    sound = [outcome for outcome in outcomes if outcome.variant.sound]

    def share(what, count, target_pct):
        pct = 100 * count / len(bugs)
        return f"{what} caught {count} of {len(bugs)} bugs, {pct:.1f} %", pct >= target_pct

    def none(what, count):
        return f"{count} of {len(sound)} sound autopilots {what}", count == 0

    if bugs and only != "hunt":
        yield share("the suite", sum(o.suite == "FAIL" for o in bugs), SUITE_TARGET_PCT)
    if bugs and only != "suite":
        caught = sum("FAIL" in (o.suite, *o.hunts) for o in bugs)
        what, target = ("the hunt", 0) if only else ("suite and hunt", WITH_HUNT_TARGET_PCT)
        yield share(what, caught, target)
    if sound and only != "hunt":
        yield none("did not pass the suite", sum(o.suite != "PASS" for o in sound))
    if sound and only != "suite":
        yield none("were accused by a hunt", sum("FAIL" in o.hunts for o in sound))
        yield none("had an INVALID hunt", sum("INVALID" in o.hunts for o in sound))


def run_part(part, chosen, out, args):
    """Prints each outcome and the figures, and returns whether the targets are met."""
    program = build(part, out / part)

    def run(variant):
        with tempfile.TemporaryDirectory() as scratch:
            folder = out / part / variant.name if args.out else Path(scratch)
            return measure(variant, program, folder, args.only, args.seeds)

    outcomes = []
    with ThreadPoolExecutor(args.jobs) as pool:
        for outcome in pool.map(run, chosen):
            print(describe(outcome), flush=True)
            outcomes.append(outcome)
    figures = list(summarise(outcomes, args.only))
    for line, met in figures:
        print(f"{part}: {line}{'' if met else ': TARGET MISSED'}", flush=True)
    return all(met for _, met in figures)


def main(argv=None):
    parser = argparse.ArgumentParser(description="Exits with 1 if a target is missed.")
    parser.add_argument("patterns", nargs="*", metavar="NAME", help="* stands for anything")
    parser.add_argument("--part", choices=parts(), action="append", help="all if not given")
    parser.add_argument("--kind", choices=["bug", "sound"], help="both if not given")
    parser.add_argument("--only", choices=["suite", "hunt"])
    parser.add_argument("--seeds", type=int, default=10, help="hunts of each sound autopilot")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="variants at a time")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the results here")
    args = parser.parse_args(argv)

    def wanted(variant):
        named = any(fnmatch(variant.name, pattern) for pattern in args.patterns or ["*"])
        return named and args.kind in (None, "sound" if variant.sound else "bug")

    chosen = {part: [*filter(wanted, variants(part).values())] for part in args.part or parts()}
    if not any(chosen.values()):
        parser.error("no variant has such a name")
    with tempfile.TemporaryDirectory() as scratch:
        out = args.out or Path(scratch)
        met = [run_part(part, some, out, args) for part, some in chosen.items() if some]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
