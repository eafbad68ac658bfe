"""Ports move bytes without blocking. A new kind is a module, and a branch in `opening`."""

from hil.link.ports.address import check_address
from hil.link.ports.command import check_command, reset_board
from hil.link.ports.interface import Port, PortAbsent
from hil.link.ports.opening import open_bench_port, open_device_port

__all__ = [
    "Port",
    "PortAbsent",
    "check_address",
    "check_command",
    "open_bench_port",
    "open_device_port",
    "reset_board",
]
