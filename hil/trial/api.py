"""One trial, for a caller in Python."""

import signal
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from hil.base.errors import SettingError, UsageError
from hil.config.presets import DEFAULT_PRESET
from hil.config.sources import Layer, Source
from hil.link.settings import PYTHON
from hil.record.folder import Result
from hil.trial.build import link_context
from hil.trial.control import Control
from hil.trial.law import Law, LawPilot
from hil.trial.load import load_config
from hil.trial.prompts import Prompter
from hil.trial.run import run_trial


def run_from_python(
    configs: Sequence[Source],
    port: str | None,
    out: str | PathLike[str] | None,
    sets: Iterable[str],
    law: Law | None,
) -> Result:
    if law is not None:
        configs = (*(configs or [DEFAULT_PRESET]), _wiring_for(law, port))
    config, control, pilot = load_config(*configs, port=port, sets=sets), Control(), None
    if law is not None:
        if not config.loop.lockstep:
            raise SettingError(
                "loop.clock", "must be lockstep for an autopilot that is a function."
            )
        pilot = LawPilot(law, config, config.link.update_period_s(link_context(config)))
    folder = None if out is None else Path(out)
    result = run_trial(config, folder, control=control, watchers=[Prompter(control)], pilot=pilot)
    if control.signal and result.ending.kind != "completed":
        signal.raise_signal(control.signal)
    return result


def _wiring_for(law: Law, port: str | None) -> Layer:
    """The protocol stays as the configs give it, with the function on its far side."""
    if port is not None or not callable(law):
        raise UsageError("autopilot= takes a function, in place of port=. Give one of the two.")
    address = f"{PYTHON}://{getattr(law, '__name__', type(law).__name__)}"
    link = {"port": address, "command": [], "reset": "none"}
    return Layer("autopilot=", {"loop": {"clock": "lockstep"}, "link": link})
