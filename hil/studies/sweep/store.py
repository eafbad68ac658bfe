"""A sweep's folder. Rows are written in order, so its whole lines are the runs that are done."""

import contextlib
import csv
import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from hil.base.errors import HilError, UsageError, writing
from hil.base.json_text import json_text
from hil.base.toml import to_toml
from hil.base.version import VERSION
from hil.record.folder import (
    REPORT,
    claim_folder,
    device_facts,
    move,
    open_in_place,
    program_facts,
    read_json,
    write_atomically,
)
from hil.record.lock import locked
from hil.studies.sweep.lines import ResultLines, header
from hil.studies.sweep.plan import SweepPlan
from hil.trial import identity, programs

PLAN, BASE, RESULTS = "sweep.json", "base.toml", "results.csv"
FORMAT = 1
ROWS_AT_A_TIME = 20_000


class Builds(msgspec.Struct):
    """What made the rows."""

    bench: str = ""
    programs: dict[str, str] = {}
    outputs: list[str] = []  # those files that the program itself writes
    device: dict[str, str] = {}


def claim_sweep_folder(out: Path | None, plan: SweepPlan) -> Path:
    """A new folder, or one that this same sweep began."""
    if out and (out / PLAN).is_file():
        check_same(out, plan)
        return out
    folder = claim_folder(out, "sweep")
    write_atomically(folder / PLAN, json_text(_settings(plan)))
    _write_base(folder, plan)
    return folder


def _write_base(folder: Path, plan: SweepPlan) -> None:
    write_atomically(folder / BASE, to_toml(msgspec.to_builtins(plan.table)).encode())


def _read_plan(folder: Path) -> tuple[dict[str, Any], Builds]:
    try:
        stored = read_json(folder / PLAN)
        return stored, msgspec.convert(stored.pop("builds", {}), Builds)
    except (OSError, ValueError, msgspec.MsgspecError) as error:
        raise UsageError(f"{folder / PLAN} cannot be read ({error}). Name another --out.") from None


def build_facts(folder: Path) -> dict[str, str]:
    _, builds = _read_plan(folder)
    tested = {name: each for name, each in builds.programs.items() if name not in builds.outputs}
    return program_facts(tested) | device_facts(builds.device)


def check_same(folder: Path, plan: SweepPlan) -> None:
    stored, builds = _read_plan(folder)
    given = msgspec.json.decode(json_text(_settings(plan)))
    if builds.bench != VERSION:  # it may have had no wave filter, and its rows will run again
        for key in ("wave_filter", "nomoto"):
            for settings in (stored, given):
                settings.get("config", {}).get("emulator", {}).pop(key, None)
    if difference := _difference(stored, given):
        raise UsageError(
            f"{folder} holds a sweep with other settings: {difference} differs. "
            "Give the same command as then, or name another folder with --out."
        )


def _settings(plan: SweepPlan) -> dict[str, Any]:
    head = {"format": FORMAT, "vary": plan.axes, "samples": plan.samples}
    config = {name: table for name, table in plan.table.items() if name != "output"}
    return head | {"config": config}


def _difference(stored: Any, given: Any, key: str = "") -> str:
    if not (isinstance(stored, dict) and isinstance(given, dict)):
        return "" if stored == given else key.removeprefix(".").removeprefix("config.")
    found = (_difference(stored.get(k), given.get(k), f"{key}.{k}") for k in given | stored)
    return next(filter(None, found), "")


class ResultsFile:
    def __init__(self, file: BinaryIO, folder: Path, plan: SweepPlan, builds: Builds) -> None:
        self.verdicts: Counter[str] = Counter()
        self._file, self._folder, self._plan, self._builds = file, folder, plan, builds
        self._command = plan.table["link"].get("command", [])
        self._stamps = programs.data_stamps(self._command)
        first = file.readline()
        if first != header(plan):
            if not header(plan).startswith(first):
                raise self._changed(1)
            file.seek(0)
            file.write(header(plan))
        self._read_rows(len(plan.axes))
        if not self.verdicts:
            self._builds = Builds(VERSION, programs.all_hashes(plan.table))
        elif changed := self._rebuilt():
            raise UsageError(
                f"{folder} holds a sweep of another build: {changed} has changed since. "
                f"Name another folder with --out. {programs.LOG_ADVICE}"
            )

    def check_device(self, devices: identity.Devices) -> None:
        if change := devices.change_since(self._builds.device, self._plan.first_config()):
            raise UsageError(
                f"{self._folder} holds a sweep of another device: {change}. "
                "Name another folder with --out."
            )

    def add(self, lines: ResultLines) -> None:
        known, device = self._builds.device, lines.device or {}
        if change := identity.conflicts(known, device):
            raise HilError(
                f"The device changed as the sweep ran: {change}. The sweep stopped after the rows "
                "of the first one. Run it again with another --out."
            )
        if not self.verdicts:
            written = programs.written_since(self._stamps, self._command)
            self._builds.outputs = [name for name, was in written.items() if was]
        if not self.verdicts or device.keys() - known.keys():
            self._builds.device = known | device
            stored = _settings(self._plan) | {"builds": self._builds}
            write_atomically(self._folder / PLAN, json_text(stored))
            _write_base(self._folder, self._plan)
        if changed := self._rebuilt():
            raise HilError(
                f"{changed} changed as the sweep ran, so it stopped after the rows of the first "
                f"build. Run it again with another --out. {programs.LOG_ADVICE}"
            )
        with writing(self._file.name):
            self._file.write(lines.text)
            self._file.flush()
        self.verdicts += lines.verdicts

    def _rebuilt(self) -> str:
        now = programs.all_hashes(self._plan.table)
        return ", ".join(programs.changed(self._builds.programs, now, self._builds.outputs))

    def _read_rows(self, keys: int) -> None:
        row = re.compile(rb"(?:[^,]+,){%d}(PASS|FAIL|INVALID),.*,(\d+)\n" % keys)
        end = self._file.tell()
        for run, line in enumerate(self._file):
            if not line.endswith(b"\n"):  # torn by a kill
                break
            if not ((cells := row.fullmatch(line)) and int(cells[2]) == run):
                raise self._changed(run + 2)
            self.verdicts[cells[1].decode()] += 1
            end += len(line)
        self._file.seek(end)
        self._file.truncate()

    def _changed(self, line: int) -> UsageError:
        return UsageError(
            f"{self._file.name} is not as the sweep wrote it, at line {line}: was it sorted, or "
            "saved by a spreadsheet? Move that file away to start again, or name another --out."
        )


@contextlib.contextmanager
def open_results(folder: Path, plan: SweepPlan) -> Iterator[ResultsFile]:
    path = folder / RESULTS
    with locked(folder):
        _, builds = _read_plan(folder)
        with writing(path):
            if builds.bench != VERSION:
                _set_aside(path)
            file = open_in_place(path)
        try:
            with writing(path):
                results = ResultsFile(file, folder, plan, builds)
            yield results
        finally:
            with writing(path):
                file.close()


def read_columns(folder: Path) -> Iterator[dict[str, NDArray[Any]]]:
    """Of some rows at a time, to spare the memory. An empty figure is NaN."""
    with (folder / RESULTS).open(encoding="utf-8", newline="") as file:
        rows = csv.reader(line for line in file if line.endswith("\n"))  # a kill may tear one
        names = next(rows, [])
        while columns := list(zip(*islice(rows, ROWS_AT_A_TIME), strict=True)):
            yield {name: _array(name, cells) for name, cells in zip(names, columns, strict=True)}


def _array(name: str, cells: tuple[str, ...]) -> NDArray[Any]:
    if name in ("verdict", "reason"):
        return np.array(cells, dtype=object)
    return np.array([float(c) if c else np.nan for c in cells], int if name == "run" else float)


def _set_aside(path: Path) -> None:
    """Another release may have judged its rows by other rules, so they are run again."""
    if path.is_file() and len(path.read_bytes().split(b"\n", 2)) > 2:
        names = (path.with_suffix(f".{number}.csv") for number in count(1))
        move(path, next(name for name in names if not os.path.lexists(name)))
        path.with_name(REPORT).unlink(missing_ok=True)
