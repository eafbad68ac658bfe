"""What a trial's record says of its set-up, and of the computer that ran it."""

import os
import platform
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from hil.base.numbers import decimal
from hil.base.state import THRUSTER_CHANNELS
from hil.base.text import command_line
from hil.base.toml import inline
from hil.base.version import VERSION
from hil.config.model import Config
from hil.link.keys import LOOPBACK
from hil.plant.gear import ActuatorSettings
from hil.plant.thrusters import ThrusterSettings

# Any other setting is stated if it differs from its default, so a new one needs no line here.
_IN_HEADLINES = (
    *("ship.model", "ship.speed_kn", "rudder.limit_deg", "rudder.rate_deg_s"),
    *("link.protocol", "link.port", "link.command", "link.baud", "link.order_port"),
    *("loop.clock", "loop.rate_hz", "loop.duration_s", "loop.max_duration_s"),
)
_NO_BEARING = ("ship.source", "ship.thruster", "ship.not_run", "output", "report")

MAX_LIST_CHARACTERS = 300
UNITS = {  # by the ending of a key's name
    "deg": "°",
    "deg_s": "°/s",
    "hz": " Hz",
    "kg": " kg",
    "kn": " kn",
    "m": " m",
    "m2": " m²",
    "m3": " m³",
    "m_s": " m/s",
    "n": " N",
    "n_s": " N/s",
    "nm": " N·m",
    "nm_s": " N·m/s",
    "pct": " %",
    "pct_s": " %/s",
    "rpm": " rpm",
    "s": " s",
}
_WORDS_AND_UNIT = re.compile(rf"([a-z]{{3,}}(?:_[a-z]{{2,}})*?)(?:_({'|'.join(UNITS)}))?")
_fields = cache(msgspec.structs.fields)  # it is slow


def setup(config: Config, but: Collection[str] = ()) -> dict[str, str]:
    """Each part in a few words, with all that differs from its defaults. `but` has dotted keys."""
    ship = config.ship
    but = {*but, *_IN_HEADLINES, *_NO_BEARING}
    but |= {f"ship.{symbol}" for symbol in getattr(ship, "symbols", ())}
    if not config.link.emulated:
        but.add("emulator")
    parts = {
        "ship": [ship.describe(), f"{ship.speed_kn:.3g} kn"],
        "gear": [_gear(config, but)],
        "link": _link(config),
        "clock": [clock_and_rate(config), _duration(config)],
    }
    for name, table in msgspec.structs.asdict(config).items():
        is_gear = isinstance(table, ActuatorSettings)
        if isinstance(table, msgspec.Struct) and not is_gear and name not in but:
            parts.setdefault(name, []).extend(_differences(table, name, but))
    parts["seed"] = [str(config.seed)] if config.seed and "seed" not in but else []
    return {name: ", ".join(filter(None, words)) for name, words in parts.items() if words}


def _gear(config: Config, but: Collection[str]) -> str:
    gears = []
    for name, actuator in config.actuators().items():
        if name in THRUSTER_CHANNELS:
            if isinstance(actuator, ThrusterSettings):  # its words cover the azimuth
                rest = _differences(actuator, name, {f"{name}.kind", f"{name}.number"})
                gears.append(", ".join([f"{name} ({actuator.kind})", *rest]))
            continue
        if name == "rudder":  # a motor's channel is no angle, but its rudder has stops too
            limit, unit, rate = config.rudder.limit_deg, "deg", config.rudder.rate_deg_s
            words = [f"{rate:g}°/s" if rate else "no rate limit"]
        else:
            limit, unit, words = actuator.channel(name).limit, actuator.channel(name).unit, []
        words.insert(0, f"{name} ±{limit:,.10g}{UNITS[unit]}")
        words += _differences(actuator, name, {*but, f"{name}.limit_{unit}"})
        gears.append(", ".join(words))
    return "; ".join(gears)


def _link(config: Config) -> list[str]:
    link = config.link
    peer = f"on {link.port}"
    if link.command:
        program = textwrap.shorten(command_line(link.command), 80, placeholder=" …")
        peer = f"to the program {program}" + (f" {peer}" if link.port != LOOPBACK else "")
    elif link.emulated:
        peer = "on the loopback"
    return [
        f"{link.protocol} {peer}",
        f"{link.line_baud} baud" if link.line_baud else "",
        f"orders on {link.order_port}" if link.order_port and not link.emulated else "",
    ]


def clock_name(config: Config) -> str:
    return "lockstep" if config.loop.lockstep else "real time"


def clock_and_rate(config: Config) -> str:
    return f"{clock_name(config)}, {config.loop.rate_hz:g} Hz"


def _duration(config: Config) -> str:
    loop = config.loop
    duration = f"{loop.duration_s:g} s" if loop.duration_s else "until ended"
    if len(loop.possible_ends) > 1:
        duration += f" (may run on to {loop.max_duration_s:g} s)"
    return duration


@cache
def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("pyserial", "pymodbus", "numpy")}
    return {"hil-bench": VERSION} | packages | {"python": platform.python_version()}


def host() -> dict[str, str]:
    return {
        "name": platform.node(),
        "system": f"{platform.system()} {platform.release()}",
        "machine": platform.machine(),
        "cores": str(os.cpu_count()),
    }


def _differences(table: msgspec.Struct, key: str, but: Collection[str] = ()) -> Iterator[str]:
    """The settings that differ from their defaults, in words. `key` is the table's own."""
    for field in _fields(type(table)):
        default = field.default
        if field.default_factory is not msgspec.NODEFAULT:
            default = field.default_factory()
        yield from _difference(key, field.encode_name, getattr(table, field.name), default, but)


def _difference(
    parent: str, name: str, value: Any, default: Any, but: Collection[str]
) -> Iterator[str]:
    key = f"{parent}.{name}"
    if key in but or value == default:
        return
    if isinstance(value, msgspec.Struct):
        inner = list(_differences(value, key, but))
    elif isinstance(value, Mapping) and value:
        usual = default if isinstance(default, Mapping) else {}
        inner = [w for k, v in value.items() for w in _difference(key, k, v, usual.get(k), but)]
    else:
        yield _in_words(name, value)
        return
    if inner:
        yield f"{name.replace('_', ' ')} ({', '.join(inner)})"


def _in_words(name: str, value: Any) -> str:
    """`delay_s` becomes "delay 0.5 s". A symbol such as `Y_v` stays as it is."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        if match := _WORDS_AND_UNIT.fullmatch(name):
            return f"{match[1].replace('_', ' ')} {decimal(value, 6)}{UNITS.get(match[2], '')}"
        return f"{name} {decimal(value, 6)}"
    text = inline(msgspec.to_builtins(value))
    if isinstance(value, list) and len(text) > MAX_LIST_CHARACTERS:
        text = f"{text[:MAX_LIST_CHARACTERS]} … ({len(value)} in all)"
    return f"{name} = {text}"
