"""`hil doctor` and `hil ports`."""

import json

import pytest
from click.testing import CliRunner
from serial.tools.list_ports_common import ListPortInfo

from hil.base import system
from hil.cli import main
from hil.diagnose import doctor, ports_command, replies
from hil.link.settings import LinkSettings
from hil.record.summary import Grant, Percentiles
from tests.support import run_cli


def run(rate_hz, holds, priority=None):
    return doctor.RateResult(
        rate_hz=rate_hz,
        priority=priority or Grant(),
        late_us=Percentiles(1, 2, 3, 4),
        overrun_pct=0,
        cpu_pct=5,
        holds=holds,
    )


def doctor_on(monkeypatch, held, held_with_priority, refusal=""):
    def measure(rate_hz, seconds, sets):
        if not sets:
            return run(rate_hz, rate_hz in held)
        return run(rate_hz, rate_hz in held_with_priority, Grant(50, not refusal, refusal))

    monkeypatch.setattr(doctor, "measure", measure)
    return CliRunner().invoke(main, ["doctor"])


def test_the_doctor_measures_real_trials():
    lenient = ["--set", "loop.max_overrun_pct=100", "--set", "loop.max_late_s=60"]
    done = run_cli("doctor", "--rate", 50, "--seconds", 0.2, "--json", *lenient)
    health = json.loads(done.stdout)
    assert (done.returncode, health["holds_hz"]) == (0, 50)
    assert 0 <= health["runs"][0]["late_us"]["p50"] <= health["runs"][0]["late_us"]["max"]


def test_it_holds_a_rate_to_the_limits_of_a_trial():
    assert not doctor.measure(50, 0.1, ["loop.max_late_s=1e-12"]).holds


def test_a_rate_above_one_that_failed_is_not_promised(monkeypatch):
    printed = doctor_on(monkeypatch, held={20, 100, 5000}, held_with_priority={1000}).output
    assert "up to 100 Hz" in printed
    assert "Set loop.priority = 50: with it, 1000 Hz held." in printed


def test_a_computer_that_holds_nothing_is_told_how_to_get_priority(monkeypatch):
    done = doctor_on(monkeypatch, held=(), held_with_priority=(), refusal="not permitted")
    assert done.exit_code == 3
    assert "none of these rates" in done.output and "rtprio" in done.output


def test_advice_follows_the_system(monkeypatch, tmp_path):
    governor = tmp_path / "cpu0/cpufreq/scaling_governor"
    governor.parent.mkdir(parents=True)
    monkeypatch.setattr(doctor, "CPU_FOLDER", tmp_path)
    governor.write_text("powersave\n")
    advice = " ".join(doctor.advise_on_system(busy_cores=1e4))
    assert "governor is powersave" in advice and "Stop other work" in advice
    governor.write_text("performance\n")
    advice = " ".join(doctor.advise_on_system(busy_cores=0))
    assert "governor" not in advice and "Stop other work" not in advice


def usb(device, serial_number, product):
    info = ListPortInfo(device, skip_link_detection=True)
    info.vid, info.pid, info.serial_number, info.product = 0x0403, 0x6001, serial_number, product
    return info


def test_ports_are_named_by_serial_number_where_that_is_unique(monkeypatch):
    plugged = [
        ListPortInfo("/dev/a-built-in", skip_link_detection=True),
        usb("/dev/b", "A50285BI", "FT232R \x1b[2J[red]"),
        usb("/dev/c", "0001", "clone"),
        usb("/dev/d", "0001", "clone"),
    ]
    monkeypatch.setattr(ports_command, "serial_devices", lambda: plugged)
    listed = json.loads(CliRunner().invoke(main, ["ports", "--json"]).output)
    assert [port["name"] for port in listed] == [
        "usb:A50285BI",
        "/dev/c",
        "/dev/d",
        "/dev/a-built-in",
    ]
    printed = CliRunner().invoke(main, ["ports"]).output
    assert "0403:6001" in printed and r"\x1b[2J[red]" in printed


def test_no_ports_is_said_in_words(monkeypatch):
    monkeypatch.setattr(ports_command, "serial_devices", list)
    done = CliRunner().invoke(main, ["ports"])
    assert done.exit_code == 0 and "No USB serial port" in done.output


@pytest.mark.parametrize(
    ("name", "advice"), [("WINDOWS", "Best performance"), ("MACOS", "Low Power")]
)
def test_other_systems_get_their_own_advice(monkeypatch, tmp_path, name, advice):
    monkeypatch.setattr(system, name, True)
    monkeypatch.setattr(doctor, "CPU_FOLDER", tmp_path)
    printed = doctor_on(monkeypatch, (), (), refusal="not on this system").output
    assert advice in printed and "priority =" not in printed and "rtprio" not in printed


def test_the_latency_timer_is_found_in_device_manager_on_windows(monkeypatch):
    monkeypatch.setattr(system, "WINDOWS", True)
    assert "Device Manager" in replies._advice(LinkSettings(port="COM3"))
