"""The USB IDs and serial number behind a port's name."""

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
        if device := serial_line.usb_device(serial_line.device_path(port)):
            found = serial_line.usb_id(device), device.serial_number
            return {key: text for key, text in zip(USB_KEYS, found, strict=True) if text}
    return {}
