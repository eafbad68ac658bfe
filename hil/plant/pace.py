"""How quick a ship is. Default durations, scaled trials and the emulator's gains follow it."""

from hil.base.errors import SettingError
from hil.base.maths import FLOATS
from hil.base.units import DEG
from hil.plant.gear import RudderSettings
from hil.plant.ships.interface import ShipSettings, Weather

DEFAULT_SHIP_TURN_S = 10.0
_MOST_STEPS = 100_000


def turn_time(settings: ShipSettings, rudder: RudderSettings) -> float:
    """How long full rudder takes to turn the ship 20°, to two figures."""
    dt = min(0.05, 0.05 / max(settings.fastest_pole(), 1e-9))
    ship, gear, calm = settings.build(dt, FLOATS), rudder.build(dt, FLOATS), Weather()
    goal = ship.heading + 20 * DEG
    for step in range(1, _MOST_STEPS):
        before = gear.position
        ship.step([before], [gear.step(90 * DEG)], calm)
        if ship.heading >= goal:
            return float(f"{step * dt:.2g}")
    raise SettingError(
        "ship",
        f"full starboard rudder does not turn this ship 20° to starboard in "
        f"{_MOST_STEPS * dt:.0f} s. Check its figures, their signs and their units.",
    )
