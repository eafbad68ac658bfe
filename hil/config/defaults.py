"""Defaults that depend on the rest of the config. Filling them in twice changes nothing."""

import math
from collections.abc import Collection
from itertools import pairwise

import msgspec

from hil.analysis.limits import Limit, each_limit
from hil.base.units import DEG, KNOT, short_way
from hil.config.model import Config
from hil.plant.pace import DEFAULT_SHIP_TURN_S, turn_time
from hil.sim.events import Event
from hil.sim.route import Straight

FINAL_ERROR_DEG = 5.0
SHIP_PACED = ("rise_s", "settling_s", "recovery_s")  # an alarm is due whatever the ship


def fill_in(config: Config, given: Collection[str]) -> None:
    """`given` has the dotted keys that a layer set, and `event` if any had that."""
    turn_s = turn_time(config.ship, config.rudder)
    if config.loop.scale_to_ship:
        _stretch(config, turn_s / DEFAULT_SHIP_TURN_S, "loop.duration_s" in given)
    if "event" not in given and not (config.route or config.probe):
        config.event = [Event(at_s=1.0, turn_deg=20.0)]
    speed = config.ship.speed_kn * KNOT
    if config.route and config.route.lookahead_m is None:
        config.route.lookahead_m = float(f"{max(3 * turn_s * speed, 1.0):.3g}")
    if "loop.duration_s" not in given:
        needed = 3 * turn_s
        if config.route and speed:
            needed = _route_time(config, config.route.legs(), speed, turn_s)
        config.loop.duration_s = max(config.loop.duration_s, math.ceil(needed))
    if config.probe:
        config.probe = config.probe.fitted(config.ship, config.rudder, config.loop.rate_hz)
        if "loop.duration_s" not in given:
            config.loop.duration_s = config.probe_start_s() + config.probe.duration_s()
    if not config.probe or setpoints(config):
        _default_criterion(config, turn_s)


def setpoints(config: Config) -> list[tuple[float, float]]:
    """The time of each change of set-point, and the heading that it asks for, in degrees."""
    changes, heading = [], config.ship.heading_deg
    for event in sorted(config.event, key=lambda event: event.at_s):
        if event.changes_setpoint:
            turned = heading + (event.turn_deg or 0.0)
            heading = turned if event.setpoint_deg is None else event.setpoint_deg
            changes.append((event.at_s, heading % 360))
    return changes


def turn_between(before_deg: float, after_deg: float) -> float:
    return round(abs(short_way((after_deg - before_deg) * DEG)) / DEG, 9)


def _route_time(config: Config, legs: list[Straight], speed: float, turn_s: float) -> float:
    """To the last waypoint. The last tenth is judged, so it comes well after the last corner."""
    setting_off = turn_s * turn_between(config.ship.heading_deg, legs[0].bearing / DEG) / 20
    last_corner = setting_off + sum(leg.length for leg in legs[:-1]) / speed
    return max(last_corner + legs[-1].length / speed, (last_corner + 12 * turn_s) / 0.9)


def _default_criterion(config: Config, turn_s: float) -> None:
    headings = [config.ship.heading_deg, *(heading for _, heading in setpoints(config))]
    largest = max((turn_between(*pair) for pair in pairwise(headings)), default=0.0)
    limit = min(FINAL_ERROR_DEG, largest / 2) if largest else FINAL_ERROR_DEG
    given = config.criteria.get("final_error_deg")
    if isinstance(given, Limit) and given.max is None:
        given.max = limit
    if given is None:
        blind = turn_between(headings[0], headings[-1]) <= limit
        halfway = _proof_of_turning(config, turn_s) if blind else None
        final = Limit(max=limit)
        config.criteria["final_error_deg"] = [final, halfway] if halfway else final


def _proof_of_turning(config: Config, turn_s: float) -> Limit | None:
    """Turns that end on the first heading would pass a ship that never moved. So on the longest
    stretch away from that heading, the ship must at least have set off."""
    stretches = [
        (end - start, start, end, away)
        for (start, heading), (end, _) in pairwise(setpoints(config))
        if (away := turn_between(config.ship.heading_deg, heading)) and end - start >= turn_s
    ]
    if not stretches:
        return None
    _, start, end, away = max(stretches)
    return Limit(max=away - min(away / 4, FINAL_ERROR_DEG), from_s=start, to_s=end)


def _stretch(config: Config, pace: float, duration_given: bool) -> None:
    def stretched(seconds: float | None) -> float | None:
        return None if seconds is None else round(seconds * pace, 6)

    config.loop.scale_to_ship = False  # the times are now the real ones
    if duration_given:
        config.loop.duration_s = round(config.loop.duration_s * pace, 6)
    config.event = [
        msgspec.structs.replace(event, at_s=stretched(event.at_s), for_s=stretched(event.for_s))
        for event in config.event
    ]
    for name, _, limit in each_limit(config.criteria):
        limit.from_s, limit.to_s = stretched(limit.from_s), stretched(limit.to_s)
        if name in SHIP_PACED:
            limit.max, limit.min = stretched(limit.max), stretched(limit.min)
