"""A keypad autopilot whose one key toggles between standby and auto, driven by its own commands."""

import pytest

import hil
from hil.link.commands import CommandSettings
from hil.link.mode_switch import ModeSwitch
from hil.link.states import States
from hil.trial.load import load_config
from tests.support.outside import OutsidePilot, sentence

TOGGLE = "$PKEY,00"
KEYS = [{"turn_deg": deg, "send": f"$PKEY,{deg}"} for deg in (1, 10, -1, -10)]
WIRING = {
    "loop": {"clock": "lockstep", "rate_hz": 5},
    "output": {"report": False},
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
    with OutsidePilot(hear=keypad) as device:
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
        (
            {"link": {"commands": {"keys": KEYS[:2]}}, "event": [{"at_s": 1, "turn_deg": -5}]},
            "Add a key",
        ),
        ({"link": {"commands": {"turn_radius_m": "$PXYZ,R"}}}, "does not carry the value"),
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


def test_such_a_wiring_runs_on_the_loopback(tmp_path):
    hil.run(WIRING, out=tmp_path).assert_passed()
