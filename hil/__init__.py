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

__all__ = ["HilError", "UsageError", "load", "run"]


def run(
    *configs: Source,
    port: str | None = None,
    out: str | PathLike[str] | None = None,
    sets: Iterable[str] = (),
) -> Result:
    """Run one trial, and return its result whatever the verdict.

    A config is a TOML file, a preset's name or a dict; `sets` are as for `hil run --set`.
    A wrong config raises `UsageError`. Ctrl-C saves the trial and then takes its usual course.
    """
    import signal
    from pathlib import Path

    from hil.config.load import load_config
    from hil.trial.control import Control
    from hil.trial.prompts import Prompter
    from hil.trial.run import run_trial

    config, control = load_config(*configs, port=port, sets=sets), Control()
    folder = None if out is None else Path(out)
    result = run_trial(config, folder, control=control, watchers=[Prompter(control)])
    if control.signal and result.ending.kind != "completed":
        signal.raise_signal(control.signal)
    return result


def load(folder: str | PathLike[str]) -> Result:
    """Read a stored trial. Nothing in it is run."""
    from hil.record import folder as stored

    return stored.load(folder)
