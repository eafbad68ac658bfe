"""Builds of the reference firmware, in a folder that goes when the test process ends."""

import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import require_tool

FIRMWARE = Path(__file__).parents[2] / "firmware_stub"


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
