"""What every kind of port must do. To add a kind, add a function to WIRINGS."""

import select
import socket
import sys
from contextlib import closing, suppress

import pytest

from hil.base.errors import PortError
from hil.link.ports.opening import SplitPort, open_bench_port, open_device_port
from hil.link.ports.tcp import Endpoint, TcpServer
from hil.link.ports.terminal import PseudoTerminal
from hil.link.settings import LinkSettings
from tests.support.ports import PATIENCE_S, Listening, OverTcp, eventually, free_port, receive, send

# A firmware that joins its link to a socket, so that the test can play its part.
BRIDGE = """
import os, select, socket, sys
test = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
test.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
inward, outward = (os.open(sys.argv[2], os.O_RDWR),) * 2 if sys.argv[2:] else (0, 1)
while True:
    if inward in select.select([inward, test], [], [])[0]:
        test.sendall(data := os.read(inward, 4096))
        if data == b"standby":
            break
    else:
        os.write(outward, test.recv(4096))
"""


def loopback(settings):
    device = open_device_port(settings)
    return open_bench_port(settings, address=device.address), device


def bench_first():
    bench = open_bench_port(Listening())
    return bench, open_device_port(Listening(), address=bench.address)


def serial():
    device = PseudoTerminal()
    return open_bench_port(LinkSettings(port=device.address, parity="even")), device


def two_serial_ports():
    hears, speaks = PseudoTerminal(), PseudoTerminal()
    bench = open_bench_port(LinkSettings(port=hears.address, order_port=speaks.address))
    return bench, SplitPort("device", outward=speaks, inward=hears)


def udp():
    device = open_device_port(LinkSettings(port="udp://127.0.0.1:0"))
    return open_bench_port(LinkSettings(port=device.address)), device


def udp_with_order_port():
    orders = f"udp://127.0.0.1:{free_port(socket.SOCK_DGRAM)}"
    port = f"udp://127.0.0.1:{free_port(socket.SOCK_DGRAM)}"
    settings = LinkSettings(port=port, order_port=orders)
    return open_bench_port(settings), open_device_port(settings)


def command(*arguments):
    device = TcpServer(Endpoint("127.0.0.1", 0))
    words = [sys.executable, "-S", "-c", BRIDGE, device.address.rpartition(":")[2], *arguments]
    return open_bench_port(LinkSettings(command=words)), device


WIRINGS = {
    "loopback": lambda: loopback(LinkSettings()),
    "portable loopback": lambda: loopback(LinkSettings()),
    "tcp": lambda: loopback(OverTcp()),
    "tcp server": bench_first,
    "tcp server, device first": lambda: loopback(Listening()),
    "serial": serial,
    "portable serial": serial,
    "two ports": two_serial_ports,
    "udp": udp,
    "udp with order port": udp_with_order_port,
    "command": lambda: command("{port}"),
    "command on stdio": command,
    "portable command": command,
}
EXCLUSIVE_PEER = ["loopback", "portable loopback", "tcp", "serial", "portable serial", "two ports"]


@pytest.fixture(params=WIRINGS)
def ends(request, monkeypatch):
    """The bench's and the device's end, after a first exchange."""
    monkeypatch.setenv("HIL_PORTABLE", str(int("portable" in request.param)))
    bench, device = WIRINGS[request.param]()
    with closing(device), closing(bench):
        eventually(lambda: device.check() or bench.write(b"?"))
        assert receive(device, 1) == b"?"
        yield bench, device


def test_every_byte_value_passes_unchanged_both_ways(ends):
    bench, device = ends
    for sender, receiver in ((bench, device), (device, bench)):
        send(sender, bytes(range(256)))
        assert receive(receiver, 256) == bytes(range(256))


def test_a_quiet_port_reads_nothing_and_does_not_wake_the_loop(ends):
    for port in ends:
        port.check()
        assert port.read(100) == b""
        assert select.select(port.waitables(), [], [], 0)[0] == []


def test_a_port_is_not_silent_while_a_byte_waits(ends):
    for sender, receiver in (ends, ends[::-1]):
        send(sender, b"x")
        eventually(lambda port=receiver: port.wait(0.01, ())[0])
        assert not receiver.is_silent()
        assert receive(receiver, 1) == b"x"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can tell")
@pytest.mark.parametrize("ends", ["loopback", "serial", "command"], indirect=True)
def test_a_quiet_terminal_is_known_to_be_silent(ends):
    assert ends[0].is_silent()


def test_reads_keep_to_their_limit_but_a_datagram_comes_whole(ends):
    bench, device = ends
    send(device, b"abcdef")
    first = eventually(lambda: bench.read(2))
    assert first == b"abcdef" if bench.address.startswith("udp") else len(first) <= 2
    assert first + receive(bench, 6 - len(first)) == b"abcdef"


def test_writing_to_a_deaf_device_never_blocks_and_queues_little(ends):
    bench, _ = ends
    taken = sum(bench.write(b"x" * 1000) for _ in range(5000))
    assert taken < 1_000_000 or bench.address.startswith("udp")


def test_last_words_arrive_though_the_port_closes_at_once(ends, monkeypatch):
    # A busy machine may keep the bridge waiting for longer than usual. It ends on these words.
    monkeypatch.setattr("hil.link.ports.command._LAST_BYTES_S", PATIENCE_S)
    bench, device = ends
    send(device, b"never read")
    send(bench, b"standby")
    bench.close()
    assert receive(device, 7) == b"standby"


def test_closing_twice_or_after_the_peer_is_harmless(ends):
    bench, device = ends
    device.close()
    with suppress(PortError):
        bench.write(b"anyone?")
    assert [port.close() for port in (bench, bench, device)] == [None] * 3


@pytest.mark.parametrize("ends", EXCLUSIVE_PEER, indirect=True)
def test_a_lost_device_is_an_error_that_names_the_port(ends):
    bench, device = ends
    device.close()
    assert not bench.is_silent()  # or a loop that never sleeps would not read it
    with pytest.raises(PortError, match="unplugged") as lost:
        receive(bench, 1)
    assert any(part in str(lost.value) for part in bench.address.split(" and "))
    with pytest.raises(PortError):
        eventually(lambda: bench.write(b"x") < 0)
