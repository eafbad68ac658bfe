"""The numbers that a protocol with a free layout can carry, by name and in wire units."""

import cmath
import math
from collections.abc import Callable, Collection
from operator import attrgetter
from typing import NamedTuple

from hil.base.bridge import is_alert
from hil.base.errors import SettingError
from hil.base.state import AZIMUTHS, CHANNELS, SENSORS, THRUSTERS, Leg, Sensor, State
from hil.base.units import DEG, KNOT
from hil.link.protocols.interface import Context, Need
from hil.link.settings import LinkSettings

VALID_FLAGS: dict[str, Sensor] = {f"{sensor}_valid": sensor for sensor in SENSORS}
"""Values that are 1 while their sensor is neither off nor invalid."""


class Quantity(NamedTuple):
    unit: str
    read: Callable[[State], float]
    write: Callable[[State, float], None]
    sensor: Sensor | None = None
    wraps: bool = False  # runs from 0 up to 360, so wrap it again after rounding


def _field(name: str, unit: str, to_si: float = 1.0, sensor: Sensor | None = None) -> Quantity:
    get: Callable[[State], float] = attrgetter(name)
    return Quantity(
        unit,
        lambda state: get(state) / to_si,
        lambda state, value: setattr(state, name, value * to_si),
        sensor,
    )


def _bearing(plain: Quantity) -> Quantity:
    read = plain.read
    # Twice, because a tiny negative angle modulo 360 is 360.0.
    return plain._replace(read=lambda state: read(state) % 360 % 360, wraps=True)


def _write_sequence(state: State, value: float) -> None:
    state.sequence = round(value) if math.isfinite(value) else 0


def leg_of(state: State) -> Leg:
    """The state's leg, for a device side to fill in. It is made on first use."""
    if state.leg is None:
        state.leg = Leg("", "", 0.0, 0.0, math.nan, 0.0, 0.0, 0.0, 0.0, False)
    return state.leg


def _of_leg(name: str, unit: str, to_si: float = 1.0) -> Quantity:
    return Quantity(
        unit,
        lambda state: getattr(state.leg, name) / to_si if state.leg else 0.0,
        lambda state, value: setattr(leg_of(state), name, value * to_si),
        "position",
    )


def _feedback(name: str, unit: str, to_si: float) -> Quantity:
    def write(state: State, value: float) -> None:
        state.thrusters = (state.thrusters or {}) | {name: value * to_si}

    return Quantity(unit, lambda state: (state.thrusters or {}).get(name, 0.0) / to_si, write)


def _over_ground(state: State) -> complex:
    return complex(state.north_rate, state.east_rate)


def _write_over_ground(state: State, speed: float, course: float) -> None:
    if math.isfinite(speed + course):
        velocity = cmath.rect(max(speed, 1e-9), course)  # never 0, which would lose the course
        state.north_rate, state.east_rate = velocity.real, velocity.imag


_COURSE = Quantity(
    "deg",
    lambda state: cmath.phase(_over_ground(state)) / DEG,
    lambda state, value: _write_over_ground(state, abs(_over_ground(state)), value * DEG),
    "position",
)
_GROUND_SPEED = Quantity(
    "kn",
    lambda state: abs(_over_ground(state)) / KNOT,
    lambda state, value: _write_over_ground(state, value * KNOT, cmath.phase(_over_ground(state))),
    "position",
)

QUANTITIES: dict[str, Quantity] = {
    "sequence": Quantity("", attrgetter("sequence"), _write_sequence),
    "time": _field("time", "ms", 0.001)._replace(
        read=lambda state: round((state.start_time + state.time) * 1000, 6)
    ),
    "heading": _bearing(_field("heading", "deg", DEG, "heading")),
    "yaw_rate": _field("yaw_rate", "deg/s", DEG, "yaw_rate"),
    "rudder": _field("rudder", "deg", DEG, "rudder"),
    "setpoint": _bearing(_field("setpoint", "deg", DEG)),
    "speed": _field("speed", "kn", KNOT, "speed"),
    "north": _field("north", "m", sensor="position"),
    "east": _field("east", "m", sensor="position"),
    "heading2": _bearing(_field("heading2", "deg", DEG, "heading2")),
    "north2": _field("north2", "m", sensor="position2"),
    "east2": _field("east2", "m", sensor="position2"),
    "surge": _field("surge", "m/s"),
    "sway": _field("sway", "m/s"),
    "heave": _field("heave", "m/s"),
    "depth": _field("depth", "m"),
    "roll": _field("roll", "deg", DEG),
    "pitch": _field("pitch", "deg", DEG),
    "roll_rate": _field("roll_rate", "deg/s", DEG),
    "pitch_rate": _field("pitch_rate", "deg/s", DEG),
    "target_north": _field("target_north", "m"),
    "target_east": _field("target_east", "m"),
    "target_depth": _field("target_depth", "m"),
    "target_speed": _field("target_speed", "kn", KNOT),
    "cross_track": _of_leg("cross_track", "m"),
    "waypoint_bearing": _bearing(_of_leg("bearing_to_go", "deg", DEG)),
    "waypoint_distance": _of_leg("distance_to_go", "m"),
    "waypoint_number": _of_leg("number", ""),
    "arrived": _of_leg("arrived", ""),
    "leg_bearing": _bearing(_of_leg("bearing", "deg", DEG)),
    "next_bearing": _bearing(_of_leg("next_bearing", "deg", DEG)),
    "turn_radius": _of_leg("turn_radius", "m"),
    "course": _bearing(_COURSE),
    "ground_speed": _GROUND_SPEED,
    "wind_speed": _field("wind_speed", "kn", KNOT),
    "wind_angle": _bearing(_field("wind_angle", "deg", DEG)),
    "motor_current": _field("motor_current", "A"),
    **{name: _feedback(name, "pct", 0.01) for name in THRUSTERS.values()},
    **{name: _bearing(_feedback(name, "deg", DEG)) for name in AZIMUTHS.values()},
}

USUAL = ["heading", "yaw_rate", "rudder", "setpoint", "speed"]
PLOTTER_EXTRAS = ("waypoint_bearing", "waypoint_distance", "course", "ground_speed")
"""The default layouts send these on a route. An autopilot can keep the track without them."""
TURN_EXTRAS = ("waypoint_number", "arrived", "leg_bearing", "next_bearing", "turn_radius")
"""The same, on a route with planned turns."""

# Any other need is a sensor's, and calls for the quantity of its name.
_QUANTITIES_FOR_NEED: dict[Need, tuple[str, ...]] = {
    "position": ("north", "east"),
    "position2": ("north2", "east2"),
    "speed_log": ("speed",),
    "route": ("setpoint", "cross_track"),
    "motion": ("roll", "pitch"),
    "station": (
        *("heading", "yaw_rate", "setpoint", "north", "east", "surge", "sway"),
        *("target_north", "target_east"),
    ),
    "depth": ("depth", "heave", "pitch", "pitch_rate", "target_depth"),
    "speed": ("speed", "target_speed"),
    "turns": (),
    "next_waypoint": (
        *("waypoint_bearing", "waypoint_distance", "leg_bearing", "next_bearing", "turn_radius"),
    ),
    "validity": (),  # flags, which each protocol carries in its own way
}


def needed_quantities(settings: LinkSettings, context: Context) -> list[str]:
    """The quantities that the trial's needs call for, in the order of `QUANTITIES`."""
    needed = {name for need in context.needs for name in _QUANTITIES_FOR_NEED.get(need, (need,))}
    return _without_own_setpoint([name for name in QUANTITIES if name in needed], settings, context)


def needed_flags(context: Context) -> list[str]:
    """The valid flags of the sensors that the trial needs, if a fault flags any invalid."""
    flags = [flag for flag, sensor in VALID_FLAGS.items() if SENSORS[sensor].need in context.needs]
    return flags if "validity" in context.needs else []


def offered_quantities(settings: LinkSettings, context: Context) -> list[str]:
    """What a default layout sends: the usual ones, and those for the trial's needs."""
    names = _without_own_setpoint(USUAL, settings, context) + needed_quantities(settings, context)
    extras = PLOTTER_EXTRAS * ("route" in context.needs) + TURN_EXTRAS * ("turns" in context.needs)
    return [*names, *extras]


def check_orders(key: str, names: Collection[str], context: Context) -> None:
    """Refuse an order that would act on nothing, since the trial would pass it untested."""
    channels = context.channel_names
    for name in CHANNELS:
        if name in names and name not in channels:
            raise SettingError(
                key,
                f"has an order for {name}, and this vessel takes only {', '.join(channels)}. "
                f"Remove it, or choose a vessel that has {name}.",
            )


def _without_own_setpoint(names: list[str], settings: LinkSettings, context: Context) -> list[str]:
    """An autopilot that has a set-point of its own gets none from the bench, except on a route."""
    if settings.sends_setpoint or "route" in context.needs:
        return names
    return [name for name in names if name != "setpoint"]


def reported_values(state: State) -> dict[str, float]:
    """As signals: an alert is 1 while it stands, whether or not it has been acknowledged."""
    return {name: min(v, 1) if is_alert(name) else v for name, v in state.reports.items()}
