"""A babbling device: its junk is counted and gets little of the wire log."""

import random
import socket
from contextlib import contextmanager, suppress
from threading import Thread
from time import perf_counter

import pytest

from hil.link.inbox import JUNK
from hil.link.link import Link
from hil.link.ports.can_frames import CanFrame
from hil.link.ports.tcp import TcpConnection
from hil.link.protocols.nmea.settings import NmeaSettings
from hil.link.tap import WireRecorder
from hil.record.recorder import wire_lines
from hil.trial.build import link_context
from hil.trial.emulator import build_emulator
from hil.trial.load import load_config
from tests.support.outside import OutsideAutopilot, order_and_echo, sentence
from tests.support.protocol_rig import context, ship

NOISE = bytes(random.Random(1).choices(range(0xA0, 0xFF), k=4000))
ALARM = sentence("AGALR,,001,A,V,Heading lost")
TICKS = 301
SHORT = {"loop": {"rate_hz": 10, "duration_s": 30}, "criteria": {"final_error_deg": False}}


@contextmanager
def babbler(protocol, junk):
    """The emulator, with junk before each of its answers. Gives its address and those answers."""
    config = load_config({"loop": {"clock": "lockstep"}, "link": {"protocol": protocol}}, SHORT)
    side, answers = config.link.device_side(link_context(config), build_emulator(config)), []

    def serve():
        with suppress(OSError), listener.accept()[0] as peer:
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := peer.recv(4096):
                if answer := side.receive(data, perf_counter()) or side.wake(side.wake_at):
                    answers.append(answer)
                    peer.sendall(junk + answer)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        Thread(target=serve, daemon=True).start()
        yield f"tcp://127.0.0.1:{listener.getsockname()[1]}", answers


def logged_input(result):
    lines = (result.folder / "wire.log").read_text().splitlines()
    return [line.split(" ", 2)[2] for line in lines if line.split(" ", 2)[1] == "<"]


def room(result):
    """What the input may take of the log: a start, and a little for each tick and second."""
    lines = (result.folder / "wire.log").read_text().splitlines()
    ticks = sum(" > " in line for line in lines)
    return 70_000 + 400 * ticks + 1_000 * float(lines[-1].split()[0])


@pytest.mark.parametrize(
    ("protocol", "junk", "size"),
    [
        ("nmea", NOISE, 0),
        ("nmea", sentence("GPGSV,3,1,11,03,03,111,00") * 150, 0),
        ("nmea", b"$AGROR,1.0,A,,V,B*00\r\n" * 200, 0),
        ("text", NOISE + b"\n", 0),
        ("text", b"debug: all is well\n" * 200, 0),
        ("modbus-rtu", NOISE, None),
        ("nmea2000", CanFrame(0x09F80123, bytes(8)).record() * 250, 16),
    ],
    ids=["noise", "irrelevant", "spoiled", "text noise", "text prints", "modbus", "busy bus"],
)
def test_junk_is_bounded_and_counted_and_every_answer_is_kept(trial, protocol, junk, size):
    with babbler(protocol, junk) as (port, answers):
        result = trial(SHORT, {"link": {"protocol": protocol}}, port=port)
    result.assert_passed()
    assert result.link.rejected[JUNK] > 0.9 * TICKS * len(junk)
    log = " ".join(logged_input(result))
    assert len(log) < room(result)
    for answer in answers[-TICKS:-1]:
        if size == 0:
            assert all(line in log for line in answer.decode().splitlines())
        else:
            step = size or len(answer)
            assert all(answer[i : i + step].hex(" ") in log for i in range(0, len(answer), step))


def test_junk_is_bounded_while_connecting(trial):
    with OutsideAutopilot(lambda *_: NOISE * 20) as autopilot:
        result = trial({"link": {"port": autopilot.port, "connect_timeout_s": 2}})
    assert result.verdict == "INVALID" and "baud rate" in " ".join(result.reasons)
    assert result.link.rejected[JUNK] and len("".join(logged_input(result))) < room(result)


def test_debug_prints_are_logged_and_not_held_against_the_autopilot(trial):
    def answer(order, sequence, _):
        return f"debug: step {sequence}, 3.5° off\r\n".encode() + order_and_echo(order, sequence)

    with OutsideAutopilot(answer) as autopilot:
        result = trial(SHORT, port=autopilot.port)
    result.assert_passed()
    assert not result.link.rejected
    assert "".join(logged_input(result)).count("debug: step") >= TICKS - 1


def heard(each_tick, piece=4096, lists_messages=True):
    """The log and the inbox of an NMEA link that gets `each_tick(tick)`, in reads of `piece`."""
    near, far = socket.socketpair()
    with near, far:
        trial = context(listen_for=("PXYZ,FAULT",))
        link = Link(TcpConnection("pair", near), NmeaSettings(), trial, WireRecorder())
        if not lists_messages:  # as a plug-in may not
            inner = link._side
            link._side = type("Plain", (), {"messages": None, "wake_at": inner.wake_at})()
            link._side.offer, link._side.receive = inner.offer, inner.receive
        for tick in range(TICKS):
            link.offer(ship(sequence=tick), perf_counter())
            far.recv(4096)
            far.sendall(data := each_tick(tick))
            for _ in range(0, len(data), piece):
                link.serve(1, limit=piece)
        link.tap.flush()
    return wire_lines(entry for entry in link.tap.take() if entry[1] == "<"), link.inbox


def test_in_a_flood_of_orders_the_one_in_force_and_the_alarms_are_kept():
    def flood(tick):
        others = sentence("AGROR,0.0,A,,V,B") * 60
        spoiled = sentence("AGROR,nan,A,,V,B") * 60
        rare = ALARM + sentence(f"PXYZ,FAULT,{tick}")
        return others + rare + others + order_and_echo(tick / 10, tick) + spoiled

    lines, inbox = heard(flood, piece=500)
    log = "".join(lines)
    assert len(log) < inbox.orders * 22 / 2 and log.count("Heading lost") >= TICKS
    for tick in range(TICKS):
        assert f"AGROR,{tick / 10:.3f}" in log and f"FAULT,{tick}*" in log


@pytest.mark.parametrize("lists_messages", [True, False])
def test_a_slow_line_that_gives_a_byte_at_a_time_is_no_junk(lists_messages):
    lines, inbox = heard(lambda tick: order_and_echo(1, tick), 1, lists_messages)
    assert not inbox.rejected
    assert "".join(line.split(" ", 2)[2] for line in lines).count("$PHILA") >= TICKS


def test_a_protocol_that_lists_no_messages_keeps_its_orders_too():
    lines, inbox = heard(lambda tick: NOISE * 3 + order_and_echo(1, tick), 500, False)
    log = "".join(lines)
    assert len(log) < TICKS * len(NOISE) and inbox.rejected[JUNK]
    assert all(f"$PHILA,{tick}*" in log for tick in range(TICKS))


def test_a_little_noise_is_counted_too():
    _, inbox = heard(lambda tick: NOISE[:10] + order_and_echo(1, tick))
    assert inbox.rejected[JUNK] == pytest.approx(10 * TICKS, rel=0.1)
