"""TCP: one connection, a listener that outlives its clients, and a client that keeps trying."""

import select
import socket
import time
from contextlib import suppress

from hil.base.errors import PortError
from hil.link.ports.address import Endpoint
from hil.link.ports.interface import Port, PortAbsent, Stream
from hil.link.ports.sockets import bound_socket, claim_tcp_port, resolve, unknown_host

SEND_BUFFER = 4096  # small, so that a slow reader loses frames and does not get ever older ones
_CONNECT_TIMEOUT_S = 1.0
_RETRY_S = 0.02
_MAX_CLIENTS = 8


class TcpConnection(Stream):
    def __init__(self, address: str, connected: socket.socket) -> None:
        super().__init__(address, connected.fileno(), connected.recv, connected.send)
        self.socket = connected
        connected.setblocking(False)
        with suppress(OSError):  # the peer may be gone already, which the first read will show
            connected.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER)
            connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def close(self) -> None:
        # Closing over unread input sends a reset, which can overtake the last bytes written.
        deadline = time.monotonic() + 0.1
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)
            self.socket.settimeout(0.1)
            while self.socket.recv(65536) and time.monotonic() < deadline:
                pass
        self.socket.close()


class TcpServer(Port):
    """Serves clients as they come and go. What is written goes to the one that last sent.

    Several may be connected: a PLC often has one connection for reading and one for writing,
    and one that restarts leaves its old connection open.
    """

    def __init__(self, at: Endpoint) -> None:
        self._socket = bound_socket(at, "tcp", listen=True)
        self.address = Endpoint(at.host, self._socket.getsockname()[1]).url("tcp")
        self._clients: list[TcpConnection] = []  # the last to send is last

    def waitables(self) -> list[int]:
        return [self._socket.fileno(), *(client.socket.fileno() for client in self._clients)]

    def read(self, limit: int) -> bytes:
        for client in self._clients[:]:
            try:
                data = client.read(limit)
            except PortError:
                self._drop(client)
                continue
            if data:
                self._clients.remove(client)
                self._clients.append(client)
                return data
        self._accept()
        return b""

    def write(self, data: bytes) -> int:
        if not self._clients:
            self._accept()
        if self._clients:
            try:
                return self._clients[-1].write(data)
            except PortError:
                self._drop(self._clients[-1])
        return 0

    def close(self) -> None:
        self._socket.close()
        while self._clients:
            self._clients.pop().close()

    def _accept(self) -> None:
        try:
            connected, _ = self._socket.accept()
        except OSError:
            return
        if len(self._clients) == _MAX_CLIENTS:
            self._drop(self._clients[0])
        self._clients.insert(0, TcpConnection(self.address, connected))

    def _drop(self, client: TcpConnection) -> None:
        self._clients.remove(client)
        client.socket.close()


class TcpClient(Port):
    """Connects to a peer that may not be listening yet, and again whenever it goes."""

    def __init__(self, to: Endpoint) -> None:
        self._held = None if to.port else claim_tcp_port(to.host)  # port 0 asks for a free one
        to = Endpoint(to.host, self._held.getsockname()[1]) if self._held else to
        self.address = to.url("tcp")
        self._family, self._peer = resolve(to, "tcp")
        self._idle = socket.socketpair()  # never readable: Windows cannot select on nothing
        self._connecting: socket.socket | None = None
        self._connection: TcpConnection | None = None
        self._retry_at = 0.0
        self.connect()

    def connect(self) -> TcpConnection | None:
        """The connection if there is one. Otherwise take the next step toward it."""
        if self._connection:
            return self._connection
        if not self._connecting and time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + _RETRY_S
            self._connecting = socket.socket(self._family)
            self._connecting.setblocking(False)
            self._connecting.connect_ex(self._peer)
        if self._connecting and any(select.select([], [self._connecting], [self._connecting], 0)):
            attempt, self._connecting = self._connecting, None
            if _is_connected(attempt):
                self._connection = TcpConnection(self.address, attempt)
            else:
                attempt.close()
        return self._connection

    def waitables(self) -> list[int]:
        return self._connection.waitables() if self._connection else [self._idle[0].fileno()]

    def read(self, limit: int) -> bytes:
        if connection := self.connect():
            try:
                return connection.read(limit)
            except PortError:
                self._disconnect(connection)
        return b""

    def write(self, data: bytes) -> int:
        if connection := self.connect():
            try:
                return connection.write(data)
            except PortError:
                self._disconnect(connection)
        return 0

    def check(self) -> None:
        self.connect()

    def drain(self) -> None:
        """The end that hangs up first cannot bind its port for a minute, so that is this one."""
        if self._connection:
            self._connection.close()
            self._connection = None

    def close(self) -> None:
        for part in (self._connection, self._connecting, self._held, *self._idle):
            if part:
                part.close()

    def _disconnect(self, connection: TcpConnection) -> None:
        connection.socket.close()
        self._connection = None


def connect(to: Endpoint) -> TcpConnection:
    address = to.url("tcp")
    try:
        connected = socket.create_connection(to, _CONNECT_TIMEOUT_S)
    except socket.gaierror as error:
        raise unknown_host(address) from error
    except OSError as error:
        raise PortAbsent(
            f"Nothing answers at {address} ({error.strerror or 'timed out'}): "
            "check that the device is on, and its address and port."
        ) from error
    if not _is_connected(connected):
        connected.close()
        raise PortAbsent(f"Nothing answers at {address}: check the device's address and port.")
    return TcpConnection(address, connected)


def _is_connected(attempt: socket.socket) -> bool:
    """Calling a local port that nobody listens on can, rarely, connect a socket to itself."""
    try:
        return bool(attempt.getpeername() != attempt.getsockname())
    except OSError:
        return False
