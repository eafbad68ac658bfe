"""Wind and its gusts: a load on a hull, or weather helm on a ship that has none."""

from operator import sub

from hil.base.maths import Maths
from hil.base.rng import stream
from hil.base.units import DEG, KNOT
from hil.plant.ships.blendermann import air_load
from hil.plant.ships.interface import Ship, ShipSettings
from hil.plant.ships.loads import NO_LOAD, Load, Weather, Windage

MIN_STEERAGE = 0.5  # m/s; keeps weather helm finite on a ship that stops


class Wind:
    """Keeps the wind and its load in `weather`."""

    def __init__(
        self, weather: Weather, ship: ShipSettings, seed: int, dt: float, xp: Maths
    ) -> None:
        self.speed = self.helm = 0.0  # the true wind, and the rudder angle that it is worth
        self._weather, self._dt, self._xp = weather, dt, xp
        self._windage, self._helm_gain = ship.windage(), ship.weather_helm() * DEG
        self._gives_helm = xp.any(self._helm_gain)
        self._noise = stream(seed, "gusts").gauss
        self._gust = 0.0

    def configure(self, sea: dict[str, float]) -> None:
        xp, weather = self._xp, self._weather
        self._mean = self.speed = sea.get("wind_kn", 0.0) * KNOT
        comes_from = sea.get("wind_from_deg", 0.0) * DEG
        self._to_north, self._to_east = -xp.cos(comes_from), -xp.sin(comes_from)
        self._gust_share = sea.get("gust_pct", 0.0) / 100
        self._gust_kept = xp.exp(-self._dt / sea.get("gust_time_s", 20.0))
        self._blows = xp.any(self._mean)
        self.helm = weather.wind_north = weather.wind_east = 0.0
        weather.wind_load = NO_LOAD

    def step(self, ship: Ship) -> None:
        if not self._blows:
            return
        xp, weather, kept = self._xp, self._weather, self._gust_kept
        self._gust = kept * self._gust + xp.sqrt(1 - kept * kept) * self._noise()
        self.speed = self._mean * xp.maximum(1 + self._gust_share * self._gust, 0.0)
        weather.wind_north = self.speed * self._to_north
        weather.wind_east = self.speed * self._to_east
        if self._windage:
            weather.wind_load = self._load(self._windage, ship)
        if self._gives_helm:
            speed, angle = self.apparent(ship)
            ratio = speed / xp.maximum(ship.speed, MIN_STEERAGE)
            helm = self._helm_gain * ratio * ratio * xp.sin(angle)
            self.helm = xp.where(self._mean > 0, helm, 0.0)

    def apparent(self, ship: Ship) -> tuple[float, float]:
        """Its speed, and the angle from the bow that it comes from."""
        north = ship.north_rate - self._weather.wind_north
        east = ship.east_rate - self._weather.wind_east
        return self._xp.hypot(north, east), self._xp.atan2(east, north) - ship.heading

    def _load(self, windage: Windage, ship: Ship) -> Load:
        """A model's damping includes the drag of still air, so this is only what the wind adds."""
        xp, weather = self._xp, self._weather
        cos, sin = xp.cos(ship.heading), xp.sin(ship.heading)

        def moving(north: float, east: float) -> Load:
            return air_load(windage, north * cos + east * sin, east * cos - north * sin, xp)

        windy = moving(ship.north_rate - weather.wind_north, ship.east_rate - weather.wind_east)
        return Load(*map(sub, windy, moving(ship.north_rate, ship.east_rate)))
