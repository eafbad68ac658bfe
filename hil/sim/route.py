"""Waypoints, line-of-sight guidance along them, and the true cross-track error."""

import math
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from hil.base.errors import SettingError
from hil.base.maths import FLOATS
from hil.base.settings import Positive, Settings
from hil.base.state import Leg, State
from hil.base.units import short_way
from hil.plant.ships.interface import Weather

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


class Route:
    def __init__(self, settings: RouteSettings) -> None:
        assert settings.lookahead_m, "the config loader fills it in"
        self._legs, self._lookahead = settings.legs(), settings.lookahead_m
        self._steered = self._sailed = 0

    def guide(self, state: State, weather: Weather) -> None:
        """Set the state's leg and heading to steer, from the position that it reports."""
        if "position" in state.off or "position" in state.invalid:
            return
        while self._steered + 1 < len(self._legs) and self._at_wheel_over(state):
            self._steered += 1
        leg = self._legs[self._steered]
        to_run, cross_track = leg.locate(state.north, state.east)
        course = leg.bearing - math.atan(cross_track / self._lookahead)
        drift = weather.current_east * math.cos(course) - weather.current_north * math.sin(course)
        state.setpoint = course - math.asin(FLOATS.clip(drift / max(state.speed, 1e-3), -1, 1))
        north, east = leg.north - state.north, leg.east - state.east
        bearing = math.atan2(east, north)
        state.leg = Leg(
            origin=f"WP{self._steered}",
            destination=f"WP{self._steered + 1}",
            north=leg.north,
            east=leg.east,
            bearing=leg.bearing,
            bearing_to_go=bearing,
            distance_to_go=math.hypot(north, east),
            cross_track=cross_track,
            closing_speed=state.north_rate * math.cos(bearing)
            + state.east_rate * math.sin(bearing),
            arrived=to_run <= 0,
        )

    def cross_track(self, north: float, east: float) -> float:
        """The true distance to starboard of the track. Legs change at each corner's bisector."""
        while True:
            to_run, cross_track = self._legs[self._sailed].locate(north, east)
            if self._sailed + 1 == len(self._legs):
                return cross_track
            following = self._legs[self._sailed + 1]
            run_on_next = following.length - following.locate(north, east)[0]
            # On a hairpin the bisector runs beside the leg, so the guidance must have turned too.
            if run_on_next < to_run or self._sailed == self._steered:
                return cross_track
            self._sailed += 1

    def _at_wheel_over(self, state: State) -> bool:
        leg, following = self._legs[self._steered : self._steered + 2]
        turn = abs(short_way(following.bearing - leg.bearing))
        distance = self._lookahead * min(math.tan(turn / 2) + 0.3, 1.5)
        return leg.locate(state.north, state.east)[0] <= min(distance, leg.length / 2)
