"""The MMG standard model of Yasukawa and Yoshimura (2015): surge, sway and yaw at midship."""

import math
from typing import Annotated, Literal

from msgspec import Meta

from hil.base.errors import SettingError
from hil.base.maths import Maths, anywhere
from hil.base.settings import NotNegative, Positive
from hil.plant.integrators import Vector
from hil.plant.ships.hull_settings import HullSettings
from hil.plant.ships.interface import Ship, ValidRange
from hil.plant.ships.linear_steering import LinearSteering
from hil.plant.ships.loads import WATER_DENSITY
from hil.plant.ships.manoeuvring import ManoeuvringShip

Share = Annotated[float, Meta(ge=0, lt=1)]


class MmgSettings(HullSettings, kw_only=True):
    """The MMG standard model: hull, propeller and rudder in surge, sway and yaw."""

    usual_range = ValidRange(drift_deg=30.0)

    method: Literal["euler", "rk4"] = "rk4"
    """The integrator."""
    draught_m: Positive
    """Draught."""
    displacement_m3: Positive
    """Displaced volume."""
    xg_m: float
    """The centre of gravity, ahead of midship."""
    gyration: Positive = 0.25
    """Radius of gyration in yaw, as a fraction of the length."""
    mx: NotNegative
    """Added mass in surge, divided by ½ρL²d."""
    my: NotNegative
    """Added mass in sway, divided by ½ρL²d."""
    Jz: NotNegative
    """Added inertia in yaw, divided by ½ρL⁴d."""
    R0: Positive
    """Resistance on a straight course. Forces are divided by ½ρLdU², and moments by ½ρL²dU²."""
    Xvv: float
    """Surge force from v′², where v′ = v/U."""
    Xvr: float
    """Surge force from v′·r′, where r′ = r·L/U."""
    Xrr: float
    """Surge force from r′²."""
    Xvvvv: float
    """Surge force from v′⁴."""
    Yv: float
    """Sway force from v′."""
    Yr: float
    """Sway force from r′."""
    Yvvv: float
    """Sway force from v′³."""
    Yvvr: float
    """Sway force from v′²·r′."""
    Yvrr: float
    """Sway force from v′·r′²."""
    Yrrr: float
    """Sway force from r′³."""
    Nv: float
    """Yaw moment from v′."""
    Nr: float
    """Yaw moment from r′."""
    Nvvv: float
    """Yaw moment from v′³."""
    Nvvr: float
    """Yaw moment from v′²·r′."""
    Nvrr: float
    """Yaw moment from v′·r′²."""
    Nrrr: float
    """Yaw moment from r′³."""
    propeller_diameter_m: Positive
    """Propeller diameter."""
    propeller_rps: Positive | None = None
    """Revolutions per second, until a speed event. The default holds `speed_kn`."""
    tP: Share
    """Thrust deduction."""
    wP0: Share
    """Wake fraction on a straight course."""
    xP: float
    """Effective position of the propeller ahead of midship, divided by L."""
    k0: Positive
    """Thrust coefficient at rest: KT = k0 + k1·J + k2·J²."""
    k1: float
    """The linear term of KT."""
    k2: Annotated[float, Meta(le=0)]
    """The quadratic term of KT."""
    rudder_area_m2: Positive
    """Movable area of the rudder."""
    rudder_span_m: Positive
    """Height of the rudder."""
    f_alpha: Positive
    """Slope of the rudder's normal force."""
    epsilon: Positive
    """Ratio of (1 − wake) at the rudder to that at the propeller."""
    kappa: NotNegative
    """Fraction of the propeller's slipstream speed that is reached at the rudder."""
    tR: Share
    """Steering resistance deduction."""
    aH: NotNegative
    """Side force that the rudder induces on the hull, as a fraction of its own."""
    xH: float
    """Where that force acts, ahead of midship, divided by L."""
    xR: Annotated[float, Meta(lt=0)] = -0.5
    """Position of the rudder ahead of midship, divided by L."""
    lR: float
    """Effective position of the rudder for the flow's angle, divided by L."""
    gammaR_minus: NotNegative
    """Flow straightening where βR < 0, as in a turn to port."""
    gammaR_plus: NotNegative
    """Flow straightening where βR ≥ 0."""

    def check(self) -> None:
        self._require_headway()
        if anywhere(self.displacement_m3 > self.length_m**2 * self.draught_m):
            raise SettingError(
                "ship.displacement_m3", "makes the ship wider than it is long. Give it in m³."
            )
        if anywhere(self.propeller_diameter_m > 1.5 * self.rudder_span_m):
            raise SettingError(
                "ship.propeller_diameter_m",
                "is over 1.5 times rudder_span_m, so the model is not valid. Check both.",
            )
        if not self.steering().steers:
            raise SettingError(
                "ship.Yv",
                "the ship cannot steer with these derivatives. Check their signs: "
                "Yv, Nv, Nr, xH and lR are normally negative.",
            )

    def build(self, dt: float, xp: Maths) -> Ship:
        return Mmg(self, dt, xp)

    def mass(self) -> float:
        return WATER_DENSITY * self.displacement_m3

    def describe(self) -> str:
        return f"mmg, {self.length_m:g} m, {self.displacement_m3:g} m³"

    def steering(self) -> LinearSteering:
        return Mmg(self, 1.0, self._maths()).linearised()


class Mmg(ManoeuvringShip):
    """Masses and forces are all over the water's density, which cancels."""

    def __init__(self, settings: MmgSettings, dt: float, xp: Maths) -> None:
        super().__init__(settings, dt, xp)
        self._settings = s = settings
        self._side = s.length_m * s.draught_m / 2
        mass, added = s.displacement_m3, self._side * s.length_m
        self._surge_mass, self._sway_mass = mass + s.mx * added, mass + s.my * added
        self._offset_mass = mass * s.xg_m
        self._inertia = (mass * s.gyration**2 + s.Jz * added) * s.length_m**2 + mass * s.xg_m**2
        self._determinant = self._sway_mass * self._inertia - self._offset_mass**2
        self._rps = self._rps_to_hold(self.speed) if s.propeller_rps is None else s.propeller_rps

    def set_speed(self, speed: float) -> None:
        super().set_speed(speed)
        self._rps = self._rps_to_hold(self.speed)

    def slope(self, state: Vector, inputs: Vector) -> Vector:
        s, xp = self._settings, self.xp
        _, u, v, r = state
        speed = xp.hypot(u, v)
        drift, turn = xp.atan2(-v, u), r * s.length_m / speed
        hull_x, hull_y, hull_n = self._hull(speed, v / speed, turn)
        thrust, race = self._propeller(u, drift - s.xP * turn)
        rudder_x, rudder_y, rudder_n = self._rudder(inputs[0], speed, race, drift - s.lR * turn)

        offset, load = self._offset_mass, self._load
        x = (
            hull_x
            + thrust
            + rudder_x
            + (self._sway_mass * v + offset * r) * r
            + load.X / WATER_DENSITY
        )
        y = hull_y + rudder_y - self._surge_mass * u * r + load.Y / WATER_DENSITY
        n = hull_n + rudder_n - offset * u * r + load.N / WATER_DENSITY
        return (
            r,
            x / self._surge_mass,
            (self._inertia * y - offset * n) / self._determinant,
            (self._sway_mass * n - offset * y) / self._determinant,
        )

    def _hull(self, speed: float, v: float, r: float) -> Vector:
        s, force = self._settings, self._side * speed * speed
        vv, rr = v * v, r * r
        x = -s.R0 + s.Xvv * vv + s.Xvr * v * r + s.Xrr * rr + s.Xvvvv * vv * vv
        y = v * (s.Yv + s.Yvvv * vv + s.Yvrr * rr) + r * (s.Yr + s.Yvvr * vv + s.Yrrr * rr)
        n = v * (s.Nv + s.Nvvv * vv + s.Nvrr * rr) + r * (s.Nr + s.Nvvr * vv + s.Nrrr * rr)
        return force * x, force * y, force * s.length_m * n

    def _propeller(self, surge: float, drift: float) -> Vector:
        """The thrust, and the mean speed of the water along the rudder."""
        s, xp, diameter = self._settings, self.xp, self._settings.propeller_diameter_m
        inflow = surge * (1 - s.wP0 * xp.exp(-4 * drift * drift))
        tip = self._rps * diameter
        loading = s.k0 * tip * tip + s.k1 * tip * inflow + s.k2 * inflow * inflow  # KT·(n·D)²
        jet = xp.sqrt(xp.maximum(inflow * inflow + 8 / math.pi * loading, 0.0))
        washed, race = diameter / s.rudder_span_m, inflow + s.kappa * (jet - inflow)
        along = s.epsilon * xp.sqrt(washed * race * race + (1 - washed) * inflow * inflow)
        return (1 - s.tP) * diameter * diameter * loading, along

    def _rudder(self, angle: float, speed: float, along: float, drift: float) -> Vector:
        s, xp = self._settings, self.xp
        across = speed * drift * xp.where(drift < 0, s.gammaR_minus, s.gammaR_plus)
        pressure = (along * along + across * across) / 2
        normal = s.rudder_area_m2 * s.f_alpha * pressure * xp.sin(angle - xp.atan2(across, along))
        side = -normal * xp.cos(angle)
        arm = (s.xR + s.aH * s.xH) * s.length_m
        return -(1 - s.tR) * normal * xp.sin(angle), (1 + s.aH) * side, arm * side

    def _rps_to_hold(self, speed: float) -> float:
        """Thrust equals resistance: a quadratic in n·D/U."""
        s, diameter = self._settings, self._settings.propeller_diameter_m
        linear = s.k1 * (1 - s.wP0)
        constant = s.k2 * (1 - s.wP0) ** 2 - s.R0 * self._side / ((1 - s.tP) * diameter**2)
        root = (self.xp.sqrt(linear**2 - 4 * s.k0 * constant) - linear) / (2 * s.k0)
        return root * speed / diameter
