"""A hardware-in-the-loop bench for ship autopilots.

Everything heavy is imported when it is first used, so that `hil --help` and the bench's own
child processes start quickly.
"""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from hil.base.errors import HilError, UsageError

if TYPE_CHECKING:
    from collections.abc import Iterable
    from os import PathLike

    from hil.config.sources import Source
    from hil.record.folder import Result
    from hil.studies.hunt.study import hunt as hunt
    from hil.studies.identify.study import identify as identify
    from hil.studies.manoeuvre.study import manoeuvre as manoeuvre
    from hil.studies.margins.study import margins as margins
    from hil.studies.suite.study import suite as suite
    from hil.studies.sweep.study import sweep as sweep
    from hil.trial.law import Law

_STUDIES = ("hunt", "identify", "manoeuvre", "margins", "suite", "sweep")
__all__ = ["HilError", "UsageError", "load", "run"]
__all__ += _STUDIES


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
    from hil.config.sources import DEFAULT_PRESET
    from hil.trial.caller import as_path
    from hil.trial.law import FunctionAutopilot, resetting, wiring_for
    from hil.trial.load import load_config
    from hil.trial.run import run_for_caller

    if autopilot is not None:
        configs = (*(configs or [DEFAULT_PRESET]), wiring_for(autopilot, port))
    config = load_config(*configs, port=port, sets=sets)
    pilot = autopilot and (
        resetting(autopilot) if config.twin else partial(FunctionAutopilot, autopilot)
    )
    return run_for_caller(config, as_path(out), pilot)


def load(folder: str | PathLike[str]) -> Result:
    """Read a stored trial. Nothing in it is run."""
    from hil.record import folder as stored

    return stored.load(folder)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # or a type checker would take any name

    def __getattr__(name):
        """A study's function is the one that its command calls."""
        if name not in _STUDIES:
            raise AttributeError(f"module 'hil' has no attribute {name!r}")
        return getattr(import_module(f"hil.studies.{name}.study"), name)
