"""Waypoints, line-of-sight guidance along them, and the true cross-track error."""

import math
from itertools import accumulate, pairwise
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from hil.base.errors import SettingError
from hil.base.maths import FLOATS
from hil.base.settings import Positive, Settings
from hil.base.state import Leg, State
from hil.base.units import short_way
from hil.plant.ships.interface import Ship, Weather

Metres = Annotated[float, Meta(ge=-1e7, le=1e7)]


class Straight(NamedTuple):
    """One leg, known by its end."""

    north: float
    east: float
    bearing: float
    length: float

    def locate(self, north: float, east: float) -> tuple[float, float]:
        """Distance still to run along the leg, and distance to starboard of it."""
        north, east = north - self.north, east - self.east
        cos, sin = math.cos(self.bearing), math.sin(self.bearing)
        return -(north * cos + east * sin), east * cos - north * sin


class RouteSettings(Settings, kw_only=True):
    """A track to follow. Past the last waypoint the last leg goes on."""

    waypoints_m: Annotated[list[tuple[Metres, Metres]], Meta(min_length=1, max_length=10_000)]
    """Each as `[north, east]` from where the ship starts."""
    start_m: tuple[Metres, Metres] = (0.0, 0.0)
    """Where the first leg begins."""
    guidance: Literal["bench", "pilot"] = "bench"
    """`bench` turns the route into set-points by line of sight; `pilot` sends it as a track."""
    lookahead_m: Positive | None = None
    """How far ahead on the leg the guidance aims. If not given, the distance run in three times
    the ship's time to turn 20°."""

    def check(self) -> None:
        if not self.legs():
            raise SettingError("route.waypoints_m", "needs a waypoint away from route.start_m.")

    def legs(self) -> list[Straight]:
        return [
            Straight(*end, math.atan2(end[1] - start[1], end[0] - start[0]), math.dist(start, end))
            for start, end in pairwise([self.start_m, *self.waypoints_m])
            if start != end
        ]


class LineOfSight:
    """Aims at a point ahead on the leg, and turns before each corner."""

    def __init__(self, legs: list[Straight], lookahead: float) -> None:
        self._legs, self._lookahead = legs, lookahead
        self.index = 0

    def heading(self, north: float, east: float, speed: float, weather: Weather) -> float:
        while self.index + 1 < len(self._legs) and self._at_wheel_over(north, east):
            self.index += 1
        leg = self._legs[self.index]
        course = leg.bearing - math.atan(leg.locate(north, east)[1] / self._lookahead)
        drift = weather.current_east * math.cos(course) - weather.current_north * math.sin(course)
        return course - math.asin(FLOATS.clip(drift / max(speed, 1e-3), -1, 1))

    def _at_wheel_over(self, north: float, east: float) -> bool:
        leg, following = self._legs[self.index : self.index + 2]
        turn = abs(short_way(following.bearing - leg.bearing))
        distance = self._lookahead * min(math.tan(turn / 2) + 0.3, 1.5)
        return leg.locate(north, east)[0] <= min(distance, leg.length / 2)


class Route:
    """The pilot is guided by the position that is reported, and judged by the true one."""

    columns = ("cross_track_m", "to_go_m")

    def __init__(self, settings: RouteSettings) -> None:
        assert settings.lookahead_m, "the config loader fills it in"
        legs = self._legs = settings.legs()
        self._sensed, self._true = (LineOfSight(legs, settings.lookahead_m) for _ in range(2))
        self._beyond = [*accumulate((leg.length for leg in legs[:0:-1]), initial=0.0)][::-1]
        self._sailed = 0
        self.true_setpoint = self._cross_track = self._to_go = 0.0

    def guide(self, state: State, ship: Ship, weather: Weather) -> None:
        """Set the state's leg and heading to steer."""
        self.true_setpoint = self._true.heading(ship.north, ship.east, ship.speed, weather)
        self._follow(ship.north, ship.east)
        if "position" not in state.off and "position" not in state.invalid:
            state.setpoint = self._sensed.heading(state.north, state.east, state.speed, weather)
            state.leg = self._leg(state, self._sensed.index)

    def row(self) -> tuple[float, ...]:
        return self._cross_track, self._to_go

    def _leg(self, state: State, index: int) -> Leg:
        leg = self._legs[index]
        to_run, cross_track = leg.locate(state.north, state.east)
        north, east = leg.north - state.north, leg.east - state.east
        bearing = math.atan2(east, north)
        closing = state.north_rate * math.cos(bearing) + state.east_rate * math.sin(bearing)
        return Leg(
            origin=f"WP{index}",
            destination=f"WP{index + 1}",
            north=leg.north,
            east=leg.east,
            bearing=leg.bearing,
            bearing_to_go=bearing,
            distance_to_go=math.hypot(north, east),
            cross_track=cross_track,
            closing_speed=closing,
            arrived=to_run <= 0,
        )

    def _follow(self, north: float, east: float) -> None:
        """Legs change at each corner's bisector. On a hairpin that runs beside the leg, so the
        ship must also have come to its wheel-over."""
        to_run, self._cross_track = self._legs[self._sailed].locate(north, east)
        while self._sailed < self._true.index:
            following = self._legs[self._sailed + 1]
            next_to_run, next_cross_track = following.locate(north, east)
            if following.length - next_to_run < to_run:
                break
            self._sailed += 1
            to_run, self._cross_track = next_to_run, next_cross_track
        self._to_go = to_run + self._beyond[self._sailed]
