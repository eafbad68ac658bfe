"""Positions as metres north and east of the ship's start, and the same on the WGS 84 globe."""

import math

from hil.base.units import DEG

EQUATOR_RADIUS = 6378137.0
ECCENTRICITY_SQUARED = 0.00669437999014
MAX_LATITUDE_DEG = 89

Point = tuple[float, float]
"""North and east."""


def metres_per_degree(lat_deg: float) -> Point:
    """Of latitude, and of longitude."""
    latitude_term = 1 - ECCENTRICITY_SQUARED * math.sin(lat_deg * DEG) ** 2
    east_radius = EQUATOR_RADIUS / math.sqrt(latitude_term)
    return (
        east_radius * (1 - ECCENTRICITY_SQUARED) / latitude_term * DEG,
        east_radius * max(math.cos(lat_deg * DEG), 1e-9) * DEG,
    )


class Chart:
    """Latitude and longitude, scaled to metres as they are at the origin. North is true north
    everywhere on it. Away from the origin's latitude, its metres are not true ones."""

    def __init__(self, origin_lat_deg: float, origin_lon_deg: float) -> None:
        self._lat, self._lon = origin_lat_deg, origin_lon_deg
        self._north_per_deg, self._east_per_deg = metres_per_degree(origin_lat_deg)

    def lat_lon(self, north: float, east: float) -> tuple[float, float]:
        lat = max(min(self._lat + north / self._north_per_deg, 90.0), -90.0)
        return lat, (self._lon + east / self._east_per_deg + 180) % 360 - 180

    def north_east(self, lat: float, lon: float) -> Point:
        east_deg = (lon - self._lon + 180) % 360 - 180
        return (lat - self._lat) * self._north_per_deg, east_deg * self._east_per_deg

    def moved(self, point: Point, north_m: float, east_m: float) -> Point:
        """After a short step, in true metres."""
        north_scale, east_scale = self._scales(point[0] + north_m / 2)
        return point[0] + north_m / north_scale, point[1] + east_m / east_scale

    def range_and_bearing(self, start: Point, end: Point) -> tuple[float, float]:
        """By mid-latitude sailing, which is good for some tens of miles."""
        north_scale, east_scale = self._scales((start[0] + end[0]) / 2)
        north = (end[0] - start[0]) * north_scale
        east = math.remainder(end[1] - start[1], 360 * self._east_per_deg) * east_scale
        return math.hypot(north, east), math.atan2(east, north)

    def _scales(self, north: float) -> Point:
        """True metres for each of the chart's."""
        north_per_deg, east_per_deg = metres_per_degree(self._lat + north / self._north_per_deg)
        return north_per_deg / self._north_per_deg, east_per_deg / self._east_per_deg
