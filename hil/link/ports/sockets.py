"""What TCP and UDP share: finding a host, and binding a port."""

import errno
import os
import random
import socket
from typing import Any

from hil.base.errors import PortError
from hil.base.system import WINDOWS
from hil.link.ports.address import Endpoint

_PORTS_TO_CLAIM = range(20000, 32768)  # below those that any system hands out by itself


def resolve(endpoint: Endpoint, scheme: str) -> tuple[socket.AddressFamily, Any]:
    """The family and socket address. IPv4 comes first, since few devices have anything else."""
    try:
        found = socket.getaddrinfo(*endpoint, type=socket.SOCK_DGRAM)
    except socket.gaierror as error:
        raise unknown_host(endpoint.url(scheme)) from error
    family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address


def bound_socket(at: Endpoint, scheme: str, listen: bool = False) -> socket.socket:
    family, address = resolve(at, scheme)
    bound = socket.socket(family, socket.SOCK_STREAM if scheme == "tcp" else socket.SOCK_DGRAM)
    try:
        if scheme == "tcp" and os.name == "posix":  # elsewhere it would share a port in use
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(address)
        if listen:
            bound.listen()
    except OSError as error:
        bound.close()
        remedy = {
            errno.EADDRINUSE: "stop the program that has that port, or choose another",
            errno.EACCES: "Windows has reserved that port, so choose another"
            if WINDOWS
            else "ports below 1024 need privileges, so choose a higher one",
        }.get(error.errno or 0, "give one of this computer's own addresses")
        raise PortError(
            f"Cannot listen on {at.url(scheme)} ({error.strerror}): {remedy}."
        ) from error
    bound.setblocking(False)
    return bound


def claim_tcp_port(host: str) -> socket.socket:
    """Find a TCP port for a peer to listen on. Holding that port would keep the peer from it, so
    this holds the UDP port of the same number, which keeps other benches away."""
    family, (address, *_) = resolve(Endpoint(host, 0), "tcp")
    for port in random.SystemRandom().sample(_PORTS_TO_CLAIM, 100):
        claim = socket.socket(family, socket.SOCK_DGRAM)
        try:
            claim.bind((address, port))
            with socket.socket(family) as probe:
                probe.bind((address, port))
            return claim
        except OSError:
            claim.close()
    raise PortError(f"No free TCP port was found on {host}: give this computer's own address.")


def unknown_host(address: str) -> PortError:
    return PortError(f"The host in {address} is not known: check its spelling.")
