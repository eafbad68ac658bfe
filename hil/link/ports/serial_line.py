"""Find, open and configure a serial device, and say why when that fails."""

import errno
import os
import socket
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import serial

from hil.base.errors import PortError
from hil.base.text import printable
from hil.link.ports.address import is_portable
from hil.link.ports.interface import Port, PortAbsent
from hil.link.ports.tcp import SEND_BUFFER
from hil.link.ports.threaded import ThreadedPort
from hil.link.settings import DEFAULT_BAUD, LinkSettings

if TYPE_CHECKING:
    from serial.tools.list_ports_common import ListPortInfo

_PARITIES = {"none": serial.PARITY_NONE, "even": serial.PARITY_EVEN, "odd": serial.PARITY_ODD}
_RESET_PULSE_S = 0.1


class ThreadedSerial(ThreadedPort):
    """For systems that cannot `select` on a serial port."""

    _DRAIN_S = 2.0

    def __init__(self, address: str, line: serial.Serial) -> None:
        self._line = line
        super().__init__(address, line.close, (OSError,))
        self._far.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER)

    def retune(self, settings: LinkSettings) -> None:
        tune(self._line, settings)

    def _carry_in(self) -> None:
        while self._open:
            if data := self._line.read(self._line.in_waiting or 1):
                self._far.sendall(data)

    def _carry_out(self) -> None:
        while self._open and (data := self._far.recv(SEND_BUFFER)):
            self._line.write(data)

    def _interrupt(self) -> None:
        self._line.cancel_write()
        self._line.cancel_read()


def serial_devices() -> list["ListPortInfo"]:
    from serial.tools.list_ports import comports

    return sorted(comports())


def device_path(address: str) -> str:
    """The device that an address stands for. `usb:SERIAL_NUMBER` is looked up."""
    if not address.lower().startswith("usb:"):
        return os.path.expanduser(address)
    wanted = address[4:].lower()
    found = [d.device for d in serial_devices() if (d.serial_number or "").lower() == wanted]
    if not found:
        raise PortAbsent(
            f"No USB serial port has the serial number {address[4:]}: "
            "plug it in, or take a name from `hil ports`."
        )
    if len(found) > 1:
        raise PortError(f"{address} fits {' and '.join(found)}: name one of those instead.")
    return found[0]


def is_pseudo_terminal(path: str) -> bool:
    return os.path.realpath(path).startswith("/dev/pts/")


def tune(line: serial.Serial, settings: LinkSettings) -> None:
    baud = settings.baud or DEFAULT_BAUD
    try:
        line.baudrate, line.stopbits = baud, settings.stop_bits
        if not is_pseudo_terminal(str(line.port)):  # which has no parity, and refuses it
            line.parity = _PARITIES[settings.parity]
    except Exception as error:  # termios.error is neither an OSError nor on every system
        raise _explain(error, str(line.port), baud) from error


def open_serial(address: str, settings: LinkSettings, reset: bool = False) -> Port:
    path = device_path(address)
    line = _configured(path, settings)
    try:
        line.open()  # this also drops stale input
    except Exception as error:
        raise _explain(error, path, line.baudrate) from error
    with suppress(ValueError, AttributeError, NotImplementedError):  # only some Linux drivers
        line.set_low_latency_mode(True)
    if reset:
        _pulse_dtr(line)
    if is_portable():
        return ThreadedSerial(address, line)
    from hil.link.ports.terminal import SerialTerminal

    return SerialTerminal(address, line, partial(tune, line))


def _configured(path: str, settings: LinkSettings) -> serial.Serial:
    line = serial.Serial(exclusive=True)
    line.port = path
    tune(line, settings)
    if is_portable():
        line.timeout = 0.1
    else:
        line.inter_byte_timeout = 0  # VMIN = 1, so that an empty read can only mean a hang-up
    return line


def _pulse_dtr(line: serial.Serial) -> None:
    try:
        line.dtr = False
        time.sleep(_RESET_PULSE_S)
        line.reset_input_buffer()
        line.dtr = True
    except OSError as error:
        line.close()
        raise PortError(
            f'{line.port} has no DTR line to reset the board: set link.reset = "none", '
            "or give a program to run."
        ) from error


def _explain(error: Exception, path: str, baud: int) -> PortError:
    code = getattr(error, "errno", None)
    text = str(error)  # on Windows pyserial gives the cause only as text
    if code in (errno.ENOENT, errno.ENODEV, errno.ENXIO) or "FileNotFoundError" in text:
        return PortAbsent(f"The port {path} does not exist: plug it in, or see `hil ports`.")
    if code in (errno.EAGAIN, errno.EBUSY) or "PermissionError" in text:
        return PortError(
            f"The port {path} is busy: close the serial monitor, or the other trial, that has it."
        )
    if code in (errno.EACCES, errno.EPERM):
        return PortError(
            f"No permission to open {path}: join the group that owns it "
            "(usually `sudo usermod -aG dialout $USER`), then log in again."
        )
    if code == errno.EISDIR or "Could not configure port" in text:
        return PortError(f"{path} is not a serial device: take a name from `hil ports`.")
    return PortError(
        f"The port {path} could not be set up at {baud} baud ({printable(text)}): "
        "check the cable, link.baud, link.parity and link.stop_bits."
    )
