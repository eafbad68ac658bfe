"""The trial folder: claim one, store its summary, and read it back."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from hil.base.bridge import StateChange
from hil.base.errors import LogError, UsageError, writing
from hil.base.json_text import json_text
from hil.base.nesting import TOO_DEEP, is_too_deep
from hil.record.samples import Samples, read_samples
from hil.record.states import read_changes, with_states
from hil.record.summary import FORMAT, Summary
from hil.record.twin import TWIN, with_twin

SUMMARY, SAMPLES, WIRE, REPORT = "trial.json", "samples.csv", "wire.log", "report.html"
COMMAND_LOG, STATES = "command.log", "states.csv"
SUITE = "suite.json"  # in a folder of trials
DEFAULT_PARENT = Path("trials")
HELD_FILE_TIMEOUT_S = 10.0
_HELD_FILE_ERRORS = (5, 32, 33)  # of Windows: access denied, sharing violation, lock violation


class Result(Summary, kw_only=True, dict=True):
    """A trial's summary, with its folder and its rows."""

    folder: Path

    @classmethod
    def of(cls, summary: Summary, folder: Path) -> "Result":
        return cls(folder=folder, **_summary_fields(summary))

    @cached_property
    def samples(self) -> Samples:
        """The columns of `samples.csv` as arrays, and one for each state in `states.csv`.
        `pandas.DataFrame` takes them as they are."""
        path = self.folder / SAMPLES
        samples = read_samples(path) if self.ticks or path.exists() else {}
        rows = len(samples.get("t_s", ()))
        if rows != self.ticks and self.ending.kind != "unfinished":
            raise UsageError(
                f"{path} has {rows} rows, but the trial logged {self.ticks}. "
                "Restore the file as the bench wrote it."
            )
        if self.twin and self.twin.verdict != "INVALID":
            samples = with_twin(samples, load(self.folder / TWIN).samples, self.config["twin"])
        return with_states(samples, self.states)

    @cached_property
    def states(self) -> list[StateChange]:
        """Each change in what the autopilot said of itself."""
        return read_changes(self.folder / STATES, self.link.state_changes)

    def require_columns(self, names: Iterable[str]) -> None:
        """A trial that ended before its first row needs none."""
        if self.ticks and (missing := [name for name in names if name not in self.samples]):
            raise UsageError(
                f"{self.folder / SAMPLES} lacks {', '.join(missing)}. "
                "Restore the file as the bench wrote it."
            )

    @property
    def facts(self) -> dict[str, str]:
        """The set-up, with the build that was tested."""
        return self.setup | program_facts(self.programs) | device_facts(self.link.device)

    def assert_passed(self) -> None:
        __tracebackhide__ = True  # pytest then points at the caller
        if not self.passed:
            raise AssertionError("\n".join([f"{self.verdict}: {self.folder}", *self.reasons]))

    def __repr__(self) -> str:
        return f"<{self.verdict} in {self.folder}>"


def program_facts(programs: dict[str, str]) -> dict[str, str]:
    files = ", ".join(f"{name} (SHA-256 {digest})" for name, digest in programs.items())
    return {"files": files} if files else {}


def device_facts(device: dict[str, str]) -> dict[str, str]:
    words = (f"{key.replace('_', ' ').replace('usb', 'USB')} {v}" for key, v in device.items())
    return {"device": ", ".join(words).replace("USB id", "USB ID", 1)} if device else {}


def claim_folder(out: Path | None, suffix: str = "") -> Path:
    """A new or empty folder: `out`, or else a dated one under `trials/`."""
    with writing(out or DEFAULT_PARENT):
        if out is None:
            return _new_dated_folder(suffix)
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise _taken(out)
        out.mkdir(parents=True, exist_ok=True)
        return out


def _new_dated_folder(suffix: str) -> Path:
    DEFAULT_PARENT.mkdir(exist_ok=True)
    stamp = datetime.now().strftime("%Y-%m-%d_%H%M%S")
    for attempt in count(1):
        parts = (stamp, str(attempt) if attempt > 1 else "", suffix)
        folder = DEFAULT_PARENT / "_".join(filter(None, parts))
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _taken(folder: Path) -> UsageError:
    return UsageError(
        f"{folder} is not a new or empty folder, and nothing is ever overwritten. "
        "Name another with --out."
    )


def _summary_fields(summary: Summary) -> dict[str, Any]:
    return {name: getattr(summary, name) for name in Summary.__struct_fields__}


def summary_json(summary: Summary) -> bytes:
    return json_text(_summary_fields(summary))


def write_first_summary(folder: Path, summary: Summary) -> None:
    """Of two runs that were given the same empty folder, only one gets past this."""
    try:
        with (folder / SUMMARY).open("xb") as file:
            file.write(summary_json(summary))
    except FileExistsError:
        raise _taken(folder) from None
    except OSError as error:
        raise LogError(folder / SUMMARY, error) from error


def write_atomically(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, never a part. A link is replaced, not followed."""
    draft = path.with_name(f".{os.urandom(8).hex()}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    except OSError as error:
        raise LogError(path, error) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_file(path: Path, content: bytes) -> None:
    """To a place of the user's choice."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path.resolve(), content)


def move(source: Path, target: Path) -> None:
    """Windows refuses while another program, such as a virus scanner, has either file open."""
    deadline = time.monotonic() + HELD_FILE_TIMEOUT_S
    while True:
        try:
            return os.replace(source, target)
        except OSError as error:
            if (
                getattr(error, "winerror", 0) not in _HELD_FILE_ERRORS
                or time.monotonic() > deadline
            ):
                raise
        time.sleep(0.02)


def open_in_place(path: Path) -> BinaryIO:
    """To read and add to. It is made if need be, and must not share its bytes with another file."""
    with suppress(FileExistsError):
        return path.open("x+b")
    found = path.lstat()
    if stat.S_ISREG(found.st_mode) and found.st_nlink <= 1:
        file = path.open("r+b")
        if os.path.samestat(found, os.fstat(file.fileno())):
            return file
        file.close()
    raise UsageError(
        f"{path} is a link or no plain file, and nothing is written through one. "
        "Put a copy in its place, or name another folder with --out."
    )


def read_json(path: Path) -> dict[str, Any]:
    """Raises `OSError` or `ValueError`."""
    if not stat.S_ISREG(path.stat().st_mode):  # a pipe or a device may never end
        raise ValueError("it is no plain file")
    with suppress(RecursionError):
        stored: dict[str, Any] = msgspec.json.decode(path.read_text("utf-8-sig"), type=dict)
        if not is_too_deep(stored):
            return stored
    raise ValueError(f"it {TOO_DEEP}")


def load(folder: str | os.PathLike[str]) -> Result:
    """Read a stored trial. Nothing in it is ever run."""
    folder = Path(folder)
    path = folder / SUMMARY
    try:
        stored = read_json(path)
        if stored.get("format") != FORMAT:
            raise UsageError(
                f"{path} has format {stored.get('format')!r}, and this release reads format "
                f"{FORMAT}. Open it with the release that wrote it, or a later one."
            )
        result = Result.of(msgspec.convert(stored, Summary), folder)
        datetime.fromisoformat(result.started).astimezone()
    except (FileNotFoundError, NotADirectoryError):
        raise UsageError(f"{folder} has no {SUMMARY}. Name a trial's folder.") from None
    except (OSError, ValueError, OverflowError, msgspec.MsgspecError) as error:
        raise UsageError(f"{path} cannot be read ({error}). Restore it from a copy.") from error
    if result.ending.kind == "unfinished":
        result.ticks = len(result.samples.get("t_s", ()))
    return result


@contextmanager
def reading_config(*results: Result) -> Iterator[None]:
    """Around code that takes stored configs as they are, without loading them.

    They are not loaded, so that a trial opens without the plug-ins that it ran with.
    """
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        paths = " or ".join(dict.fromkeys(str(result.folder / SUMMARY) for result in results))
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise UsageError(
            f"{paths} has a damaged config ({cause}). Restore it from a copy."
        ) from error
