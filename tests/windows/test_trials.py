"""Trials under Windows Python. They run in lockstep, since Wine shows nothing about timing."""

import asyncio
import json
import re
import subprocess
from contextlib import closing, contextmanager
from urllib.request import urlopen

import aiohttp
import pytest

import hil
from hil.base.toml import to_toml
from hil.link.ports.terminal import PseudoTerminal
from tests.support.firmware import host_firmware
from tests.windows.conftest import HIL

# A law on standard input and output. It starts a child that would run on, and fails outside a venv.
AUTOPILOT = r"""
import functools, subprocess, sys
import serial

child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)", "left-behind"])
last = {}
for line in sys.stdin.buffer:
    address, *fields = line.decode().partition("*")[0].split(",")
    last[address[-3:]] = fields
    if address == "$PHILT":
        error = (float(last["HTC"][9]) - float(last["HDT"][0]) + 180) % 360 - 180
        order = max(-35, min(35, 2 * error - 14 * float(last["ROT"][0]) / 60))
        for body in (b"AGROR,%.3f,A,,V,B" % order, b"PHILA," + fields[0].encode()):
            sys.stdout.buffer.write(b"$%s*%02X\r\n" % (body, functools.reduce(int.__xor__, body)))
        sys.stdout.flush()
"""


def run_trial(windows, layer, status=0):
    (windows.folder / "trial.toml").write_text(to_toml(layer))
    windows.hil("run", "demo", "patient.toml", "trial.toml", "--out", "out", status=status)
    return hil.load(windows.folder / "out")


@contextmanager
def firmware_on_com3(windows):
    with closing(PseudoTerminal()) as line:
        end = open(line.waitables()[0], "r+b", buffering=0, closefd=False)  # noqa: SIM115
        with end, subprocess.Popen([host_firmware()], stdin=end, stdout=end) as firmware:
            windows.plug_in("com3", line.address)
            try:
                yield
            finally:
                firmware.kill()


def test_the_loopback_steers_as_on_this_system(windows, trial):
    result = run_trial(windows, {"output": {"report": True}})
    result.assert_passed()
    assert result.host["system"].startswith("Windows")
    assert (result.folder / "report.html").stat().st_size > 10_000
    here = trial("demo").samples["heading_deg"]
    assert result.samples["heading_deg"] == pytest.approx(here, abs=1e-3)


def test_the_firmware_steers_through_a_com_port(windows, trial):
    with firmware_on_com3(windows):
        result = run_trial(windows, {"link": {"port": "COM3"}})
    result.assert_passed()
    here = trial("demo", {"link": {"command": [str(host_firmware())]}}).samples["order_deg"]
    assert result.samples["order_deg"] == pytest.approx(here, abs=1e-3)


def test_a_program_steers_on_its_standard_streams_and_leaves_no_child(windows):
    (windows.folder / "autopilot.py").write_text(AUTOPILOT)
    run_trial(windows, {"link": {"command": ["python", "autopilot.py"]}}).assert_passed()
    assert "left-behind" not in subprocess.check_output(["ps", "-eww", "-o", "args"], text=True)


def test_a_program_can_listen_on_its_port(windows):
    command = ["hil", "emulate", "modbus-tcp", "--port", "tcp://127.0.0.1:{port}"]
    link = {"protocol": "modbus-tcp", "command": command, "clock": "ship"}
    run_trial(windows, {"link": link}).assert_passed()


def test_a_crash_is_named(windows):
    command = ["python", "-c", "import os; os._exit(0xC0000005 - 2**32)"]
    result = run_trial(windows, {"link": {"command": command, "clock": "ship"}}, status=1)
    assert "0xC0000005 (access violation)" in result.reasons[0]


def test_a_short_suite_passes(windows):
    (suite := windows.folder / "short").mkdir()
    for turn in (10, -20):
        (suite / f"turn{turn}.toml").write_text(f"[[event]]\nat_s = 1\nturn_deg = {turn}\n")
    windows.hil("suite", "short", "--with", "patient.toml", "--jobs", 2, "--junit", "out.xml")
    junit = (windows.folder / "out.xml").read_text("utf-8")
    assert 'tests="2"' in junit and 'failures="0"' in junit


def test_the_check_finds_the_firmware_sound(windows):
    with firmware_on_com3(windows):
        # One heading a second, so that the time that Wine takes is no fault.
        printed = windows.hil("check", "patient.toml", "--port", "COM3", "--set", "loop.rate_hz=2")
    assert "gives starboard rudder" in printed and "Next: hil run patient.toml" in printed


def test_the_live_page_is_served_and_steers(windows):
    async def steer(address):
        async with aiohttp.ClientSession() as session, session.ws_connect(address) as page:
            answer = ""
            while "Done" not in answer:  # it is refused until the trial has started
                await asyncio.sleep(0.5)
                await page.send_json({"do": "event", "event": {"setpoint_deg": 33}})
                while "instruments" in (message := await page.receive_json()):
                    pass
                answer = json.dumps(message)
            while "setpoint_deg" not in json.dumps(
                hil.load(windows.folder / "out").config["event"]
            ):
                await asyncio.sleep(0.1)
            await page.send_json({"do": "end"})

    (windows.folder / "endless.toml").write_text("event = []\n[loop]\nduration_s = 1e5\n")
    with windows.started(
        HIL, "run", "patient.toml", "endless.toml", "--live", "--out", "out"
    ) as run:
        page_url = re.compile(r"http://(127\.0\.0\.1|localhost):\S+")  # Wine prints others
        address = next(found[0] for line in run.stdout if (found := page_url.search(line)))
        with urlopen(address) as page:
            assert b"<html" in page.read()
        asyncio.run(steer(address.replace("/?", "/socket?")))
        assert "Traceback" not in run.communicate()[0]
    result = hil.load(windows.folder / "out")
    assert result.ending.code == "by-hand" and result.samples["setpoint_deg"][-1] == 33
