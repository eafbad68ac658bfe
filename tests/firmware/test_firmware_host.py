"""The host build on its own, against other people's NMEA and Modbus code and the Python law."""

import os
import random
import subprocess
import termios
import tty

import pytest
from pymodbus.framer import FramerRTU
from pymodbus.pdu import DecodePDU
from pymodbus.pdu.register_message import ReadWriteMultipleRegistersRequest
from pynmeagps import NMEAReader, calc_checksum

from hil.base.units import DEG
from hil.control.pid import Gains, HeadingPid, place_poles
from tests.support.firmware import host_firmware


def sentences(*bodies):
    return "".join(f"${body}*{calc_checksum(body)}\r\n" for body in bodies).encode()


def run(*options, sending=b""):
    return subprocess.run([host_firmware(), *options], input=sending, capture_output=True)


@pytest.mark.parametrize(
    ("options", "gains", "limit"),
    [
        (["--ki=0.0426"], place_poles(K=0.25, T=10, bandwidth=0.22), 35),
        (["--kp=3", "--ki=0.5", "--kd=2", "--limit=20"], Gains(3, 0.5, 2), 20),
    ],
)
def test_law_is_the_emulators(options, gains, limit):
    rng, law = random.Random(1), HeadingPid(gains, limit * DEG)
    traffic, expected = sentences("PHILT,32768,0"), []
    for tick in range(1, 500):
        setpoint = rng.randrange(-20, 20) % 360
        heading = round(rng.gauss(setpoint, 10), 3) % 360
        per_minute = round(rng.gauss(0, 60), 3)
        traffic += sentences(
            f"INHSC,{setpoint},T,,M,C",
            f"TIROT,{per_minute:.3f},A",
            f"HEHDT,{heading:.3f},T",
            f"PHILT,{tick},{tick * 100}",
        )
        expected.append(law.step(setpoint * DEG, heading * DEG, per_minute / 60 * DEG, 0.1) / DEG)
    lines = run(*options, sending=traffic).stdout.splitlines(keepends=True)
    orders = [float(NMEAReader.parse(line).payload[0]) for line in lines if b"ROR" in line]
    assert orders[1:] == pytest.approx(expected, abs=0.002)


def test_answers_pymodbus_on_a_port_and_ends_when_it_closes():
    near, far = os.openpty()
    framer = FramerRTU(DecodePDU(is_server=False))
    heading_90, setpoint_100 = [0x42B4, 0], [0x42C8, 0]
    state = [7, 3, 0, 0, *heading_90, 0, 0, 0, 0, *setpoint_100, 0, 0]
    request = ReadWriteMultipleRegistersRequest(
        read_address=100, read_count=4, write_address=0, write_registers=state, dev_id=1
    )
    tty.setraw(far, termios.TCSANOW)
    with subprocess.Popen([host_firmware(), "--kp=1", os.ttyname(far)]) as pilot:
        with open(near, "rb") as line:
            os.write(near, framer.buildFrame(request))
            _, response = framer.handleFrame(line.read(13), 1, 0)
        os.close(far)
    assert response.registers == [7, 0, 0x4120, 0]  # 10.0
    assert pilot.returncode == 0


def test_orders_midships_by_its_own_clock_when_headings_stop():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([host_firmware(), "--kp=1"], **pipes) as pilot:
        pilot.stdin.write(sentences("INHSC,10,T", "HEHDT,0,T"))
        answers = b"".join(pilot.stdout.readline() for _ in range(3))
    assert answers == sentences(
        "AGROR,10.000,A,,V,B", "AGROR,0.000,A,,V,B", "AGALR,,001,A,V,Heading lost"
    )


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--kp=1,5"], 2, "--kp must be a number, not '1,5'"),
        (["--kd=nan"], 2, "--kd must be a number"),
        (["--limit=0"], 2, "--limit must be above 0"),
        (["--protocol=modbus-tcp"], 2, "auto, nmea or modbus-rtu"),
        (["one", "two"], 2, "Usage"),
        (["no-such-port"], 1, "cannot open no-such-port"),
    ],
)
def test_refuses_a_wrong_command_line(options, status, message):
    done = run(*options)
    assert done.returncode == status
    assert message in done.stderr.decode()
