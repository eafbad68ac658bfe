"""What terminals and connected sockets share."""

from collections.abc import Callable

from hil.base.errors import PortError
from hil.link.ports.interface import Port


class Stream(Port):
    """A non-blocking descriptor with one peer, whose going is the end of the port."""

    def __init__(
        self,
        address: str,
        descriptor: int,
        receive: Callable[[int], bytes],
        send: Callable[[bytes], int],
    ) -> None:
        self.address = address
        self._descriptor, self._read_some, self._write_some = descriptor, receive, send

    def waitables(self) -> list[int]:
        return [self._descriptor]

    def read(self, limit: int) -> bytes:
        try:
            data = self._read_some(limit)
        except BlockingIOError:
            return b""
        except OSError as error:
            raise self._lost() from error
        if not data:
            raise self._lost()
        return data

    def write(self, data: bytes) -> int:
        try:
            return self._write_some(data)
        except BlockingIOError:
            return 0
        except OSError as error:
            raise self._lost() from error

    def _lost(self) -> PortError:
        return PortError(
            f"The port {self.address} was lost: is a cable unplugged, or did the far end stop?"
        )
