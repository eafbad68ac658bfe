"""Abkowitz's model: the forces in surge, sway and yaw as polynomials of the motion and rudder."""

from operator import mul

from hil.base.errors import SettingError
from hil.base.maths import Maths, anywhere
from hil.plant.integrators import Vector
from hil.plant.ships.abkowitz_derivatives import EVEN_TERMS, ODD_TERMS, Derivatives
from hil.plant.ships.interface import Ship, ValidRange
from hil.plant.ships.linear_steering import LinearSteering
from hil.plant.ships.loads import WATER_DENSITY
from hil.plant.ships.manoeuvring import ManoeuvringShip

_TERMS = {"X": EVEN_TERMS, "Y": ODD_TERMS, "N": ODD_TERMS}
_BY_LETTERS = {(axis, *sorted(term)): axis + term for axis in _TERMS for term in _TERMS[axis]}
MAX_MASS = 0.5  # that of a box half as wide and half as deep as it is long


class AbkowitzSettings(Derivatives, kw_only=True):
    """Polynomial derivatives in surge, sway and yaw. Forces are divided by ½ρL²U², and moments
    by ½ρL³U². A derivative's letters may be in any order. `d` is the rudder angle in radians."""

    usual_range = ValidRange(drift_deg=30.0)

    @classmethod
    def usual_spelling(cls, key: str) -> str:
        letters = sorted(key[1:].lower().replace("delta", "d").replace("_", ""))
        return _BY_LETTERS.get((key[:1].upper(), *letters), key)

    def check(self) -> None:
        self._require_headway()
        if anywhere(self.m > MAX_MASS):
            raise SettingError(
                "ship.m",
                "is the mass divided by ½ρL³, about 0.01. Write a table's 798 × 10⁻⁵ as 798e-5.",
            )
        _, sway, sway_yaw, yaw_sway, yaw = self.masses()
        for key in ("Xudot", "Yvdot", "Nrdot"):
            if anywhere(getattr(self, key) > 0):
                raise SettingError(
                    f"ship.{key}", "cannot be above 0. Give it alone, without m or Iz."
                )
        if anywhere(sway * yaw <= sway_yaw * yaw_sway):
            raise SettingError(
                "ship.Yrdot",
                "with Nvdot and xG, is too large compared with the masses. Check their units.",
            )
        if anywhere(self.Xu >= 0):
            raise SettingError("ship.Xu", "must be below 0, or the ship never gets its speed back.")
        if anywhere(self.Nd == 0) or not self.steering().steers:
            raise SettingError(
                "ship.Yv",
                "the ship cannot steer with these derivatives. Check their signs: Yv, Nv and Nr "
                "are normally negative, and Yd and Nd differ in sign.",
            )

    def build(self, dt: float, xp: Maths) -> Ship:
        return Abkowitz(self, dt, xp)

    def describe(self) -> str:
        K, T = self.nomoto()
        return f"abkowitz, {self.length_m:g} m, about K {K:.3g} 1/s, T {T:.3g} s"

    def mass(self) -> float:
        return self.m * WATER_DENSITY / 2 * self.length_m**3

    def masses(self) -> Vector:
        """With the added ones: in surge, and then the matrix of sway and yaw, row by row."""
        m, offset = self.m, self.m * self.xG
        yaw = self.Iz - self.Nrdot
        return m - self.Xudot, m - self.Yvdot, offset - self.Yrdot, offset - self.Nvdot, yaw

    def steering(self) -> LinearSteering:
        return Abkowitz(self, 1.0, self._maths()).linearised()


class Abkowitz(ManoeuvringShip):
    def __init__(self, settings: AbkowitzSettings, dt: float, xp: Maths) -> None:
        super().__init__(settings, dt, xp)
        s = {
            axis + term: getattr(settings, axis + term) for axis in _TERMS for term in _TERMS[axis]
        }
        mass = 0.0 if settings.includes_centripetal else settings.m
        self._centripetal = mass, mass * settings.xG
        s |= {"Xrv": s["Xrv"] + mass, "Xrr": s["Xrr"] + mass * settings.xG}
        self._X, self._Y, self._N = ([s[axis + term] for term in _TERMS[axis]] for axis in "XYN")
        self._length, self._masses = settings.length_m, settings.masses()
        self._to_starboard = xp.where(settings.Nd < 0, -1.0, 1.0)
        self._steady_speed = self.speed

    def set_speed(self, speed: float) -> None:
        super().set_speed(speed)
        self._steady_speed = self.speed

    def slope(self, state: Vector, inputs: Vector) -> Vector:
        _, surge, sway, yaw_rate = state
        length, load, speed = self._length, self._load, self.xp.hypot(surge, sway)
        u, v, r = (surge - self._steady_speed) / speed, sway / speed, yaw_rate * length / speed
        d = inputs[0] * self._to_starboard
        uu, vv, rr, dd, rv, vd, rd = u * u, v * v, r * r, d * d, r * v, v * d, r * d
        even = (
            *(u, uu, uu * u, vv, rr, dd, rv, vd, rd),
            *(u * vv, u * rr, u * dd, u * rv, u * vd, u * rd, vv * vv),
        )
        odd = (
            *(1.0, u, uu, v, v * u, v * uu, r, r * u, r * uu, d, u * d, uu * d),
            *(vv * v, vv * r, v * rr, rr * r, dd * d, v * dd, vv * d, r * dd, rr * d, v * rd),
        )
        # Each is a force, or a moment over L, divided by ½ρL³.
        scale, per_newton = speed * speed / length, 2 / (WATER_DENSITY * length**3)
        mass, offset = self._centripetal
        turning = surge * yaw_rate
        x = sum(map(mul, self._X, even)) * scale + load.X * per_newton
        y = sum(map(mul, self._Y, odd)) * scale + load.Y * per_newton - mass * turning
        n = sum(map(mul, self._N, odd)) * scale + load.N * per_newton / length - offset * turning
        m11, m22, m23, m32, m33 = self._masses
        determinant = m22 * m33 - m23 * m32
        return (
            yaw_rate,
            x / m11,
            (m33 * y - m23 * n) / determinant,
            (m22 * n - m32 * y) / (determinant * length),
        )
