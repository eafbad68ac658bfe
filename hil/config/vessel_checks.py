"""Refuse what a vessel cannot do, and what would have no effect on it."""

from msgspec.structs import asdict

from hil.base.errors import SettingError
from hil.base.mismatch import Mismatch, RouteMismatch
from hil.base.state import TARGETS
from hil.config.model import Config
from hil.plant.gear import ActuatorSettings
from hil.sim.event_kinds import check_sea, check_speed, kinds_in, require_target
from hil.sim.events import Event
from hil.verdict.limits import each_limit
from hil.verdict.measures import MEASURES, STEP_MEASURES

_TARGET_OF_COLUMN = {each.column: name for name, kind in TARGETS.items() for each in kind.logged}


def check_vessel(config: Config) -> None:
    channels, holds = config.ship.channels(), config.ship.holds()
    for name, part in asdict(config).items():
        if isinstance(part, ActuatorSettings) and name not in (*channels, "rudder"):
            raise SettingError(name, "is not an actuator of this vessel. Remove the table.")
    check_sea(config, config.sea, "sea")
    if "position" in holds and config.route:
        raise Mismatch(
            "route", "is for a vessel under way. Move this one with north_m and east_m events."
        )
    for name, gain in asdict(config.emulator).items():
        if gain is not None and "rudder" not in channels:
            raise SettingError(f"emulator.{name}", "is a rudder's gain, and this vessel has none.")
    if "speed" in holds:
        if not config.ship_at(max).speed_kn:
            raise SettingError(
                "ship.speed_kn",
                "is 0, and it is also the speed to hold. To start from rest, add an event "
                "such as { at_s = 0, speed_kn = 2 }.",
            )
        check_speed(config, config.ship.speed_kn, "ship.speed_kn")
    for index, event in enumerate(config.event):
        check_event_suits_vessel(config, event, f"event[{index}]")
    _check_measures(config)


def check_event_suits_vessel(config: Config, event: Event, key: str) -> None:
    for name, kind, value in kinds_in(event):
        kind.check(config, value, f"{key}.{name}")
    gear = config.actuators().get(event.subject)
    if event.fault == "slow" and gear and not gear.hard_over_s:
        raise Mismatch(key, f"cannot slow an instant gear. Set {event.subject}.rate_{gear.unit}_s.")


def _check_measures(config: Config) -> None:
    for name, key, _ in each_limit(config.criteria):
        column = MEASURES[name].column if name in MEASURES else ""
        if column in _TARGET_OF_COLUMN:
            require_target(config, _TARGET_OF_COLUMN[column], key)
        if column == "rudder_deg" and "rudder" not in config.ship.channels():
            raise Mismatch(key, "needs a vessel with a rudder channel.")
        if name in STEP_MEASURES and config.route:
            raise RouteMismatch(key, "is of a set-point step, and a route has none. Remove it.")
