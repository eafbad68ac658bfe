"""A keypad autopilot whose one key toggles between standby and auto, driven by its own commands."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import hil
from hil.base.toml import to_toml
from hil.link.commands import CommandSettings
from hil.link.mode_switch import ModeSwitch
from hil.link.ports.can_frames import parse_frame
from hil.link.protocols.nmea2000.settings import Nmea2000Settings
from hil.link.states import StatePattern, States
from hil.trial.control import Control
from hil.trial.load import load_config, load_with_origins
from hil.trial.prompts import Prompter
from tests.support import modbus
from tests.support.outside import OutsideAutopilot, sentence
from tests.support.protocol_rig import Rig

TOGGLE = "$PKEY,00"
KEYS = [{"turn_deg": deg, "send": f"$PKEY,{deg}"} for deg in (1, 10, -1, -10)]
WIRING = {
    "loop": {"clock": "lockstep", "rate_hz": 5},
    "link": {
        "clock": "ship",
        "setpoint": "keys",
        "commands": {"engage": TOGGLE, "standby": TOGGLE, "keys": KEYS, "confirm_s": 1},
        "states": {"engaged": {"on": "MODE AUTO", "off": "MODE STBY"}},
    },
}


class Keypad:
    """It holds one command at a time, and shows its mode in a plain line on every other frame."""

    def __init__(self, engaged=False, shows_mode=True, drops_out_at=None, deaf_to=0):
        self.engaged, self.shows_mode, self.drops_out_at = engaged, shows_mode, drops_out_at
        self.deaf_to, self.toggles, self.presses, self.key = deaf_to, 0, [], None
        self.heading = self.setpoint = self.rate = self.frames = 0

    def __call__(self, line):
        address, *fields = line.partition("*")[0].split(",")
        if address == "$PKEY":
            self.key = fields[0]
        elif address.endswith("HDT"):
            self.heading = float(fields[0])
        elif address.endswith("ROT"):
            self.rate = float(fields[0]) / 60
        elif address == "$PHILT":
            return self.step(int(fields[1]) / 1000) + sentence(f"PHILA,{fields[0]}")
        return b""

    def step(self, time):
        key, self.key, self.frames = self.key, None, self.frames + 1
        if key == "00":
            self.toggles += 1
            self.engaged, self.setpoint = not self.engaged, self.heading
        elif key:
            self.presses.append((time, int(key)))
            self.setpoint += int(key) * (len(self.presses) != self.deaf_to)
        if self.drops_out_at and time >= self.drops_out_at:
            self.engaged, self.drops_out_at = False, None
        said = b"MODE AUTO\r\n" if self.engaged else b"MODE STBY\r\n"
        said *= self.shows_mode and self.frames % 2
        if self.deaf_to:
            said += sentence(f"AGHTD,V,,,,N,,,,,{self.setpoint % 360},,,T")
        error = (self.setpoint - self.heading + 180) % 360 - 180
        order = max(-35, min(35, 2 * error - 14 * self.rate))
        return said + sentence(f"AGROR,{order:.1f},A") * self.engaged


def run(keypad, out, *layers):
    with OutsideAutopilot(hear=keypad) as device:
        return hil.run(WIRING, *layers, port=device.port, out=out), device.lines


@pytest.mark.parametrize(("engaged", "toggles"), [(False, 2), (True, 1)])
def test_a_toggle_is_sent_only_when_the_mode_differs(engaged, toggles, tmp_path):
    keypad = Keypad(engaged)
    result, lines = run(keypad, tmp_path, {"event": [{"at_s": 1, "turn_deg": -22}]})
    result.assert_passed()
    assert (keypad.toggles, keypad.engaged) == (toggles, False)
    assert keypad.presses == [(1.0, -10), (1.6, -10), (2.2, -1), (2.8, -1)]
    assert not any("HTC" in line for line in lines)


def test_an_autopilot_that_dropped_out_is_not_engaged_by_the_closing_toggle(tmp_path):
    keypad = Keypad(drops_out_at=40)
    run(keypad, tmp_path, {"loop": {"duration_s": 40}})
    assert (keypad.toggles, keypad.engaged) == (1, False)


def test_with_the_mode_unknown_no_toggle_goes_out_and_the_person_is_told(tmp_path, capsys):
    keypad = Keypad(engaged=True, shows_mode=False)
    result, _ = run(keypad, tmp_path)
    assert keypad.toggles == 0 and {"mode-unknown", "not-in-standby"} <= set(result.codes)
    assert "Engage it by hand" in capsys.readouterr().err


def test_a_fail_says_that_a_set_point_from_before_cannot_be_seen(tmp_path):
    keypad = Keypad(engaged=True)
    keypad.setpoint = 40
    result, _ = run(keypad, tmp_path, {"loop": {"duration_s": 30}})
    assert result.verdict == "FAIL" and "Start it in standby" in " ".join(result.reasons)


def test_a_lost_press_is_made_up_for(tmp_path):
    keypad = Keypad(deaf_to=2)
    run(keypad, tmp_path)[0].assert_passed()
    assert [key for _, key in keypad.presses] == [10, 10, 10]


def test_operator_events_use_the_commands_and_send_goes_out_once(tmp_path):
    events = [
        {"at_s": 1, "send": "$PXYZ,HELLO", "rudder_limit_deg": 12.5},
        {"at_s": 2, "operator": "standby", "hand_heading_deg": 30},
        {"at_s": 3, "operator": "standby"},
        {"at_s": 60, "operator": "engage", "turn_deg": 10},
    ]
    limit = {"link": {"commands": {"rudder_limit_deg": "$PXYZ,LIM,{value:.1f}"}}}
    keypad = Keypad()
    result, lines = run(keypad, tmp_path, limit, {"event": events})
    result.assert_passed()
    assert [line[:-3] for line in lines if "PXYZ" in line] == ["$PXYZ,LIM,12.5", "$PXYZ,HELLO"]
    assert keypad.toggles == 4 and result.samples["heading_deg"][-1] == pytest.approx(40, abs=3)


@pytest.mark.parametrize("lag_s", [0.0, 4.0, 7.0, 9.5])
@pytest.mark.parametrize("report_s", [0.5, 5.0])
def test_a_slow_toggle_is_never_confirmed_in_the_wrong_mode(lag_s, report_s):
    states, due, engaged = States({}, {}), [], True
    commands = CommandSettings(engage=TOGGLE, standby=TOGGLE)
    switch = ModeSwitch(commands, states, lambda _: due.append(now + lag_s), engage=False)
    for tick in range(1000):
        now = tick / 10
        while due and due[0] <= now:
            engaged = due.pop(0) and not engaged
        if not now % report_s:
            states.report("engaged", bool(engaged))
        if (progress := switch.step(now)) != "waiting":
            break
    assert progress == "confirmed" and not due and not engaged


@pytest.mark.parametrize("role", ["client", "server"])
def test_a_register_write_goes_out_once(role, tmp_path):
    wiring = {"link": {"protocol": "modbus-tcp", "role": role}, "loop": {"clock": "lockstep"}}
    write = {"at_s": 2, "send": {"address": 0x1234, "value": 0xBEEF}}
    result = hil.run(wiring, {"event": [{"at_s": 1, "turn_deg": 20}, write]}, out=tmp_path)
    result.assert_passed()
    if role == "client":
        assert (tmp_path / "wire.log").read_text().count("12 34 00 01 02 be ef") == 1


@pytest.mark.parametrize(
    ("layer", "words"),
    [
        ({"link": {"at_end": [TOGGLE]}}, "may toggle"),
        ({"link": {"at_end": [sentence("PKEY,00").decode().strip()]}}, "may toggle"),
        ({"link": {"at_start": ["$PXYZ,REMOTE", "a"], "at_end": ["A"]}}, "could engage the gear"),
        (
            {"link": {"commands": {"keys": KEYS[:2]}}, "event": [{"at_s": 1, "turn_deg": -5}]},
            "Add a key",
        ),
        ({"link": {"commands": {"turn_radius_m": "$PXYZ,R"}}}, "does not send the value"),
        ({"link": {"states": {"busy": {"on": "BUSY"}}}}, "needs on and off"),
        ({"event": [{"at_s": 1, "send": {"address": 1, "value": 1}}]}, "takes a line"),
        ({"event": [{"at_s": 1, "send": "$PXYZ,A*00"}]}, "should end in"),
        ({"event": [{"at_s": 1, "turn_rate_deg_min": 20}]}, "link.commands.turn_rate_deg_min"),
        ({"event": [{"at_s": 1, "hand_rudder_deg": 5}]}, "while the autopilot is engaged"),
        ({"event": [{"at_s": 1, "operator": "standby"}]}, "where a person steers"),
    ],
)
def test_what_cannot_be_done_is_refused(layer, words):
    with pytest.raises(hil.UsageError, match=words):
        load_config(WIRING, layer, port="/dev/ttyUSB9")


@pytest.mark.parametrize(
    ("engage", "standby", "toggles"),
    [
        ("$PEMC,00", "$PEMC,00*37", True),
        (["REMOTE", "KEY A"], "KEY A", True),
        ({"address": 7, "value": 1}, {"address": 7, "value": True, "table": "holding"}, True),
        ({"address": 7, "value": 1}, {"address": 7, "value": 0}, False),
        ("AUTO", "STANDBY", False),
    ],
)
def test_one_key_is_known_however_it_is_typed(engage, standby, toggles):
    assert CommandSettings(engage=engage, standby=standby).may_toggle is toggles


def test_a_shared_preamble_is_allowed_and_a_stored_toggle_still_opens():
    load_config({"link": {"at_start": ["PIN", "AUTO"], "at_end": ["PIN", "OFF"]}}, port="COM3")
    load_with_origins({"link": {"at_start": ["A"], "at_end": ["A"]}}, port="COM3", run_ship=False)


def test_no_closing_toggle_goes_by_a_mode_from_before_a_restart(tmp_path):
    """It reports only changes, and gives orders in standby too."""
    keypad, said = Keypad(shows_mode=False), [None]

    def hear(line):
        answer = keypad(line)
        if line.startswith("$PHILT") and ",20000*" in line:
            keypad.engaged = said[0] = False
            answer = sentence("PHILB,1.0") + answer
        if keypad.engaged != said[0]:
            said[0] = keypad.engaged
            answer = (b"MODE AUTO\n" if keypad.engaged else b"MODE STBY\n") + answer
        return sentence("AGROR,0,A") * (bool(answer) and not keypad.engaged) + answer

    result, _ = run(hear, tmp_path)
    assert (keypad.toggles, keypad.engaged) == (1, False)
    assert {"restarted", "not-in-standby"} <= set(result.codes)


@pytest.mark.parametrize(("role", "words"), [("client", "exception 2"), ("server", "never read")])
def test_a_write_that_the_device_does_not_take_makes_the_trial_invalid(role, words, tmp_path):
    emulator = [sys.executable, "-m", "hil", "emulate", "modbus-tcp", "--set", f"link.role={role}"]
    command = [*emulator, "--port", "tcp://127.0.0.1:{port}"]
    link = {"protocol": "modbus-tcp", "role": role, "command": command, "clock": "ship"}
    events = [{"at_s": 2, "send": {"address": 0x1234, "value": 1}}]
    loop = {"clock": "lockstep", "duration_s": 8}
    result = hil.run({"link": link, "loop": loop, "event": events}, out=tmp_path)
    assert (result.verdict, result.codes[0]) == ("INVALID", "command-lost")
    assert words in result.reasons[0]


def test_a_write_with_no_reply_is_lost_only_if_the_device_answers_again():
    bench = modbus.Bench(modbus.ORDER_ONLY)
    order = modbus.rtu("01 03 02 0032")
    bench.offer(), bench.hear(order)
    bench.now += 1
    bench.side.send([{"address": 70, "value": 1}], bench.now), bench.offer(), bench.wait()
    assert not bench.inbox.lost_command
    bench.hear(order)
    assert "got no reply" in bench.inbox.lost_command


def test_such_a_wiring_runs_on_the_loopback(tmp_path):
    hil.run(WIRING, out=tmp_path).assert_passed()


def test_a_write_whose_reply_is_lost_is_not_repeated():
    bench = modbus.Bench("commands = { engage = { address = 70, value = 1 } }")
    sent = [bench.side.send([{"address": 70, "value": 1}], 0.0), bench.offer(), bench.wait()]
    assert [frame[2:4] for frame in sent] == [b"\0\x46", b"", b"\0\0"]


def test_as_server_each_value_stays_until_it_has_been_read():
    writes = "[{ address = 70, value = 1 }, { address = 70, value = 0 }]"
    bench = modbus.Bench(f'role = "server"\ncommands.acknowledge = {writes}', "tcp")
    bench.side.send(bench.settings.commands.acknowledge, 0.0)
    assert [bench.hear(modbus.tcp(n, "01 03 0046 0001"))[-1] for n in (1, 2, 3)] == [1, 0, 0]


def test_a_register_shows_the_mode():
    status = 'port = "COM3"\nregisters.word = { address = 104, from_pilot = true }'
    rig = modbus.ModbusRig(f'{status}\nstates.engaged = {{ signal = "word", values = [0, 3] }}')
    assert rig.inbox.states.engaged is None
    rig.tick(1)
    assert rig.inbox.states.engaged


def test_frames_go_out_and_show_the_mode_on_nmea_2000():
    pattern = StatePattern(on="FF63??#3B9F40", off="FF63??#3B9F00")
    rig = Rig(Nmea2000Settings(port="can://virtual/0", states={"engaged": pattern}))
    assert rig.bench.send(["09F10D64#00FF"], 0.0) == parse_frame("09F10D64#00FF").record()
    for data, engaged in (("3B9F40", True), ("3B9F00", False)):
        rig.hear(parse_frame(f"1CFF63CC#{data}00000000FF").record())
        assert rig.inbox.states.engaged is engaged


def test_ctrl_c_puts_the_autopilot_in_standby(tmp_path):
    keypad, wiring = Keypad(), tmp_path / "wiring.toml"
    wiring.write_text(to_toml(WIRING))
    with OutsideAutopilot(hear=keypad) as device:
        arguments = ["run", wiring, "--port", device.port, "--set", "loop.duration_s=100000"]
        command = [sys.executable, "-m", "hil", *arguments, "--out", tmp_path / "out"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as bench:
            while len(keypad.presses) < 2 and bench.poll() is None:
                time.sleep(0.05)
            bench.send_signal(signal.SIGINT)
    assert (keypad.toggles, keypad.engaged) == (2, False)


def test_a_person_is_prompted_for_what_the_link_cannot_send():
    events = [
        {"at_s": 1, "operator": "standby", "rudder_limit_deg": 10},
        {"at_s": 5, "operator": "engage", "turn_deg": 10},
    ]
    config = load_config({"link": {"setpoint": "person"}, "event": events}, port="/dev/ttyUSB9")
    said = []
    prompter = Prompter(Control(), said.append)
    prompter.begin(config, None, ())
    prompter.rows(np.array([[5.0, 37.0]]), (), None)
    assert said[1:] == [
        "Set the rudder limit to 10° now.",
        "Put the autopilot in standby now.",
        "Engage the autopilot now.",
        "Set the autopilot to 037.0° now.",
    ]
