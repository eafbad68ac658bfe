"""A serial port for systems that cannot `select` on one: two threads carry it to a socket."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from serial import Serial

from hil.link.ports.serial_line import tune
from hil.link.ports.tcp import SEND_BUFFER, Connection
from hil.link.settings import LinkSettings


class ThreadedSerial(Connection):
    def __init__(self, address: str, line: Serial) -> None:
        near, self._far = socket.socketpair()
        for end in (near, self._far):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER)
        super().__init__(address, near)
        self._line = line
        self._stopped = False
        self._reader = self._start(self._carry_in)
        self._writer = self._start(self._carry_out)

    def retune(self, settings: LinkSettings) -> None:
        tune(self._line, settings)

    def close(self) -> None:
        if self._stopped:
            return
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)
        self._writer.join(2.0)
        self._stopped = True
        self.socket.close()
        self._line.cancel_write()
        self._line.cancel_read()
        self._writer.join(1.0)
        self._reader.join(1.0)
        self._far.close()
        with suppress(OSError):
            self._line.close()

    def _start(self, carry: Callable[[], None]) -> threading.Thread:
        def run() -> None:
            try:
                carry()
            except OSError:
                with suppress(OSError):
                    self._far.shutdown(socket.SHUT_RDWR)  # the near end reads that as the loss

        thread = threading.Thread(target=run, name=self.address, daemon=True)
        thread.start()
        return thread

    def _carry_in(self) -> None:
        while not self._stopped:
            if data := self._line.read(self._line.in_waiting or 1):
                self._far.sendall(data)

    def _carry_out(self) -> None:
        while not self._stopped and (data := self._far.recv(SEND_BUFFER)):
            self._line.write(data)
