"""The server against libmodbus, which shares no code with pymodbus."""

import re
import select
import subprocess
import time
from contextlib import closing

import pytest

from hil.base.units import DEG
from hil.link.ports.address import Endpoint, endpoint_of
from hil.link.ports.tcp import TcpServer
from hil.link.ports.terminal import PseudoTerminal
from tests.support import require_tool
from tests.support.modbus import Bench, ModbusRig

MAP = """
role = "server"
unit = 7
[registers]
heading = { address = 0, table = "input", type = "f32" }
yaw_rate = { address = 2, table = "input", type = "i32", scale = 0.001, byte_order = "CDAB" }
setpoint = { address = 4, table = "input", type = "u16", scale = 0.1 }
heading_valid = { address = 0, table = "discrete" }
auto = { address = 9, table = "discrete", value = 1 }
order = { address = 0, type = "i16", scale = 0.1 }
load = { address = 1, type = "f32", from_pilot = true }
alarm = { address = 3, table = "coil" }
engaged = { address = 4, table = "coil" }
"""


@pytest.fixture(params=["rtu", "tcp"])
def kind(request):
    return request.param


@pytest.fixture
def mbpoll(kind):
    """Runs mbpoll once against a side, and returns the values that it read, or its error."""
    program = require_tool("mbpoll")
    port = PseudoTerminal() if kind == "rtu" else TcpServer(Endpoint("127.0.0.1", 0))
    where = ["-P", "none", port.address]
    if kind == "tcp":
        where = ["-p", str(endpoint_of(port.address).port), "127.0.0.1"]

    def run(side, options, *values):
        command = [program, "-m", kind, "-0", "-1", "-o", "10", *options.split(), *where]
        with subprocess.Popen(
            [*command, "--", *map(str, values)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as poller:
            while poller.poll() is None:
                select.select(port.waitables(), [], [], 0.005)
                if (data := port.read(4096)) and (reply := side.receive(data, time.monotonic())):
                    port.write(reply)
            said = poller.stdout.read()
        if poller.returncode:
            return said
        return [float(value) for value in re.findall(r"^\[\d+\]:\s+(\S+)", said, re.MULTILINE)]

    with closing(port):
        yield run


def test_mbpoll_reads_every_table_and_type(mbpoll, kind):
    bench = Bench(MAP, kind)
    bench.offer(heading=123.5 * DEG, yaw_rate=-70.25 * DEG, setpoint=-10 * DEG)
    assert mbpoll(bench.side, "-a 7 -t 3:float -B -r 0") == [123.5]
    assert mbpoll(bench.side, "-a 7 -t 3:int -r 2") == [-70250]
    assert mbpoll(bench.side, "-a 7 -t 3 -r 4") == [3500]
    assert mbpoll(bench.side, "-a 7 -t 1 -r 0 -c 10") == [1, *[0] * 8, 1]
    assert "Illegal data address" in mbpoll(bench.side, "-a 7 -t 3 -r 5")


def test_mbpoll_writes_orders_and_signals(mbpoll, kind):
    bench = Bench(MAP, kind)
    assert mbpoll(bench.side, "-a 7 -t 4 -r 0", 65486) == []
    assert mbpoll(bench.side, "-a 7 -t 4:float -B -r 1", -2.5) == []
    assert mbpoll(bench.side, "-a 7 -t 0 -r 3", 0, 1) == []
    assert mbpoll(bench.side, "-a 7 -t 0 -r 3", 1) == []
    assert (bench.inbox.orders, bench.order_deg) == (1, pytest.approx(-5))
    assert bench.inbox.signals == {"load": -2.5, "alarm": 1, "engaged": 1}
    assert mbpoll(bench.side, "-a 7 -t 0 -r 3 -c 2") == [1, 1]


def test_mbpoll_gets_an_order_from_the_emulator(mbpoll, kind):
    device = ModbusRig(kind=kind).device
    mbpoll(device, "-t 4:float -B -r 4", 125)
    mbpoll(device, "-t 4 -r 0", 77, 3)
    assert mbpoll(device, "-t 4 -r 100") == [77]
    assert mbpoll(device, "-t 4:float -B -r 102") == [12.5]
