import os
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from tests.support.suites import QUICK

TESTS = """
def test_turn(bench):
    bench.run("demo").assert_passed()

def test_strict(bench):
    bench.run(sets=["criteria.rise_s.max=1"]).assert_passed()

def test_timing(bench):
    bench.run({"loop": {"clock": "realtime"}}).assert_passed()

def test_signal(bench):
    bench.run({"event": [{"at_s": 1, "signals": {"auto": True}}]}).assert_passed()
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_pytest(tests, *options):
    Path("test_it.py").write_text(tests)
    Path("quick.toml").write_text(QUICK)
    command = [sys.executable, "-m", "pytest", "-p", "hil.pytest_plugin", "-rA", *options]
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"}
    return subprocess.run(command, capture_output=True, text=True, env=env).stdout


def test_tests_pass_fail_and_skip_with_their_reasons():
    output = run_pytest(TESTS, "--hil-with=quick.toml", "--hil-out=kept", "--junitxml=junit.xml")
    assert "1 failed, 1 passed, 2 skipped" in output
    assert "over the limit of 1" in output
    assert "needs the clock realtime" in output
    assert "cannot perform the trial" in output
    link = "nmea on the loopback, connect timeout 60 s, timeout 20 s"
    assert f"trials: 2; {link}; lockstep" in output
    assert len(list(Path("kept").glob("*/trial.json"))) == 2
    assert "nmea on the loopback" in Path("junit.xml").read_text()


def test_the_port_outranks_the_tests_own():
    tests = 'def test(bench): bench.run({"link": {"port": "loopback"}}).assert_passed()'
    output = run_pytest(tests, "--hil-port=/no/such/port", "--hil-set=link.connect_timeout_s=0.05")
    assert "1 failed" in output and "INVALID" in output and "/no/such/port" in output


def test_it_is_inert_until_used():
    tests = """
import sys
def test(): assert not {"numpy", "msgspec", "serial", "click", "hil.config"} & set(sys.modules)
"""
    output = run_pytest(tests)
    assert "1 passed" in output and "hil-bench" not in output
    assert "no trial ran" in run_pytest(tests, "--hil-port=/no/such/port")


def test_pytest_finds_it():
    (plugin,) = entry_points(group="pytest11", name="hil")
    assert plugin.value == "hil.pytest_plugin"
