import contextlib
import signal

import click

from hil.base.text import printable
from hil.cli import options
from hil.link.ports.opening import open_device_port
from hil.trial.emulator import emulate
from hil.trial.load import load_config


@click.command()
@options.configs
@options.port
@options.sets
def command(configs: tuple[str, ...], port: str | None, sets: tuple[str, ...]) -> None:
    """Run the built-in autopilot alone, on the device's end of a port, until Ctrl-C.

    With no port it makes one, and prints it for `hil run --port`. Give it the same ship and
    protocol as the trial.

    \b
    Example:
      hil emulate modbus-tcp --port tcp://127.0.0.1:5020
    """
    config = load_config(*configs, port=port, sets=sets)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.closing(open_device_port(config.link)) as device:
        click.echo(
            f"Emulating an autopilot ({config.link.protocol}) on {printable(device.address)}"
        )
        with contextlib.suppress(KeyboardInterrupt):
            emulate(config, device)
