"""The USB IDs and serial number behind a port's name."""

import os
from contextlib import suppress

from hil.base.errors import PortError
from hil.link.keys import kind_of

USB_KEYS = ("usb_id", "usb_serial_number")


def usb_identity(port: str) -> dict[str, str]:
    """Empty for a port that is absent, or not on USB. The port is not opened."""
    if kind_of(port) != "serial":
        return {}
    from hil.link.ports import serial_line

    with suppress(PortError):
        wanted = _plain_name(serial_line.device_path(port))
        for device in serial_line.serial_devices():
            if device.vid is not None and _plain_name(device.device) == wanted:
                found = f"{device.vid:04x}:{device.pid:04x}", device.serial_number
                return {key: text for key, text in zip(USB_KEYS, found, strict=True) if text}
    return {}


def _plain_name(path: str) -> str:
    r"""The same for a link in /dev/serial, `\\.\com10` and `COM10`, and macOS's tty. and cu."""
    if os.name == "nt":
        return path.upper().removeprefix("\\\\.\\")
    return os.path.realpath(path).replace("/dev/tty.", "/dev/cu.")
