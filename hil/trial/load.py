"""From layers to a config that is checked, and has the defaults that follow its ship."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import msgspec

from hil.base.errors import ModelError, RouteMismatch, SettingError
from hil.config.checks import check_parts
from hil.config.layers import decode, stack_layers
from hil.config.model import Config
from hil.config.sources import Source
from hil.trial.checks import check_step, check_whole
from hil.trial.defaults import fill_in

_NEEDS_CONSENT = "This needs the ship's FMU to run. Use `hil rerun --allow-command`."


class Loaded(NamedTuple):
    config: Config
    origins: Mapping[str, str]  # dotted key → the layer that set it


def load_config(*sources: Source, port: str | None = None, sets: Iterable[str] = ()) -> Config:
    """The resolved and checked config. `sets` are `KEY=VALUE` strings, applied last."""
    return load_with_origins(*sources, port=port, sets=sets).config


def load_with_origins(
    *sources: Source,
    port: str | None = None,
    sets: Iterable[str] = (),
    adapt: Callable[[Config], None] = lambda _: None,
    run_ship: bool = True,
) -> Loaded:
    """`adapt` may edit the config in place, before the defaults are filled in.

    The defaults come from runs of the ship. Without `run_ship`, a ship that is a program is not
    run, and the config is only for reading.
    """
    stack = stack_layers(*sources, port=port, sets=sets)

    def resolved(not_run: str) -> Config:
        config = decode(stack)
        if config.clause and stack.origins["clause"] in stack.replaced_routes:
            raise RouteMismatch("clause", "needs the trial's own route. Do not give another route.")
        if config.ship.program():
            config.ship = msgspec.structs.replace(config.ship, not_run=not_run)
        check_parts(config)
        check_step(config)
        adapt(config)
        fill_in(config, {*stack.origins, *stack.table})
        check_whole(config)
        if run_ship:
            config.link.check_safe_to_run()
        return config

    try:
        try:
            config = resolved("" if run_ship else _NEEDS_CONSENT)
        except ModelError as error:  # the trial is then INVALID, as for a failure within it
            config = resolved(f"{error} That was in the bench's test turns, before the trial.")
    except SettingError as error:
        raise stack.with_origin(error) from None
    return Loaded(config, stack.origins)
