"""Refuse what a vessel cannot do, and what would have no effect on it."""

from msgspec.structs import asdict, replace

from hil.base.errors import SettingError, Unperformable
from hil.base.mismatch import Mismatch, RouteMismatch
from hil.config.model import Config
from hil.plant.gear import ActuatorSettings
from hil.plant.sea import SeaSettings
from hil.sim.events import Event
from hil.verdict.limits import each_limit
from hil.verdict.measures import MEASURES, STEP_MEASURES

_NEEDED_CHANNELS = {"north_m": "force_x", "east_m": "force_x", "depth_m": "stern_plane"}
_CHANNEL_OF_COLUMN = {
    "rudder_deg": "rudder",
    "target_north_m": "force_x",
    "target_depth_m": "stern_plane",
    "target_speed_kn": "thrust",
}


def check_vessel(config: Config) -> None:
    channels = config.ship.channels()
    for name, part in asdict(config).items():
        if isinstance(part, ActuatorSettings) and name not in (*channels, "rudder"):
            raise SettingError(name, "is not an actuator of this vessel. Remove the table.")
    _check_sea(config, config.sea, "sea")
    if "force_x" in channels and config.route:
        raise Mismatch(
            "route", "is for a vessel under way. Move this one with north_m and east_m events."
        )
    for name, gain in asdict(config.emulator).items():
        if gain is not None and "rudder" not in channels:
            raise SettingError(f"emulator.{name}", "is a rudder's gain, and this vessel has none.")
    if "thrust" in channels:
        if not config.ship_at(max).speed_kn:
            raise SettingError(
                "ship.speed_kn",
                "is 0, and it is also the speed to hold. To start from rest, add an event "
                "such as { at_s = 0, speed_kn = 2 }.",
            )
        _check_speed(config, config.ship.speed_kn, "ship.speed_kn")
    for index, event in enumerate(config.event):
        check_event_suits_vessel(config, event, f"event[{index}]")
    _check_measures(config)


def check_event_suits_vessel(config: Config, event: Event, key: str) -> None:
    channels = config.ship.channels()
    for name, channel in _NEEDED_CHANNELS.items():
        if getattr(event, name) is not None and channel not in channels:
            raise Mismatch(f"{key}.{name}", f"needs a vessel with a {channel} channel.")
    if event.speed_kn and "force_x" in channels:
        raise Mismatch(f"{key}.speed_kn", "means nothing to a vessel on station. Remove it.")
    if event.speed_kn and "thrust" in channels:
        _check_speed(config, event.speed_kn, f"{key}.speed_kn")
    if event.sea:
        _check_sea(config, event.sea, f"{key}.sea")
    gear = config.actuators().get(event.subject)
    if event.fault == "slow" and gear and not gear.hard_over_s:
        rate = f"rate_{gear.channel(event.subject).unit or 'deg'}_s"
        raise Mismatch(key, f"cannot slow an instant gear. Set {event.subject}.{rate}.")


def _check_measures(config: Config) -> None:
    for name, key, _ in each_limit(config.criteria):
        channel = _CHANNEL_OF_COLUMN.get(MEASURES[name].column) if name in MEASURES else None
        if channel and channel not in config.ship.channels():
            raise Mismatch(key, f"needs a vessel with a {channel} channel.")
        if name in STEP_MEASURES and config.route:
            raise RouteMismatch(key, "is of a set-point step, and a route has none. Remove it.")


def _check_speed(config: Config, speed_kn: float, key: str) -> None:
    needed = replace(config.ship, speed_kn=speed_kn).holding_thrust()
    if config.thrust and needed > config.thrust.limit_n:
        raise SettingError(
            key,
            f"{speed_kn:g} kn takes {needed:.4g} N of thrust, which is past thrust.limit_n. "
            "Lower the speed, or raise the limit.",
        )


def _check_sea(config: Config, sea: SeaSettings, key: str) -> None:
    if sea.rudder_bias_deg and "rudder" not in config.ship.channels():
        raise Mismatch(
            f"{key}.rudder_bias_deg", "needs a rudder. Push this vessel with wind or current."
        )
    if sea.wind_kn and not config.ship.feels_wind():
        raise Unperformable(
            f"{key}.wind_kn",
            "would not act on this vessel. Give it ship.front_area_m2 and ship.side_area_m2.",
        )
