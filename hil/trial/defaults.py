"""Defaults that depend on the rest of the config. Filling them in twice changes nothing."""

import math
from collections.abc import Collection, Iterator, Mapping

import msgspec

from hil.base.units import KNOT
from hil.config.model import Config
from hil.realtime.settings import MAX_TICKS
from hil.sim.events import Event
from hil.sim.probe import ProbeSettings
from hil.trial.build import initial_ship
from hil.trial.goals import goals, setpoints
from hil.trial.route_defaults import fill_in_route, route_time, stretch_route
from hil.trial.turn_time import DEFAULT_SHIP_TURN_S, turn_time
from hil.verdict.limits import Limit, each_limit

SCALED_LIMITS = ("rise_s", "settling_s", "recovery_s")  # an alarm is due whatever the ship
TWIN_DIFFERENCE_DEG = 0.5
RUN_ON_TURNS, RUN_ON_S = 60, 600.0  # enough for half a circle at 20° a minute


def fill_in(config: Config, given: Collection[str]) -> None:
    """`given` has the dotted keys that a layer set, and `event` if any had that."""
    turn_s = turn_time(config)
    slowness = turn_s / DEFAULT_SHIP_TURN_S
    if config.route and config.route.scale_to_ship:
        slowness, config.loop.scale_to_ship = stretch_route(config, config.route, slowness), True
    if config.loop.scale_to_ship:
        _stretch(config, slowness, "loop.duration_s" in given)
    waits_for_person = config.attended and not config.loop.duration_s
    if "event" not in given and not (config.probe or waits_for_person):
        config.event = _default_events(config)
    speed = config.ship_at(min).speed_kn * KNOT
    if config.route:
        fill_in_route(config, config.route, turn_s * speed, "ship.heading_deg" in given)
    asked = list(goals(config, turn_s))
    if "loop.duration_s" not in given:
        needed = max([3 * turn_s, *_criteria_times(config, turn_s)])
        if config.route and speed:
            needed = route_time(config, config.route, speed, turn_s)
        settled = max(goal.settled_by(config.last_event_s()) for goal in asked) / 0.9
        config.loop.duration_s = max(
            config.loop.duration_s, float(math.ceil(max(needed, settled) - 1e-9))
        )
        if not (config.probe or config.loop.max_duration_s):
            longest = config.loop.duration_s + max(RUN_ON_TURNS * turn_s, RUN_ON_S)
            config.loop.max_duration_s = min(longest, MAX_TICKS // config.loop.rate_hz)
    if config.probe:
        config.probe = fitted_probe(config, config.probe)
        if "loop.duration_s" not in given:
            config.loop.duration_s = config.last_event_s() + config.probe.duration_s()
    if config.twin and not config.twin.second:
        config.criteria.setdefault("twin_difference_deg", Limit(max=TWIN_DIFFERENCE_DEG))
    for goal in asked:
        criterion = config.criteria.get(goal.measure)
        if isinstance(criterion, Limit) and criterion.max is None:
            criterion.max = goal.limit()
        probed = config.probe and goal.measure == "final_error_deg" and not goal.changes
        if criterion is None and not probed:
            config.criteria[goal.measure] = goal.criterion()
        for name, _, limit in each_limit(config.criteria):
            if name == goal.measure and limit.settled is None and not limit.has_window:
                limit.settled = True


def fitted_probe(config: Config, probe: ProbeSettings) -> ProbeSettings:
    return probe.fitted(config.ship_at(min), config.rudder, turn_time(config), config.loop.rate_hz)


def follows_turn_time(config: Config, loop: Mapping[str, object]) -> bool:
    """Whether `fill_in` might have given another ship other times or criteria. `loop` is that
    table as it was given."""
    return bool(
        "duration_s" not in loop
        or loop.get("scale_to_ship")
        or config.route
        or len(setpoints(config)) > 1
        or config.ship.channels() != ("rudder",)
    )


def _default_events(config: Config) -> list[Event]:
    """A change in each thing that an autopilot could otherwise hold by doing nothing."""
    holds, length = config.ship.holds(), config.ship.length_m or 0.0
    events = [] if config.route else [Event(at_s=1.0, turn_deg=20.0)]
    if "position" in holds:
        move = max(round(length / 8), 1.0)
        events.append(Event(at_s=1.0, north_m=move, east_m=move))
    if "depth" in holds:
        dive = max(round(2 * length), 1)
        events.append(Event(at_s=1.0, depth_m=initial_ship(config).depth + dive))
    return events


def _criteria_times(config: Config, turn_s: float) -> Iterator[float]:
    """Every window must fit, and with it the time that a criterion allows."""
    for name, _, limit in each_limit(config.criteria):
        allowed_s = (limit.max or 0.0) if name in (*SCALED_LIMITS, "reaction_s", "clear_s") else 0.0
        start_s = config.last_event_s() if limit.from_s is None and allowed_s else limit.from_s
        yield limit.to_s or ((start_s or 0.0) + max(allowed_s, turn_s)) / 0.9


def _stretch(config: Config, factor: float, duration_given: bool) -> None:
    def stretched(seconds: float | None) -> float | None:
        return None if seconds is None else round(seconds * factor, 6)

    config.loop.scale_to_ship = False  # the times are now the real ones
    if duration_given:
        config.loop.duration_s = round(config.loop.duration_s * factor, 6)
    config.loop.max_duration_s = stretched(config.loop.max_duration_s)
    config.event = [
        msgspec.structs.replace(event, at_s=stretched(event.at_s), for_s=stretched(event.for_s))
        for event in config.event
    ]
    for name, _, limit in each_limit(config.criteria):
        limit.from_s, limit.to_s = stretched(limit.from_s), stretched(limit.to_s)
        if name in SCALED_LIMITS:
            limit.max, limit.min = stretched(limit.max), stretched(limit.min)
