"""`[link.pins]`, and the bench's end of the I/O card's protocol."""

import math

import pytest

from hil.base.errors import SettingError
from hil.base.state import State
from hil.link.faults import LinkFaults
from hil.trial.build import link_context
from hil.trial.load import load_config
from tests.support.card import sentence

SPEED, STARBOARD, PORT, CLUTCH = 1, 2, 4, 8
TWO_LINES = {"starboard": "D4", "port": "D5"}


def config(pins, drive="speed", **link):
    link = {"port": "/dev/ttyACM0", "send_hz": {"HDM": 10}} | link
    link["pins"] = {"baud": 9600, "boot_s": 0} | pins
    return load_config({"rudder": {"drive": drive}, "link": link})


class Bench:
    def __init__(self, *settings, **more):
        loaded = config(*settings, **more)
        context, faults = link_context(loaded), LinkFaults(0, "")
        self.inbox = loaded.link.new_inbox(context, faults)
        self.side = loaded.link.bench_side(context, self.inbox, faults)

    def offer(self, **state):
        return self.side.offer(State(**state), self.inbox.now).decode().split()

    def order(self, times, pulse_us=0, flags=0, after_s=0.05):
        self.inbox.now += after_s
        self.offer(time=1)
        pairs = [each for pair in times.items() for each in pair]
        self.side.receive(sentence("PHILM", 0, flags, pulse_us, *pairs), self.inbox.now)
        return self.inbox.in_force["rudder"]


@pytest.mark.parametrize(
    ("pins", "times", "order"),
    [
        ({"pwm": "D6", "direction": "D7"}, {SPEED: 1, STARBOARD: 3}, -0.25),
        ({"pwm": "D6", "direction": "D7"}, {SPEED | STARBOARD: 3, SPEED: 1}, 0.5),
        (TWO_LINES, {PORT: 1, 0: 1}, -0.5),
        (TWO_LINES, {STARBOARD | PORT: 3, STARBOARD: 1}, 0.25),
        (TWO_LINES | {"pwm": "D6"}, {STARBOARD: 3, STARBOARD | SPEED: 1}, 0.25),
        (TWO_LINES | {"clutch": "D8"}, {PORT: 1}, 0),
        (TWO_LINES | {"clutch": "D8"}, {PORT: 3, PORT | CLUTCH: 1}, -1),
    ],
)
def test_the_order_is_the_mean_drive(pins, times, order):
    assert Bench(pins).order(times) == order


def test_a_speed_controller_stops_when_its_pulses_do():
    bench = Bench({"pulse": "D9", "pulse_us": [2000, 1600, 1400]})
    widths = [1500, 1800, 2100, 0, 0, 9000]
    orders = [bench.order({0: 1}, width, after_s=0.04) for width in widths]
    assert orders == [0.5, -0.5, -1, -1, -1, 0]


def test_a_servo_takes_an_angle_and_stays_there():
    bench = Bench({"pulse": "D9"}, "angle")
    orders = [bench.order({0: 1}, width, after_s=1) for width in (1750, 0)]
    assert orders == pytest.approx([math.radians(35 / 2)] * 2)


def test_a_tick_has_the_voltages_and_the_end_switch():
    pins = TWO_LINES | {"end_port": "A2", "active_low": ["a2", "4"]}
    pins["potentiometer"] = {"pin": "A0", "centre_v": 2, "v_per_deg": -0.1}
    pins["current"] = {"pin": "A1", "zero_v": 2.5, "v_per_a": 0.066}
    state = {"sequence": 7, "rudder": math.radians(-10), "motor_current": 10, "end_stop": -1}
    wiring, heading, tick = Bench(pins).offer(**state)
    assert wiring.startswith("$PHILW,9600,0,1000,34,255,4,5,255,255,102,100,101*")
    assert heading.startswith("$HCHDM")
    assert tick.startswith("$PHILP,7,0,3000,3160,32*")
    assert ",1000,3160,16*" in Bench(pins, invert_rudder=True).offer(**state)[-1]
    assert ",0,0,3160," in Bench(pins).offer(**state, off=frozenset({"rudder"}))[-1]
    assert ",0,5000," in Bench(pins).offer(rudder=-1)[-1]


def test_only_the_pins_give_orders_and_only_after_the_boot():
    bench = Bench(TWO_LINES | {"boot_s": 1})
    bench.side.receive(sentence("AGROR", 1, "A") + sentence("PHILM", 0, 0, 0, 99, 1), 0)
    assert [bench.order({PORT: 1}, after_s=0.6) for _ in range(3)] == [0, 0, -1]
    assert (bench.inbox.orders, dict(bench.inbox.rejected)) == (1, {"bad report": 1})


@pytest.mark.parametrize(("flag", "words"), [(1, "restarted"), (2, "lost"), (4, "end switches")])
def test_the_cards_own_troubles_are_the_benchs(flag, words):
    bench = Bench(TWO_LINES)
    bench.order({0: 1})
    assert not bench.inbox.bench_fault and not bench.offer()[0].startswith("$PHILW")
    bench.order({0: 1}, flags=flag)
    assert words in bench.inbox.bench_fault
    assert bench.offer()[0].startswith("$PHILW") == (flag == 1)


def test_a_bridge_that_stops_answering_is_the_benchs_fault():
    bench = Bench({})
    bench.order({0: 1})
    bench.order({0: 1}, after_s=0.9)
    assert not bench.inbox.bench_fault
    bench.order({0: 1}, after_s=1.1)
    assert "stopped answering" in bench.inbox.bench_fault


def test_a_virtual_board_that_falls_behind_real_time_is_the_benchs_fault():
    bench = Bench(TWO_LINES, port="loopback", command=["virtual-board", "a.hex"])
    for tick in range(5):
        bench.offer(sequence=tick, time=tick / 20)
    assert "lockstep" in bench.inbox.bench_fault


@pytest.mark.parametrize(
    ("pins", "link", "message"),
    [
        ({"pwm": "D6"}, {}, "must give the motor as"),
        ({"pulse": "PB1"}, {}, "pulse: 'PB1' is not a pin"),
        ({"pulse": "D9", "clutch": "9"}, {}, "clutch: D9 is also used for pulse"),
        ({"pulse": "A8", "board": "uno"}, {}, "an Uno has no pin A8. Give one of D0 to D13 or A0"),
        ({"pulse": "D18", "board": "mega", "serial": 1}, {}, "belongs to the serial port"),
        ({"board": "uno", "serial": 1}, {}, "has no Serial1"),
        ({"current": {"pin": "D3", "v_per_a": 1}}, {}, "cannot read a voltage"),
        ({"pulse": "D9", "active_low": ["D8"]}, {}, "D8 is not a digital pin"),
        ({"pulse": "D9", "pulse_us": [1000, 2000, 1500]}, {}, "must have the middle"),
        (TWO_LINES | {"boot_s": 30}, {}, "link.connect_timeout_s"),
        (TWO_LINES, {"drive": "angle"}, 'rudder.drive: must be "speed"'),
        (TWO_LINES, {"baud": 9600}, "autopilot's as link.pins.baud"),
        (TWO_LINES | {"baud": 1200}, {}, "These rates fit: HDM = "),
        (TWO_LINES, {"port": "loopback", "command": ["virtual-board", "--wall-clock"]}, "no pins"),
    ],
)
def test_a_wrong_wiring_is_refused(pins, link, message):
    with pytest.raises(SettingError, match=message):
        config(pins, **link)


def test_the_bridge_needs_real_time_and_other_protocols_the_wall_clock():
    with pytest.raises(SettingError, match="runs in real time"):
        load_config("fenix", port="/dev/ttyACM0", sets=["loop.clock=lockstep"])
    with pytest.raises(SettingError, match="--wall-clock"):
        load_config("modbus-rtu", "firmware.hex")
