"""Which stored results still count: those of the same config, release, program and device."""

from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from hil.base.errors import UsageError
from hil.base.version import VERSION
from hil.realtime.settings import LoopSettings
from hil.record.folder import SAMPLES, Result, load
from hil.studies.suite.attempts import folders_of, is_settled
from hil.studies.suite.result import SuiteEntry
from hil.trial import identity, programs
from hil.trial.load import load_config


def recall(
    parent: Path, entries: Iterable[SuiteEntry], outputs: Collection[str], devices: identity.Devices
) -> None:
    """Give each entry its stored attempts, and as its result the first that still counts.

    `outputs` are files that the program itself writes.
    """
    attempts: list[tuple[SuiteEntry, Result]] = []
    for entry in entries:
        for _, folder in sorted(folders_of(parent, entry).items()):
            with suppress(UsageError):  # killed before it had a summary
                attempts.append((entry, load(folder)))
    known = _devices_of(stored for _, stored in attempts)
    for entry, stored in attempts:
        stands = entry.result is None and _still_counts(stored, entry, outputs)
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


def _still_counts(stored: Result, entry: SuiteEntry, outputs: Collection[str]) -> bool:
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
