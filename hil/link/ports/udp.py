"""UDP, both ways with one peer."""

import math
import socket
import time
from contextlib import suppress
from typing import Any

from hil.base.errors import PortError
from hil.link.ports.address import Endpoint
from hil.link.ports.interface import Port
from hil.link.ports.sockets import bound_socket, resolve

_MAX_DATAGRAM_BYTES = 65535
_ANNOUNCE_AFTER_S = 1.0


class UdpPort(Port):
    """Listens at `local` and sends to `remote`; at least one of them is given.

    With no `local` it takes a free port on the interface that leads to `remote`. With no
    `remote` it answers the latest sender. It accepts only one host: that of `remote`, or else the
    first to send. The port is not compared, since many devices send from a temporary port.
    One that `announces` itself sends empty datagrams while nothing comes.
    """

    def __init__(
        self, local: Endpoint | None, remote: Endpoint | None, announces: bool = False
    ) -> None:
        self._announces, self._heard_at = announces, -math.inf
        self._peer: Any = remote and resolve(remote, "udp")[1]
        self._follows_sender = remote is None
        local = local or _local_endpoint_for(remote)
        self._socket = bound_socket(local, "udp")
        self.local = Endpoint(local.host, self._socket.getsockname()[1])
        self.address = (remote or self.local).url("udp")

    def waitables(self) -> list[int]:
        return [self._socket.fileno()]

    def read(self, limit: int) -> bytes:
        try:
            data, sender = self._socket.recvfrom(_MAX_DATAGRAM_BYTES)
        except (BlockingIOError, ConnectionError):  # Windows reports an absent peer here
            return b""
        except OSError as error:
            raise _unreachable(self.address, error) from error
        if self._peer and sender[0] != self._peer[0]:
            return b""
        if self._follows_sender:
            self._peer = sender
        self._heard_at = time.monotonic()
        return data

    def write(self, data: bytes) -> int:
        try:
            return self._socket.sendto(data, self._peer) if self._peer and data else 0
        except (BlockingIOError, ConnectionError):
            return 0
        except OSError as error:
            raise _unreachable(self.address, error) from error

    def check(self) -> None:
        if self._announces and time.monotonic() > self._heard_at + _ANNOUNCE_AFTER_S:
            with suppress(OSError):
                self._socket.sendto(b"", self._peer)

    def close(self) -> None:
        self._socket.close()


def _local_endpoint_for(remote: Endpoint | None) -> Endpoint:
    assert remote
    family, peer = resolve(remote, "udp")
    with socket.socket(family, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(peer)  # sends nothing; it only picks the route
        except OSError as error:
            raise _unreachable(remote.url("udp"), error) from error
        return Endpoint(probe.getsockname()[0], 0)


def _unreachable(address: str, error: OSError) -> PortError:
    return PortError(
        f"Cannot reach {address} ({error.strerror}): check the network, and give the device's "
        "own address, not a broadcast address."
    )
