"""The `[emulator]` table."""

from dataclasses import replace

from hil.base.errors import SettingError
from hil.base.settings import NotNegative, Settings
from hil.control.pid import Gains, place_poles, safe_bandwidth
from hil.plant.gear import RudderSettings
from hil.plant.ships.interface import ShipSettings
from hil.plant.ships.second_order import SecondOrderSettings


class EmulatorSettings(Settings, kw_only=True):
    """The built-in autopilot: order = kp·e + ki·∫e dt − kd·r. A gain that is not given comes
    from the ship, the gear and the link's rate."""

    kp: float | None = None
    """Degrees of rudder for each degree of heading error."""
    ki: float | None = None
    """The same for the error's integral, in 1/s."""
    kd: float | None = None
    """The same for the yaw rate, in s."""
    wave_filter: bool | None = None
    """Whether it filters waves when it meets them. If not given: only in a trial that has waves,
    and only if no gain is given."""
    nomoto: tuple[float, float, NotNegative, NotNegative] | None = None
    """K, T1, T2 and T3 of the ship that the wave filter assumes, if not the ship's own. A
    first-order ship is [K, T, 0, 0]."""

    def check(self) -> None:
        if self.nomoto and self.nomoto[0] * self.nomoto[1] <= 0:
            raise SettingError("emulator.nomoto", "needs K and T1 of one sign, and neither 0.")

    def assumed_ship(self, ship: ShipSettings) -> tuple[float, float, float, float]:
        if self.nomoto:
            return self.nomoto
        if isinstance(ship, SecondOrderSettings) and (steering := ship.steering()).steers:
            mean, determinant = steering.damping / 2, steering.determinant
            if mean * mean > determinant:  # its two poles are real
                fast, drive = steering.fastest_pole(), steering.drive
                return drive / determinant, fast / determinant, 1 / fast, steering.rd / drive
        return *ship.nomoto(), 0.0, 0.0

    def given_gains(self) -> dict[str, float]:
        return {name: gain for name, gain in self.given().items() if name in ("kp", "ki", "kd")}

    def gains(
        self, ship: ShipSettings, rudder: RudderSettings, turn_s: float, period_s: float
    ) -> Gains:
        """`period_s` is the time between the headings that the autopilot gets."""
        delay_s = period_s + gear_lag(rudder, period_s)
        bandwidth = safe_bandwidth(turn_s, rudder.hard_over_s, delay_s)
        return replace(place_poles(*ship.nomoto(), bandwidth), **self.given_gains())


def gear_lag(rudder: RudderSettings, period_s: float) -> float:
    """From the law's angle to the rudder's."""
    servo_s = 0.0 if rudder.drive == "angle" else servo_time(rudder, period_s)
    return rudder.lag_s + rudder.delay_s + servo_s


def servo_time(rudder: RudderSettings, period_s: float) -> float:
    """Time constant of the inner loop that runs a motor to the wanted angle."""
    return 2 * (period_s + rudder.lag_s + rudder.delay_s)
