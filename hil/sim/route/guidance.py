"""Line-of-sight guidance along the track, what a plotter would send, and the true cross-track
error."""

import math
from bisect import bisect_right

from msgspec.structs import replace

from hil.base.chart import Point
from hil.base.maths import FLOATS
from hil.base.state import Leg, RoutePoint, State, short_name
from hil.base.units import short_way
from hil.control.track import LEAD_SHARE
from hil.plant.ships.interface import Ship, Weather
from hil.sim.route.settings import ChartWaypoint, RouteSettings
from hil.sim.route.track import PlannedTrack, TrackPlace

TO_WHEEL_OVER = "to_wheel_over_s"

ARRIVAL_SHARE = 0.3  # of the look-ahead: the smallest arrival circle


class LineOfSight:
    """Knows which leg a position is on. Legs change halfway round an arc, and before a sharp
    corner."""

    def __init__(self, track: PlannedTrack, lookahead: float) -> None:
        self._track, self._lookahead = track, lookahead
        self.index = 0

    def follow(self, point: Point) -> TrackPlace:
        place = self._track.locate(self.index, point)
        while self.index + 1 < len(self._track.legs) and self._leg_is_over(place):
            self.index += 1
            place = self._track.locate(self.index, point)
        return place

    def course(self, place: TrackPlace, lead: float = 0.0) -> float:
        """The course to make good, with the turn of the arcs that lie within `lead`."""
        ahead = self._track.turn_ahead(self.index, place.run, lead) if lead else 0.0
        return place.bearing + ahead - math.atan(place.cross_track / self._lookahead)

    def arrival_radius(self) -> float:
        """The circle is entered at the wheel-over line, or earlier, so that a slow link shows it
        before the leg changes."""
        corner, smallest = self._track.corners[self.index + 1], ARRIVAL_SHARE * self._lookahead
        if corner.radius or self.index + 1 == len(self._track.legs):
            return max(corner.before, smallest)
        return self._sharp_wheel_over() + smallest

    def _leg_is_over(self, place: TrackPlace) -> bool:
        corner = self._track.corners[self.index + 1]
        if corner.radius:
            return place.run >= self._track.wheel_overs[self.index + 1] + corner.length / 2
        return place.leg_to_run <= self._sharp_wheel_over()

    def _sharp_wheel_over(self) -> float:
        first, second = self._track.corners[self.index : self.index + 2]
        distance = self._lookahead * min(math.tan(abs(second.turn) / 2) + ARRIVAL_SHARE, 1.5)
        return min(distance, (self._track.legs[self.index].length - first.after) / 2)


def _heading_for(course: float, speed: float, weather: Weather) -> float:
    """The heading that makes this course good in the true current."""
    drift = weather.current_east * math.cos(course) - weather.current_north * math.sin(course)
    return course - math.asin(FLOATS.clip(drift / max(speed, 1e-3), -1, 1)) if drift else course


def _named(marks: list[ChartWaypoint]) -> list[RoutePoint]:
    """An autopilot tells waypoints apart by their short names, so those must all differ."""
    names = [short_name(mark.name) for mark in marks]
    if not all(names) or len(set(names)) < len(names):
        prefix = "WP" if marks[-1].number < 1000 else ""
        names = [f"{prefix}{mark.number}" for mark in marks]
    return [
        RoutePoint(mark.number, name, *mark.point) for mark, name in zip(marks, names, strict=True)
    ]


class Route:
    """The autopilot is guided by the position that is reported, and judged by the true one."""

    def __init__(self, settings: RouteSettings, truth: State) -> None:
        assert settings.lookahead_m, "the config loader fills it in"
        self._track, self._chart = settings.track(), settings.chart
        self.columns = ("cross_track_m", "to_go_m") + ("lat_deg", "lon_deg") * bool(self._chart)
        self._arcs = [number for number, each in enumerate(self._track.corners) if each.radius]
        self.columns += (TO_WHEEL_OVER,) * bool(self._arcs)
        self._sensed, self._true = (LineOfSight(self._track, settings.lookahead_m) for _ in (1, 2))
        self._bench_guides = settings.guidance == "bench"
        self._lookahead = settings.lookahead_m
        self._lead = LEAD_SHARE * settings.lookahead_m
        self._points = tuple(_named(settings.marks()))
        self._sailed, self._circle_entered = 0, -1  # legs
        self._position = self._ship_position = 0.0, 0.0
        self._cross_track = self._to_go = self._ground_speed = 0.0
        self._guidance: tuple[Leg | None, float] = None, truth.setpoint  # stands with no fix
        if not self._bench_guides:  # an autopilot may need a route before it will engage
            truth.leg = self._leg(truth, self._sensed.follow((truth.north, truth.east)))

    def plot(self, truth: State) -> None:
        """Turn the ship's way north and east into its place on the chart."""
        position = truth.north, truth.east
        if self._chart:
            (north, east), self._ship_position = self._ship_position, position
            position = self._chart.moved(self._position, truth.north - north, truth.east - east)
        self._position = truth.north, truth.east = truth.north2, truth.east2 = position

    def guide(self, truth: State, state: State, ship: Ship, weather: Weather) -> None:
        """Set both set-points, and the leg. An autopilot that keeps the track itself gets the
        track's bearing, and nothing that allows for the current or for its distance off."""
        place = self._true.follow(self._position)
        if self._bench_guides:
            truth.setpoint = _heading_for(self._true.course(place, self._lead), ship.speed, weather)
        else:  # so the error is that of the course made good, whatever the leeway
            made_good = math.atan2(ship.east_rate, ship.north_rate)
            truth.setpoint = ship.heading + short_way(self._true.course(place) - made_good)
        self._measure(place)
        self._ground_speed = math.hypot(ship.north_rate, ship.east_rate)
        if "position" not in state.off and "position" not in state.invalid:
            fix = state.north, state.east
            if fix != self._position or self._sensed.index != self._true.index:
                place = self._sensed.follow(fix)
            aim = place.bearing
            if self._bench_guides:
                aim = _heading_for(self._sensed.course(place, self._lead), ship.speed, weather)
            self._guidance = self._leg(state, place), aim
        state.leg, state.setpoint = self._guidance
        if "position" in state.invalid and state.leg:  # or ignoring the flag would cost nothing
            state.leg = replace(state.leg, cross_track=state.leg.cross_track + self._lookahead)

    def row(self) -> tuple[float, ...]:
        row: tuple[float, ...] = self._cross_track, self._to_go
        if self._chart:
            row += self._chart.lat_lon(*self._position)
        if arcs := self._arcs:
            number = arcs[min(bisect_right(arcs, self._sailed), len(arcs) - 1)]
            distance = self._track.wheel_overs[number] - (self._track.length - self._to_go)
            row += (distance / max(self._ground_speed, 0.01),)
        return row

    def _leg(self, state: State, place: TrackPlace) -> Leg:
        track, index = self._track, self._sensed.index
        points = self._points[index : index + 3]
        origin, destination = points[:2]
        distance, bearing, *_ = track.surface.shortest_path(
            (state.north, state.east), track.legs[index].end
        )
        arrival_radius, passed = self._sensed.arrival_radius(), place.leg_to_run <= 0
        if distance <= arrival_radius:
            self._circle_entered = index
        in_circle, is_last = self._circle_entered == index, len(points) == 2
        behind, ahead = track.corners[index : index + 2]
        still_turning = behind.radius and place.run < track.wheel_overs[index] + behind.length
        at_end = is_last and place.leg_to_run <= arrival_radius
        return Leg(
            origin=origin.name,
            destination=destination.name,
            north=destination.north,
            east=destination.east,
            bearing=place.leg_bearing,
            # The last leg goes on, so nothing may call the ship back to its waypoint.
            bearing_to_go=place.leg_bearing if at_end else bearing,
            distance_to_go=distance,
            cross_track=place.cross_track,
            closing_speed=state.north_rate * math.cos(bearing)
            + state.east_rate * math.sin(bearing),
            arrived=in_circle or passed,
            in_circle=in_circle,
            passed=passed,
            points=points,
            number=destination.number,
            next_bearing=place.leg_bearing if is_last else track.legs[index + 1].first_bearing,
            turn_radius=(behind if still_turning else ahead).radius,
        )

    def _measure(self, place: TrackPlace) -> None:
        """At a sharp corner, legs change at its bisector. On a hairpin that runs beside the leg, so
        the ship must also have come to its wheel-over."""
        track, point = self._track, self._position
        if self._sailed < self._true.index:
            place = track.locate(self._sailed, point)
        while self._sailed < self._true.index:
            following = track.locate(self._sailed + 1, point)
            from_start = track.legs[self._sailed + 1].length - following.leg_to_run
            if not track.corners[self._sailed + 1].radius and from_start < place.leg_to_run:
                break
            self._sailed, place = self._sailed + 1, following
        self._cross_track, self._to_go = place.cross_track, track.length - place.run
