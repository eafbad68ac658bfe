"""A trial's folders within a suite's: `name`, then `name.2` and so on. None is written twice."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from hil.base.errors import UsageError
from hil.base.version import VERSION
from hil.realtime.settings import LoopSettings
from hil.record.folder import SAMPLES, SUITE, SUMMARY, Result, claim_folder, load, read_json
from hil.studies.suite.result import SuiteEntry
from hil.trial import identity, programs
from hil.trial.load import load_config


def claim_suite_folder(out: Path | None, resume: bool) -> Path:
    if resume and out is None:
        raise UsageError("--resume needs the suite's folder. Name it with --out.")
    if out and (out / SUITE).is_file():
        if resume:
            return out
        raise UsageError(f"{out} holds a suite. Add --resume, or name another folder with --out.")
    return claim_folder(out, "suite")


class StoredTrial(msgspec.Struct):
    name: str


class StoredSuite(msgspec.Struct):
    """What a resumed suite needs of `suite.json`."""

    trials: list[StoredTrial] = []  # run or not
    written: dict[str, bool] = {}


def read_suite(folder: Path) -> StoredSuite:
    path = folder / SUITE
    try:
        return msgspec.convert(read_json(path) if path.is_file() else {}, StoredSuite)
    except (OSError, ValueError, msgspec.MsgspecError) as error:
        raise UsageError(f"{path} cannot be read ({error}). Resume without --only.") from error


def check_none_dropped(parent: Path, entries: Iterable[SuiteEntry]) -> None:
    """Resuming without a trial that has run would take its result, even a FAIL, off the record."""
    counted = {folder for entry in entries for folder in folders_of(parent, entry).values()}
    stored = {summary.parent for summary in parent.glob(f"*/{SUMMARY}")}
    if dropped := sorted(folder.name for folder in stored - counted):
        raise UsageError(
            f"{parent} holds results of trials that this suite lacks: {', '.join(dropped)}. "
            "Give the same trials as before, or name another folder with --out."
        )


def is_settled(result: Result) -> bool:
    """Another attempt could only hide what this one showed of the autopilot."""
    return result.verdict != "INVALID" or result.ending.final


def next_folder(parent: Path, entry: SuiteEntry) -> Path:
    numbers = count(max(folders_of(parent, entry), default=0) + 1)
    paths = (parent / (f"{entry.folder_name}.{n}" if n > 1 else entry.folder_name) for n in numbers)
    return next(path for path in paths if not os.path.lexists(path))  # letter case may not count


def recall(
    parent: Path, entries: Iterable[SuiteEntry], outputs: Collection[str], devices: identity.Devices
) -> None:
    """Give each entry its stored attempts, and as its result the first that still stands.

    `outputs` are files that the program itself writes.
    """
    attempts: list[tuple[SuiteEntry, Result]] = []
    for entry in entries:
        for _, folder in sorted(folders_of(parent, entry).items()):
            with suppress(UsageError):  # killed before it had a summary
                attempts.append((entry, load(folder)))
    known = _devices_of(stored for _, stored in attempts)
    for entry, stored in attempts:
        stands = entry.result is None and _stands(stored, entry, outputs)
        device = known[stored.folder]
        if stands and (device or stored.config["link"].get("version_line")):
            entry.device_change = devices.change_since(device, load_config(entry.config))
            stands = not entry.device_change
        if stands:
            entry.result, entry.reused = stored, True
        else:
            entry.earlier.append(stored)


def _devices_of(results: Iterable[Result]) -> dict[Path, dict[str, str]]:
    """By folder. A board that was not reset sends no banner, so what it last said still holds."""
    latest: dict[str, dict[str, str]] = {}
    known = {}
    for result in _oldest_first(results):
        wiring = _wiring(result)
        known[result.folder] = latest[wiring] = latest.get(wiring, {}) | result.link.device
    return known


def _oldest_first(results: Iterable[Result]) -> list[Result]:
    return sorted(results, key=lambda each: datetime.fromisoformat(each.started).timestamp())


def _wiring(result: Result) -> str:
    link = result.config["link"]
    keys = ("port", "command", "protocol", "unit", "version_line", "registers", "reports")
    return repr([link.get(key) for key in keys])


def drop_other_devices(entries: Iterable[SuiteEntry]) -> None:
    """If a board was swapped or flashed as the suite ran, only passes by the last one count."""
    results = {entry: entry.result for entry in entries if entry.result}
    known = _devices_of(results.values())
    last = {_wiring(result): known[result.folder] for result in _oldest_first(results.values())}
    for entry, result in results.items():
        change = identity.conflicts(known[result.folder], last[_wiring(result)])
        if change and entry.outcome == "PASS":
            entry.earlier.append(result)
            entry.result, entry.reused = None, False
            entry.problem = f"The device changed as the suite ran: {change}. Go on with --resume."


def folders_of(parent: Path, entry: SuiteEntry) -> dict[int, Path]:
    """By the number of the attempt."""
    form = re.compile(re.escape(entry.folder_name) + r"(?:\.([0-9]+))?")
    found = ((form.fullmatch(path.name), path) for path in parent.iterdir())
    return {int(match[1] or 1): path for match, path in found if match}


def drop_other_builds(entries: Iterable[SuiteEntry], outputs: Collection[str]) -> None:
    """If a program was rebuilt as the suite ran, only passes by the present build count."""
    results = {entry: entry.result for entry in entries if entry.result}
    builds = {pair for result in results.values() for pair in result.programs.items()}
    mixed = {name for name, n in Counter(name for name, _ in builds).items() if n > 1}
    for entry, result in results.items():
        if not (entry.outcome == "PASS" and mixed & result.programs.keys()):
            continue
        if changed := programs.changed(result.programs, programs.all_hashes(entry.config), outputs):
            entry.earlier.append(result)
            entry.result, entry.reused = None, False
            entry.problem = (
                f"{', '.join(changed)} changed as the suite ran. Go on with --resume. "
                + programs.LOG_ADVICE
            )


def _stands(stored: Result, entry: SuiteEntry, outputs: Collection[str]) -> bool:
    return (
        is_settled(stored)
        and _ran_as_planned(stored.config, msgspec.json.decode(msgspec.json.encode(entry.config)))
        and stored.versions.get("hil-bench") == VERSION
        and not programs.changed(stored.programs, programs.all_hashes(entry.config), outputs)
        and (stored.folder / SAMPLES).exists()
    )


def _ran_as_planned(stored: dict[str, Any], planned: dict[str, Any]) -> bool:
    """The stored config of a trial that ran on has the duration that it came to."""
    if not planned:
        return False
    stored, planned = (
        each | {"output": each.get("output", {}) | {"nmea": None}} for each in (stored, planned)
    )  # a plotter has no bearing on the result
    loop = msgspec.convert(planned["loop"], LoopSettings)
    durations = [loop.duration_s, *(tick / loop.rate_hz for tick in loop.possible_ends[1:])]
    return any(stored == planned | {"loop": planned["loop"] | {"duration_s": s}} for s in durations)
