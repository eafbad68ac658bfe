"""The `[emulator]` table."""

from dataclasses import replace

from hil.base.settings import Settings
from hil.control.pid import Gains, place_poles, safe_bandwidth
from hil.plant.gear import RudderSettings
from hil.plant.ships.interface import ShipSettings


class EmulatorSettings(Settings, kw_only=True):
    """The built-in autopilot: order = kp·e + ki·∫e dt − kd·r. A gain that is not given comes
    from the ship, the gear and the link's rate."""

    kp: float | None = None
    """Degrees of rudder for each degree of heading error."""
    ki: float | None = None
    """The same for the error's integral, in 1/s."""
    kd: float | None = None
    """The same for the yaw rate, in s."""

    def gains(
        self, ship: ShipSettings, rudder: RudderSettings, turn_s: float, period_s: float
    ) -> Gains:
        """`period_s` is the time between the headings that the autopilot gets."""
        delay_s = period_s + rudder.lag_s + rudder.delay_s
        if rudder.drive != "angle":
            delay_s += servo_time(rudder, period_s)
        bandwidth = safe_bandwidth(turn_s, rudder.hard_over_s, delay_s)
        return replace(place_poles(*ship.nomoto(), bandwidth), **self.given())


def servo_time(rudder: RudderSettings, period_s: float) -> float:
    """Time constant of the inner loop that runs a motor to the wanted angle."""
    return 2 * (period_s + rudder.lag_s + rudder.delay_s)
