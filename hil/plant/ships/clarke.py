"""A linear sway–yaw ship from its main dimensions, by Clarke's (1983) regression."""

import math
from typing import Annotated, Literal

from msgspec import Meta

from hil.base.errors import SettingError
from hil.base.maths import Maths, anywhere
from hil.base.settings import Positive
from hil.plant.integrators import Vector
from hil.plant.ships.hull_settings import HullSettings
from hil.plant.ships.interface import LINEAR_RANGE, Ship
from hil.plant.ships.linear_steering import LinearSteering
from hil.plant.ships.loads import NO_LOAD, WATER_DENSITY, Weather
from hil.plant.ships.second_order import SecondOrderShip

RUDDER_LIFT = 3.0  # side force coefficient of the rudder's area, for each radian


class ClarkeSettings(HullSettings, kw_only=True):
    """A linear sway–yaw ship from its main dimensions, by Clarke's (1983) regression."""

    usual_range = LINEAR_RANGE._replace(drift_deg=15.0)

    method: Literal["bilinear", "euler", "rk4"] = "bilinear"
    """The integrator."""
    beam_m: Positive
    """Beam."""
    draught_m: Positive
    """Mean draught."""
    block_coefficient: Annotated[float, Meta(ge=0.3, le=1)]
    """Displaced volume divided by length × beam × draught."""
    rudder_area_m2: Positive | None = None
    """Rudder area. The default is L·d·(1 + 25·(B/L)²)/100, a common design rule."""
    xg_m: float = 0.0
    """The centre of gravity, ahead of midship."""
    gyration: Annotated[float, Meta(gt=0, le=0.5)] = 0.25
    """Radius of gyration in yaw, as a fraction of the length."""

    def check(self) -> None:
        self._require_headway()
        for key, name, ratio, low, high in (
            ("beam_m", "length", self.length_m / self.beam_m, 3, 15),
            ("draught_m", "beam", self.beam_m / self.draught_m, 1, 6),
        ):
            if anywhere((ratio < low) | (ratio > high)):
                raise SettingError(
                    f"ship.{key}",
                    f"the {name} is {ratio:.3g} times this, and the regression needs {low} to "
                    f"{high}. Check the dimensions, or give K and T with the model nomoto1.",
                )
        if anywhere(abs(self.xg_m) > self.length_m / 10):
            raise SettingError(
                "ship.xg_m", "is measured from midship. Give at most a tenth of the length."
            )
        if not self.steering().steers:
            raise SettingError(
                "ship.model",
                "with these dimensions, Clarke's regression gives a ship that cannot steer. "
                "Check them, or give K and T with the model nomoto1.",
            )

    def build(self, dt: float, xp: Maths) -> Ship:
        return Clarke(self, dt, xp)

    def describe(self) -> str:
        K, T = self.nomoto()
        size = f"{self.length_m:g} × {self.beam_m:g} × {self.draught_m:g} m"
        return f"clarke, {size}, about K {K:.3g} 1/s, T {T:.3g} s"

    def mass(self) -> float:
        return WATER_DENSITY * self.block_coefficient * self.length_m * self.beam_m * self.draught_m

    def mass_matrix(self) -> tuple[float, float, float, float]:
        """M in sway and yaw, row by row, over ½ρL³ and the powers of L that go with it."""
        beam, _, xg, wide, lift, mass = self._proportions()
        block = self.block_coefficient
        return (
            mass + lift * (1 + 0.16 * block * wide - 5.1 * beam**2),
            mass * xg + lift * (0.67 * beam - 0.0033 * wide**2),
            mass * xg + lift * (1.1 * beam - 0.041 * wide),
            mass * (self.gyration**2 + xg**2)
            + lift * (1 / 12 + 0.017 * block * wide - 0.33 * beam),
        )

    def _proportions(self) -> Vector:
        length = self.length_m
        beam, draught, xg = self.beam_m / length, self.draught_m / length, self.xg_m / length
        mass = 2 * self.block_coefficient * beam * draught
        return beam, draught, xg, beam / draught, math.pi * draught**2, mass

    def steering_at(self, speed: float, xp: Maths) -> LinearSteering:
        """M·ν̇ + N·ν = b·δ solved for ν̇. The second state is the sway speed over the length."""
        length, block = self.length_m, self.block_coefficient
        beam, draught, xg, wide, lift, mass = self._proportions()
        m11, m12, m21, m22 = self.mass_matrix()
        n11 = lift * (1 + 0.4 * block * wide)
        n12 = mass + lift * (-0.5 + 2.2 * beam - 0.08 * wide)
        n21 = lift * (0.5 + 2.4 * draught)
        n22 = mass * xg + lift * (0.25 + 0.039 * wide - 0.56 * beam)

        if self.rudder_area_m2 is None:
            area = draught * (1 + 25 * beam**2) / 100
        else:
            area = self.rudder_area_m2 / length**2
        lengths_s = speed / length
        b1, b2 = -RUDDER_LIFT * area * lengths_s, RUDDER_LIFT * area * lengths_s / 2

        scale = lengths_s / (m11 * m22 - m12 * m21)
        return LinearSteering(
            rr=(m21 * n12 - m11 * n22) * scale,
            rx=(m21 * n11 - m11 * n21) * scale,
            rd=(m11 * b2 - m21 * b1) * scale,
            xr=(m12 * n22 - m22 * n12) * scale,
            xx=(m12 * n21 - m22 * n11) * scale,
            xd=(m22 * b1 - m12 * b2) * scale,
        )


class Clarke(SecondOrderShip):
    columns = ("sway_m_s",)
    _settings: ClarkeSettings

    def __init__(self, settings: ClarkeSettings, dt: float, xp: Maths) -> None:
        super().__init__(settings, dt, xp)
        m11, m12, m21, m22 = settings.mass_matrix()
        length = settings.length_m
        scale = 2 / (WATER_DENSITY * length**4 * (m11 * m22 - m12 * m21))
        self._yaw_from = -m21 * scale, m11 * scale / length  # a side force, and a moment
        self._sway_from = m22 * scale, -m12 * scale / length
        self._load = NO_LOAD

    def step(self, before: Vector, after: Vector, weather: Weather) -> None:
        self._load = weather.load
        super().step(before, after, weather)

    def _slope(self, state: Vector, inputs: Vector) -> Vector:
        slope, load = super()._slope(state, inputs), self._load
        if load is NO_LOAD:
            return slope
        (yaw_y, yaw_n), (sway_y, sway_n) = self._yaw_from, self._sway_from
        yaw, sway = yaw_y * load.Y + yaw_n * load.N, sway_y * load.Y + sway_n * load.N
        return slope[0], slope[1] + yaw, slope[2] + sway

    def row(self) -> tuple[float, ...]:
        return (self._sway(),)

    def _sway(self) -> float:
        return self._second * self._settings.length_m

    def _course(self) -> float:
        return self.heading + self.xp.atan2(self._sway(), self.speed)
