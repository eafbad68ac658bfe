"""What a route takes from its ship, and how long it takes to sail."""

import math

from hil.base.errors import SettingError, SpeedMismatch
from hil.base.state import Order, State
from hil.base.units import DEG, KNOT, compass_deg, significant
from hil.config.model import Config
from hil.link.protocols.marine import MarineSettings
from hil.sim.route.lines import LegLine
from hil.sim.route.settings import RouteSettings
from hil.trial.build import ship_alone
from hil.trial.goals import turn_size_deg
from hil.trial.runner import run_one
from hil.trial.turn_time import HARD_OVER
from hil.verdict.limits import each_limit

DEFAULT_SHIP_KN = 10.0
MAX_CURRENT_SHARE, MAX_SPEED_RATIO = 0.6, 2.5  # to the speed of a ship that a route is stretched to


def stretch_route(config: Config, route: RouteSettings, slowness: float) -> float:
    """Stretch its distances, and give the factor for the trial's times. `slowness` is the ship's
    turn time over the default ship's. A quicker ship keeps the times, since alerts need them."""
    speed_kn, route.scale_to_ship = config.ship.speed_kn, False
    factor = max(slowness, 1.0) * speed_kn / DEFAULT_SHIP_KN

    def stretched(metres: float) -> float:
        return round(metres * factor, 1)

    for index, event in enumerate(config.event):
        if (event.speed_kn or 0) > MAX_SPEED_RATIO * speed_kn:
            problem = f"is too fast for a vessel at {speed_kn:g} kn. Raise ship.speed_kn."
            raise SpeedMismatch(f"event[{index}].speed_kn", problem)
        if event.sea and (event.sea.current_kn or 0) > MAX_CURRENT_SHARE * speed_kn:
            problem = f"is too strong for a vessel at {speed_kn:g} kn. Raise ship.speed_kn."
            raise SpeedMismatch(f"event[{index}].sea.current_kn", problem)
    route.waypoints_m = [(stretched(n), stretched(e)) for n, e in route.waypoints_m or ()]
    route.start_m = stretched(route.start_m[0]), stretched(route.start_m[1])
    route.radius_m = route.radius_m and stretched(route.radius_m)
    route.lookahead_m = route.lookahead_m and stretched(route.lookahead_m)
    for name, _, limit in each_limit(config.criteria):
        if name.startswith("cross_track_"):
            limit.max = limit.max and stretched(limit.max)
    # A speed that is set at the start is the same for every ship, so times follow the distances.
    sets_speed = any(event.speed_kn and not event.at_s for event in config.event)
    return factor if sets_speed else max(slowness, 1.0)


def fill_in_route(config: Config, route: RouteSettings, turn_m: float, heading_given: bool) -> None:
    """`turn_m` is the distance run in the ship's time to turn 20°."""
    route.lookahead_m = route.lookahead_m or significant(max(3 * turn_m, 1.0), 3)
    if not route.waypoints:
        return
    route.round_corners(6 * turn_m)
    if not heading_given:
        config.ship.heading_deg = compass_deg(route.track().legs[0].first_bearing, 3)
    if isinstance(link := config.link, MarineSettings):
        start = route.waypoints[0]
        link.origin_lat_deg, link.origin_lon_deg = start.lat_deg, start.lon_deg


def tightest_radius(config: Config, turn_s: float) -> float:
    """Of the ship's turn at full helm, after half a circle or ten turn times."""
    rate_hz, radius = config.loop.rate_hz, math.inf
    order, start = config.ship.helm_order(HARD_OVER), config.ship.heading_deg * DEG

    def helm(state: State) -> Order | None:
        nonlocal radius
        radius = math.hypot(state.north_rate, state.east_rate) / (abs(state.yaw_rate) or 1e-9)
        return order if state.heading - start < math.pi else None

    run_one(ship_alone(config, rate_hz), helm, round(10 * turn_s * rate_hz))
    return radius


def route_time(config: Config, route: RouteSettings, speed: float, turn_s: float) -> float:
    """To the last waypoint. The last tenth is judged, so it comes well after the last corner."""
    legs = route.track().legs
    setting_off = turn_s * turn_size_deg(config.ship.heading_deg, legs[0].first_bearing / DEG) / 20
    current, sets_to = (config.sea.current_kn or 0) * KNOT, (config.sea.current_to_deg or 0) * DEG

    def time_on(leg: LegLine) -> float:
        along, across = (current * f(sets_to - leg.first_bearing) for f in (math.cos, math.sin))
        headway = math.sqrt(max(speed**2 - across**2, 0)) + along
        if abs(across) > speed or headway < speed / 20:
            raise SettingError(
                "sea.current_kn",
                "is too strong for this vessel to follow the route. "
                "Lower it, or raise ship.speed_kn.",
            )
        return leg.length / headway

    last_corner = setting_off + sum(map(time_on, legs[:-1]))
    return max(last_corner + time_on(legs[-1]), (last_corner + 12 * turn_s) / 0.9)
