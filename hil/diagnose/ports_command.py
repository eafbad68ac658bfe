"""`hil ports`: the serial ports of this computer, without opening any."""

import os
from collections import Counter

import click
from msgspec import Struct

from hil.base.json_text import json_text
from hil.cli import options
from hil.link.ports.serial_line import serial_devices, usb_id
from hil.report.terminal import console, print_table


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
                usb_id=None if device.vid is None else usb_id(device),
                serial_number=number,
                description=maker_and_product or device.description.removeprefix("n/a"),
                permitted=os.name != "posix" or os.access(device.device, os.R_OK | os.W_OK),
            )
        )
    return ports


@click.command()
@options.as_json
def command(as_json: bool) -> None:
    """List serial ports, with their USB IDs and the name to give as --port.

    \b
    Example:
      hil ports
    """
    ports = list_ports()
    if as_json:
        click.echo(json_text(ports), nl=False)
        return
    if ports:
        headings = ("device", "USB ID", "--port", "description")
        print_table(console(), headings, map(_row, ports), left=len(headings))
    if not any(port.usb_id for port in ports):
        click.echo("No USB serial port was found. Is the board plugged in, with a data cable?")
    if any(port.usb_id and not port.permitted for port in ports):
        click.echo("For permission: `sudo usermod -aG dialout $USER`, then log in again.")


def _row(port: SerialPort) -> list[str]:
    description = port.description + ("" if port.permitted else " (no permission)")
    return [port.device, port.usb_id or "", port.name, description.strip()]
