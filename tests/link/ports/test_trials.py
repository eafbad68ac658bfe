"""Whole trials through the less usual ports."""

import socket
import sys

import pytest

from tests.support.ports import free_port

EMULATE = [sys.executable, "-m", "hil", "emulate"]


@pytest.mark.parametrize("protocol", ["nmea", "modbus-rtu"])
def test_the_loopback_needs_no_pseudo_terminal(trial, monkeypatch, protocol):
    monkeypatch.setenv("HIL_PORTABLE", "1")
    assert trial({"link": {"protocol": protocol}}).verdict == "PASS"


def test_a_program_steers_through_the_threaded_serial_port(trial):
    command = ["env", "HIL_PORTABLE=1", *EMULATE, "--port", "{port}"]
    result = trial({"link": {"command": command}})
    assert result.verdict == "PASS"
    assert "Emulating an autopilot" in (result.folder / "command.log").read_text()


def test_a_program_steers_over_udp(trial):
    port = f"udp://127.0.0.1:{free_port(socket.SOCK_DGRAM)}"
    command = [*EMULATE, "--port", "udp://127.0.0.1:{port}"]
    assert trial({"link": {"command": command}}, port=port).verdict == "PASS"


def test_a_crash_fails_the_trial_with_its_status(trial):
    result = trial({"link": {"command": ["sh", "-c", "read -r line; exit 7"]}})
    assert result.verdict == "FAIL"
    assert "status 7" in result.reasons[0]
