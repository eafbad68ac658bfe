import click

from hil.base.json_text import json_text
from hil.cli import options
from hil.diagnose.devices import SerialPort, list_ports
from hil.report.terminal import console, print_table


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
