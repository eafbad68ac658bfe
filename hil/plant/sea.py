"""Waves, wind and current."""

import math
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from hil.base.maths import Maths, maths_for
from hil.base.settings import Bearing, Settings
from hil.base.units import DEG, KNOT
from hil.plant.ships.interface import Ship, ShipSettings, Weather
from hil.plant.waves.history import Waves
from hil.plant.waves.sea_state import SeaState
from hil.plant.wind import Wind

STATE_HEIGHT_M = (0.0, 0.05, 0.3, 0.875, 1.875, 3.25, 5.0, 7.5, 11.5, 14.0)  # mid-band
PERIOD_AT_1_M_S = 6.0  # and as the cube root of the height, so a higher sea is also a steeper one
PERIOD_OF_YAW_S = 8.0  # for a `wave_yaw_deg` with no height
MIN_PERIOD_S = 0.2


class SeaSettings(Settings, kw_only=True):
    """The weather. The default is calm. An event's `sea` takes the same keys."""

    state: Annotated[int, Meta(ge=0, le=9)] | None = None
    """Sea state, which gives the wave height."""
    wave_height_m: Annotated[float, Meta(ge=0, le=30)] | None = None
    """Significant wave height, in place of `state`."""
    wave_period_s: Annotated[float, Meta(ge=MIN_PERIOD_S, le=60)] | None = None
    """Peak period of the waves; 6·∛height if not given."""
    wave_from_deg: Bearing | None = None
    """Where the waves come from; north if not given."""
    wave_spread_deg: Annotated[float, Meta(ge=0, le=180)] | None = None
    """How far the waves' directions spread to each side, with a cos² shape; 90 if not given. With
    0, all waves come from one direction."""
    spectrum: Literal["jonswap", "pierson-moskowitz"] | None = None
    """The waves' spectrum; `jonswap`, with γ 3.3, if not given."""
    wave_yaw_deg: Annotated[float, Meta(ge=0, le=30)] | None = None
    """RMS of the wave yaw, in place of the estimate from height, period, direction and length."""
    wind_kn: Annotated[float, Meta(ge=0, le=200)] | None = None
    """Mean true wind speed."""
    wind_from_deg: Bearing | None = None
    """Where the wind comes from; north if not given."""
    gust_pct: Annotated[float, Meta(ge=0, le=100)] | None = None
    """RMS of the gusts, as a percentage of the mean wind."""
    gust_time_s: Annotated[float, Meta(gt=0)] | None = None
    """Time constant of the gusts; 20 s if not given."""
    current_kn: Annotated[float, Meta(ge=0, le=30)] | None = None
    """Speed of the current."""
    current_to_deg: Bearing | None = None
    """The direction that the current flows to; north if not given."""
    rudder_bias_deg: Annotated[float, Meta(ge=-90, le=90)] | None = None
    """A steady turning moment on the hull, given as the rudder angle with the same effect."""

    def changed_by(self, change: "SeaSettings") -> "SeaSettings":
        waves = ("wave_height_m", "wave_period_s", "wave_yaw_deg")
        replaced = dict.fromkeys(waves if change.state is not None else ())
        return msgspec.structs.replace(self, **(replaced | change.given()))

    def waves(self) -> SeaState:
        sea = self.given()
        height = sea.get("wave_height_m", STATE_HEIGHT_M[int(sea.get("state", 0))])
        xp = maths_for(height)
        usual = xp.maximum(PERIOD_AT_1_M_S * height ** (1 / 3), MIN_PERIOD_S)
        return SeaState(
            height,
            sea.get("wave_period_s", xp.where(height > 0, usual, PERIOD_OF_YAW_S)),
            sea.get("wave_from_deg", 0.0) * DEG + math.pi,
            sea.get("wave_spread_deg", 90.0) * DEG,
            sea.get("spectrum", "jonswap"),
            None if self.wave_yaw_deg is None else self.wave_yaw_deg * DEG,
        )


class Sea:
    """Steps the weather, and gives its effects on one ship."""

    columns = ("wave_yaw_deg", "wind_kn", "weather_helm_deg", "wave_elevation_m")

    def __init__(
        self,
        settings: SeaSettings,
        ship: ShipSettings,
        seed: int,
        dt: float,
        xp: Maths,
        mirrored: bool = False,
    ) -> None:
        self._mirrored = mirrored
        self.weather = Weather()
        self.waves = Waves(self.weather, ship, seed, dt, xp)
        self.helm = 0.0  # wind, waves and bias, as a rudder angle
        self.wind = Wind(self.weather, ship, seed, dt, xp)
        self._xp = xp
        self._settings = SeaSettings()
        self.change(settings)

    def change(self, change: SeaSettings) -> None:
        xp = self._xp
        self._settings = self._settings.changed_by(change)
        sea = self._settings.given()
        if any(key.startswith(("state", "wave", "spectrum")) for key in change.given()):
            waves = self._settings.waves()
            self.waves.change(waves.mirrored() if self._mirrored else waves)
        current, sets_to = sea.get("current_kn", 0.0) * KNOT, sea.get("current_to_deg", 0.0) * DEG
        self.weather.current_north = current * xp.cos(sets_to)
        self.weather.current_east = current * xp.sin(sets_to)
        self.wind.configure(sea)
        self.helm = self._bias = sea.get("rudder_bias_deg", 0.0) * DEG

    def step(self, ship: Ship) -> None:
        self.waves.step(ship)
        self.wind.step(ship)
        self.helm = self._bias + self.wind.helm + self.waves.helm

    def row(self) -> tuple[float, ...]:
        waves = self.waves
        return waves.angle / DEG, self.wind.speed / KNOT, self.helm / DEG, waves.elevation
