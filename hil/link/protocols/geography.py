"""Where on the globe a trial takes place."""

import math
from typing import Annotated

from msgspec import Meta

from hil.base.units import DEG
from hil.link.settings import LinkSettings

EQUATOR_RADIUS = 6378137.0  # WGS 84
ECCENTRICITY_SQUARED = 0.00669437999014


class GeographicSettings(LinkSettings, kw_only=True):
    """Keys of the protocols that speak of latitude and longitude."""

    origin_lat_deg: Annotated[float, Meta(ge=-85, le=85)] = 56.0
    """Latitude of the ship's start, north positive."""
    origin_lon_deg: Annotated[float, Meta(ge=-180, le=180)] = 3.0
    """Longitude of the ship's start, east positive."""
    variation_deg: Annotated[float, Meta(ge=-180, le=180)] = 0.0
    """Magnetic variation, east positive: true heading = magnetic heading + variation."""


class Chart:
    """The plane that touches the globe at the origin."""

    def __init__(self, settings: GeographicSettings) -> None:
        self._lat, self._lon = settings.origin_lat_deg, settings.origin_lon_deg
        flattening = 1 - ECCENTRICITY_SQUARED * math.sin(self._lat * DEG) ** 2
        east_radius = EQUATOR_RADIUS / math.sqrt(flattening)
        self._north_per_deg = east_radius * (1 - ECCENTRICITY_SQUARED) / flattening * DEG
        self._east_per_deg = east_radius * math.cos(self._lat * DEG) * DEG

    def lat_lon(self, north: float, east: float) -> tuple[float, float]:
        lat = max(min(self._lat + north / self._north_per_deg, 90.0), -90.0)
        return lat, (self._lon + east / self._east_per_deg + 180) % 360 - 180

    def north_east(self, lat: float, lon: float) -> tuple[float, float]:
        east_deg = (lon - self._lon + 180) % 360 - 180
        return (lat - self._lat) * self._north_per_deg, east_deg * self._east_per_deg
