"""Refuse a config whose tables do not fit together."""

import msgspec

from hil.base.errors import SettingError, Unperformable
from hil.base.settings import Settings
from hil.config.model import Config
from hil.config.vessel_checks import check_vessel


def check_parts(config: Config) -> None:
    """What must hold before the defaults can be worked out."""
    for part in msgspec.structs.astuple(config):
        if isinstance(part, Settings):
            part.check()
    actuators = tuple(config.actuators())
    for index, event in enumerate(config.event):
        event.check_alone(f"event[{index}]", actuators)
    check_vessel(config)
    if config.probe and "rudder" not in actuators:
        raise Unperformable("probe", "needs a vessel with a rudder. Remove it.")
    if config.probe and config.route:
        raise SettingError("probe", "needs a steady course. Remove it, or the route.")
