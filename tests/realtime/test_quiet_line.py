"""The handshake against a model of a bootloader, on a simulated clock."""

import math

import pytest

from hil.base.state import State
from hil.link import link as link_module
from hil.link.link import Link
from hil.link.ports.memory import MemoryPort
from hil.link.tap import WireRecorder
from hil.realtime import handshake as handshake_module
from hil.trial.build import link_context
from hil.trial.load import load_config

WIRINGS = {
    "nmea": {"at_start": ["$PXYZ,GO"]},
    "text": {"at_start": ["GO"]},
    "modbus-rtu": {},
    "modbus-tcp": {},
    "nmea2000": {},
}
over_each_protocol = pytest.mark.parametrize("protocol", WIRINGS)


class Board(MemoryPort):
    """Its firmware starts after `quiet_s` with no byte, and not before `boot_s`."""

    def __init__(self, device, quiet_s=0.0, boot_s=0.0, junk=b"", says=(), deaf_frames=0):
        super().__init__("board", device)
        self.now, self.writes = 0.0, []
        self._quiet_s, self._junk, self._says = quiet_s, junk, list(says)
        self._starts_at, self._deaf_frames = max(quiet_s, boot_s), deaf_frames

    def wait(self, timeout_s, also):
        if not self._answers:
            self.now += max(min(timeout_s, 0.01), 1e-4)
        if self._says and self.now >= self._says[0][0]:
            self._answers += self._says.pop(0)[1]
        if self.now >= max(self._starts_at, self._device.wake_at):
            self._answers += self._device.wake(self.now)
        return bool(self._answers), False

    def write(self, data):
        self.writes.append(self.now)
        if self.now < self._starts_at:
            self._starts_at = max(self._starts_at, self.now + self._quiet_s)
            self._answers += self._junk
        elif len(self.writes) > self._deaf_frames:
            self._answers += self._device.receive(data, self.now)
        return len(data)


@pytest.fixture
def connect_to(monkeypatch):
    """Returns when the link was up, or infinity, and the board."""

    def run(protocol="nmea", keys=(), **traits):
        wiring = {"protocol": protocol, "port": "tcp://127.0.0.1:9"} | WIRINGS[protocol]
        config = load_config({"link": wiring | dict(keys)})
        settings, context = config.link, link_context(config)
        board = Board(settings.device_side(context, lambda state: {"rudder": 1.0}), **traits)
        for module in (handshake_module, link_module):
            monkeypatch.setattr(module, "perf_counter", lambda: board.now)
        link = Link(board, settings, context, WireRecorder())
        handshake = handshake_module.Handshake(link, settings, 20, State(), link.tap.take)
        return board.now if handshake.await_order(settings.connect_timeout_s) else math.inf, board

    return run


@over_each_protocol
def test_an_autopilot_that_answers_at_once_waits_for_nothing(connect_to, protocol):
    assert connect_to(protocol)[0] == connect_to(protocol, {"boot_quiet_s": 0})[0] < 0.01


@over_each_protocol
@pytest.mark.parametrize("junk", [b"", b"\x14\x10", b"Unknown command\r\n> "])
@pytest.mark.parametrize(("quiet_s", "up_by_s"), [(1.5, 3), (9, 14.5)])
def test_a_bootloader_is_left_to_give_up(connect_to, protocol, junk, quiet_s, up_by_s):
    assert connect_to(protocol, quiet_s=quiet_s, junk=junk)[0] < up_by_s


def test_it_is_the_quiet_that_lets_the_board_start(connect_to):
    assert connect_to(keys={"boot_quiet_s": 0}, quiet_s=1.5)[0] == math.inf


@pytest.mark.parametrize("keys", [{"connect_timeout_s": 60}, {"boot_quiet_s": 16}])
def test_a_slower_bootloader_needs_only_one_key(connect_to, keys):
    assert connect_to(keys=keys, quiet_s=15)[0] < 60


def test_a_short_time_out_still_ends_with_frames(connect_to):
    assert 8 < connect_to(keys={"connect_timeout_s": 10}, quiet_s=5)[0] < 10


def test_firmware_that_greets_is_not_kept_waiting(connect_to):
    assert connect_to(boot_s=5, says=[(5, b"Ready\r\n")])[0] < 7
    assert connect_to(boot_s=5, says=[(5, b"$GPTXT,01,01,02,Ready*00\r\n")])[0] < 5.5


def test_a_bootloader_that_counts_down_is_left_alone(connect_to):
    assert connect_to(quiet_s=8, says=[(t, b".") for t in range(1, 12)])[0] < 14


def test_an_autopilot_that_needs_five_seconds_of_headings_gets_them(connect_to):
    assert connect_to(deaf_frames=120)[0] < 20


def test_frames_flow_again_for_a_person_who_engages_late(connect_to):
    _, board = connect_to(boot_s=math.inf)
    assert len([t for t in board.writes if t > 14]) > 90
