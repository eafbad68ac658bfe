"""The line from one point to another: in a plane, or on the globe as a great circle or a rhumb
line. Points are those of the chart. Distances are true metres, and bearings are from true north."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from hil.base.chart import ECCENTRICITY_SQUARED, Chart, Point, metres_per_degree
from hil.base.units import DEG

ECCENTRICITY = math.sqrt(ECCENTRICITY_SQUARED)
MAX_DRAWN_PIECES, DRAWN_PIECE_M = 200, 500.0


class ShortestPath(NamedTuple):
    """The shortest way from one point to another."""

    distance: float
    first_bearing: float
    last_bearing: float
    spread: float  # metres sideways at the first point, for each radian of the last bearing


class LinePlace(NamedTuple):
    """Where a point lies beside a line, which goes on past both its ends."""

    to_run: float
    cross_track: float  # positive to starboard
    bearing: float  # of the line, abeam of the point


class Plane:
    def shortest_path(self, start: Point, end: Point) -> ShortestPath:
        north, east = end[0] - start[0], end[1] - start[1]
        distance, bearing = math.hypot(north, east), math.atan2(east, north)
        return ShortestPath(distance, bearing, bearing, distance)

    def destination(self, start: Point, bearing: float, distance: float) -> Point:
        return start[0] + distance * math.cos(bearing), start[1] + distance * math.sin(bearing)


class Globe:
    def __init__(self, chart: Chart) -> None:
        from geographiclib.geodesic import Geodesic  # only such a route pays for the import

        self.chart, self._wgs84 = chart, Geodesic.WGS84
        self._wanted = Geodesic.AZIMUTH | Geodesic.DISTANCE | Geodesic.REDUCEDLENGTH

    def shortest_path(self, start: Point, end: Point) -> ShortestPath:
        ends = *self.chart.lat_lon(*start), *self.chart.lat_lon(*end)
        way: Mapping[str, float] = self._wgs84.Inverse(*ends, self._wanted)
        return ShortestPath(way["s12"], way["azi1"] * DEG, way["azi2"] * DEG, way["m12"])

    def destination(self, start: Point, bearing: float, distance: float) -> Point:
        way = self._wgs84.Direct(*self.chart.lat_lon(*start), bearing / DEG, distance)
        return self.chart.north_east(way["lat2"], way["lon2"])


Surface = Plane | Globe


class LegLine(ABC):
    start: Point
    end: Point
    length: float
    first_bearing: float
    last_bearing: float

    @abstractmethod
    def locate(self, point: Point) -> LinePlace: ...

    @abstractmethod
    def point_at(self, run: float) -> Point:
        """This far from the start."""

    def points(self, first: float, last: float) -> list[Point]:
        """Enough to draw the part between two distances from the start."""
        pieces = max(min(math.ceil((last - first) / DRAWN_PIECE_M), MAX_DRAWN_PIECES), 1)
        return [self.point_at(first + (last - first) * n / pieces) for n in range(pieces + 1)]


class ShortestLine(LegLine):
    """Straight in the plane, and a great circle on the globe."""

    def __init__(self, surface: Surface, start: Point, end: Point) -> None:
        self._surface, self.start, self.end = surface, start, end
        self.length, self.first_bearing, self.last_bearing, _ = surface.shortest_path(start, end)

    def locate(self, point: Point) -> LinePlace:
        distance, first, last, spread = self._surface.shortest_path(point, self.end)
        angle = self.last_bearing - last
        bearing = self.last_bearing + math.remainder(first - last, math.tau)
        return LinePlace(distance * math.cos(angle), spread * math.sin(angle), bearing)

    def point_at(self, run: float) -> Point:
        return self._surface.destination(self.start, self.first_bearing, run)


class RhumbLine(LegLine):
    """It keeps one bearing, so it is straight on a Mercator chart. geographiclib's Python edition
    has no such line."""

    def __init__(self, chart: Chart, start: Point, end: Point) -> None:
        self._chart, self.start, self.end = chart, start, end
        self._end_lat, self._end_lon = chart.lat_lon(*end)
        north, east = self._to_end(*chart.lat_lon(*start))
        self.first_bearing = self.last_bearing = math.atan2(east, north)
        self._cos, self._sin = math.cos(self.last_bearing), math.sin(self.last_bearing)
        self.length = self.locate(start).to_run

    def locate(self, point: Point) -> LinePlace:
        lat, lon = self._chart.lat_lon(*point)
        north, east = self._to_end(lat, lon)
        ahead, aside = north * self._cos + east * self._sin, north * self._sin - east * self._cos
        abeam_lat = _moved_lat(lat, aside * self._sin)
        return LinePlace(
            ahead * _mean_scale(abeam_lat, self._end_lat),
            aside * _mean_scale(abeam_lat, lat),
            self.last_bearing,
        )

    def point_at(self, run: float) -> Point:
        first_lat, first_lon = self._chart.lat_lon(*self.start)
        lat = first_lat
        for _ in range(4):
            lat = first_lat + run * self._cos / _mean_north_per_deg(first_lat, lat)
        return self._chart.north_east(
            lat, first_lon + run * self._sin / _mean_scale(first_lat, lat)
        )

    def _to_end(self, lat: float, lon: float) -> Point:
        """In the Mercator chart's degrees."""
        return _mercator(self._end_lat) - _mercator(lat), math.remainder(self._end_lon - lon, 360)


def _mercator(lat_deg: float) -> float:
    """The isometric latitude, in degrees."""
    sin = math.sin(lat_deg * DEG)
    return (
        math.asinh(math.tan(lat_deg * DEG)) - ECCENTRICITY * math.atanh(ECCENTRICITY * sin)
    ) / DEG


def _moved_lat(lat_deg: float, mercator_deg: float) -> float:
    """After a short step north on the Mercator chart."""
    north_per_deg, east_per_deg = metres_per_degree(lat_deg)
    return max(min(lat_deg + mercator_deg * east_per_deg / north_per_deg, 90.0), -90.0)


def _mean_north_per_deg(one: float, other: float) -> float:
    """Between two latitudes, by Simpson's rule."""
    first, middle, last = (metres_per_degree(lat)[0] for lat in (one, (one + other) / 2, other))
    return (first + 4 * middle + last) / 6


def _mean_scale(one: float, other: float) -> float:
    """Metres for each degree of the Mercator chart, between two latitudes."""
    if abs(other - one) < 1e-4:
        return metres_per_degree((one + other) / 2)[1]
    return _mean_north_per_deg(one, other) * (other - one) / (_mercator(other) - _mercator(one))
