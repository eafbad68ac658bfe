"""POSIX terminals, read and written straight on the descriptor. Import this only on POSIX."""

import fcntl
import os
import select
import sys
import termios
import tty
from array import array
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from hil.base.errors import PortError
from hil.link.ports.interface import Stream, wait_until
from hil.link.settings import LinkSettings

if TYPE_CHECKING:
    from serial import Serial


class Terminal(Stream):
    def __init__(self, address: str, descriptor: int, release: Callable[[], None]) -> None:
        read, write = partial(os.read, descriptor), partial(os.write, descriptor)
        super().__init__(address, descriptor, read, write)
        self._release, self._is_open = release, True
        self._unread = array("i", [0])
        os.set_blocking(descriptor, False)

    def is_silent(self) -> bool:
        """Linux's `select` and `read` sleep while bytes are on their way through the kernel, even
        with no time-out. On other systems this count may be of the other direction."""
        if sys.platform != "linux":
            return False
        try:
            fcntl.ioctl(self._descriptor, termios.FIONREAD, self._unread)
        except OSError:  # `read` will report it
            return False
        return not self._unread[0]

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self.drain()
            with suppress(OSError):
                self._release()


class SerialTerminal(Terminal):
    """A serial device that pyserial has opened and configured."""

    def __init__(self, address: str, line: "Serial", tune: Callable[[LinkSettings], None]) -> None:
        super().__init__(address, line.fileno(), line.close)
        self._line, self._tune = line, tune

    def retune(self, settings: LinkSettings) -> None:
        self.drain()
        self._tune(settings)

    def drain(self) -> None:
        with suppress(OSError, termios.error):
            wait_until(lambda: not self._line.out_waiting, 2.0)
            if self._line.out_waiting:
                self._line.reset_output_buffer()  # or closing waits for up to 30 s


class PseudoTerminal(Terminal):
    """The master of a new raw pseudo-terminal. The peer opens `address` as a serial device."""

    def __init__(self) -> None:
        try:
            # The slave stays open here, or the master would hang up whenever no peer has it.
            master, self._slave = os.openpty()
        except OSError as error:
            raise PortError(
                f"No pseudo-terminal could be made ({error.strerror}). "
                "Set the environment variable HIL_PORTABLE=1 to use a socket."
            ) from error
        tty.setraw(self._slave)
        super().__init__(os.ttyname(self._slave), master, self._close_both_ends)

    def drain(self) -> None:
        """Give the peer a moment to read what was written, which a hang-up would discard."""
        wait_until(lambda: not select.select([self._slave], [], [], 0)[0], 0.2)

    def discard_output(self) -> None:
        termios.tcflush(self._slave, termios.TCIFLUSH)

    def _close_both_ends(self) -> None:
        os.close(self._descriptor)
        os.close(self._slave)
