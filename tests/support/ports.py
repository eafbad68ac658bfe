"""Helpers for tests of ports."""

import select
import socket
import time

from hil.link.settings import LinkSettings

PATIENCE_S = 20  # only a failing test waits this long


class OverTcp(LinkSettings):
    @property
    def transport(self):
        return "tcp"


class Listening(OverTcp):
    @property
    def listens(self):
        return True


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


def receive(port, count):
    """Exactly as the loop does it: wait on the port, then read. Bytes must wake the wait."""
    data = b""
    while len(data) < count:
        assert select.select(port.waitables(), [], [], PATIENCE_S)[0], f"got only {data!r}"
        data += port.read(count - len(data))
    return data


def send(port, data):
    """Write once the port has a peer."""
    assert eventually(lambda: port.write(data)) == len(data)


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
