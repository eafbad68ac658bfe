"""What a trial's record says of its set-up, and of the computer that ran it."""

import contextlib
import hashlib
import os
import platform
import shlex
import shutil
import textwrap
from importlib.metadata import version

from hil.config.model import Config


def setup(config: Config) -> dict[str, str]:
    loop = config.loop
    duration = f"{loop.duration_s:g} s" if loop.duration_s else "until ended"
    return {
        "ship": f"{config.ship.describe()}, {config.ship.speed_kn:.3g} kn",
        "gear": _gear(config),
        "link": _link(config),
        "clock": f"{'lockstep' if loop.lockstep else 'real time'}, {loop.rate_hz:g} Hz, {duration}",
    }


def _gear(config: Config) -> str:
    units = {"deg": "°", "n": " N", "nm": " N·m"}
    rudder, channels = config.rudder, [each for each in config.channels() if each.name != "rudder"]
    others = [f"{each.name} ±{each.limit:,.10g}{units[each.unit]}" for each in channels]
    if "rudder" not in config.ship.channels():
        return ", ".join(others)
    words = [
        f"rudder ±{rudder.limit_deg:g}°",
        f"{rudder.rate_deg_s:g}°/s" if rudder.rate_deg_s else "no rate limit",
        f"lag {rudder.lag_s:g} s" if rudder.lag_s else "",
        f"{rudder.drive} drive" if rudder.drive != "angle" else "",
    ]
    return ", ".join(filter(None, words + others))


def _link(config: Config) -> str:
    link = config.link
    peer = f"on {link.port}"
    if link.command:
        peer = f"to the program {textwrap.shorten(shlex.join(link.command), 80, placeholder=' …')}"
    elif link.emulated:
        peer = "on the loopback"
    words = [
        f"{link.protocol} {peer}",
        f"{link.line_baud} baud" if link.line_baud else "",
        f"orders on {link.order_port}" if link.order_port and not link.emulated else "",
    ]
    return ", ".join(filter(None, words))


def programs(config: Config) -> dict[str, str]:
    """The SHA-256 of each file that `link.command` names."""
    hashes = {}
    for index, word in enumerate(config.link.command):
        path = (shutil.which(word) if index == 0 else None) or word
        with contextlib.suppress(OSError):
            if os.path.isfile(path):
                with open(path, "rb") as file:
                    hashes[word] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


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
