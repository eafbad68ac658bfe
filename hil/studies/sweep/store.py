"""A sweep's folder. Rows are written in order, so its whole lines are the runs that are done."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from hil.base.errors import LogError, UsageError
from hil.base.toml import to_toml
from hil.record.folder import claim_folder, write_atomically
from hil.record.json_text import json_text
from hil.studies.sweep.outcomes import Lines, header
from hil.studies.sweep.plan import Plan

PLAN, BASE, RESULTS = "sweep.json", "base.toml", "results.csv"
FORMAT = 1


def claim_sweep_folder(out: Path | None, plan: Plan) -> Path:
    """A new folder, or one that this same sweep began."""
    if out and (out / PLAN).is_file():
        check_same(out, plan)
        return out
    folder = claim_folder(out, "sweep")
    write_atomically(folder / PLAN, json_text(_settings(plan)))
    write_atomically(folder / BASE, to_toml(msgspec.to_builtins(plan.table)).encode())
    return folder


def check_same(folder: Path, plan: Plan) -> None:
    try:
        stored = msgspec.json.decode((folder / PLAN).read_text("utf-8-sig"), type=dict)
    except (OSError, ValueError, msgspec.MsgspecError) as error:
        raise UsageError(f"{folder / PLAN} cannot be read ({error}). Name another --out.") from None
    if difference := _difference(stored, msgspec.json.decode(json_text(_settings(plan)))):
        raise UsageError(
            f"{folder} holds a sweep with other settings: {difference} differs. "
            "Give the same command as then, or name another folder with --out."
        )


def _settings(plan: Plan) -> dict[str, Any]:
    head = {"format": FORMAT, "vary": plan.axes, "samples": plan.samples}
    config = {name: table for name, table in plan.table.items() if name != "output"}
    return head | {"config": config}


def _difference(stored: Any, given: Any, key: str = "") -> str:
    if not (isinstance(stored, dict) and isinstance(given, dict)):
        return "" if stored == given else key.removeprefix(".").removeprefix("config.")
    found = (_difference(stored.get(k), given.get(k), f"{key}.{k}") for k in given | stored)
    return next(filter(None, found), "")


class Results:
    def __init__(self, file: BinaryIO, plan: Plan) -> None:
        self.verdicts: Counter[str] = Counter()
        self._file = file
        first = file.readline()
        if first != header(plan):
            if not header(plan).startswith(first):
                raise self._changed(1)
            file.seek(0)
            file.write(header(plan))
        self._read_rows(len(plan.axes))

    def add(self, lines: Lines) -> None:
        with _writing(self._file.name):
            self._file.write(lines.text)
            self._file.flush()
        self.verdicts += lines.verdicts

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
def open_results(folder: Path, plan: Plan) -> Iterator[Results]:
    path = folder / RESULTS
    with _writing(path):
        path.touch()
        file = path.open("r+b")
    try:
        with _writing(path):
            results = Results(file, plan)
        yield results
    finally:
        with _writing(path):
            file.close()


@contextlib.contextmanager
def _writing(path: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LogError(path, error) from error
