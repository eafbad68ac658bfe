"""A home folder of pypilot's own, with a copy of its owner's settings."""

import json
import shutil
from pathlib import Path

from hil.link.protocols.pypilot.controller import RUDDER_SCALE_DEG

SETTINGS_FILE = "pypilot.conf"
_ALSO_COPIED = ("servocalibration", "fuzzy.json")
_BAUD = 38400

# These describe one boat's sensors and network, and the bench has others.
_OVERRIDDEN = {
    "ap.mode": "compass",
    "imu.alignmentQ": [1, 0, 0, 0],
    "imu.heading_offset": 0,
    "imu.accel.calibration.locked": True,
    "imu.compass.calibration.locked": True,
    "rudder.offset": 0,
    "rudder.scale": RUDDER_SCALE_DEG,
    "rudder.nonlinearity": 0,
    "nmea.client": "",
    "signalk.enabled": False,
}


def settings_file(given: str) -> Path:
    """The file itself may be named, or its folder."""
    path = Path(given).expanduser()
    return path / SETTINGS_FILE if path.is_dir() else path


def make_home(home: Path, terminal: str, owners_settings: str) -> None:
    folder = home / ".pypilot"
    folder.mkdir()
    lines = [f"{name}={json.dumps(value)}" for name, value in _OVERRIDDEN.items()]
    if owners_settings:
        source = settings_file(owners_settings)
        for line in source.read_text("utf-8-sig", "replace").splitlines():
            name, _, value = (part.strip() for part in line.partition("="))
            if name == "servo.gain":  # its sign says only which way round the motor is wired
                value = value.removeprefix("-")
            if value and name not in _OVERRIDDEN:
                lines.append(f"{name}={value}")
        for name in _ALSO_COPIED:
            if source.with_name(name).is_file():
                shutil.copyfile(source.with_name(name), folder / name)
    (folder / SETTINGS_FILE).write_text("\n".join([*lines, ""]), "utf-8")
    (folder / "serial_ports").write_text(f"{terminal}\n")
    (folder / "servodevice").write_text(f"{json.dumps([terminal, _BAUD])}\n")
