"""Waves, wind and current."""

import math
from typing import Annotated

import msgspec
from msgspec import Meta

from hil.base.maths import Maths
from hil.base.rng import stream
from hil.base.settings import Bearing, Settings
from hil.base.units import DEG, GRAVITY, KNOT
from hil.plant.ships.interface import Ship, ShipSettings, Weather
from hil.plant.wind import Wind

STATE_HEIGHT_M = (0.0, 0.05, 0.3, 0.875, 1.875, 3.25, 5.0, 7.5, 11.5, 14.0)  # mid-band
WAVE_DAMPING = 0.1  # fits a JONSWAP spectrum
MIN_ENCOUNTER = 0.1  # rad/s; in following seas the true frequency passes through zero
ASSUMED_LENGTH_M = 50.0


class SeaSettings(Settings, kw_only=True):
    """The weather. It is calm unless told otherwise. An event's `sea` takes the same keys."""

    state: Annotated[int, Meta(ge=0, le=9)] | None = None
    """Sea state, which gives the wave height."""
    wave_height_m: Annotated[float, Meta(ge=0, le=30)] | None = None
    """Significant wave height, in place of `state`."""
    wave_period_s: Annotated[float, Meta(ge=0.2, le=60)] | None = None
    """Peak period; 5·√height if not given, as in a fully developed sea."""
    wave_from_deg: Bearing | None = None
    """Where the waves come from; north if not given."""
    wave_yaw_deg: Annotated[float, Meta(ge=0, le=30)] | None = None
    """RMS of the wave yaw, in place of the estimate from height, period, direction and length."""
    wind_kn: Annotated[float, Meta(ge=0, le=200)] | None = None
    """Mean true wind speed."""
    wind_from_deg: Bearing | None = None
    """Where the wind comes from; north if not given."""
    gust_pct: Annotated[float, Meta(ge=0, le=100)] | None = None
    """RMS of the gusts, as a share of the mean wind."""
    gust_time_s: Annotated[float, Meta(gt=0)] | None = None
    """Time constant of the gusts; 20 s if not given."""
    current_kn: Annotated[float, Meta(ge=0, le=30)] | None = None
    """Speed of the current."""
    current_to_deg: Bearing | None = None
    """Where the current sets to; north if not given."""
    rudder_bias_deg: Annotated[float, Meta(ge=-90, le=90)] | None = None
    """A steady push on the hull, as the rudder angle that would do the same."""

    def changed_by(self, change: "SeaSettings") -> "SeaSettings":
        waves = ("wave_height_m", "wave_period_s", "wave_yaw_deg")
        replaced = dict.fromkeys(waves if change.state is not None else ())
        return msgspec.structs.replace(self, **(replaced | change.given()))


class WaveYaw:
    """White noise through K·s/(s² + 2λωs + ω²), at the encounter frequency ω.

    Each step is an exact rotation and then an exact damping with noise, so the variance is right
    at any loop rate, and stays right while ω changes in a turn.
    """

    def __init__(self, length_m: float, seed: int, dt: float, xp: Maths) -> None:
        self.angle = self.rate = self._quadrature = 0.0
        self._length, self._dt, self._xp = length_m, dt, xp
        self._noise = stream(seed, "waves").gauss
        self._running = False

    def configure(self, sea: dict[str, float]) -> None:
        xp = self._xp
        height = sea.get("wave_height_m", STATE_HEIGHT_M[int(sea.get("state", 0))])
        developed = xp.where(height > 0, 5 * xp.sqrt(height), 8.0)
        self._peak = math.tau / sea.get("wave_period_s", developed)
        self._wave_number = self._peak**2 / GRAVITY
        self._towards = sea.get("wave_from_deg", 0.0) * DEG + math.pi
        self._estimated = "wave_yaw_deg" not in sea
        # A short hull follows the slope of the waves; a long one averages it out.
        slope = self._wave_number * height / 4
        estimate = slope / xp.hypot(1.0, self._wave_number * self._length / 2)
        self._rms = estimate if self._estimated else sea["wave_yaw_deg"] * DEG
        self._running = self._running or xp.any(self._rms)

    def step(self, heading: float, speed: float) -> None:
        if not self._running:
            return
        xp = self._xp
        off_course = self._towards - heading
        following = xp.cos(off_course)
        encounter = abs(self._peak - self._wave_number * speed * following)
        omega = xp.maximum(encounter, MIN_ENCOUNTER)
        rms = self._rms
        if self._estimated:  # full in stern-quartering seas, 0.4 from ahead, astern or abeam
            rms = rms * (0.4 + 0.4 * abs(xp.sin(2 * off_course)) * (1 + 0.7 * following))
        cos, sin = xp.cos(omega * self._dt), xp.sin(omega * self._dt)
        turned = cos * self.angle - sin * self._quadrature
        self._quadrature = sin * self.angle + cos * self._quadrature
        kept = xp.exp(-2 * WAVE_DAMPING * omega * self._dt)
        self.angle = kept * turned + rms * xp.sqrt(1 - kept * kept) * self._noise()
        self.rate = -omega * (self._quadrature + 2 * WAVE_DAMPING * self.angle)


class Sea:
    """Steps the weather, and gives its effects on one ship."""

    columns = ("wave_yaw_deg", "wind_kn", "weather_helm_deg")

    def __init__(
        self, settings: SeaSettings, ship: ShipSettings, seed: int, dt: float, xp: Maths
    ) -> None:
        self.weather = Weather()
        length = ASSUMED_LENGTH_M if ship.length_m is None else ship.length_m
        self.waves = WaveYaw(length, seed, dt, xp)
        self.helm = 0.0  # wind and bias, as a rudder angle
        self.wind = Wind(self.weather, ship, seed, dt, xp)
        self._xp = xp
        self._settings = SeaSettings()
        self.change(settings)

    def change(self, change: SeaSettings) -> None:
        xp = self._xp
        self._settings = self._settings.changed_by(change)
        sea = self._settings.given()
        self.waves.configure(sea)
        current, sets_to = sea.get("current_kn", 0.0) * KNOT, sea.get("current_to_deg", 0.0) * DEG
        self.weather.current_north = current * xp.cos(sets_to)
        self.weather.current_east = current * xp.sin(sets_to)
        self.wind.configure(sea)
        self.helm = self._bias = sea.get("rudder_bias_deg", 0.0) * DEG

    def step(self, ship: Ship) -> None:
        self.waves.step(ship.heading, ship.speed)
        self.wind.step(ship)
        self.helm = self._bias + self.wind.helm

    def row(self) -> tuple[float, ...]:
        return self.waves.angle / DEG, self.wind.speed / KNOT, self.helm / DEG
