"""Builds of the reference firmware, in a folder that goes when the test process ends."""

import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import require_tool

FIRMWARE = Path(__file__).parents[2] / "firmware_stub"
MEGA_BOOTLOADER = (
    "/usr/share/arduino/hardware/arduino/avr/bootloaders/stk500v2/stk500boot_v2_mega2560.hex"
)


@cache
def _scratch():
    return TemporaryDirectory(prefix="hil-firmware-")


def make(*arguments):
    """Run the firmware's Makefile, which must succeed, and return what it printed."""
    command = [require_tool("make"), "-sC", FIRMWARE, f"BUILD={_scratch().name}", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def host_firmware():
    """The path of the host build: `autopilot [--kp X] [--ki X] [--kd X] [--limit X] [PORT]`."""
    require_tool("cc")
    make("host")
    return Path(_scratch().name, "autopilot")


@cache
def _built(target, product):
    require_tool("avr-gcc")
    require_tool("simavr")
    path = str(Path(_scratch().name, product))
    make(target or path)
    return path


def stand_in(board):
    """The .hex file of firmware_stub/tests/stand_in.ino, for `uno` or `mega`."""
    return _built("stand-ins", "stand_in.hex" if board == "uno" else "mega/stand_in.hex")


def on_virtual_board(firmware):
    """A `link.command`."""
    return [_built("board", "virtual-board"), str(firmware)]


def behind_bridge(firmware):
    """A `link.command`: the bridge in simavr, wired to a second emulated board."""
    return [_built("", "bridge-rig"), _built("bridge", "mega/bridge.hex"), firmware]


def virtual_mega(*extra_sources, bootloader=True):
    """A `link.command` for the sketch on a Mega 2560 in simavr."""
    require_tool("avr-gcc")
    require_tool("simavr")
    build = Path(_scratch().name, "-".join(["simavr", *extra_sources]))
    make(f"BUILD={build}", f"EXTRA_SOURCES={' '.join(extra_sources)}", "mega", "board")
    command = [str(build / "virtual-board"), str(build / "mega/autopilot.hex"), "--wall-clock"]
    return [*command, "--bootloader", MEGA_BOOTLOADER] if bootloader else command
