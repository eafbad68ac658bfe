"""A TCP server that only sends, to every client."""

import socket
from contextlib import suppress

from hil.link.ports.address import Endpoint
from hil.link.ports.sockets import bound_socket

MAX_CLIENTS = 8
BUFFER_BYTES = 65536


class TcpBroadcast:
    """Never waits. A client that is behind loses whole blocks, so at most one is kept for each."""

    def __init__(self, at: Endpoint) -> None:
        self._listener = bound_socket(at, "tcp", listen=True)
        self._unsent: dict[socket.socket, bytes] = {}  # by client; the last to take a block is last

    def send(self, block: bytes) -> None:
        """With an empty block it only takes new clients, and sends what is left for the others."""
        self._accept()
        for client, unsent in list(self._unsent.items()):
            _discard_input(client)
            try:
                unsent = self._unsent[client] = _write(client, unsent)
                if block and not unsent:
                    rest = _write(client, block)
                    del self._unsent[client]
                    self._unsent[client] = rest
            except OSError:
                self._drop(client)

    def close(self) -> None:
        self.send(b"")
        self._listener.close()
        for client in list(self._unsent):
            self._drop(client)

    def _accept(self) -> None:
        with suppress(OSError):  # as when nobody is waiting
            for _ in range(MAX_CLIENTS):
                client, _ = self._listener.accept()
                if len(self._unsent) == MAX_CLIENTS:
                    self._drop(next(iter(self._unsent)))
                client.setblocking(False)
                self._unsent[client] = b""
                client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BUFFER_BYTES)
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _drop(self, client: socket.socket) -> None:
        del self._unsent[client]
        client.close()


def _write(client: socket.socket, data: bytes) -> bytes:
    """Returns what the client did not take."""
    with suppress(BlockingIOError):
        return data and data[client.send(data) :]
    return data


def _discard_input(client: socket.socket) -> None:
    """Closing over unread input sends a reset, which can overtake the last bytes written."""
    with suppress(OSError):
        client.recv(BUFFER_BYTES)
