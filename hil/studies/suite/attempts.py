"""A trial's folders within a suite's: `name`, then `name.2` and so on. None is written twice."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from hil.base.errors import UsageError
from hil.record.folder import SAMPLES, SUMMARY, Result, claim_folder, load
from hil.record.suite import SUITE, Entry
from hil.trial import describe


def claim_suite_folder(out: Path | None, resume: bool) -> Path:
    if resume and out is None:
        raise UsageError("--resume needs the suite's folder. Name it with --out.")
    if out and (out / SUITE).is_file():
        if resume:
            return out
        raise UsageError(f"{out} holds a suite. Add --resume, or name another folder with --out.")
    return claim_folder(out, "suite")


class _Named(msgspec.Struct):
    name: str


class _Stored(msgspec.Struct):
    trials: list[_Named]


def stored_trials(folder: Path) -> list[str]:
    """The names of the trials that the suite in this folder has, run or not."""
    path = folder / SUITE
    if not path.is_file():
        return []
    try:
        return [each.name for each in msgspec.json.decode(path.read_bytes(), type=_Stored).trials]
    except (OSError, msgspec.DecodeError) as error:
        raise UsageError(f"{path} cannot be read ({error}). Resume without --only.") from error


def check_none_dropped(parent: Path, entries: Iterable[Entry]) -> None:
    """Resuming without a trial that has run would take its result, even a FAIL, off the record."""
    counted = {folder for entry in entries for folder in _attempts(parent, entry).values()}
    stored = {summary.parent for summary in parent.glob(f"*/{SUMMARY}")}
    if dropped := sorted(folder.name for folder in stored - counted):
        raise UsageError(
            f"{parent} holds results of trials that this suite lacks: {', '.join(dropped)}. "
            "Give the same trials as before, or name another folder with --out."
        )


def is_settled(result: Result) -> bool:
    """Another attempt could only hide what this one showed of the pilot."""
    return result.verdict != "INVALID" or result.ending.final


def next_folder(parent: Path, entry: Entry) -> Path:
    number = max(_attempts(parent, entry), default=0) + 1
    return parent / (f"{entry.folder_name}.{number}" if number > 1 else entry.folder_name)


def recall(parent: Path, entry: Entry) -> None:
    """Give the entry its stored attempts, and as its result the first that still stands."""
    for _, folder in sorted(_attempts(parent, entry).items()):
        with suppress(UsageError):  # killed before it had a summary
            stored = load(folder)
            if entry.result is None and _stands(stored, entry):
                entry.result, entry.reused = stored, True
            else:
                entry.earlier.append(stored)


def _attempts(parent: Path, entry: Entry) -> dict[int, Path]:
    form = re.compile(re.escape(entry.folder_name) + r"(?:\.([0-9]+))?")
    found = ((form.fullmatch(path.name), path) for path in parent.iterdir())
    return {int(match[1] or 1): path for match, path in found if match}


def _stands(stored: Result, entry: Entry) -> bool:
    return (
        is_settled(stored)
        and stored.config == msgspec.json.decode(msgspec.json.encode(entry.config))
        and stored.versions.get("hil-bench") == describe.versions()["hil-bench"]
        and (stored.folder / SAMPLES).exists()
    )
