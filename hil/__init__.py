"""A hardware-in-the-loop bench for ship autopilots.

Everything heavy is imported when it is first used, so that `hil --help` and the bench's own
child processes start quickly.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from hil.base.errors import HilError, UsageError

if TYPE_CHECKING:
    from collections.abc import Iterable
    from os import PathLike

    from hil.config.sources import Source
    from hil.record.folder import Result
    from hil.trial.law import Law

__all__ = ["HilError", "UsageError", "load", "run"]


def run(
    *configs: Source,
    port: str | None = None,
    out: str | PathLike[str] | None = None,
    sets: Iterable[str] = (),
    autopilot: Law | None = None,
) -> Result:
    """Run one trial, and return its result whatever the verdict.

    A config is a TOML file, a preset's name or a dict; `sets` are as for `hil run --set`.
    An `autopilot` is a function from readings to an order, and steers in lockstep.
    A wrong config raises `UsageError`. Ctrl-C saves the trial and then takes its usual course.
    """
    from hil.trial.api import run_from_python

    return run_from_python(configs, port, out, sets, autopilot)


def load(folder: str | PathLike[str]) -> Result:
    """Read a stored trial. Nothing in it is run."""
    from hil.record import folder as stored

    return stored.load(folder)
