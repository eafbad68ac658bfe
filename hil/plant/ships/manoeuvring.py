"""Surge, sway and yaw from forces: what `mmg` and `abkowitz` share."""

from abc import abstractmethod

from hil.base.maths import Maths
from hil.base.units import KNOT
from hil.plant.integrators import INTEGRATORS, Vector
from hil.plant.ships.interface import MIN_SPEED, Ship, ShipSettings
from hil.plant.ships.linear_steering import LinearSteering
from hil.plant.ships.loads import NO_LOAD, Weather


class ManoeuvringShip(Ship):
    columns = ("surge_m_s", "sway_m_s")

    def __init__(self, settings: ShipSettings, dt: float, xp: Maths) -> None:
        super().__init__(settings, dt, xp)
        self._integrate = INTEGRATORS[settings.method]
        self.speed = self._surge = xp.maximum(settings.speed_kn * KNOT, MIN_SPEED)
        self._sway, self._load = 0.0, NO_LOAD

    @abstractmethod
    def slope(self, state: Vector, inputs: Vector) -> Vector:
        """The rates of heading, surge, sway and yaw rate, through the water."""

    def set_speed(self, speed: float) -> None:
        # A slow ship that kept its swing would be outside the model, so that is scaled too.
        share, speed = self._slowed_to(speed), self.xp.maximum(speed, MIN_SPEED)
        self._sway, self.yaw_rate = self._sway * share, self.yaw_rate * share
        self._surge = self.xp.sqrt(self.xp.maximum(speed * speed - self._sway**2, 0.0))
        self.speed = speed

    def step(self, before: Vector, after: Vector, weather: Weather) -> None:
        self._load = weather.load
        state = self.heading, self._surge, self._sway, self.yaw_rate
        self.heading, self._surge, self._sway, self.yaw_rate = self._integrate(
            self.slope, state, before, after, self.dt
        )
        self.speed = self.xp.hypot(self._surge, self._sway)
        self._sail(weather, self.heading + self.xp.atan2(self._sway, self._surge))

    def row(self) -> tuple[float, ...]:
        return self._surge, self._sway

    def linearised(self) -> LinearSteering:
        """Sway and yaw on a straight course, by central differences. Surge is far slower."""

        def response(r: float, v: float, rudder: float) -> tuple[float, float]:
            _, _, dv, dr = self.slope((0.0, self.speed, v, r), (rudder,))
            _, _, back_dv, back_dr = self.slope((0.0, self.speed, -v, -r), (-rudder,))
            return (dr - back_dr) / (2 * perturbation), (dv - back_dv) / (2 * perturbation)

        perturbation = 1e-6 * self.speed
        (rr, xr), (rx, xx) = response(perturbation, 0, 0), response(0, perturbation, 0)
        rd, xd = response(0, 0, perturbation)
        return LinearSteering(rr, rx, rd, xr, xx, xd)
