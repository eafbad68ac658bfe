"""`hil check` on deliberately wrong devices. Time is simulated; the ports and bytes are real."""

import json
import math
import re
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from hil.diagnose import replies, response
from hil.diagnose.check import check_wiring
from hil.trial.build import link_context
from hil.trial.load import load_config, load_with_origins
from tests.support import run_cli
from tests.support.outside import sentence
from tests.support.ports import eventually
from tests.support.wrong_devices import Device, Modbus, Nmea, Printer


def faults(diagnosis):
    return [finding for finding in diagnosis.findings if finding.status == "fault"]


def codes(diagnosis):
    return [finding.code for finding in diagnosis.findings]


def said(diagnosis):
    return " ".join(finding.text for finding in diagnosis.findings)


SOUND = {
    "nmea": (Nmea, {}),
    "no echo": (Nmea, {"echoes": False}),
    "reboots on opening": (Nmea, {"boot_s": 2.0}),
    "starts during the search": (Nmea, {"boot_s": 3.9}),
    "right for a low gain": (Nmea, {"gain": 0.3}),
    "dead band": (Nmea, {"dead_band_deg": 3}),
    "whole degrees": (Nmea, {"form": "AGROR,{:.0f},A,,V,B"}),
    "own pace": (Nmea, {"every_s": 1.0, "echoes": False}),
    "4800 baud": (Nmea, {"baud": 4800}, "nmea-4800"),
    "modbus": (Modbus, {}, "modbus-rtu"),
}


@pytest.mark.parametrize("case", SOUND)
def test_a_sound_autopilot_is_found_sound(check, case):
    kind, traits, *configs = SOUND[case]
    diagnosis = check(kind(**traits), *configs)
    assert faults(diagnosis) == []
    assert diagnosis.exit_code == 0
    assert {"sign", "unit"} <= {finding.topic for finding in diagnosis.findings}
    assert check.took_s < (25 if traits.keys() & {"every_s", "boot_s"} else 12)


WRONG = {
    "silent": ("no-bytes", Device, {}),
    "hangs": ("orders-stopped", Nmea, {"hangs_s": 0.5}),
    "hears itself": ("hears-itself", Device, {"adapter_echo": True}),
    "odd baud": ("garbled-line", Printer, {"baud": 300}),
    "plain text": ("plain-text", Printer, {}),
    "rsa": ("sends-rsa", Nmea, {"form": "AGRSA,{:.1f},A,,V"}),
    "a gps": ("other-sentences", Printer, {"line": sentence("GPGGA,,,,,,0,,,,,,,,")}),
    "no checksum": ("orders-rejected", Nmea, {"checksums": False, "echoes": False}),
    "radians": ("order-in-radians", Nmea, {"gain": math.radians(2)}),
    "radians on modbus": ("order-in-radians", Modbus, {"gain": math.radians(2)}, "modbus-rtu"),
    "always midships": ("no-response", Nmea, {"gain": 0}),
    "always midships on modbus": ("no-response", Modbus, {"gain": 0}, "modbus-rtu"),
    "ignores the set-point": ("ignores-set-point", Nmea, {"reads_setpoint": False}),
    "slow": ("reply-too-slow", Nmea, {"delay_s": 0.12}),
    "slow, no echo": ("reply-too-slow", Nmea, {"delay_s": 0.3, "echoes": False}),
    "slow on modbus": ("reply-too-slow", Modbus, {"delay_s": 0.04}, "modbus-rtu"),
    "no echo in lockstep": ("no-echo", Nmea, {"echoes": False}, {"loop": {"clock": "lockstep"}}),
}

ADVICE = {  # where a code does not say what to look at
    "plain text": 'link.protocol = "text"',
    "rsa": "^(?!.*ROR).*motor-drives.md",
    "a gps": "GGA",
    "no checksum": "link.require_checksum",
    "always midships": "stays at 0",
    "ignores the set-point": "link.setpoint",
    "slow": r"slow: 12\d.*FTDI.*latency timer",
    "slow, no echo": r"slow: 3\d\d.*FTDI",
    "slow on modbus": "FTDI",
}


@pytest.mark.parametrize("case", WRONG)
def test_a_fault_is_named_and_no_other(check, case):
    code, kind, traits, *configs = WRONG[case]
    diagnosis = check(kind(**traits), *configs)
    (fault,) = faults(diagnosis)
    assert fault.code == code, fault.text
    assert re.search(ADVICE.get(case, "."), fault.text)
    if "delay_s" in traits:
        assert fault.figures["reply_s"] >= traits["delay_s"] - 0.001
    assert diagnosis.exit_code == 1
    assert check.took_s < (45 if "search-failed" in codes(diagnosis) else 25)


CURABLE = {
    "baud": (["link.baud=38400"], Nmea, {"baud": 38400}),
    "baud, garbled": (["link.baud=57600"], Nmea, {"baud": 57600, "every_s": 1, "echoes": False}),
    "baud on modbus": (["link.baud=57600"], Modbus, {"baud": 57600}, "modbus-rtu"),
    "baud behind an echo": (
        ["link.baud=57600"],
        Modbus,
        {"baud": 57600, "adapter_echo": True},
        "modbus-rtu",
    ),
    "modbus for nmea": (["link.protocol=modbus-rtu"], Modbus, {}),
    "nmea for modbus": (["link.protocol=nmea"], Nmea, {}, "modbus-rtu"),
    "nmea unasked": (["link.protocol=nmea"], Nmea, {"every_s": 0.2, "echoes": False}, "modbus-rtu"),
    "protocol and baud": (["link.protocol=modbus-rtu", "link.baud=57600"], Modbus, {"baud": 57600}),
    "sign": (["link.invert_rudder=true"], Nmea, {"gain": -2}),
    "sign twice": (["link.invert_rudder=false"], Nmea, {}, {"link": {"invert_rudder": True}}),
    "sign on modbus": (["link.invert_rudder=true"], Modbus, {"gain": -2}, "modbus-rtu"),
    "words": (["link.byte_order=CDAB"], Modbus, {"reads": "CDAB", "writes": "CDAB"}, "modbus-rtu"),
    "bytes": (["link.byte_order=DCBA"], Modbus, {"reads": "DCBA", "writes": "DCBA"}, "modbus-rtu"),
    "words, absurd at once": (
        ["link.byte_order=CDAB"],
        Modbus,
        {"reads": "CDAB", "writes": "CDAB", "bias_deg": -12.34},
        "modbus-rtu",
    ),
    "words of the order": (
        ["link.registers.order.byte_order=CDAB"],
        Modbus,
        {"writes": "CDAB", "gain": 1.234},
        "modbus-rtu",
    ),
}


@pytest.mark.parametrize("case", CURABLE)
def test_the_settings_that_it_offers_cure_the_fault(check, case):
    expected, kind, traits, *configs = CURABLE[case]
    device = kind(**traits)
    (fault,) = faults(check(device, *configs))
    assert list(fault.settings[: len(expected)]) == expected
    assert faults(check(device, *configs, sets=fault.settings)) == []


def test_a_baud_rate_too_low_for_the_trial_is_reported_with_what_fits(check):
    baud, traffic = faults(check(device := Nmea(baud=4800)))
    assert check(device, sets=baud.settings + traffic.settings).ok
    assert baud.settings == ("link.baud=4800",)
    assert (baud.code, baud.figures, traffic.code) == (
        "wrong-baud",
        {"baud": 4800},
        "line-too-slow",
    )


def test_a_connect_time_out_that_is_given_counts_even_if_it_equals_the_default(check):
    given = f"link.connect_timeout_s={load_config().link.connect_timeout_s}"
    never_quiet = "link.boot_quiet_s=0"
    assert check(Nmea(boot_s=19), sets=[given, never_quiet]).ok
    assert "no-bytes" in codes(check(Nmea(boot_s=19), sets=[never_quiet]))


@pytest.mark.parametrize("bootloader_s", [1.5, 9])
@pytest.mark.parametrize(("kind", "configs"), [(Nmea, ()), (Modbus, ("modbus-rtu",))])
def test_a_board_that_bytes_hold_in_its_bootloader_is_found(check, kind, configs, bootloader_s):
    assert check(kind(bootloader_s=bootloader_s), *configs).ok


def test_a_wrong_baud_rate_is_found_behind_a_bootloader(check):
    (fault,) = faults(check(Nmea(bootloader_s=9, baud=38400)))
    assert fault.settings == ("link.baud=38400",)


def test_it_does_not_advise_running_itself(check):
    assert "hil check" not in said(check(Printer(baud=300)))


@pytest.mark.parametrize(("protocol", "message"), [("nmea", "HSC"), ("nmea2000", "127237")])
def test_a_set_point_that_is_sent_seldom_is_waited_for(protocol, message):
    config = load_config({"link": {"protocol": protocol, "send_hz": {message: 0.5}}})
    talk = SimpleNamespace(settings=config.link, context=link_context(config))
    assert response._wait_to_send_s(talk, "set-point") == 2


def test_two_faults_are_both_named(check):
    diagnosis = check(Nmea(gain=-math.radians(2), baud=38400))
    assert [(fault.topic, fault.code) for fault in faults(diagnosis)] == [
        ("link", "wrong-baud"),
        ("sign", "rudder-reversed"),
        ("unit", "order-in-radians"),
    ]


def test_an_ftdi_delay_within_the_tick_is_a_note_and_at_a_higher_rate_a_fault(check):
    diagnosis = check(Nmea(delay_s=0.016))
    assert diagnosis.ok and "reply-slow" in codes(diagnosis) and "latency timer" in said(diagnosis)
    (fault,) = faults(check(Nmea(delay_s=0.016), sets=["loop.rate_hz=80"]))
    assert fault.code == "reply-too-slow" and "latency timer" in fault.text


def test_a_autopilot_that_is_hard_over_at_once_may_take_degrees_for_radians(check):
    assert "order-too-large" in codes(check(Nmea(gain=math.degrees(2))))


def test_an_order_that_may_be_in_radians_or_of_a_low_gain_gets_a_note(check):
    diagnosis = check(Nmea(gain=math.radians(8)))
    assert diagnosis.ok and "order-small" in codes(diagnosis) and "radians" in said(diagnosis)


def test_the_latency_timer_is_read_where_the_system_shows_it(check, monkeypatch, tmp_path):
    device = Nmea(delay_s=0.016)
    timer = tmp_path / device.port.rpartition("/")[2] / "latency_timer"
    timer.parent.mkdir()
    timer.write_text("16\n")
    monkeypatch.setattr(replies, "USB_SERIAL", tmp_path)
    assert f"is 16 ms: `echo 1 | sudo tee {timer}`" in said(check(device))


def test_searching_never_writes_to_a_device_that_was_not_declared_modbus(check):
    check(device := Modbus())
    assert device.functions == {3}


def test_the_rudder_moves_little_and_ends_amidships(check):
    check(device := Nmea(), sets=["ship.heading_deg=123.4"])
    assert max(map(abs, device.orders)) == pytest.approx(4)
    assert device.orders[-1] == 0


@pytest.mark.parametrize("baud", [115200, 38400])
def test_the_opening_and_closing_lines_reach_the_autopilot(check, baud):
    check(device := Nmea(baud=baud), {"link": {"at_start": ["AUTO"], "at_end": ["STANDBY"]}})
    assert b"AUTO\r\n" in device.understood
    assert device.understood.endswith(b"STANDBY\r\n")


def test_closing_writes_keep_their_byte_order_through_the_search(check):
    standby = {"link": {"at_end": [{"address": 50, "type": "u32", "value": 7}]}}
    check(device := Modbus(reads="CDAB", writes="CDAB"), "modbus-rtu", standby)
    assert device.memory[100:104] == b"\0\0\0\7"


def test_a_missing_port_says_nothing_of_the_autopilot(tmp_path):
    done = run_cli("check", "--port", tmp_path / "ttyUSB0", "--json")
    (finding,) = json.loads(done.stdout)["findings"]
    assert (done.returncode, finding["topic"], finding["status"]) == (3, "port", "fault")
    assert (finding["code"], finding["figures"], finding["settings"]) == ("port-failed", {}, [])


def test_a_crashed_program_is_reported_with_its_last_words():
    command = ["sh", "-c", "echo out of memory >&2; exit 9"]
    (fault,) = faults(check_wiring(load_with_origins({"link": {"command": command}})))
    assert fault.code == "program-ended"
    assert "status 9" in fault.text and "out of memory" in fault.text


def test_the_command_finds_the_emulator_sound_in_real_time():
    done = run_cli("check", "--set", "loop.rate_hz=4", "--set", "link.timeout_s=30")
    assert done.returncode == 0, done.stdout
    assert "built-in emulator" in done.stdout and "Next: hil run --set" in done.stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_check_still_sends_the_closing_line(number):
    device = Device()
    sets = ["--set", 'link.at_end=["STANDBY"]', "--set", "link.connect_timeout_s=60"]
    command = [sys.executable, "-m", "hil", "check", "--port", device.port, *sets]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        eventually(lambda: device.step(time.monotonic()) or device.understood)
        process.send_signal(number)
        assert process.wait() == 130
    eventually(lambda: device.step(time.monotonic()) or device.understood.endswith(b"STANDBY\r\n"))
    device.close()
