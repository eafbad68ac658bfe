"""Trials of the stand-in sketch on the virtual board."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from hil.base.errors import UsageError
from hil.diagnose.check import check_wiring
from hil.trial.load import load_with_origins
from tests.support import ROOT, run_cli
from tests.support.firmware import on_virtual_board, stand_in, virtual_mega

MOTORS = {
    "pwm and direction": {},
    "two PWM lines": {"starboard": "D3", "port": "D5", "active_low": []},
    "two relays": {"starboard": "D4", "port": "D8", "active_low": ["D4", "D8"]},
    "enable and two lines": {"pwm": "D6", "starboard": "4", "port": "d8", "active_low": ["4", "8"]},
    "RC pulse": {"pulse": "D9", "active_low": []},
}
TURN = {"loop": {"duration_s": 25}, "criteria": {"final_error_deg": {"max": 1.5}}}


def wiring(board="mega", motor="pwm and direction", **pins):
    """The `fenix` preset, with these pins in its place."""
    if MOTORS[motor]:
        pins = {"pwm": "", "direction": ""} | MOTORS[motor] | pins
    if board == "uno":
        pins = {"board": "uno", "potentiometer": {"pin": "A0"}} | pins
    link = {"command": on_virtual_board(stand_in(board)), "pins": {"boot_s": 4} | pins}
    return "motor-boat", "fenix", {"link": link}


@pytest.mark.parametrize("motor", MOTORS)
@pytest.mark.parametrize("board", ["uno", "mega"])
def test_each_kind_of_motor_pins_makes_the_turn(trial, board, motor):
    result = trial(*wiring(board, motor), TURN)
    result.assert_passed()
    orders = set(result.samples["motor_order"].round(2))
    assert min(orders) < -0.2 and max(orders) == 1
    assert result.link.device == {"version": "Fenix Autopilot: a stand-in"}


def test_it_repeats_exactly_and_lost_keys_are_made_up_for(trial):
    hasty = {"link": {"commands": {"key_gap_s": 0.05}}, "event": [{"at_s": 1, "turn_deg": -4}]}
    first, second = (trial(*wiring(), TURN, hasty, {"loop": {"duration_s": 40}}) for _ in "12")
    first.assert_passed()
    assert "more were sent" in " ".join(first.link.hints)
    for column in ("motor_order", "heading_deg"):
        assert list(first.samples[column]) == list(second.samples[column])


def test_one_lost_press_of_a_degree_is_made_up_for(trial):
    hasty = {"link": {"commands": {"key_gap_s": 0.05}}, "event": [{"at_s": 1, "turn_deg": -2}]}
    start = {"ship": {"heading_deg": 345}, "loop": {"duration_s": 15}}
    assert "1° off" in " ".join(trial(*wiring(), hasty, start).link.hints)


def test_the_end_switch_stops_the_motor_and_not_a_wrong_potentiometer(trial):
    narrow = {"rudder": {"limit_deg": 10}, "loop": {"duration_s": 5}}
    wrong = {"sensors": {"rudder": {"bias_deg": -3}}}
    ends = {"end_starboard": "D2", "end_port": "D10", "active_low": ["D2", "D7", "D10"]}
    for pins, stalls in (({}, True), (ends, False)):
        rows = trial(*wiring(**pins), narrow, wrong).samples
        assert rows["rudder_deg"].max() == pytest.approx(10)
        assert ((rows["motor_current_a"] > 10).sum() > 10) == stalls


def test_the_clutch_shows_the_mode(trial):
    *_, layer = wiring(clutch="D12")
    pins = layer["link"]["pins"] | {"pwm": "D6", "direction": "D7", "active_low": ["D7"]}
    link = layer["link"] | {"pins": pins, "send_hz": {"HDM": 10}}
    link |= {"commands": {"engage": "$PEMC,00", "standby": "$PEMC,00"}, "start": "engaged"}
    events = [{"at_s": 1, "send": "$PEMC,00"}]
    result = trial({"rudder": {"drive": "speed"}, "link": link, "event": events}, TURN)
    assert (result.verdict, result.codes[0]) == ("FAIL", "not-engaged")
    assert result.samples["motor_order"][1:20].all()  # with no potentiometer it drives on and on
    assert result.samples["t_s"][-1] == pytest.approx(1 + 3, abs=0.2)


def test_other_traffic_reaches_the_firmware_and_fits_its_line(trial):
    faults = [{"at_s": 3, "fault": kind} for kind in ("traffic", "long-line", "junk")]
    result = trial(*wiring(), TURN, {"event": [{"at_s": 1, "turn_deg": 20}, *faults]})
    result.assert_passed()
    assert min(result.link.injected.values()) > 10


def test_a_watchdog_reset_is_a_fail(trial):
    hang = {"event": [{"at_s": 2, "send": "$PTEST,H,0,0"}], "loop": {"duration_s": 4}}
    result = trial(*wiring(), hang, {"link": {"banner": ""}})
    assert (result.verdict, result.codes[0]) == ("FAIL", "restarted")
    assert result.causes[0].figures["at_s"] == pytest.approx(2, abs=0.1)


def test_the_heading_may_go_to_another_serial_port(trial):
    trial(*wiring(serial=1), TURN, {"link": {"version_line": ""}}).assert_passed()


def test_a_port_that_the_firmware_never_opens_is_invalid(trial):
    link = {"command": on_virtual_board(stand_in("mega")), "connect_timeout_s": 12}
    link["pins"] = {"serial": 2, "pulse": "D9"}
    result = trial({"link": link})
    assert (result.verdict, result.codes[0]) == ("INVALID", "no-first-order")
    assert "link.pins.serial" in result.reasons[0]


def test_wrong_motor_pins_are_pointed_out(trial):
    result = trial(*wiring(pwm="D30", direction="D31", active_low=[]), TURN)
    assert result.verdict == "FAIL"
    assert "never set the motor's pins as outputs" in " ".join(result.link.hints)


def test_more_sentences_than_the_baud_rate_carries_are_no_fail(trial):
    link = {"command": on_virtual_board(stand_in("uno")), "pins": {"pulse": "D9", "boot_s": 4}}
    result = trial({"link": link, "loop": {"duration_s": 5}})
    assert result.verdict == "INVALID"
    assert "link.pins.baud" in " ".join(result.reasons)


def test_firmware_that_sends_its_order_needs_no_pins(trial):
    firmware = virtual_mega()[1]
    trial("demo", {"link": {"command": on_virtual_board(firmware)}}, TURN).assert_passed()


def test_a_hex_file_as_people_save_it(tmp_path):
    text = Path(stand_in("uno")).read_text()
    saved = tmp_path / "saved.hex"
    saved.write_bytes(("\ufeff\n" + text.lower().replace("\n", " \r\n\r\n")).encode())
    assert subprocess.check_output([*on_virtual_board(saved), "--identify"]) == b"uno\n"


def built_for(mcu, folder):
    (folder / "main.c").write_text("int main(void) { for (;;); }")
    subprocess.run(["avr-gcc", f"-mmcu={mcu}", "main.c"], cwd=folder, check=True)
    subprocess.run(["avr-objcopy", "-O", "ihex", "a.out", "a.hex"], cwd=folder, check=True)
    return (folder / "a.hex").read_text()


BAD_FILES = {
    "atmega32u4": "another chip",
    "atmega168": "another chip",
    "atmega1284p": "another chip",
    "atmega1280": "another chip",
    "attiny85": "another chip",
    "arm": "another chip",
    "cut": "cut short",
    "damaged": "record 3",
    "empty": "cut short",
    "missing": "cannot be read",
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_wrong_file_is_refused(trial, tmp_path, kind):
    lines = Path(stand_in("mega")).read_text().splitlines(keepends=True)
    texts = {
        "arm": ":020000040800F2\n:0400000000500020" + "8C\n:00000001FF\n",
        "cut": "".join(lines[:50]),
        "damaged": "".join([*lines[:2], lines[2].replace("0C94", "0C95"), *lines[3:]]),
        "empty": "",
    }
    if kind != "missing":
        text = texts[kind] if kind in texts else built_for(kind, tmp_path)
        (tmp_path / "firmware.hex").write_text(text)
    with pytest.raises(UsageError, match=f"firmware.hex.*{BAD_FILES[kind]}"):
        trial("fenix", {"link": {"command": on_virtual_board(tmp_path / "firmware.hex")}})


def test_the_pins_must_be_on_the_board_of_the_file(trial):
    on_uno = {"link": {"command": on_virtual_board(stand_in("uno"))}}
    with pytest.raises(UsageError, match=r"is a Mega 2560, but the \.hex file is for an Uno"):
        trial("fenix", on_uno)
    with pytest.raises(UsageError, match=r"link\.pins\.pulse: an Uno has no pin D44"):
        trial(on_uno, {"link": {"pins": {"pulse": "D44"}}})


def test_what_is_missing_exits_2_with_what_to_do(tmp_path):
    bare = os.environ | {"PATH": "", "XDG_CACHE_HOME": str(tmp_path), "PYTHONPATH": str(ROOT)}
    for arguments, advice in {
        ("fenix",): "give the firmware's .hex file",
        ("fenix", "firmware.hex"): "apt install make gcc libsimavr-dev",
        ("fenix", "--set", 'link.command=["build/virtual-board", "a.hex"]'): "make board",
    }.items():
        done = run_cli("run", *arguments, env=bare, cwd=tmp_path)
        assert (done.returncode, advice in done.stderr) == (2, True), done.stderr


def test_a_preset_and_a_path_are_enough_from_the_wheel(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path / "site packages")
    outside = {"PYTHONPATH": str(tmp_path / "site packages"), "XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "hil", "run", "fenix", stand_in("mega")]
    command += ["--set", "output.report=false", "--set", "link.timeout_s=30"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | outside, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert list(tmp_path.glob("hil-bench/*/virtual-board"))


def test_hil_check_waits_for_a_board_that_stalls():
    *presets, layer = wiring()
    stalls = '"$@" | { for n in $(seq 300); do read -r l; echo "$l"; done; sleep 2; cat; }'
    layer["link"] |= {"command": ["sh", "-c", stalls, "sh", *layer["link"]["command"]]}
    patient = {"link": {"timeout_s": 30}, "loop": {"clock": "lockstep"}}
    diagnosis = check_wiring(load_with_origins(*presets, layer, patient))
    assert diagnosis.ok, diagnosis.findings
    assert "sign" in [finding.topic for finding in diagnosis.findings]
