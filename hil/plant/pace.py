"""How quick a ship is. Default durations, scaled trials and the emulator's gains follow it."""

from collections.abc import Iterator

from hil.base.errors import SettingError, Unperformable
from hil.base.maths import FLOATS, Maths
from hil.base.units import DEG
from hil.plant.gear import ActuatorSettings, RudderSettings
from hil.plant.ships.interface import ShipSettings, Weather

DEFAULT_SHIP_TURN_S = 10.0
PACE_STEP_S = 0.05
_MOST_STEPS = 100_000
_HARD_OVER = 1e300  # past the limit of any actuator


def helm_channel(settings: ShipSettings) -> str:
    """The channel that steers."""
    return "rudder" if "rudder" in settings.channels() else "moment_n"


def turn_time(settings: ShipSettings, helm: ActuatorSettings) -> float:
    """How long full rudder, or full moment, takes to turn the ship 20°, to two figures."""
    channels = settings.channels()
    if isinstance(helm, RudderSettings) and "rudder" not in channels:
        raise Unperformable("ship", "has no rudder, which this needs. Choose another vessel.")
    if "rudder" in channels and "thrust" in channels and not settings.speed_kn:
        raise SettingError("ship.speed_kn", "cannot be 0 here: a rudder only works under way.")
    dt = pace_step(settings)
    for step, turned in enumerate(hard_turn(settings, helm, dt, FLOATS), 1):
        if turned:
            return as_pace(step * dt)
    raise SettingError(
        "ship",
        f"full starboard {helm_channel(settings)} does not turn this ship 20° to starboard in "
        f"{_MOST_STEPS * dt:.0f} s. Check its figures, their signs and their units.",
    )


def pace_step(settings: ShipSettings) -> float:
    return min(PACE_STEP_S, PACE_STEP_S / max(settings.fastest_pole(), 1e-9))


def hard_turn(
    settings: ShipSettings, helm: ActuatorSettings, dt: float, xp: Maths
) -> Iterator[bool]:
    """After each step under full helm, whether the ship has turned 20°. Thrust stays as it was."""
    ship, gear, calm = settings.build(dt, xp), helm.build(dt, xp), Weather()
    goal, channels = ship.heading + 20 * DEG, settings.channels()
    steers = channels.index(helm_channel(settings))
    after = [settings.holding_thrust() if name == "thrust" else 0.0 for name in channels]
    for _ in range(1, _MOST_STEPS):
        before = after.copy()
        after[steers] = gear.step(_HARD_OVER)
        ship.step(before, after, calm)
        yield ship.heading >= goal


def as_pace(seconds: float) -> float:
    return float(f"{seconds:.2g}")
