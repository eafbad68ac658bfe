"""Messages between the bench's own processes."""

import pickle
import select
import socket
from typing import Any

_HEADER_BYTES = 4


class Pipe:
    """`send` and `receive` never block. What the other end has not yet taken waits here."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self._socket = connection
        self._outgoing, self._incoming = bytearray(), bytearray()
        self.ended = False  # the other end has gone

    def fileno(self) -> int:
        return self._socket.fileno()

    @property
    def backlog(self) -> int:
        return len(self._outgoing)

    def send(self, message: object) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        self._outgoing += len(data).to_bytes(_HEADER_BYTES) + data
        self._push()

    def flush(self) -> None:
        """Wait until the other end has taken everything, or has gone."""
        while self._outgoing:
            select.select([], [self], [])
            self._push()

    def receive(self) -> list[Any]:
        try:
            data = self._socket.recv(1 << 20)
        except BlockingIOError:
            return []
        except OSError:
            data = b""
        self.ended = not data
        self._incoming += data
        messages = []
        while len(self._incoming) >= _HEADER_BYTES:
            end = _HEADER_BYTES + int.from_bytes(self._incoming[:_HEADER_BYTES])
            if len(self._incoming) < end:
                break
            messages.append(pickle.loads(self._incoming[_HEADER_BYTES:end]))
            del self._incoming[:end]
        return messages

    def wait(self, timeout_s: float | None = None) -> list[Any]:
        """The next messages; none if the time runs out or the other end goes."""
        while not self.ended and select.select([self], [], [], timeout_s)[0]:
            if messages := self.receive():
                return messages
        return []

    def close(self) -> None:
        self._socket.close()

    def _push(self) -> None:
        try:
            del self._outgoing[: self._socket.send(self._outgoing)]
        except BlockingIOError:
            pass
        except OSError:
            self._outgoing.clear()  # `receive` will report the end
