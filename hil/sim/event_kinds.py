"""For each key of an event: its words, what it does, and what it asks of the vessel."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from hil.base.errors import Mismatch, SettingError, Unperformable
from hil.base.numbers import MAX_DIGITS, decimal
from hil.base.state import State
from hil.base.toml import inline
from hil.base.units import DEG, KNOT
from hil.plant.sea import Sea, SeaSettings
from hil.plant.ships.interface import Ship
from hil.sim.demands import with_demands_as_channels
from hil.sim.events import Event
from hil.sim.scenario import Scenario

_VESSEL_NEEDED = {
    "position": "a vessel on station: one with ship.speed_kn = 0, no rudder, and thrusters or "
    "force_x, force_y and moment_n that can move it ahead, move it sideways and turn it",
    "depth": "a vessel with a stern_plane channel",
    "speed": "a vessel under way with a thrust channel, or with thrusters that push ahead",
}
_WEATHER_WORDS = {
    "state": "sea state {}",
    "wave_height_m": "waves of {} m",
    "wave_period_s": "wave period {} s",
    "wave_from_deg": "waves from {}°",
    "wave_spread_deg": "wave spread {}°",
    "spectrum": "{} spectrum",
    "wave_yaw_deg": "wave yaw {}°",
    "wind_kn": "wind {} kn",
    "wind_from_deg": "wind from {}°",
    "gust_pct": "gusts {} %",
    "gust_time_s": "gust time {} s",
    "current_kn": "current {} kn",
    "current_to_deg": "current towards {}°",
    "rudder_bias_deg": "weather helm {}°",
}


class EventContext(NamedTuple):
    """What an event may change."""

    scenario: Scenario
    truth: State
    ship: Ship
    sea: Sea | None


class EventKind(NamedTuple):
    words: Callable[[Any], str]
    apply: Callable[[EventContext, Any], None] = lambda *_: (
        None
    )  # or else the helm or the link does it
    check: Callable[[Scenario, Any, str], None] = lambda *_: None  # the last is its dotted key


def _plain(value: object, digits: int) -> object:
    return decimal(value, digits) if isinstance(value, float) else value


def pairs(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {_plain(value, MAX_DIGITS)}" for name, value in values.items())


def weather_in_words(sea: Mapping[str, object]) -> str:
    """`sea` has keys of `[sea]`."""
    return ", ".join(_WEATHER_WORDS[key].format(_plain(value, 6)) for key, value in sea.items())


def require_target(scenario: Scenario, target: str, key: str) -> None:
    if target not in scenario.ship.holds():
        raise Mismatch(key, f"needs {_VESSEL_NEEDED[target]}.")


def check_speed(scenario: Scenario, speed_kn: float, key: str) -> None:
    if "position" in scenario.ship.holds():
        raise Mismatch(key, "cannot be used for a vessel that holds a position. Remove it.")
    scenario.ship.check_speed_event(key)
    if not (thrust := with_demands_as_channels(scenario).thrust):
        return
    needed = replace(scenario.ship, speed_kn=speed_kn).holding_thrust()
    if needed > thrust.limit_n:
        limit = "thrust.limit_n" if thrust is scenario.thrust else f"its {thrust.limit_n:.4g} N"
        raise SettingError(
            key,
            f"{speed_kn:g} kn takes {needed:.4g} N of thrust, which is over {limit}. "
            "Lower the speed, or raise the limit.",
        )


def check_sea(scenario: Scenario, sea: SeaSettings, key: str) -> None:
    if sea.rudder_bias_deg and "rudder" not in scenario.ship.channels():
        raise Mismatch(
            f"{key}.rudder_bias_deg", "needs a rudder. Push this vessel with wind or current."
        )
    if sea.wind_kn and not scenario.ship.feels_wind():
        raise Unperformable(
            f"{key}.wind_kn",
            "would not act on this vessel. Give it ship.front_area_m2 and ship.side_area_m2.",
        )


def _hold(target: str, name: str) -> EventKind:
    return EventKind(
        lambda metres: f"hold {name} {metres:g} m",
        lambda context, metres: setattr(context.truth, f"target_{name}", metres),
        lambda scenario, _, key: require_target(scenario, target, key),
    )


def _set_speed(context: EventContext, speed_kn: float) -> None:
    context.truth.target_speed = speed_kn * KNOT
    if "speed" not in context.scenario.ship.holds():
        context.ship.set_speed(context.truth.target_speed)


def _set_signals(context: EventContext, signals: Mapping[str, float]) -> None:
    context.truth.signals = context.truth.signals | {name: float(v) for name, v in signals.items()}


_ACTION_WORDS = {
    "engage": "engage the autopilot",
    "standby": "put the autopilot in standby",
    "override": "override the autopilot",
    "release": "end the override",
    "acknowledge": "acknowledge the alerts",
    "silence": "silence the alerts",
}

EVENT_KINDS = {
    "turn_deg": EventKind(
        lambda deg: f"turn {abs(deg):g}° to {'port' if deg < 0 else 'starboard'}",
        lambda context, deg: setattr(context.truth, "setpoint", context.truth.setpoint + deg * DEG),
    ),
    "setpoint_deg": EventKind(
        lambda deg: f"steer {deg % 360:g}°",
        lambda context, deg: setattr(context.truth, "setpoint", deg * DEG),
    ),
    "north_m": _hold("position", "north"),
    "east_m": _hold("position", "east"),
    "depth_m": _hold("depth", "depth"),
    "speed_kn": EventKind("speed {:g} kn".format, _set_speed, check_speed),
    "sea": EventKind(
        lambda sea: f"weather: {weather_in_words(sea.given())}",
        lambda context, sea: context.sea.change(sea) if context.sea else None,
        check_sea,
    ),
    "signals": EventKind(lambda signals: f"signals: {pairs(signals)}", _set_signals),
    "operator": EventKind(_ACTION_WORDS.__getitem__),
    "hand_rudder_deg": EventKind("put the wheel to {:g}°".format),
    "hand_heading_deg": EventKind(lambda deg: f"steer {deg % 360:g}° by hand"),
    "rudder_limit_deg": EventKind("set the rudder limit to {:g}°".format),
    "off_heading_limit_deg": EventKind("set the off-heading limit to {:g}°".format),
    "off_track_limit_m": EventKind("set the off-track limit to {:g} m".format),
    "turn_rate_deg_min": EventKind("set the rate of turn to {:g}° a minute".format),
    "turn_radius_m": EventKind("set the radius of turn to {:g} m".format),
    "send": EventKind(lambda command: f"send {inline(command)}"),
}
"""Faults, which also end, are in `events.FAULTS`."""


def kinds_in(event: Event) -> Iterator[tuple[str, EventKind, Any]]:
    """Each key that it gives, with its kind and value."""
    for key, kind in EVENT_KINDS.items():
        if (value := getattr(event, key)) is not None and (not isinstance(value, dict) or value):
            yield key, kind, value
