"""What a trial's record says of its set-up, and of the computer that ran it."""

import os
import platform
import shlex
import textwrap
from collections.abc import Collection
from functools import cache
from importlib.metadata import version

import msgspec

from hil.config.model import Config
from hil.link.settings import LOOPBACK
from hil.plant.gear import ActuatorSettings
from hil.trial.programs import hashes
from hil.trial.setting_words import UNITS, differences

# Any other setting is stated if it differs from its default, so a new one needs no line here.
_IN_HEADLINES = (
    *("ship.model", "ship.speed_kn", "rudder.limit_deg", "rudder.rate_deg_s"),
    *("link.protocol", "link.port", "link.command", "link.baud", "link.order_port"),
    *("loop.clock", "loop.rate_hz", "loop.duration_s", "loop.max_duration_s"),
)
_NO_BEARING = ("ship.source", "output", "report")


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
            parts.setdefault(name, []).extend(differences(table, name, but))
    parts["seed"] = [str(config.seed)] if config.seed and "seed" not in but else []
    return {name: ", ".join(filter(None, words)) for name, words in parts.items() if words}


def _gear(config: Config, but: Collection[str]) -> str:
    gears = []
    for name, actuator in config.actuators().items():
        if name == "rudder":  # a motor's channel is no angle, but its rudder has stops too
            limit, unit, rate = config.rudder.limit_deg, "deg", config.rudder.rate_deg_s
            words = [f"{rate:g}°/s" if rate else "no rate limit"]
        else:
            limit, unit, words = actuator.channel(name).limit, actuator.channel(name).unit, []
        words.insert(0, f"{name} ±{limit:,.10g}{UNITS[unit]}")
        words += differences(actuator, name, {*but, f"{name}.limit_{unit}"})
        gears.append(", ".join(words))
    return "; ".join(gears)


def _link(config: Config) -> list[str]:
    link = config.link
    peer = f"on {link.port}"
    if link.command:
        program = textwrap.shorten(shlex.join(link.command), 80, placeholder=" …")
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


def programs(config: Config) -> dict[str, str]:
    return hashes(config.link.command)


@cache
def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("hil-bench", "pyserial", "pymodbus", "numpy")}
    return packages | {"python": platform.python_version()}


def host() -> dict[str, str]:
    return {
        "name": platform.node(),
        "system": f"{platform.system()} {platform.release()}",
        "machine": platform.machine(),
        "cores": str(os.cpu_count()),
    }
