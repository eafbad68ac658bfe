"""A CAN bus as a `Port`. Few of python-can's buses can be waited on, or never block."""

import time

import can

from hil.base.errors import PortError
from hil.link.ports.can_frames import BIT_RATE, SIZE, CanFrame, CanFrameReader
from hil.link.ports.interface import Port
from hil.link.ports.threaded import ThreadedPort

_TIMEOUT_S = 0.05


def open_can_port(address: str) -> Port:
    """Open `can://INTERFACE/CHANNEL`, with the names that python-can uses."""
    interface, _, channel = address.partition("://")[2].partition("/")
    if not channel or interface.lower() not in can.VALID_INTERFACES:
        raise PortError(
            f"{address} is not a CAN address. Write can://INTERFACE/CHANNEL, such as "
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


class CanPort(ThreadedPort):
    def __init__(self, address: str, bus: can.BusABC) -> None:
        self._bus = bus
        super().__init__(address, bus.shutdown, (can.CanError, OSError, ValueError))

    def _lost(self) -> PortError:
        remedy = "Check the adapter and the terminators, and that the autopilot has power."
        return PortError(f"The CAN bus {self.address} was lost ({self._error_text}). {remedy}")

    def _read_from_device(self) -> None:
        while self._open:
            frame = self._bus.recv(_TIMEOUT_S)
            if (
                frame
                and frame.is_extended_id
                and len(frame.data) <= 8
                and not (frame.is_error_frame or frame.is_remote_frame)
            ):
                self._far.sendall(CanFrame(frame.arbitration_id, bytes(frame.data)).record())

    def _write_to_device(self) -> None:
        reader = CanFrameReader()
        while data := self._far.recv(SIZE):
            for frame in reader.feed(data):
                self._send(can.Message(arbitration_id=frame.identifier, data=frame.data))

    def _send(self, message: can.Message) -> None:
        """A bus takes no frames while its queue is full, or while no other device is on it. Then
        the socket fills up, and the link counts the frames that it loses."""
        while True:
            try:
                return self._bus.send(message, _TIMEOUT_S)
            except (can.CanOperationError, can.CanTimeoutError):
                if not self._open:
                    raise
                time.sleep(0.001)
