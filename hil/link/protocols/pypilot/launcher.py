"""A script for pypilot's own Python. It runs pypilot with the bench's IMU, and keeps it away from
the network, from devices, and from another pypilot. It imports nothing of `hil`.

The arguments are the home folder, the motor controller's terminal, the descriptor of a datagram
socket to the adapter, and then pypilot's script with its own arguments.
"""

from __future__ import annotations

import errno
import math
import multiprocessing
import os
import runpy
import socket
import struct
import sys
import time
import traceback
from contextlib import suppress
from types import SimpleNamespace
from typing import Any
from unittest.mock import MagicMock

IMU_SAMPLE = struct.Struct("6d")  # roll, pitch and heading, then their rates, in radians
IMU_TIMEOUT_S = 1.0
CONTROL_PORT = 23322

_NETWORK_CALLS = ("connect", "sendto", "getaddrinfo", "gethostbyname")
_HARMLESS_DEVICES = ("/dev/null", "/dev/urandom", "/dev/shm/")


class Imu:
    """What pypilot uses of the class `RTIMU.RTIMU`."""

    def __init__(self, adapter: socket.socket) -> None:
        self._adapter, self._sample, self._sampled_at = adapter, (math.nan,) * 6, -math.inf

    def open(self, settings: Any) -> Imu:
        settings.IMUType = 1  # any but 0, which is none
        return self

    def IMURead(self) -> bool:
        with suppress(BlockingIOError):
            while True:
                self._sample = IMU_SAMPLE.unpack(self._adapter.recv(IMU_SAMPLE.size))
                self._sampled_at = time.monotonic()
        is_fresh = time.monotonic() < self._sampled_at + IMU_TIMEOUT_S
        return is_fresh and not math.isnan(sum(self._sample))

    def getIMUData(self) -> dict[str, tuple[float, ...]]:
        roll, pitch, heading = self._sample[:3]
        (cr, sr), (cp, sp), (ch, sh) = (
            (math.cos(angle / 2), math.sin(angle / 2)) for angle in (roll, pitch, heading)
        )
        level = math.cos(pitch)
        return {
            "fusionQPose": (
                cr * cp * ch + sr * sp * sh,
                sr * cp * ch - cr * sp * sh,
                cr * sp * ch + sr * cp * sh,
                cr * cp * sh - sr * sp * ch,
            ),
            "gyro": self._sample[3:],
            "accel": (-math.sin(pitch), level * math.sin(roll), level * math.cos(roll)),
            "compass": (20 * math.cos(heading), -20 * math.sin(heading), 40.0),  # in µT
        }

    def getAccelResiduals(self) -> tuple[float, ...]:
        return 0.0, 0.0, 0.0

    def IMUName(self) -> str:
        return "hil-bench"

    def __getattr__(self, name: str) -> Any:
        """The rest starts and tunes a real chip."""
        return lambda *_: True


def listen_on_loopback(adapter: socket.socket) -> None:
    """Each server gets a free port. The adapter is told that of the control server."""
    bind = socket.socket.bind

    def bind_to_free_port(self: socket.socket, address: Any) -> None:
        if self.family not in (socket.AF_INET, socket.AF_INET6):
            return bind(self, address)
        bind(self, ("127.0.0.1" if self.family == socket.AF_INET else "::1", 0))
        if address[1] == CONTROL_PORT:
            port = self.getsockname()[1]
            print(f"pypilot takes clients on 127.0.0.1:{port}", file=sys.stderr, flush=True)
            adapter.send(b"%d" % port)

    socket.socket.bind = bind_to_free_port  # type: ignore[method-assign, assignment]


def refuse_hosts_and_devices(home: str, terminal: str) -> None:
    """Among them are gpsd, Signal K, serial ports and the computer's watchdog."""
    refused = {f"socket.{name}" for name in _NETWORK_CALLS}

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in refused:
            raise ConnectionRefusedError(errno.ECONNREFUSED, "hil-bench allows no connections")
        if event == "open" and not isinstance(arguments[0], int):
            path = os.path.realpath(os.fsdecode(arguments[0]))
            is_allowed = path == terminal or path.startswith((home, *_HARMLESS_DEVICES))
            if path.startswith("/dev/") and not is_allowed:
                raise PermissionError(errno.EACCES, "hil-bench allows no devices", path)

    sys.addaudithook(audit)


def run_only_scheduling_commands() -> None:
    """Without sudo, which might ask for a password."""
    system = os.system

    def run(command: str) -> int:
        command = command.removeprefix("sudo ")
        return system(command) if command.startswith(("chrt ", "renice ")) else 1

    os.system = run  # type: ignore[assignment]


def main() -> None:
    home, terminal, descriptor, *sys.argv = sys.argv[1:]
    script = sys.argv[0] = os.path.abspath(sys.argv[0])
    adapter = socket.socket(fileno=int(descriptor))
    adapter.setblocking(False)
    # Only now, because Python has looked for the user's packages in the real home.
    os.environ["HOME"] = home
    for name in [name for name in os.environ if name.startswith("PYPILOT_")]:
        del os.environ[name]
    sys.path[:] = [os.path.dirname(script), *map(os.path.abspath, sys.path)]
    os.chdir(home)
    stand_ins: dict[str, Any] = {
        "RTIMU": SimpleNamespace(Settings=lambda _: SimpleNamespace(), RTIMU=Imu(adapter).open),
        "zeroconf": MagicMock(),
    }
    del stand_ins["zeroconf"].IPVersion  # or its log would say that it announces itself
    sys.modules.update(stand_ins)
    multiprocessing.set_start_method("fork")  # so that all of this holds in its other processes
    listen_on_loopback(adapter)
    refuse_hosts_and_devices(home, terminal)
    run_only_scheduling_commands()
    try:
        runpy.run_path(script, run_name="__main__")
    except Exception:  # end at once, so that the cause is the last output
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(1)


if __name__ == "__main__":
    sys.path[:] = [each for each in sys.path if each != os.path.dirname(os.path.realpath(__file__))]
    main()
