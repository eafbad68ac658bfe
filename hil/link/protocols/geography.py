"""Between metres from the ship's start, and latitude and longitude."""

import math

from hil.base.units import DEG

EQUATOR_RADIUS = 6378137.0  # WGS 84
ECCENTRICITY_SQUARED = 0.00669437999014


class TangentPlane:
    """The plane that touches the globe at the origin."""

    def __init__(self, origin_lat_deg: float, origin_lon_deg: float) -> None:
        self._lat, self._lon = origin_lat_deg, origin_lon_deg
        latitude_term = 1 - ECCENTRICITY_SQUARED * math.sin(self._lat * DEG) ** 2
        east_radius = EQUATOR_RADIUS / math.sqrt(latitude_term)
        self._north_per_deg = east_radius * (1 - ECCENTRICITY_SQUARED) / latitude_term * DEG
        self._east_per_deg = east_radius * math.cos(self._lat * DEG) * DEG

    def lat_lon(self, north: float, east: float) -> tuple[float, float]:
        lat = max(min(self._lat + north / self._north_per_deg, 90.0), -90.0)
        return lat, (self._lon + east / self._east_per_deg + 180) % 360 - 180

    def north_east(self, lat: float, lon: float) -> tuple[float, float]:
        east_deg = (lon - self._lon + 180) % 360 - 180
        return (lat - self._lat) * self._north_per_deg, east_deg * self._east_per_deg
