"""The `[route]` table, and the track that it plans."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from hil.base.chart import MAX_LATITUDE_DEG, Chart, Point
from hil.base.errors import SettingError
from hil.base.settings import Positive, Settings
from hil.base.units import DEG, NAUTICAL_MILE, significant
from hil.sim.route.lines import Globe, LegLine, Plane, RhumbLine, ShortestLine, Surface
from hil.sim.route.track import PlannedTrack

MAX_WAYPOINTS, MAX_RADIUS_M = 10_000, 1_000_000
SAME_PLACE_M = 1e-3
FIT_TOLERANCE_M = 0.01
# For a radius that the bench chooses: the most of a leg that its arc may take, the farthest that it
# may begin from the waypoint, in radii, and the largest turn that gets an arc at all.
LEG_SHARE, MAX_TANGENT_RADII, LARGEST_ROUNDED_TURN = 0.45, 2.0, 150 * DEG

Metres = Annotated[float, Meta(ge=-1e7, le=1e7)]
Radius = Annotated[float, Meta(ge=0, le=MAX_RADIUS_M)]


class Waypoint(Settings, kw_only=True, omit_defaults=True):
    """A waypoint on the WGS 84 globe."""

    lat_deg: Annotated[float, Meta(ge=-MAX_LATITUDE_DEG, le=MAX_LATITUDE_DEG)]
    """Latitude, north positive."""
    lon_deg: Annotated[float, Meta(ge=-180, le=180)]
    """Longitude, east positive."""
    radius_m: Radius | None = None
    """Radius of the turn here, if not `route.radius_m`. 0 is a sharp corner."""
    name: str = ""
    """The waypoint's name. It is sent to the autopilot, and shown in the report and in messages."""
    leg: Literal["great-circle", "rhumb-line"] = "great-circle"
    """The kind of leg that ends here."""


class ChartWaypoint(NamedTuple):
    """A waypoint of either form, on the chart."""

    number: int  # its place in the list, from 1; `start_m` is 0
    name: str
    point: Point
    radius: float
    by_rhumb_line: bool = False

    def __str__(self) -> str:
        return f"waypoint {self.number}" + (f" ({self.name[:40]})" if self.name else "")


class RouteSettings(Settings, kw_only=True):
    """A track to follow. Give one of `file`, `waypoints` and `waypoints_m`. The last leg continues
    past the last waypoint."""

    file: str | None = None
    """A GPX, RTZ or RTZP file, relative to the folder of the config that names it. It is read
    into `waypoints`, so a stored trial does not need it."""
    name: str | None = None
    """Which route of the file, if it has several: its name, or its number from 1."""
    source: str | None = None
    """Where the waypoints came from, for the record. With `file`, it is the file's name."""
    waypoints: Annotated[list[Waypoint], Meta(max_length=MAX_WAYPOINTS)] | None = None
    """Waypoints in latitude and longitude. The ship starts on the first, and heads along the first
    leg unless `ship.heading_deg` is given."""
    waypoints_m: (
        Annotated[list[tuple[Metres, Metres]], Meta(min_length=1, max_length=MAX_WAYPOINTS)] | None
    ) = None
    """Waypoints as `[north, east]` in metres from where the ship starts."""
    start_m: tuple[Metres, Metres] = (0.0, 0.0)
    """For `waypoints_m`: where the first leg begins."""
    radius_m: Radius | None = None
    """The turn radius at each waypoint that has none of its own. If not given, `waypoints_m` has
    sharp corners. For other routes it is 6 times the distance that the ship sails while it turns
    20°, or less where the legs are short."""
    guidance: Literal["bench", "pilot"] = "bench"
    """With `bench`, the bench calculates heading set-points by line-of-sight guidance. With
    `pilot`, it sends only what a chart plotter sends, and the autopilot must follow the track."""
    lookahead_m: Positive | None = None
    """How far ahead on the leg the guidance aims. If not given, it is 3 times the distance that the
    ship sails while it turns 20°."""
    scale_to_ship: bool = False
    """For `waypoints_m` that are written for the default ship: scale the route, the limits on
    cross-track error and the trial's times to this ship."""

    def check(self) -> None:
        if self.waypoints is None and self.waypoints_m is None:
            raise SettingError("route", "has no waypoints. Give file, waypoints or waypoints_m.")
        if self.name is not None:
            raise SettingError("route.name", "chooses a route in route.file. Give that too.")
        if self.waypoints and (any(self.start_m) or self.scale_to_ship):
            key = "route.scale_to_ship" if self.scale_to_ship else "route.start_m"
            raise SettingError(key, "is only for waypoints_m. Remove it.")
        if len(marks := self.marks()) < 2:
            if self.waypoints_m:
                raise SettingError("route.waypoints_m", "needs a waypoint away from route.start_m.")
            raise self._error("the route needs two waypoints in different places. Add one.")
        track = self.track()
        for index, leg in enumerate(track.legs):
            if self.waypoints and _passes_pole(leg, track.surface):
                where = f"the leg from {marks[index]} to {marks[index + 1]}"
                raise self._error(f"{where} goes past {MAX_LATITUDE_DEG}° of latitude. Move it.")
            self._check_fit(track, index, marks)

    @property
    def chart(self) -> Chart | None:
        """None for a route in metres."""
        return Chart(*self._origin) if self._origin else None

    @property
    def plans_turns(self) -> bool:
        return bool(self.waypoints or self.radius_m)

    def marks(self) -> list[ChartWaypoint]:
        """Of waypoints that repeat one place, only the first."""
        usual = self.radius_m or 0.0
        if self.waypoints and (chart := self.chart):
            marks = [
                ChartWaypoint(
                    *(number, each.name, chart.north_east(each.lat_deg, each.lon_deg)),
                    usual if each.radius_m is None else each.radius_m,
                    each.leg == "rhumb-line",
                )
                for number, each in enumerate(self.waypoints, 1)
            ]
        else:
            points = enumerate([self.start_m, *(self.waypoints_m or ())])
            marks = [
                ChartWaypoint(number, "", (north, east), usual) for number, (north, east) in points
            ]
        return marks[:1] + [
            mark
            for last, mark in pairwise(marks)
            if math.dist(last.point, mark.point) > SAME_PLACE_M
        ]

    def track(self) -> PlannedTrack:
        return _track(self._origin, tuple(self.marks()))

    def round_corners(self, radius: float) -> None:
        """Give each waypoint that has no radius this one, or the largest that fits."""
        if not self.waypoints or self.radius_m is not None:
            return
        track, marks = self.track(), self.marks()
        for index, mark in enumerate(marks[1:-1], 1):
            waypoint, turn = self.waypoints[mark.number - 1], abs(track.corners[index].turn)
            if waypoint.radius_m is None:
                before, after = (leg.length for leg in track.legs[index - 1 : index + 1])
                room = min(
                    LEG_SHARE * (before - track.corners[index - 1].after),
                    LEG_SHARE * (after - track.corners[index + 1].before),
                    MAX_TANGENT_RADII * radius,
                )
                fits = min(radius, max(room, 0.0) / max(math.tan(turn / 2), 1e-9))
                waypoint.radius_m = significant(fits, 3) if turn <= LARGEST_ROUNDED_TURN else 0.0

    @property
    def _origin(self) -> tuple[float, float] | None:
        return (self.waypoints[0].lat_deg, self.waypoints[0].lon_deg) if self.waypoints else None

    def _check_fit(self, track: PlannedTrack, index: int, marks: list[ChartWaypoint]) -> None:
        length, (first, second) = track.legs[index].length, track.corners[index : index + 2]
        if (needed := first.after + second.before) <= length + FIT_TOLERANCE_M:
            return
        at = index + (second.before > first.after)
        radius, other = track.corners[at].radius, min(first.after, second.before)
        fits = radius * (length - other) / (needed - other)
        advice = "Move a waypoint, or use smaller radii. A radius of 0 is a sharp corner."
        if fits > 1:
            advice = f"Move a waypoint, or use at most {_in_both_units(int(fits * 0.999))} there."
        raise self._error(
            f"the turn radius of {_in_both_units(radius)} at {marks[at]} does not fit: the leg "
            f"from {marks[index]} to {marks[index + 1]} is only {length:.0f} m long. {advice}"
        )

    def _error(self, problem: str) -> SettingError:
        key = "route.radius_m" if self.waypoints_m else "route.waypoints"
        return SettingError(key, f"in {self.source}, {problem}" if self.source else problem)


@lru_cache(maxsize=8)
def _track(origin: tuple[float, float] | None, marks: tuple[ChartWaypoint, ...]) -> PlannedTrack:
    surface = Globe(Chart(*origin)) if origin else Plane()
    legs = [
        RhumbLine(surface.chart, start.point, end.point)
        if end.by_rhumb_line and isinstance(surface, Globe)
        else ShortestLine(surface, start.point, end.point)
        for start, end in pairwise(marks)
    ]
    return PlannedTrack(surface, legs, [mark.radius for mark in marks[1:-1]])


def _passes_pole(leg: LegLine, surface: Surface) -> bool:
    """Whether a great circle's highest point lies on the leg, and too high. Clairaut gives it."""
    assert isinstance(surface, Globe)
    highest = math.cos(surface.chart.lat_lon(*leg.start)[0] * DEG) * math.sin(leg.first_bearing)
    turns_back = math.cos(leg.first_bearing) * math.cos(leg.last_bearing) < 0
    return turns_back and abs(highest) < math.cos((MAX_LATITUDE_DEG + 0.1) * DEG)


def _in_both_units(metres: float) -> str:
    return f"{metres:.6g} m ({metres / NAUTICAL_MILE:.3g} NM)"
