import hashlib
import json
import math
import os
import select
import socket
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hil.base.errors import SettingError
from hil.link.protocols.pypilot.control import ControlClient
from hil.link.protocols.pypilot.controller import MotorController, crc8, packet
from hil.link.protocols.pypilot.launcher import IMU_SAMPLE, Imu
from hil.link.protocols.pypilot.program import python_and_script
from hil.trial.load import load_config
from tests.support import run_cli

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="pypilot runs only on Linux")

STAND_IN = [sys.executable, str(Path(__file__).parents[2] / "support/pypilot_stand_in.py")]
PATIENT = {"clock": "realtime", "max_overrun_pct": 100, "max_late_s": 60}
STOP, PORT, STARBOARD = map(bytes.fromhex, ("C7 E8 03 9D", "C7 D0 07 DC", "C7 00 00 8F"))
DISENGAGE = bytes.fromhex("68 00 00 92")
FLAGS, SYNC, OVERCURRENT, ENGAGED = 0x8F, 1, 4, 8


def in_sync():
    controller = MotorController()
    controller.receive(b"\xff" * 4 + DISENGAGE * 3, 0)
    return controller


def telemetry(data):
    packets = [data[at : at + 4] for at in range(0, len(data), 4)]
    return {each[0]: each[1] + 256 * each[2] for each in packets}


def test_the_crc_has_its_check_value():
    assert crc8(b"123456789") == 0xF7


def test_the_controller_acts_from_the_third_good_packet_in_pieces_of_any_size():
    controller = MotorController()
    for noise in b"\xff" * 4, b"\x12":
        answers = [controller.receive(bytes([byte]), 0) for byte in noise + PORT * 2]
        assert not any(answers) and controller.speed == 0
        assert telemetry(controller.receive(PORT, 0))[FLAGS] & (SYNC | ENGAGED) == SYNC | ENGAGED
        assert controller.speed == -1


@pytest.mark.parametrize(
    ("sent", "speed"),
    [
        (STARBOARD, 1),
        (STOP, 0),
        (DISENGAGE, 0),
        (packet(0xC7, 750), 0.25),
        (packet(0xC7, 2001), -1),
    ],
)
def test_positive_is_port_on_the_wire(sent, speed):
    controller = in_sync()
    controller.receive(PORT + sent, 0)
    assert controller.speed == speed


def test_the_controller_reports_the_rudder_and_the_current():
    controller = in_sync()
    controller.sense(0, 0, 0)
    assert bytes.fromhex("A7 E0 7F A4") in controller.receive(STOP, 0)
    controller.sense(25, 3.21, 0)
    said = telemetry(controller.receive(STOP, 0))
    assert (100 * (said[0xA7] / 65472 - 0.5), said[0x1C]) == (-25, 321)
    controller.sense(math.nan, 0, 0)
    assert telemetry(controller.receive(STOP, 0))[0xA7] == 65535


def test_overcurrent_stops_the_motor_until_it_is_cleared():
    controller = in_sync()
    controller.receive(packet(0x1E, 450) + PORT, 0)
    controller.sense(-30, 4.4, 0.1)
    assert controller.speed == -1
    controller.sense(-35, 15, 0.2)
    assert telemetry(controller.receive(STARBOARD, 0.2))[FLAGS] & OVERCURRENT
    assert controller.speed == 0
    controller.receive(packet(0xE7, 0) + STARBOARD, 0.3)
    assert controller.speed == 1


def test_the_motor_stops_when_commands_do():
    controller = in_sync()
    controller.receive(PORT, 10)
    controller.sense(0, 2, 10.5)
    assert controller.speed == -1
    controller.sense(0, 2, 10.7)
    assert controller.speed == 0


def test_the_imu_matches_scipy_and_fails_without_a_heading():
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
    with ours, theirs:
        theirs.setblocking(False)
        imu, truth = Imu(theirs), Rotation.from_euler("ZYX", [4.0, -0.2, 0.3])
        assert not imu.IMURead()
        ours.send(IMU_SAMPLE.pack(0.3, -0.2, 4.0, 0, 0, 0.1))
        assert imu.IMURead()
        data = imu.getIMUData()
        assert Rotation.from_quat(np.roll(data["fusionQPose"], -1)).approx_equal(truth)
        assert data["accel"] == pytest.approx(truth.inv().apply([0, 0, 1]))
        ours.send(IMU_SAMPLE.pack(0, 0, math.nan, 0, 0, 0))
        assert not imu.IMURead()


def test_engaging_takes_the_heading_until_a_setpoint_is_given_again():
    client = ControlClient()
    client.receive(b'ap.enabled=false\nvalues={"ap.pilot": {"choices": ["basic"]}}\n')
    client.steer(20.0)
    client.unsent = b""
    client.command("ap.enabled=true", 47.0)
    client.command('ap.pilot="basci"', 47.0)
    assert client.unsent == b"ap.heading_command=47.0\nap.enabled=true\n"
    client.unsent = b""
    client.steer(20.0)
    client.steer(20.0)
    assert client.unsent == b"ap.heading_command=20.0\n"
    assert "is not one of ['basic']" in client.refusals[0]


def run_stand_in(trial, *code, seconds, events=(), **link):
    layer = {
        "ship": {"model": "nomoto1", "K": 1.0, "T": 0.5, "heading_deg": 350},
        "rudder": {"rate_deg_s": 15},
        "loop": PATIENT | {"rate_hz": 20, "duration_s": seconds},
        "link": {"command": [*STAND_IN, *code], "timeout_s": 30, **link},
        "event": list(events),
        "criteria": {"final_error_deg": False},
    }
    layer["link"]["commands"] = {"confirm_s": 30}
    return trial("pypilot", layer)


def test_a_stand_in_steers_across_north_on_a_copy_of_its_owners_settings(trial, tmp_path):
    owners = tmp_path / "pypilot.conf"
    text = '\ufeffimu.heading_offset=90\r\nservo.gain=-1\r\n\r\n[profile="a"]\r\nP=0.1\r\n'.encode()
    owners.write_bytes(text)
    turn = {"at_s": 0.1, "turn_deg": 20}
    seen = f"Path({str(tmp_path / 'seen')!r}).write_text(json.dumps([str(folder), values['P']]))"
    result = run_stand_in(trial, seen, seconds=4, events=[turn], settings_from=str(tmp_path))
    rows = result.samples
    assert result.verdict == "PASS", result.reasons
    assert 10 < np.unwrap(rows["heading_deg"], period=360).max() - 350 < 60
    assert set(rows["motor_order"]) <= {-1, 0, 1}
    home, gain = json.loads((tmp_path / "seen").read_text())
    assert gain == 0.1 and not Path(home).exists()
    assert owners.read_bytes() == text
    assert result.programs[str(tmp_path)] == hashlib.sha256(text).hexdigest()
    assert "pypilot 0.0" in (result.folder / "trial.json").read_text()
    assert "ap.enabled=false" in (result.folder / "wire.log").read_text()


REACHES_OUT = """
def outcome(attempt):
    try:
        attempt()
    except OSError as error:
        return type(error).__name__
import zeroconf
zeroconf.Zeroconf().register_service(None)
found = [
    server.getsockname(),
    outcome(lambda: socket.socket().connect({server!r})),
    outcome(lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"?", {server!r})),
    outcome(lambda: open({device!r}, "wb")),
    os.system("touch {file}"),
    os.environ.get("PYPILOT_CONFIG_DIR"),
]
Path({found!r}).write_text(json.dumps(found))
"""


def test_it_reaches_no_server_or_device_and_a_refused_command_is_invalid(
    trial, tmp_path, monkeypatch
):
    monkeypatch.setenv("PYPILOT_CONFIG_DIR", str(tmp_path))
    ends = os.openpty()
    with socket.create_server(("127.0.0.1", 0)) as server:
        places = {"server": server.getsockname(), "device": os.ttyname(ends[1])}
        code = REACHES_OUT.format(
            **places, file=tmp_path / "touched", found=str(tmp_path / "found")
        )
        result = run_stand_in(trial, code, seconds=0.5, at_start=["servo.gain=11"])
        assert not select.select([server], [], [], 0)[0]
    for end in ends:
        os.close(end)
    (host, port), *outcomes = json.loads((tmp_path / "found").read_text())
    assert host == "127.0.0.1" and port != 23322
    assert outcomes == [*["ConnectionRefusedError"] * 2, "PermissionError", 1, None]
    assert not (tmp_path / "touched").exists()
    assert result.verdict == "INVALID"
    assert "servo.gain=11 is not from -10 to 10" in result.reasons[0]


def test_a_crash_is_told_with_its_cause(trial):
    result = run_stand_in(trial, "import no_such_module", seconds=1)
    assert result.verdict == "FAIL" and "No module named 'no_such_module'" in result.reasons[0]


@pytest.mark.parametrize(
    "head",
    [
        f"#!{sys.executable} -E",
        "#!/usr/bin/env python3",
        f'#!/bin/sh\n\'\'\'exec\' "{sys.executable}" "$0" "$@"',
    ],
)
def test_a_script_names_its_own_python(head, tmp_path):
    script = tmp_path / "pypilot"
    script.write_text(f"{head}\nimport sys\n")
    python, rest = python_and_script([str(script), "-v"])
    assert python[0] in (sys.executable, "python3") and rest == [str(script), "-v"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("link.command=no/pypilot", "was not found. Give the `pypilot` script"),
        ("link.command=/bin/sh", "is not a Python script"),
        ("link.settings_from=no/folder", "cannot be read"),
    ],
)
def test_a_missing_part_exits_2_with_what_to_do(setting, message):
    done = run_cli(
        "run", "pypilot", "--set", f"link.command={json.dumps(STAND_IN)}", "--set", setting
    )
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("loop.clock=lockstep", "wall clock"),
        ("link.send={heading}", "cannot be changed"),
        ("rudder.drive=angle", "drives a motor"),
        ("link.port=/dev/ttyUSB0", "runs on this computer"),
        ("link.at_start=['ap.pilot=basic']", "name=JSON"),
        ("event=[{at_s=1, fault='off', target='position'}]", "needs position"),
        ("event=[{at_s=1, fault='off', target='yaw_rate'}]", "cannot fail alone"),
    ],
)
def test_what_pypilot_cannot_do_is_refused(setting, message):
    with pytest.raises(SettingError, match=message):
        load_config("demo", "pypilot", sets=[setting])


def test_the_preset_has_the_yacht_unless_a_layer_gives_a_ship():
    assert load_config("pypilot").ship == load_config("sailing-yacht").ship
    changed = load_config("pypilot", sets=["ship.K=0.5"])
    assert (changed.ship.K, changed.ship.length_m, changed.rudder.lag_s) == (0.5, 11, 0.1)
    for layers in ("motor-boat", "pypilot"), ("pypilot", "motor-boat"):
        config = load_config(*layers)
        assert config.ship == load_config("motor-boat").ship
        assert (config.rudder.drive, config.rudder.backlash_deg) == ("speed", 0)
