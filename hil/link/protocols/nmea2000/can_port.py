"""A CAN bus as a `Port`. Few of python-can's buses can be waited on, or written to without
blocking, so two threads carry records between the bus and a socket."""

import socket
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

import can

from hil.base.errors import PortError
from hil.link.ports.interface import Port
from hil.link.ports.tcp import Connection
from hil.link.protocols.nmea2000.records import SIZE, Frame, FrameReader
from hil.link.protocols.nmea2000.settings import BIT_RATE

_PATIENCE_S = 0.05


def open_can_port(address: str) -> Port:
    """Open `can://INTERFACE/CHANNEL`, with the names that python-can uses."""
    interface, _, channel = address.partition("://")[2].partition("/")
    if not channel or interface.lower() not in can.VALID_INTERFACES:
        raise PortError(
            f"{address} is no CAN bus. Write can://INTERFACE/CHANNEL, such as "
            f"can://socketcan/can0. The interfaces are {', '.join(sorted(can.VALID_INTERFACES))}."
        )
    try:
        bus = can.Bus(
            int(channel) if channel.isdecimal() else channel,
            interface.lower(),
            bitrate=BIT_RATE,
            ignore_config=True,
        )
    except Exception as error:  # each maker's driver fails in a way of its own
        remedy = "Is the adapter plugged in, its driver installed, and the interface up?"
        raise PortError(f"The CAN bus {address} did not open ({error}). {remedy}") from error
    return CanPort(address, bus)


class CanPort(Connection):
    def __init__(self, address: str, bus: can.BusABC) -> None:
        near, self._far = socket.socketpair()
        super().__init__(address, near)
        self._bus, self._open, self._trouble = bus, True, ""
        self._threads = [
            Thread(target=self._carry, args=[way], daemon=True) for way in (self._out, self._in)
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        if not self._open:
            return
        self._open = False
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)
        self._threads[0].join(1.0)
        self.socket.close()
        self._threads[1].join(1.0)
        self._far.close()
        with suppress(can.CanError, OSError):
            self._bus.shutdown()

    def _lost(self) -> PortError:
        remedy = "Check the adapter and the terminators, and that the pilot has power."
        return PortError(f"The CAN bus {self.address} was lost ({self._trouble}). {remedy}")

    def _carry(self, way: Callable[[], None]) -> None:
        try:
            way()
        except (can.CanError, OSError, ValueError) as error:
            self._trouble = str(error)
            with suppress(OSError):
                self._far.shutdown(socket.SHUT_RDWR)

    def _in(self) -> None:
        while self._open:
            frame = self._bus.recv(_PATIENCE_S)
            if (
                frame
                and frame.is_extended_id
                and len(frame.data) <= 8
                and not (frame.is_error_frame or frame.is_remote_frame)
            ):
                self._far.sendall(Frame(frame.arbitration_id, bytes(frame.data)).record())

    def _out(self) -> None:
        reader = FrameReader()
        while data := self._far.recv(SIZE):
            for frame in reader.feed(data):
                self._send(can.Message(arbitration_id=frame.identifier, data=frame.data))

    def _send(self, message: can.Message) -> None:
        """A bus takes no frames while its queue is full, or while no other device is on it. Then
        the socket fills up, and the link counts the frames that it loses."""
        while True:
            try:
                return self._bus.send(message, _PATIENCE_S)
            except (can.CanOperationError, can.CanTimeoutError):
                if not self._open:
                    raise
                time.sleep(0.001)
