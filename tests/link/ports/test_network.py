import select
import socket
from contextlib import ExitStack, closing

import pytest

from hil.base.errors import PortError
from hil.link.ports.address import endpoint_of
from hil.link.ports.interface import PortAbsent
from hil.link.ports.opening import open_bench_port, open_device_port
from hil.link.settings import LinkSettings
from tests.support.ports import Listening, OverTcp, eventually, receive, send


def client_of(port):
    return socket.create_connection(endpoint_of(port.address), timeout=20)


def udp_socket(host):
    bound = socket.socket(type=socket.SOCK_DGRAM)
    bound.bind((host, 0))
    bound.settimeout(20)
    return bound


def test_a_refused_connection_may_still_come():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with pytest.raises(PortAbsent, match="Nothing answers"):
            open_bench_port(OverTcp(port=f"tcp://127.0.0.1:{not_listening.getsockname()[1]}"))


def test_small_frames_are_not_held_back():
    with (
        closing(open_device_port(OverTcp())) as device,
        closing(open_bench_port(OverTcp(port=device.address))) as bench,
    ):
        assert bench.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_server_binds_the_loopback_and_refuses_a_port_in_use():
    with closing(open_bench_port(Listening(port="tcp://:0"))) as bench:
        assert bench.address.startswith("tcp://127.0.0.1:")
        with pytest.raises(PortError, match="stop the program"):
            open_bench_port(Listening(port=bench.address))


def test_a_server_outlives_its_clients():
    with closing(open_bench_port(Listening())) as bench:
        assert bench.write(b"nobody there") == 0
        for word in (b"one", b"two"):
            with client_of(bench) as client:
                client.sendall(word)
                assert receive(bench, 3) == word


def test_a_server_answers_the_client_that_asked():
    with (
        closing(open_bench_port(Listening())) as bench,
        client_of(bench) as a,
        client_of(bench) as b,
    ):
        for client, word in ((a, b"a"), (b, b"b"), (a, b"c")):
            client.sendall(word)
            send(bench, receive(bench, 1).upper())
            assert client.recv(9) == word.upper()


def test_abandoned_connections_neither_pile_up_nor_push_out_the_active_one():
    with closing(open_bench_port(Listening())) as bench, ExitStack() as clients:
        active = clients.enter_context(client_of(bench))
        for _ in range(12):
            active.sendall(b"x")
            assert receive(bench, 1) == b"x"
            clients.enter_context(client_of(bench))
            select.select(bench.waitables(), [], [], 20)
            bench.read(1)
        assert len(bench.waitables()) <= 9


def test_a_calling_device_finds_each_new_bench():
    with closing(open_device_port(Listening())) as device:
        for _ in range(2):
            with closing(open_bench_port(Listening(), address=device.address)) as bench:
                eventually(lambda bench=bench: device.read(1) or bench.write(b"x"))
                assert receive(device, 1) == b"x"


def test_udp_hears_the_autopilot_from_any_port_and_no_other_host():
    with udp_socket("127.0.0.1") as autopilot, udp_socket("127.0.0.1") as its_other_port:
        settings = LinkSettings(port=f"udp://127.0.0.1:{autopilot.getsockname()[1]}")
        with closing(open_bench_port(settings)) as bench, udp_socket("127.0.0.2") as stranger:
            send(bench, b"state")
            _, bench_address = autopilot.recvfrom(99)
            stranger.sendto(b"wrong", bench_address)
            its_other_port.sendto(b"order", bench_address)
            assert receive(bench, 5) == b"order"
            assert bench.local.host == "127.0.0.1"
