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

ARRIVAL_SHARE = 0.3  # of the look-ahead: this near to a waypoint, even a straight route moves on


class Straight(NamedTuple):
    """One leg, known by its end."""

    north: float
    east: float
    bearing: float
    length: float
    cos: float  # of the bearing
    sin: float

    def locate(self, north: float, east: float) -> tuple[float, float]:
        """Distance still to run along the leg, and distance to starboard of it."""
        end_north, end_east, _, _, cos, sin = self
        north, east = north - end_north, east - end_east
        return -(north * cos + east * sin), east * cos - north * sin


class RouteSettings(Settings, kw_only=True):
    """A track to follow. Past the last waypoint the last leg goes on."""

    waypoints_m: Annotated[list[tuple[Metres, Metres]], Meta(min_length=1, max_length=10_000)]
    """Each as `[north, east]` from where the ship starts."""
    start_m: tuple[Metres, Metres] = (0.0, 0.0)
    """Where the first leg begins."""
    guidance: Literal["bench", "pilot"] = "bench"
    """`bench` turns the route into set-points by line of sight. `pilot` sends only what a
    plotter knows, and the autopilot must keep the track itself."""
    lookahead_m: Positive | None = None
    """How far ahead on the leg the guidance aims. If not given, the distance run in three times
    the ship's time to turn 20°."""

    def check(self) -> None:
        if not self.legs():
            raise SettingError("route.waypoints_m", "needs a waypoint away from route.start_m.")

    def legs(self) -> list[Straight]:
        return [
            Straight(*end, bearing, math.dist(start, end), math.cos(bearing), math.sin(bearing))
            for start, end in pairwise([self.start_m, *self.waypoints_m])
            if start != end
            for bearing in [math.atan2(end[1] - start[1], end[0] - start[0])]
        ]


class LineOfSight:
    """Aims at a point ahead on the leg, and turns before each corner."""

    def __init__(self, legs: list[Straight], lookahead: float) -> None:
        self._legs, self._lookahead = legs, lookahead
        self.index = 0

    def course(self, north: float, east: float) -> float:
        """The course to make good. It also moves on to the next leg when that is due."""
        while self.index + 1 < len(self._legs) and self._at_wheel_over(north, east):
            self.index += 1
        leg = self._legs[self.index]
        return leg.bearing - math.atan(leg.locate(north, east)[1] / self._lookahead)

    def _at_wheel_over(self, north: float, east: float) -> bool:
        leg, following = self._legs[self.index : self.index + 2]
        turn = abs(short_way(following.bearing - leg.bearing))
        distance = self._lookahead * min(math.tan(turn / 2) + ARRIVAL_SHARE, 1.5)
        return leg.locate(north, east)[0] <= min(distance, leg.length / 2)


def _heading_for(course: float, speed: float, weather: Weather) -> float:
    """The heading that makes this course good in the true current."""
    drift = weather.current_east * math.cos(course) - weather.current_north * math.sin(course)
    return course - math.asin(FLOATS.clip(drift / max(speed, 1e-3), -1, 1)) if drift else course


class Route:
    """The autopilot is guided by the position that is reported, and judged by the true one."""

    columns = ("cross_track_m", "to_go_m")

    def __init__(self, settings: RouteSettings, heading: float) -> None:
        assert settings.lookahead_m, "the config loader fills it in"
        legs = self._legs = settings.legs()
        self._sensed, self._true = (LineOfSight(legs, settings.lookahead_m) for _ in range(2))
        self._beyond = [*accumulate((leg.length for leg in legs[:0:-1]), initial=0.0)][::-1]
        self._arrival_m = ARRIVAL_SHARE * settings.lookahead_m
        self._bench_guides = settings.guidance == "bench"
        self._names = [f"WP{index}" for index in range(len(legs) + 1)]
        self._sailed = 0
        self._cross_track = self._to_go = 0.0
        self._guidance: tuple[Leg | None, float] = None, heading  # it stands while the fix is lost

    def guide(self, truth: State, state: State, ship: Ship, weather: Weather) -> None:
        """Set both set-points, and the leg. An autopilot that keeps the track itself gets the
        leg's bearing, and nothing that allows for the current or for its distance off."""
        course = self._true.course(ship.north, ship.east)
        if self._bench_guides:
            truth.setpoint = _heading_for(course, ship.speed, weather)
        else:  # so the error is that of the course made good, whatever the leeway
            made_good = math.atan2(ship.east_rate, ship.north_rate)
            truth.setpoint = ship.heading + short_way(course - made_good)
        self._follow(ship.north, ship.east)
        if "position" not in state.off and "position" not in state.invalid:
            course = self._sensed.course(state.north, state.east)
            leg = self._leg(state, self._sensed.index)
            aim = _heading_for(course, state.speed, weather) if self._bench_guides else leg.bearing
            self._guidance = leg, aim
        state.leg, state.setpoint = self._guidance

    def row(self) -> tuple[float, ...]:
        return self._cross_track, self._to_go

    def _leg(self, state: State, index: int) -> Leg:
        leg = self._legs[index]
        to_run, cross_track = leg.locate(state.north, state.east)
        north, east = leg.north - state.north, leg.east - state.east
        bearing = math.atan2(east, north)
        closing = state.north_rate * math.cos(bearing) + state.east_rate * math.sin(bearing)
        at_end = leg is self._legs[-1] and to_run <= self._arrival_m
        return Leg(
            origin=self._names[index],
            destination=self._names[index + 1],
            north=leg.north,
            east=leg.east,
            bearing=leg.bearing,
            # The last leg goes on, so nothing may call the ship back to its waypoint.
            bearing_to_go=leg.bearing if at_end else bearing,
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
