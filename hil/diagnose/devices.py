"""`hil ports`: the serial ports of this computer, without opening any."""

import os
from collections import Counter

from msgspec import Struct

from hil.link.ports.serial_line import serial_devices


class SerialPort(Struct, kw_only=True):
    device: str
    name: str  # for `--port`: by serial number where that is unique, as it survives replugging
    usb_id: str | None
    serial_number: str | None
    description: str
    permitted: bool


def list_ports() -> list[SerialPort]:
    """USB ports come first, since a board is usually one of them."""
    devices = sorted(serial_devices(), key=lambda device: device.vid is None)
    shared = Counter((device.serial_number or "").lower() for device in devices)
    ports = []
    for device in devices:
        number = device.serial_number
        maker_and_product = " ".join(filter(None, (device.manufacturer, device.product)))
        ports.append(
            SerialPort(
                device=device.device,
                name=f"usb:{number}" if number and shared[number.lower()] == 1 else device.device,
                usb_id=None if device.vid is None else f"{device.vid:04x}:{device.pid:04x}",
                serial_number=number,
                description=maker_and_product or device.description.removeprefix("n/a"),
                permitted=os.name != "posix" or os.access(device.device, os.R_OK | os.W_OK),
            )
        )
    return ports
