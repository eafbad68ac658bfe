"""A port for a device that cannot be waited on: two threads carry its bytes to a socket."""

import socket
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

from hil.base.system import socket_pair
from hil.link.ports.tcp import TcpConnection


class ThreadedPort(TcpConnection):
    _DRAIN_S = 0.0  # how long closing waits for a device that takes no more

    def __init__(
        self, address: str, release: Callable[[], None], errors: tuple[type[Exception], ...]
    ) -> None:
        """`release` closes the device, and `errors` are those that mean that it is lost."""
        near, self._far = socket_pair()
        super().__init__(address, near)
        self._release, self._errors, self._open, self._error_text = release, errors, True, ""
        self._reader, self._writer = (
            self._start(self._read_from_device),
            self._start(self._write_to_device),
        )

    @abstractmethod
    def _read_from_device(self) -> None:
        """From the device to `_far`, while `_open`."""

    @abstractmethod
    def _write_to_device(self) -> None:
        """From `_far` to the device, until that socket ends."""

    def _interrupt(self) -> None:
        """Make the threads' calls to the device return."""

    def close(self) -> None:
        if not self._open:
            return
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)
        self._writer.join(self._DRAIN_S)
        self._open = False
        self._interrupt()
        self._writer.join(1.0)
        self.socket.close()
        self._reader.join(1.0)
        self._far.close()
        with suppress(*self._errors):
            self._release()

    def _start(self, carry: Callable[[], None]) -> Thread:
        def run() -> None:
            try:
                carry()
            except self._errors as error:
                self._error_text = str(error)
                with suppress(OSError):
                    self._far.shutdown(socket.SHUT_RDWR)  # the near end reads that as the loss

        thread = Thread(target=run, name=self.address, daemon=True)
        thread.start()
        return thread
