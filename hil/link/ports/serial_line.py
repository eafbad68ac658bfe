"""Find, open and configure a serial device, and say why when that fails."""

import os
import re
import socket
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import serial

from hil.base import system
from hil.base.errors import PortError
from hil.link.keys import DEFAULT_BAUD
from hil.link.ports.address import is_portable
from hil.link.ports.interface import Port, PortAbsent
from hil.link.ports.serial_errors import explain, is_refused, is_timeout
from hil.link.ports.tcp import SEND_BUFFER
from hil.link.ports.threaded import ThreadedPort
from hil.link.settings import LinkSettings

if TYPE_CHECKING:
    from serial.tools.list_ports_common import ListPortInfo

_PARITIES = {"none": serial.PARITY_NONE, "even": serial.PARITY_EVEN, "odd": serial.PARITY_ODD}
_RESET_PULSE_S = 0.1
_BUSY_TIMEOUT_S = 2.0
# USB IDs of boards whose own processor is the USB device, so that no DTR wire leads to its reset:
# Arduino's and Seeed's, the Uno R4 Minima and the Due's native port, Raspberry Pi, Adafruit,
# SparkFun, Teensy and STM32.
_NATIVE_USB = re.compile(
    "(2341|2a03|2886):8...|2341:(0069|003e)|(2e8a|239a|1b4f):....|16c0:0483|0483:5740"
)


class ThreadedSerial(ThreadedPort):
    """For systems that cannot `select` on a serial port."""

    _DRAIN_S = 2.0

    def __init__(self, address: str, line: serial.Serial) -> None:
        self._line = line
        super().__init__(address, line.close, (OSError,))
        self._far.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER)

    def retune(self, settings: LinkSettings) -> None:
        tune(self._line, settings)

    def _read_from_device(self) -> None:
        while self._open:
            try:
                if data := self._line.read(self._line.in_waiting or 1):
                    self._far.sendall(data)
            except serial.SerialException as error:
                if not is_timeout(error):
                    raise

    def _write_to_device(self) -> None:
        while self._open and (data := self._far.recv(SEND_BUFFER)):
            self._line.write(data)

    def _interrupt(self) -> None:
        self._line.cancel_write()
        self._line.cancel_read()


def serial_devices() -> list["ListPortInfo"]:
    try:
        from serial.tools.list_ports import comports
    except (ImportError, AttributeError):  # pyserial cannot list ports here, as in Wine 8
        return []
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
        raise PortError(f"{address} matches {' and '.join(found)}: name one of those instead.")
    return found[0]


def usb_device(path: str) -> "ListPortInfo | None":
    on_usb = (each for each in serial_devices() if each.vid is not None)
    return next((each for each in on_usb if _real_name(each.device) == _real_name(path)), None)


def usb_id(device: "ListPortInfo") -> str:
    return f"{device.vid:04x}:{device.pid:04x}"


def _real_name(path: str) -> str:
    r"""The same for a link in /dev/serial, `\\.\com10` and `COM10`, and macOS's tty. and cu."""
    if system.WINDOWS:  # `realpath` would open the device, and that resets many boards
        return path.upper().removeprefix("\\\\.\\")
    return os.path.realpath(path).replace("/dev/tty.", "/dev/cu.")


def is_pseudo_terminal(path: str) -> bool:
    return bool(re.fullmatch(r"/dev/(pts/|ttys)\d+", _real_name(path)))  # Linux, macOS


def tune(line: serial.Serial, settings: LinkSettings) -> None:
    baud = settings.baud or DEFAULT_BAUD
    try:
        line.baudrate, line.stopbits = baud, settings.stop_bits
        if not is_pseudo_terminal(str(line.port)):  # which has no parity, and refuses it
            line.parity = _PARITIES[settings.parity]
    except Exception as error:  # termios.error is neither an OSError nor on every system
        raise explain(error, str(line.port), baud) from error


def open_serial(address: str, settings: LinkSettings, reset: bool = False) -> Port:
    path = device_path(address)
    line = _configured(path, settings)
    if reset:
        _check_dtr_resets(path)
    _open(line)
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


def _open(line: serial.Serial) -> None:
    """A port that has just appeared, or just been closed, may be refused for a moment."""
    deadline = time.monotonic() + _BUSY_TIMEOUT_S
    while True:
        try:
            return line.open()  # this also drops stale input
        except Exception as error:
            if not is_refused(error) or time.monotonic() > deadline:
                raise explain(error, str(line.port), line.baudrate) from error
        time.sleep(0.05)


def _check_dtr_resets(path: str) -> None:
    """Otherwise the trial would start on whatever state the last one left in the board."""
    if (device := usb_device(path)) and _NATIVE_USB.fullmatch(usb_id(device)):
        raise PortError(
            f"{path} is a board with native USB ({usb_id(device)}), which DTR does not reset. "
            'Give link.reset a program that does, such as an upload tool, or set it to "none".'
        )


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
