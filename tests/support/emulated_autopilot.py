"""The emulator as a program under test, on any protocol: `emulated_autopilot.py PORT JSON`."""

import json
import sys
import time

from msgspec.structs import replace

from hil.emulator.serve import serve
from hil.link.ports.opening import open_device_port
from hil.trial.build import link_context
from hil.trial.emulator import build_emulator
from hil.trial.load import load_config


def command(layers, port="{port}", **options):
    return [sys.executable, __file__, port, json.dumps({"layers": layers, **options})]


def main(address, layers, own_clock=False, boot_s=0, read_s=0):
    config = load_config(*layers)
    law = build_emulator(config)

    def autopilot(state):
        time.sleep(read_s)
        return law(replace(state, time=time.monotonic()) if own_clock else state)

    side = config.link.device_side(link_context(config), autopilot)
    port = open_device_port(config.link, address=address)
    time.sleep(boot_s)
    serve(side, port, (), None)


if __name__ == "__main__":
    main(sys.argv[1], **json.loads(sys.argv[2]))
