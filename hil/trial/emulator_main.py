"""The emulator's process. It gets the config, answers with its port, and ends with its parent."""

import contextlib
import gc
from collections.abc import Sequence

from hil.base import system
from hil.base.errors import PortError
from hil.base.pipe import Pipe
from hil.config.model import Config
from hil.emulator.serve import serve
from hil.link.ports import Port, open_device_port
from hil.link.settings import LOOPBACK


def emulate(config: Config, port: Port, until: Sequence[int] = ()) -> None:
    link, byte_s = config.link, None
    paced = link.port == LOOPBACK and not config.loop.lockstep  # where it would only cost time
    if paced and link.line_baud and link.order_line_baud:
        byte_s = link.character_bits / link.line_baud, link.character_bits / link.order_line_baud
    side = link.device_side(config.context(), config.pilot())
    gc.freeze()
    system.wake_promptly()
    serve(side, port, until, byte_s)


def main() -> None:
    pipe = Pipe(system.parent_socket())
    for config in pipe.wait():
        # If the port goes, the bench sees that too, and says so.
        with (
            contextlib.suppress(PortError),
            contextlib.closing(open_device_port(config.link)) as port,
        ):
            pipe.send(port.address)
            emulate(config, port, until=[pipe.fileno()])


if __name__ == "__main__":
    main()
