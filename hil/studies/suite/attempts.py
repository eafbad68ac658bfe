"""A trial's folders within a suite's: `name`, then `name.2` and so on. None is written twice."""

import os
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import msgspec

from hil.base.errors import UsageError
from hil.record.folder import SUITE, SUMMARY, Result, claim_folder, read_json
from hil.studies.suite.result import SuiteEntry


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


def folders_of(parent: Path, entry: SuiteEntry) -> dict[int, Path]:
    """By the number of the attempt."""
    form = re.compile(re.escape(entry.folder_name) + r"(?:\.([0-9]+))?")
    found = ((form.fullmatch(path.name), path) for path in parent.iterdir())
    return {int(match[1] or 1): path for match, path in found if match}
