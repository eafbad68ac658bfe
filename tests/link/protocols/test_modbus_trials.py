"""Whole trials over Modbus, with the emulator and with autopilots on stock pymodbus."""

import socket
import sys
import threading
from contextlib import suppress

import numpy as np
import pytest

from tests.support import REAL_TIME, ROOT, run_cli

PILOT = str(ROOT / "tests" / "support" / "pymodbus_autopilot.py")
BRIEF_LOCKSTEP = (REAL_TIME, {"loop": {"clock": "lockstep"}})
WIRINGS = [(kind, role) for kind in ("rtu", "tcp") for role in ("client", "server")]


def stock_pilot(kind, role, *more):
    own_role = "server" if role == "client" else "client"
    command = [sys.executable, PILOT, kind, own_role, "{port}", *more]
    return {"link": {"protocol": f"modbus-{kind}", "role": role, "command": command}}


def test_every_wiring_gives_the_same_rows_through_link_faults(trial):
    faults = [
        {"at_s": 2, "for_s": 3, "fault": "drop", "share_pct": 50},
        {"at_s": 6, "for_s": 3, "fault": "corrupt", "share_pct": 50},
        {"at_s": 10, "for_s": 3, "fault": "delay", "delay_s": 0.5},
    ]
    events = {"event": [{"at_s": 1, "turn_deg": -20}, *faults]}
    first, *others = (
        trial(f"modbus-{kind}", events, {"link": {"role": role}}) for kind, role in WIRINGS
    )
    first.assert_passed()
    assert first.link.injected["drop to pilot"] > 10
    for other in others:
        assert np.array_equal(other.samples["order_deg"], first.samples["order_deg"])


@pytest.mark.parametrize(("kind", "role"), WIRINGS)
def test_stock_pymodbus_steers_in_real_time(trial, kind, role):
    result = trial(REAL_TIME, stock_pilot(kind, role))
    result.assert_passed()
    assert result.link.orders > 0


def test_the_openplc_preset_steers_a_stand_in_through_the_default_turn(trial):
    command = [sys.executable, str(ROOT / "tests/support/openplc_stand_in.py"), "{port}"]
    result = trial("openplc", {"link": {"command": command}, "loop": {"rate_hz": 5}})
    result.assert_passed()
    assert not result.link.rejected


def test_a_stock_server_steers_in_lockstep_by_function_23(trial):
    result = trial(*BRIEF_LOCKSTEP, stock_pilot("rtu", "client"), sets=["link.write_function=23"])
    result.assert_passed()
    assert (result.link.orders, result.link.rejected) == (60, {})


def test_a_stack_that_outlives_its_control_task_fails(trial):
    result = trial(*BRIEF_LOCKSTEP, stock_pilot("tcp", "client", "dies"), sets=["link.timeout_s=1"])
    assert result.verdict == "FAIL"
    assert "control task is not running" in " ".join(result.reasons)


@pytest.mark.parametrize("role", ["client", "server"])
def test_the_emulator_steers_in_real_time_on_a_paced_line(trial, role):
    wiring = {"link": {"role": role, "baud": 38400, "parity": "even"}}
    trial("modbus-rtu", REAL_TIME, wiring).assert_passed()


def test_a_plcs_own_map_with_signals_and_writes_at_both_ends(trial, tmp_path):
    (tmp_path / "plc.toml").write_text(
        """
        [link]
        protocol = "modbus-rtu"
        start = "engaged"
        at_start = [{ address = 0, table = "coil", value = true }]
        at_end = [{ address = 0, table = "coil", value = false }]

        [link.registers]
        sequence = { address = 0 }
        Heading = { address = 1, type = "U16", scale = 0.01 }
        setpoint = { address = 2, type = "u16", scale = 0.01 }
        heading_valid = { address = 3, bit = 0 }
        auto = { address = 3, bit = 1, value = 1 }
        echo = { address = 0, table = "input" }
        order = { address = 1, table = "input", type = "i16", scale = 0.1 }
        alarm = { address = 0, table = "discrete" }
        engaged = { address = 1, table = "discrete" }

        [[event]]
        at_s = 1
        turn_deg = 20

        [[event]]
        at_s = 20
        for_s = 1
        fault = "invalid"
        target = "heading"
        signals = { auto = 0 }

        [criteria]
        reaction_s = { signal = "alarm", from_s = 20, max = 0.1 }
        """
    )
    result = trial(tmp_path / "plc.toml")
    result.assert_passed()
    assert result.samples["alarm"].sum() == 20
    assert (result.samples["auto"][0], result.samples["auto"][-1]) == (1, 0)
    last_sent = [
        line for line in (result.folder / "wire.log").read_text().splitlines() if " > " in line
    ][-1]
    assert "01 0f 00 00 00 01 01 00" in last_sent


def test_a_refusal_is_explained_when_nothing_connects(trial):
    def refuse(listener):
        with listener.accept()[0] as peer, suppress(ConnectionError):
            while request := peer.recv(300):
                peer.sendall(request[:4] + bytes([0, 3, 1, request[7] | 0x80, 2]))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=refuse, args=[listener], daemon=True).start()
        port = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        result = trial("modbus-tcp", port=port, sets=["link.connect_timeout_s=2"])
    assert result.verdict == "INVALID"
    assert "40001 is usually address 0" in " ".join(result.reasons)


def test_a_register_too_narrow_for_the_trial_makes_it_invalid(trial):
    yaw_rate = {"address": 6, "type": "i16", "scale": 0.00001}
    result = trial("modbus-tcp", {"link": {"registers": {"yaw_rate": yaw_rate}}})
    assert result.verdict == "INVALID"
    assert "link.registers.yaw_rate" in " ".join(result.reasons)


def test_an_overloaded_line_is_refused_before_the_trial(tmp_path):
    done = run_cli("run", "modbus-rtu", "--set", "link.baud=9600", cwd=tmp_path)
    assert done.returncode == 2
    assert "11.7 or less" in " ".join(done.stderr.split())
    assert not list(tmp_path.iterdir())
