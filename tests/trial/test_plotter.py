"""`output.nmea`, read by plain sockets, pynmeagps and gpsd."""

import json
import os
import socket
import subprocess
import threading
from contextlib import ExitStack, closing, suppress

import numpy as np
import pytest
from pynmeagps import NMEAReader

import hil
from hil.base.errors import SettingError
from hil.link.ports.address import Endpoint
from hil.link.ports.tcp_broadcast import TcpBroadcast
from hil.trial.control import Watcher
from hil.trial.load import load_config
from hil.trial.run import run_trial
from tests.conftest import QUICK
from tests.support import require_tool, run_cli
from tests.support.ports import eventually, free_port

METRES_IN_A_DEGREE = 111_342, 62_393  # north and east, at 56° N


def serving(port):
    return {"output": {"nmea": f"tcp://127.0.0.1:{port}"}}


def connect(port):
    with suppress(ConnectionRefusedError):
        return socket.create_connection(("127.0.0.1", port), timeout=60)


class Hook(Watcher):
    """The port is open when a trial begins."""

    def __init__(self, at_begin):
        self.begin = lambda *_: at_begin()


class Plotter(threading.Thread):
    def __init__(self, port):
        super().__init__(daemon=True)
        self.port, self._data = port, b""

    def connect(self):
        self._socket = eventually(lambda: connect(self.port))
        self.start()

    def run(self):
        with self._socket, self._socket.makefile("rb") as stream:
            self._data = stream.read()

    def sentences(self, kind):
        self.join(60)
        parsed = (NMEAReader.parse(line) for line in self._data.splitlines(keepends=True))
        return [each for each in parsed if each.msgID == kind]


@pytest.mark.parametrize("protocol", ["nmea", "modbus-tcp"])
def test_a_plotter_gets_the_true_track_on_any_link(protocol, tmp_path):
    plotter = Plotter(free_port())
    layer = {
        "link": {"protocol": protocol},
        "loop": {"duration_s": 60},
        "sensors": {"heading": {"bias_deg": 3}},
        "sea": {"current_kn": 2, "current_to_deg": 90},
    }
    config = load_config("demo", QUICK, layer, serving(plotter.port))
    rows = run_trial(config, tmp_path / "t", watchers=[Hook(plotter.connect)]).samples
    each_second = {name: column[20::20] for name, column in rows.items()}
    fixes = plotter.sentences("RMC")
    track = np.array([(fix.lat - 56, fix.lon - 3) for fix in fixes]) * METRES_IN_A_DEGREE
    assert track[:, 0] == pytest.approx(each_second["north_m"], abs=0.05)
    assert track[:, 1] == pytest.approx(each_second["east_m"], abs=0.05)
    headings = [each.headingT for each in plotter.sentences("HDT")]
    assert headings == pytest.approx(each_second["heading_deg"], abs=0.001)
    north, east = track[-1] - track[-2]
    assert fixes[-1].cog == pytest.approx(np.degrees(np.arctan2(east, north)), abs=0.5)
    assert fixes[-1].spd == pytest.approx(np.hypot(north, east) * 3600 / 1852, abs=0.15)


def test_a_route_places_the_ship_on_a_link_that_has_no_origin(tmp_path):
    plotter = Plotter(free_port())
    route = {"waypoints": [{"lat_deg": lat, "lon_deg": -70.5} for lat in (41.5, 41.503)]}
    layers = {"link": {"protocol": "text"}, "route": route}, serving(plotter.port)
    run_trial(load_config(QUICK, *layers), tmp_path / "t", watchers=[Hook(plotter.connect)])
    first = plotter.sentences("GGA")[0]
    assert (first.lat, first.lon) == pytest.approx((41.5, -70.5), abs=1e-4)


def test_gpsd_reports_the_position_and_heading(tmp_path):
    gpsd, port, gpsd_port = require_tool("gpsd"), free_port(), free_port()
    # gpsd offers each fix's time to the computer's time server, through shared memory.
    apart = [require_tool("unshare"), "--ipc", *["--user"] * bool(os.geteuid())]
    if subprocess.run([*apart, "true"]).returncode:
        pytest.skip("needs an IPC namespace, to keep gpsd from this computer's clock")
    with ExitStack() as stack:
        clients = []

        def start_gpsd():  # which listens on the loopback only
            command = [gpsd, "-N", "-n", "-b", "-S", str(gpsd_port), f"tcp://127.0.0.1:{port}"]
            stack.callback(stack.enter_context(subprocess.Popen(apart + command)).terminate)
            client = stack.enter_context(eventually(lambda: connect(gpsd_port)))
            client.sendall(b'?WATCH={"enable":true,"json":true}\n')
            clients.append(map(json.loads, stack.enter_context(client.makefile("rb"))))
            next(report for report in clients[0] if report["class"] == "WATCH")

        layer = {"link": {"origin_lat_deg": -33.85, "origin_lon_deg": 151.25}}
        config = load_config("demo", QUICK, layer, serving(port))
        rows = run_trial(config, tmp_path / "t", watchers=[Hook(start_gpsd)]).samples
        reports = clients[0]
        fix = next(each for each in reports if each.get("time") == "2025-06-01T12:00:10.000Z")
        heading = next(each["heading"] for each in reports if each["class"] == "ATT")
    assert (fix["lat"] + 33.85) * 110_920 == pytest.approx(rows["north_m"][200], abs=0.05)
    assert (fix["lon"] - 151.25) * 92_547 == pytest.approx(rows["east_m"][200], abs=0.05)
    assert heading == pytest.approx(rows["heading_deg"][200], abs=0.001)


def test_stuck_and_absent_plotters_change_nothing(trial, tmp_path):
    port, long = free_port(), {"loop": {"duration_s": 1000, "rate_hz": 2}}
    with ExitStack() as stack:

        def misbehave():
            stack.enter_context(connect(port)).sendall(b"$ECAPB,junk\r\n" * 100)
            connect(port).close()

        config = load_config("demo", QUICK, long, serving(port))
        watched = run_trial(config, tmp_path / "watched", watchers=[Hook(misbehave)])
    plain = trial("demo", long)
    assert (watched.verdict, watched.measures) == ("PASS", plain.measures)


def test_a_slow_client_loses_whole_blocks_and_holds_up_no_other():
    port, block = free_port(), b"x" * 9999 + b"\n"
    with (
        closing(TcpBroadcast(Endpoint("127.0.0.1", port))) as server,
        connect(port) as slow,
        connect(port) as prompt,
        prompt.makefile("rb") as stream,
    ):
        for _ in range(2000):
            server.send(block)
            assert stream.readline() == block
        slow.setblocking(False)
        kept = bytearray()

        def has_caught_up():
            with suppress(BlockingIOError):
                kept.extend(slow.recv(1 << 24))
            server.send(b"end\n")
            return b"end\n" in kept

        eventually(has_caught_up)
    assert set(bytes(kept).partition(b"end")[0].splitlines(keepends=True)) == {block}
    assert len(kept) < 1000 * len(block)


def test_a_port_in_use_is_refused_before_anything_is_stored(trial, tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(SettingError, match=r"output\.nmea.*stop the program"),
    ):
        trial("demo", serving(taken.getsockname()[1]))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("address", ["10110", "udp://127.0.0.1:10110", "tcp://:0", "tcp://host"])
def test_a_wrong_address_is_named(address):
    with pytest.raises(SettingError, match=r"output\.nmea.*tcp://"):
        load_config({"output": {"nmea": address}})


def test_a_suite_shows_its_trials_in_turn_on_one_connection(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.toml").write_text("[loop]\nduration_s = 5\n")
    plotter = Plotter(free_port())
    threading.Thread(target=plotter.connect).start()
    files, layers = sorted(tmp_path.glob("*.toml")), [QUICK, serving(plotter.port)]
    hil.suite(*files, layers=layers, jobs=3, out=tmp_path / "out")
    assert [fix.time.second for fix in plotter.sentences("RMC")] == [1, 2, 3, 4, 5] * 3


def test_a_rerun_opens_a_stored_address_only_when_allowed(trial, tmp_path):
    port = free_port()
    stored = trial("demo", serving(port)).folder
    with socket.create_server(("127.0.0.1", port)):
        unasked = run_cli("rerun", stored, cwd=tmp_path)
        allowed = run_cli("rerun", stored, "--allow-port", cwd=tmp_path)
    assert unasked.returncode == 0 and "--allow-port" in unasked.stderr
    assert allowed.returncode == 2 and "Cannot listen" in allowed.stderr
