"""What Windows does differently, brought about on any system. `tests/windows/` runs the rest."""

import math
import select
import socket
from contextlib import closing
from types import SimpleNamespace

import pytest

from hil.base import system, windows_timer
from hil.base.text import command_line
from hil.link.ports.opening import open_bench_port
from hil.link.ports.terminal import PseudoTerminal
from hil.link.settings import LinkSettings
from hil.realtime import clocks


def test_a_socket_pair_over_tcp_holds_back_no_small_write(monkeypatch):
    made = []

    def tcp_pair():
        with socket.create_server(("127.0.0.1", 0)) as server:
            made.extend([socket.create_connection(server.getsockname()), server.accept()[0]])
        return made[-2:]

    monkeypatch.setattr(socket, "socketpair", tcp_pair)
    monkeypatch.setenv("HIL_PORTABLE", "1")
    with (
        closing(PseudoTerminal()) as board,
        closing(open_bench_port(LinkSettings(port=board.address))),
    ):
        assert [end.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY) for end in made] == [1, 1]


class CoarseTimer:
    """`select` ends on a tick of 15.625 ms, and a sleep on one of 0.5 ms."""

    def __init__(self):
        self.now, self.slept, self.data_at = 0.0, 0.0, math.inf

    def read(self):
        self.now += 1e-6
        return self.now

    def sleep(self, seconds, tick_s=0.0005):
        until = math.ceil((self.now + seconds) / tick_s) * tick_s
        self.now, self.slept = until, self.slept + until - self.now

    def select(self, readers, writers, errors, timeout_s):
        if timeout_s > 0:
            self.sleep(timeout_s, 0.015625)
        return readers if self.now >= self.data_at else [], [], []


@pytest.fixture
def timer(monkeypatch):
    fake = CoarseTimer()
    monkeypatch.setattr(windows_timer, "select", SimpleNamespace(select=fake.select))
    monkeypatch.setattr(windows_timer, "sleep", fake.sleep)
    for module in (windows_timer, clocks):
        monkeypatch.setattr(module, "perf_counter", fake.read)
    monkeypatch.setattr(clocks, "SLEEP_OVERSHOOT_S", 0.001)
    return fake


def lateness(rate_hz, wait):
    clock = clocks.RealTimeClock(rate_hz, lambda timeout_s, _: wait([0], (), (), max(timeout_s, 0)))
    return [clock.wait(tick) for tick in range(300)]


@pytest.mark.parametrize("rate_hz", [10, 100, 200])
def test_ticks_are_on_time_where_select_is_not(timer, rate_hz):
    assert max(lateness(rate_hz, windows_timer.select_on_time)) < 1e-5
    assert timer.slept > 0.75 * timer.now
    assert max(lateness(rate_hz, timer.select)) > 0.01


def test_bytes_end_the_short_sleeps(timer):
    timer.data_at = 0.003
    assert windows_timer.select_on_time([7], (), (), 0.01)[0] == [7]
    assert timer.now == pytest.approx(0.003, abs=0.001)


def test_the_wait_works_on_real_sockets():
    near, far = system.socket_pair()
    with near, far:
        assert windows_timer.select_on_time([near], (), (), 0.02) == ([], [], [])
        far.send(b"x")
        assert windows_timer.select_on_time([near], (), (), 20) == select.select([near], (), ())


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"trials\before", r"trials\before"),
        ("link.baud=38400", "link.baud=38400"),
        (r"C:\My boat\a.toml", r'"C:\My boat\a.toml"'),
        ("My boat\\", r'"My boat\\"'),
        ('link.command=["a&b"]', '"link.command=[""a&b""]"'),
        ("%PATH%", "^%PATH^%"),
        ("", '""'),
    ],
)
def test_printed_commands_are_quoted_for_cmd_exe(monkeypatch, word, typed):
    monkeypatch.setattr(system, "WINDOWS", True)
    assert command_line(["hil", word]) == f"hil {typed}"
