"""Errors whose text is meant for the user. Anything else that escapes is a bug."""

import difflib
import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class HilError(Exception):
    """One or two sentences: what is wrong, and what to do about it."""


class UsageError(HilError):
    """A wrong command line, config or input file. Nothing ran; the exit code is 2."""


class SettingError(UsageError):
    """A wrong setting. The config loader adds the file that the dotted `key` came from."""

    def __init__(self, key: str, problem: str, file: str = "") -> None:
        super().__init__(key, problem, file)
        self.key, self.problem, self.file = key, problem, file

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.key, self.problem) if part)


class Unperformable(SettingError):
    """The trial is sound, but this wiring cannot perform it. A suite skips such a trial."""


class Mismatch(Unperformable):
    """A key does not go with what the key `other` chose. Where the two come from different
    files, the trial does not apply. Within one file it is a mistake."""

    other, part = "ship.model", "vessel"


class RouteMismatch(Mismatch):
    other, part = "route.waypoints", "route"  # or waypoints_m


class SpeedMismatch(Mismatch):
    other = "ship.speed_kn"


class PortError(HilError):
    """A port is missing, busy, forbidden or lost. This says nothing of the autopilot."""


class AutopilotExited(HilError):
    """The program given as `link.command` ended while the trial still needed it."""


class AutopilotStopped(AutopilotExited):
    """It was told to end, as at a shutdown, which is not its fault."""


class ModelError(HilError):
    """The program that a ship runs from crashed or stalled. This says nothing of the autopilot."""


class LogError(HilError):
    """A result could not be stored. The exit code is 3, as for INVALID."""

    def __init__(self, path: object, cause: OSError) -> None:
        super().__init__(path, cause)

    def __str__(self) -> str:
        path, cause = self.args
        remedy = "Free some space, or choose" if cause.errno == errno.ENOSPC else "Choose"
        return (
            f"{path} could not be written: {cause.strerror or cause}. "
            f"{remedy} another place with --out."
        )


@contextmanager
def writing(path: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LogError(path, error) from error


def suggest(word: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid word, or else all of them."""
    by_lower = {name.lower(): name for name in valid}
    nearest = difflib.get_close_matches(word.lower(), by_lower, n=1) or [
        name for name in by_lower if name.startswith(word.lower() + "_")
    ]
    if nearest:
        return f"Did you mean {by_lower[nearest[0]]}?"
    return f"Choose from: {', '.join(by_lower.values())}."
