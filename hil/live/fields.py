"""The page's fields: their labels, and why a value is refused, in those same words."""

from typing import Any, NamedTuple

from msgspec import inspect

from hil.base.errors import SettingError
from hil.config.decode import shape_of
from hil.sim.events import SIZE_KEYS, Event


class Field(NamedTuple):
    label: str
    misfit: str = ""  # why a value within its range may still not suit the trial


_NO_KEYS = "The autopilot's keys cannot make this turn. Choose a turn that its steps add up to."
_NO_WRITE = "Give a register that the link does not use for its own data, and a value that fits it."
FIELDS = {  # by the dotted key of an event
    "turn_deg": Field("Turn (°)", _NO_KEYS),
    "setpoint_deg": Field("Heading (°)", _NO_KEYS),
    "north_m": Field("North (m)"),
    "east_m": Field("East (m)"),
    "depth_m": Field("Depth (m)"),
    "speed_kn": Field(
        "Speed (kn)",
        "This speed is too high for the vessel's thrust, or for the trial's tick rate.",
    ),
    "hand_rudder_deg": Field("Wheel (°)", "A planned event has the autopilot steer by then."),
    "hand_heading_deg": Field("Helmsman's heading (°)"),
    "sea.state": Field("Sea state"),
    "sea.wave_from_deg": Field("Waves from (°)"),
    "sea.wind_kn": Field("Wind (kn)"),
    "sea.wind_from_deg": Field("Wind from (°)"),
    "sea.current_kn": Field("Current (kn)"),
    "sea.current_to_deg": Field("Current to (°)"),
    "rudder_limit_deg": Field("Rudder limit (°)"),
    "off_heading_limit_deg": Field("Off-heading limit (°)"),
    "off_track_limit_m": Field("Off-track limit (m)"),
    "turn_rate_deg_min": Field("Rate of turn (°/min)"),
    "turn_radius_m": Field("Radius of turn (m)"),
    "for_s": Field("For (s)"),
    **{key: Field(size.label, "A size of 0 is no fault.") for key, size in SIZE_KEYS.items()},
}


def out_of_range(error: SettingError) -> str:
    """For a value that an event cannot hold."""
    key = error.key.partition(".")[2]
    if key.startswith("signals."):
        return f"The signal {key.partition('.')[2]} {error.problem}"
    shape = _number_shape(key) if key in FIELDS else None
    if not shape:
        return str(error)
    kind = "a whole number" if isinstance(shape, inspect.IntType) else "a number"
    bounds = (("above", shape.gt), ("at least", shape.ge), ("at most", shape.le))
    words = " and ".join(f"{word} {bound:g}" for word, bound in bounds if bound is not None)
    if shape.ge is not None and shape.le is not None:
        return f"{FIELDS[key].label} must be {kind} from {shape.ge:g} to {shape.le:g}."
    return f"{FIELDS[key].label} must be {words or 'a smaller number'}."


def misfit(error: SettingError, given: dict[str, Any]) -> str:
    """For an event that does not suit the trial. Only what the page never sends is left with the
    words of a config."""
    if isinstance(given.get("send"), dict):
        return _NO_WRITE
    if "send" in given:
        return f"The command {error.problem}"
    if "operator" in given:
        return "This does not go with an event that is planned for later."
    reasons = (FIELDS[key].misfit for key in given if key in FIELDS)
    return next(filter(None, reasons), str(error))


def _number_shape(key: str) -> inspect.IntType | inspect.FloatType | None:
    shape: Any = shape_of(Event)
    for name in key.split("."):
        shape = next(field.type for field in shape.fields if field.name == name)
        shape = getattr(shape, "types", [shape])[0]  # the other is None
    return shape if isinstance(shape, inspect.IntType | inspect.FloatType) else None
