"""A restart is a FAIL that says when, and nothing else is called one."""

import socket
import struct
import threading
import time
from contextlib import suppress

import pytest

import hil
from tests.support.outside import OutsideAutopilot, order_and_echo, sentence
from tests.support.ports import eventually

LINK = {"link": {"clock": "ship"}}
BANNER = b"Helm 2.1 by Acme\r\n"
FAULT = {"event": [{"at_s": 11, "for_s": 2, "fault": "stuck", "target": "heading"}]}
COMMAND = {"event": [{"at_s": 12, "send": "$PXYZ,DO"}]}


def printing(first=BANNER, again=BANNER, at_s=(12,), pause_s=0.0, cut_off=b""):
    """An autopilot that prints before its first answer, and again at these ship times."""
    greeting = [first]

    def answer(order, sequence, ship_s):
        printed = greeting.pop() if greeting else b""
        if ship_s in at_s:
            pilot._write(cut_off)
            time.sleep(pause_s)
            printed += again
        return printed + order_and_echo(order, sequence)

    pilot = OutsideAutopilot(answer)
    return pilot


@pytest.mark.parametrize(
    ("traits", "link"),
    [
        ({"pause_s": 0.8}, {}),
        ({"pause_s": 0.8, "cut_off": b"$AGROR,3.1"}, {}),
        ({"first": b"Booting...\n", "again": b"\x00\xfeBooting...\n"}, {}),
        ({"first": b"fw 1.0 run 7\n", "again": b"fw 1.0 run 8\n", "pause_s": 0.8}, {}),
        ({"first": b"", "again": b"rst:0x7 (TG0WDT_SYS_RESET),boot:0x13\r\n"}, {}),
        ({"first": b"", "again": sentence("PHILB,1.0")}, {}),
        ({"first": b""}, {"banner": "helm * ACME"}),
        ({"first": b"", "pause_s": 0.8}, {"version_line": "Helm"}),
        ({"first": b"", "again": b"Booting...\n", "pause_s": 0.8}, {}),
        ({}, {}),
    ],
    ids=[
        "pause",
        "cut off",
        "wording",
        "count",
        "ESP32",
        "PHILB",
        "pattern",
        "version",
        "first greeting",
        "no pause",
    ],
)
def test_a_banner_shows_a_restart(trial, traits, link):
    with printing(**traits) as pilot:
        result = trial(LINK, {"link": link, "loop": {"duration_s": 30}}, port=pilot.port)
    assert (result.verdict, result.codes.count("restarted")) == ("FAIL", 1)
    assert result.causes[0].figures["at_s"] == 12
    assert "restarted at 12 s" in result.reasons[0]
    assert hil.load(result.folder).link.restarts_s == [12]


@pytest.mark.parametrize(
    ("traits", "layer"),
    [
        ({"at_s": ()}, {}),
        ({"at_s": (5, 10, 15, 20)}, {}),
        ({"first": b"app 2.1 boot 1.0\n", "again": b"app 2.1 boot 1.0\n", "at_s": (9, 18)}, {}),
        ({"first": b"", "pause_s": 0.8}, {}),
        ({"first": b"No heading 1.0 s\n", "again": b"No heading 1.0 s\n", "pause_s": 0.8}, FAULT),
        ({"first": b"Course 0.0\n", "again": b"Course 20.0\n"}, {}),
        ({"first": b"battery 12.6 V\n", "again": b"battery 12.5 V\n", "pause_s": 0.8}, {}),
        ({"first": b"Logging started\n", "again": b"Logging started\n"}, {}),
        ({}, {"link": {"at_start": ["VERSION?"]}}),
        ({"pause_s": 0.8}, COMMAND | {"link": {"at_start": ["$PXYZ,DO"]}}),
    ],
    ids=[
        "at the start",
        "on a timer",
        "names a bootloader",
        "another print",
        "in a fault",
        "a value",
        "a report that blocks",
        "a part starts",
        "a late answer",
        "a slow answer",
    ],
)
def test_other_prints_are_no_restart(trial, traits, layer):
    with printing(**traits) as pilot:
        result = trial(LINK, layer, port=pilot.port)
    assert (result.verdict, result.link.restarts_s) == ("PASS", [])


@pytest.mark.parametrize("layer", [FAULT, COMMAND], ids=["fault", "command"])
def test_a_crash_that_an_event_causes_is_a_restart(trial, layer):
    with printing(pause_s=0.8) as pilot:
        result = trial(LINK, layer, port=pilot.port)
    assert (result.verdict, result.codes[0], result.link.restarts_s) == ("FAIL", "restarted", [12])


def test_a_greeting_on_a_timer_that_lockstep_outruns_is_no_restart(trial):
    def greet_again_after_the_trial():
        eventually(lambda: any(",30000*" in line for line in pilot.lines[-20:]))
        time.sleep(0.3)
        pilot._write(BANNER)

    def answer(order, sequence, ship_s):
        if not pilot.greeted:
            pilot.greeted = True
            pilot._write(BANNER)
            time.sleep(1.5)
        return BANNER * (ship_s == 2) + order_and_echo(order, sequence)

    with OutsideAutopilot(answer) as pilot:
        pilot.greeted = False
        threading.Thread(target=greet_again_after_the_trial, daemon=True).start()
        result = trial(
            LINK, {"loop": {"duration_s": 30, "rate_hz": 2}, "event": []}, port=pilot.port
        )
    assert result.passed and not result.link.restarts_s


def test_one_repeat_that_may_be_on_a_timer_is_told_and_not_held_against_it(trial):
    with printing(at_s=(20,)) as pilot:
        result = trial(LINK, {"loop": {"duration_s": 30}}, port=pilot.port)
    assert result.passed and "may-have-restarted" in result.codes


def test_a_restart_may_be_allowed(trial):
    with printing(at_s=(12,)) as pilot:
        result = trial(LINK, {"link": {"banner": "Helm", "on_restart": "note"}}, port=pilot.port)
    assert result.passed and "restarted" in result.codes


def test_a_board_that_boots_for_longer_than_the_time_out_is_waited_for(trial):
    with printing(pause_s=3) as pilot:
        result = trial(LINK, {"link": {"timeout_s": 2}}, port=pilot.port)
    assert (result.verdict, result.codes[0], result.link.restarts_s) == ("FAIL", "restarted", [12])


def test_a_version_line_that_comes_late_is_waited_for(trial):
    with OutsideAutopilot(hear=None) as pilot:
        short = {"loop": {"duration_s": 0.1}, "event": [], "link": {"version_line": "helm ?.*"}}

        def greet_after_the_trial():
            while "$PXYZ,END*" not in "".join(pilot.lines):
                time.sleep(0.01)
            time.sleep(0.3)
            pilot._write(BANNER)

        threading.Thread(target=greet_after_the_trial, daemon=True).start()
        result = trial(LINK, short, {"link": {"at_end": ["$PXYZ,END"]}}, port=pilot.port)
    assert result.link.device == {"version": "Helm 2.1 by Acme"}


@pytest.mark.parametrize(
    ("again", "verdict", "code"), [(BANNER, "FAIL", "restarted"), (b"", "INVALID", "port")]
)
def test_a_tcp_device_that_hung_up_is_asked_for_its_banner(trial, again, verdict, code):
    def serve():
        for greeting in (BANNER, again):
            with suppress(OSError), server.accept()[0] as peer, peer.makefile("rb") as lines:
                peer.sendall(greeting)
                for line in lines:
                    if line.startswith(b"$PHILT,40,"):
                        break
                    if line.startswith(b"$PHILT"):
                        peer.sendall(order_and_echo(0, int(line.split(b",")[1])))

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        port = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        result = trial(LINK, {"link": {"banner": "Helm"}}, port=port)
    assert (result.verdict, result.codes[0]) == (verdict, code)


class Controller(threading.Thread):
    """A Modbus TCP server with the default map, which restarts once, at sequence 100."""

    def __init__(self, hangs_up=False, loses_a_request=False):
        super().__init__(daemon=True)
        self._server = socket.create_server(("127.0.0.1", 0))
        self.port = f"tcp://127.0.0.1:{self._server.getsockname()[1]}"
        self._hangs_up, self._loses_a_request = hangs_up, loses_a_request
        self._registers = dict.fromkeys(range(300), 0) | {200: 500, 201: 7, 202: 104}
        self._idle_reads = 0
        self.start()

    def run(self):
        with self._server:
            for _ in range(1 + self._hangs_up):
                with self._server.accept()[0] as peer:
                    self._serve(peer)

    def _serve(self, peer):
        registers = self._registers
        while request := peer.recv(300):
            function, address, count = struct.unpack_from(">BHH", request, 7)
            body = request[7:12]
            if function == 3:
                if self._idle_reads:  # its control task has not run yet
                    self._idle_reads -= 1
                else:
                    registers[100] = registers[0]
                values = [registers[address + n] for n in range(count)]
                body = struct.pack(f">BB{count}H", 3, 2 * count, *values)
            else:
                registers |= enumerate(struct.unpack_from(f">{count}H", request, 13), address)
                registers[200] += 1
                if registers[0] == 100 and registers[201] == 7:
                    registers |= {100: 0, 200: 0, 201: 8}
                    self._idle_reads = int(self._loses_a_request)
                    if self._hangs_up:
                        return
                    if self._loses_a_request:
                        continue
            peer.sendall(request[:4] + struct.pack(">HB", len(body) + 1, 1) + body)


def modbus(**addresses):
    registers = {name: {"address": at, "from_pilot": True} for name, at in addresses.items()}
    link = {"protocol": "modbus-tcp", "registers": registers}
    return {"link": link, "event": [], "loop": {"duration_s": 8}}


@pytest.mark.parametrize("hangs_up", [False, True])
@pytest.mark.parametrize("counter", [{"uptime": 200}, {"boot_count": 201}])
def test_a_register_shows_a_restart(trial, counter, hangs_up):
    result = trial(LINK, modbus(version=202, **counter), port=Controller(hangs_up).port)
    assert (result.verdict, result.codes[0], result.link.restarts_s) == ("FAIL", "restarted", [5])
    assert result.link.device == {"version": "104"}


def test_a_cleared_echo_shows_a_restart_with_no_setting(trial):
    result = trial(LINK, modbus(), port=Controller(loses_a_request=True).port)
    assert (result.verdict, result.codes[0], result.link.restarts_s) == ("FAIL", "restarted", [5])


def test_a_lost_connection_with_nothing_to_show_stays_invalid(trial):
    result = trial(LINK, modbus(), port=Controller(hangs_up=True).port)
    assert (result.verdict, result.codes[0]) == ("INVALID", "port")
