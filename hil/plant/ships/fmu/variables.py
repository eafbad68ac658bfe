"""Which of an FMU's variables is which quantity, and in what unit."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

from hil.base.errors import SettingError, suggest
from hil.base.settings import Settings
from hil.base.units import DEG, KNOT

_ANGLE = {"rad": 1.0, "deg": DEG}
_RATE = {"rad/s": 1.0, "deg/s": DEG, "deg/min": DEG / 60, "rpm": math.tau / 60}
_SPEED = {"m/s": 1.0, "kn": KNOT, "km/h": 1 / 3.6}
_FORCE = {"N": 1.0, "kN": 1e3}
_MOMENT = {"N.m": 1.0, "kN.m": 1e3}
UNITS = {
    **dict.fromkeys(("rudder", "heading", "roll"), _ANGLE),
    **dict.fromkeys(("speed", "surge", "sway"), _SPEED),
    **{"yaw_rate": _RATE, "force_x": _FORCE, "force_y": _FORCE, "moment_n": _MOMENT},
}
_SPELLINGS = {"°": "deg", "degree": "deg", "radian": "rad", "knot": "kn", "kt": "kn"}


class Variable(Settings, kw_only=True):
    """One of the FMU's variables. If the unit and the sign are right, give only its name."""

    name: str
    """Its name in the FMU."""
    unit: str = ""
    """Such as `rad`, `deg`, `deg/s`, `m/s`, `kn`, `kN` or `N.m`. The FMU's own if not given."""
    sign: Literal[1, -1] = 1
    """−1 if it is positive to port, or astern."""


class Inputs(Settings, kw_only=True):
    """What the bench gives the FMU."""

    rudder: str | Variable
    """The rudder's angle, after the bench's steering gear."""
    speed: str | Variable | None = None
    """The speed to hold: `ship.speed_kn`, and then that of each event."""
    force_x: str | Variable | None = None
    """The load of wind and waves, forward."""
    force_y: str | Variable | None = None
    """The load of wind and waves, to starboard. It needs `moment_n` and `ship.mass_kg` too."""
    moment_n: str | Variable | None = None
    """The yaw moment of wind and waves."""


class Outputs(Settings, kw_only=True):
    """What the bench reads. It needs `heading` or `yaw_rate`, and calculates the other."""

    heading: str | Variable | None = None
    """The heading. The bench adds its change to `ship.heading_deg`. It may wrap at 360°."""
    yaw_rate: str | Variable | None = None
    """The rate of turn."""
    surge: str | Variable | None = None
    """Forward speed through the water. Without it the ship keeps `ship.speed_kn`."""
    sway: str | Variable | None = None
    """Speed through the water to starboard."""
    roll: str | Variable | None = None
    """Heel, positive with the starboard side down."""


class Declared(NamedTuple):
    """What the FMU says of one of its variables."""

    kind: str  # its type in FMI, or "array"
    unit: str
    changeable: bool  # while it runs
    settable: bool  # before it runs


class Mapped(NamedTuple):
    name: str
    to_si: float  # with the sign


def mapped(table: Inputs | Outputs, declared: Mapping[str, Declared]) -> dict[str, Mapped]:
    """By quantity."""
    found = {}
    for quantity, given in table.given().items():
        is_input = isinstance(table, Inputs)
        key = f"ship.{'inputs' if is_input else 'outputs'}.{quantity}"
        variable = Variable(name=given) if isinstance(given, str) else given
        own = look_up(variable.name, declared, key)
        if own.kind not in ("Real", "Float64", "Float32"):
            raise SettingError(key, f"{variable.name} is not a single real number. Name another.")
        if is_input and not (own.changeable or (quantity == "speed" and own.settable)):
            raise SettingError(
                key, f"{variable.name} is not an input of the FMU. Name one that is."
            )
        scale = _scale(variable.unit or own.unit, UNITS[quantity], variable.name, key)
        found[quantity] = Mapped(variable.name, variable.sign * scale)
    return found


def look_up(name: str, declared: Mapping[str, Declared], key: str) -> Declared:
    if name not in declared:
        advice = suggest(name, declared)[:400]
        raise SettingError(key, f"the FMU has no variable {name!r}. {advice}")
    return declared[name]


def _scale(unit: str, units: Mapping[str, float], name: str, key: str) -> float:
    scales = {_normalised(each): scale for each, scale in units.items()}
    if _normalised(unit) in scales:
        return scales[_normalised(unit)]
    problem = f"{name} cannot be in {unit!r}" if unit else f"the FMU gives no unit for {name}"
    example = f'{{ name = "{name}", unit = "{next(iter(units))}" }}'
    raise SettingError(key, f"{problem}. Give {' or '.join(units)}, as in {example}.")


def _normalised(unit: str) -> str:
    top, slash, bottom = unit.lower().translate(dict.fromkeys(map(ord, " .*·"))).partition("/")
    return _SPELLINGS.get(top.removesuffix("s"), top) + slash + bottom
