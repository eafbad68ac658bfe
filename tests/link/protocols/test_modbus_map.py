"""Register maps: what is written where, what the autopilot then sees, and what is refused."""

import math
import struct

import msgspec
import pytest

from hil.base.errors import SettingError, Unperformable
from hil.base.state import Channel, Leg
from hil.base.units import DEG
from tests.support.modbus import ORDER_ONLY, Bench, ModbusRig, configure, f32, rtu
from tests.support.protocol_rig import FORCES, OPTIONAL_SENSORS, RUDDER

PLC = """
[registers]
heading = { address = 10, type = "u16", scale = 0.1 }
yaw_rate = { address = 11, type = "i32", scale = 0.001, byte_order = "CDAB" }
setpoint = { address = 20, type = "f32" }
sequence = { address = 5, type = "i16" }
heading_valid = { address = 3, table = "coil" }
auto = { address = 22, bit = 0, value = 1 }
fast = { address = 22, bit = 9, value = false }
gain = { address = 23, scale = 0.01, value = 2.5 }
order = { address = 30, type = "u16", scale = 0.01, offset = -50 }
echo = { address = 40 }
alarm = { address = 41, bit = 3 }
Engaged = { address = 8, table = "coil" }
pilot_setpoint = { address = 42, type = "f32" }
"""


def touched(rig):
    """The function, address and count of each RTU request."""
    return [struct.unpack(">BHH", frame[1:6]) for frame in rig.sent]


@pytest.mark.parametrize("kind", ["rtu", "tcp"])
@pytest.mark.parametrize("role", ["client", "server"])
@pytest.mark.parametrize("function", [16, 23, 6])
@pytest.mark.parametrize("registers", ["", PLC], ids=["default", "own"])
def test_every_wiring_carries_each_state_and_its_order(kind, role, function, registers):
    rig = ModbusRig(
        f"role = '{role}'\nwrite_function = {function}\n{registers}", kind, lockstep=True
    )
    for sequence, heading in ((65534, 10), (65535, 20), (0, 123.4), (1, 300)):
        rig.tick(sequence, heading=heading * DEG, yaw_rate=-1.5 * DEG, setpoint=-20 * DEG)
        assert rig.seen[-1].heading / DEG == pytest.approx(heading)
    assert [state.sequence for state in rig.seen] == [65534, 65535, 0, 1]
    assert rig.seen[-1].yaw_rate / DEG == pytest.approx(-1.5)
    assert rig.seen[-1].setpoint / DEG == pytest.approx(340)
    assert (rig.inbox.last_echo, rig.inbox.orders, rig.inbox.rejected) == (1, 3, {})
    assert rig.order_deg == pytest.approx(30)


@pytest.mark.parametrize("role", ["client", "server"])
@pytest.mark.parametrize("proof", ["", "heartbeat = { address = 1, bit = 0 }"])
def test_a_map_without_sequence_or_echo(role, proof):
    rig = ModbusRig(
        f"role = '{role}'\n[registers]\nsetpoint = false\n{proof}\n"
        "order = { address = 0, type = 'i16' }\nheading = { address = 5, type = 'u16' }"
    )
    for sequence in range(4):
        rig.tick(sequence, heading=(100 + 10 * sequence) * DEG)
    assert rig.order_deg == pytest.approx(13)
    assert math.isnan(rig.seen[-1].time)
    assert rig.seen[-1].off == {"yaw_rate", "rudder", "position", *OPTIONAL_SENSORS}
    assert rig.seen[-1].setpoint == pytest.approx(100 * DEG)


def test_without_ship_time_the_emulator_counts_ticks():
    rig = ModbusRig(PLC)
    for sequence in (32768, 32769, 0, 1, 4):
        rig.tick(sequence)
    assert [state.time for state in rig.seen] == pytest.approx([0, 0.05, 0, 0.05, 0.2])


def test_only_mapped_addresses_are_touched_with_the_sequence_last_and_the_echo_first():
    rig = ModbusRig(PLC)
    rig.tick(1)
    writes = [(16, 10, 3), (16, 20, 4), (15, 3, 1), (16, 5, 1)]
    assert touched(rig) == [*writes, (3, 40, 4), (3, 30, 1), (1, 8, 1)]


@pytest.mark.parametrize(
    ("toml", "requests"),
    [
        ("[registers]\necho = false", [(16, 0, 14), (3, 102, 2)]),
        ("[registers]\nalarm = { address = 104 }", [(16, 0, 14), (3, 100, 5)]),
        ("[registers]\nspeed = false", [(16, 0, 12), (3, 100, 4)]),
        ("setpoint = 'person'", [(16, 12, 2), (16, 0, 10), (3, 100, 4)]),
        (
            "default_map = true\nregisters.order = { address = 7, table = 'input', type = 'f32' }",
            [(16, 0, 14), (3, 100, 1), (4, 7, 2)],
        ),
        (
            "read_gap = 9\n[registers]\nalarm = { address = 113 }\nx = { address = 15, value = 1 }",
            [(16, 15, 1), (16, 0, 14), (3, 100, 14)],
        ),
    ],
)
def test_amending_the_default_map(toml, requests):
    rig = ModbusRig(toml)
    rig.tick(1)
    assert touched(rig) == requests


def test_a_long_block_is_split_between_entries():
    signals = (
        f"s{i} = {{ address = {200 + 2 * i}, type = 'f32', value = {i} }}" for i in range(70)
    )
    rig = ModbusRig("[registers]\n" + "\n".join(signals))
    rig.tick(1)
    assert touched(rig)[:2] == [(16, 200, 120), (16, 320, 20)]
    assert rig.seen[0].signals["s69"] == 69


@pytest.mark.parametrize("role", ["client", "server"])
def test_signals_go_both_ways(role):
    rig = ModbusRig(f"role = '{role}'" + PLC)
    assert rig.settings.sent_signals() == {"auto": 1, "fast": 0, "gain": 2.5}
    rig.tick(1, setpoint=45 * DEG)
    assert rig.seen[-1].signals == {"auto": 1, "fast": 0, "gain": 2.5}
    assert rig.inbox.signals == {"alarm": 0, "engaged": 1}
    assert (rig.inbox.is_engaged, rig.inbox.reported_setpoint_deg) == (True, pytest.approx(45))
    rig.tick(2, signals={"auto": 0, "fast": 1}, off=frozenset({"heading"}))
    assert rig.seen[-1].signals == {"auto": 0, "fast": 1, "gain": 2.5}
    assert rig.inbox.signals["alarm"] == 1


@pytest.mark.parametrize("fault", ["off", "invalid"])
@pytest.mark.parametrize(
    ("sensor", "status"), [("heading", 2), ("yaw_rate", 1), ("rudder", 7), ("position", 11)]
)
def test_an_unsound_sensor_shows_in_the_status(fault, sensor, status):
    rig = ModbusRig()
    rig.tick(1, **{fault: frozenset({sensor})})
    assert rig.sent[0][9:11] == status.to_bytes(2)
    assert rig.seen[0].invalid == {sensor}


def test_an_inverted_rudder_inverts_the_feedback_on_the_wire():
    rig = ModbusRig("invert_rudder = true")
    rig.tick(1)
    rig.tick(2, heading=50 * DEG, rudder=4 * DEG)
    assert rig.sent[-2][23:27].hex() == f32(-4)
    assert (rig.seen[-1].rudder / DEG, rig.order_deg) == pytest.approx((4, 5))


@pytest.mark.parametrize(("entry", "heading"), [("'u16', scale = 0.1", 359.96), ("'f32'", -1e-6)])
def test_a_heading_never_rounds_up_to_360(entry, heading):
    rig = ModbusRig(f"registers.heading = {{ address = 4, type = {entry} }}")
    rig.tick(1, heading=heading * DEG)
    assert rig.seen[0].heading == 0


@pytest.mark.parametrize(("rate", "sent"), [(4, 3.2767), (-4, -3.2768), (math.nan, 3.2767)])
def test_a_value_that_does_not_fit_is_flagged_and_never_wraps(rate, sent):
    rig = ModbusRig("registers.yaw_rate = { address = 6, type = 'i16', scale = 0.0001 }")
    rig.tick(1, yaw_rate=rate * DEG)
    assert rig.seen[0].yaw_rate / DEG == pytest.approx(sent)
    assert rig.seen[0].invalid == {"yaw_rate"}
    assert "link.registers.yaw_rate" in rig.inbox.bench_fault


@pytest.mark.parametrize("role", ["client", "server"])
def test_the_default_map_grows_for_station_keeping(role):
    def autopilot(state):
        return {"force_x": state.target_north - state.north, "force_y": state.sway, "moment_n": 3}

    rig = ModbusRig(
        f"role = '{role}'", autopilot=autopilot, channels=FORCES, needs=frozenset({"station"})
    )
    for sequence in (1, 2):
        rig.tick(sequence, north=10, target_north=250, sway=-0.5)
    assert rig.inbox.in_force == {"force_x": 240, "force_y": -0.5, "moment_n": 3}
    if role == "client":
        assert touched(rig)[:2] == [(16, 0, 26), (3, 100, 14)]


def test_the_default_map_grows_for_a_dive_along_a_route():
    rig = ModbusRig(
        autopilot=lambda state: {
            "rudder": state.leg.cross_track,
            "stern_plane": state.target_depth,
        },
        channels=(RUDDER, Channel("stern_plane", "deg", 1, 30, 180)),
        needs=frozenset({"depth", "motion", "route"}),
    )
    for sequence in (1, 2):
        rig.tick(sequence, target_depth=12, leg=Leg("a", "b", 0, 0, 0, 0, 0, -7, 0, False))
    assert (rig.order_deg, rig.inbox.in_force["stern_plane"]) == pytest.approx((-7, 12))
    assert touched(rig)[:2] == [(16, 0, 52), (3, 100, 6)]


def test_poll_hz_thins_the_states():
    rig = ModbusRig("poll_hz = 5")
    for sequence in range(10):
        rig.tick(sequence)
    assert [state.sequence for state in rig.seen] == [0, 4, 8]


def faulty_run(fault, amount, **context):
    rig = ModbusRig(**context)
    rig.tick(0)
    rig.faults.active = {fault: amount}
    for sequence in range(1, 41):
        rig.tick(sequence, heading=sequence * DEG)
    return rig, [(state.sequence, round(state.heading / DEG)) for state in rig.seen[1:]]


@pytest.mark.parametrize("fault", ["drop", "corrupt"])
def test_in_lockstep_a_lost_state_leaves_the_last_one_under_a_new_sequence(fault):
    rig, seen = faulty_run(fault, 0.5, lockstep=True)
    assert [sequence for sequence, _ in seen] == list(range(1, 41))
    bad_frames = sum(frame != rtu(frame[:-2].hex()) for frame in rig.sent)
    assert bad_frames == (fault == "corrupt")  # one every 2 s
    lost = sum(heading < sequence for sequence, heading in seen)
    assert lost == rig.faults.hits[fault] - bad_frames > 10
    assert seen == faulty_run(fault, 0.5, lockstep=True, kind="tcp")[1]


def test_a_delay_holds_back_the_state_but_not_the_sequence():
    assert faulty_run("delay", 0.25, lockstep=True)[1][-1] == (40, 35)


@pytest.mark.parametrize("fault", ["drop", "corrupt"])
def test_in_real_time_a_lost_state_does_not_arrive_and_the_next_one_does(fault):
    rig, seen = faulty_run(fault, 0.5)
    assert len(seen) == 40 - rig.faults.hits[fault] == rig.inbox.orders
    assert all(sequence == heading for sequence, heading in seen)
    bad_frames = sum(frame != rtu(frame[:-2].hex()) for frame in rig.sent)
    assert bad_frames == rig.faults.hits["corrupt"]
    assert not rig.inbox.rejected


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ("registers.order = { address = 200, type = 'f32' }", "link.default_map = true"),
        (ORDER_ONLY.replace("false", "{ address = 1, type = 'u16' }"), "has no setpoint"),
        ("registers.auto = { address = 5, value = 1 }", "overlaps heading of the default map"),
        (PLC + "x = { address = 22, bit = 9, value = 1 }", "overlaps fast"),
        (PLC + "x = { address = 22, bit = 5, from_pilot = true }", "overlaps auto"),
        ("at_start = [{ address = 1, value = 1 }]", "overlaps status"),
        ("registers.headng = { address = 4, type = 'f32' }", "Did you mean heading?"),
        ("registers.ecko = false", "Did you mean echo?"),
        ("registers.echo = true", "Give it an address"),
        ("registers.heading = { address = 4 }", "needs a type"),
        ("registers.heading = { address = 4, bit = 1 }", "one bit"),
        ("registers.heading = { address = 4, type = 'i16', scale = 0.01 }", "not 0 to 360"),
        ("registers.heading = { address = 4, type = 'f32', value = 1 }", "another name"),
        ("registers.heading = { address = 4, type = 'f32', table = 'input' }", "cannot write"),
        ("role = 'server'\nregisters.alarm = { address = 0, table = 'discrete' }", "cannot write"),
        ("registers.heading = { address = 65535, type = 'f32' }", "past the last address"),
        ("registers.x = { address = 400001, value = 1 }", "400001 is usually address 0"),
        ("registers.rudder = { address = 8, type = 'u16' }", "can be negative"),
        ("registers.rudder = { address = 8, type = 'i16', scale = 0 }", "one count"),
        ("registers.sequence = { address = 0, scale = 2 }", "plain integer"),
        ("registers.sequence = false", "echo but no sequence"),
        ("registers.heartbeat = { address = 101 }", "echo = false"),
        ("registers.x = { address = 50, value = -1 }", "0 to 65535, not -1"),
        (
            "registers.x = { address = 50, value = 1, from_pilot = true }",
            "both value and from_pilot",
        ),
        ("registers.x = { address = 50, value = 1, table = 'coil', type = 'f32' }", "one bit"),
        ("registers.'=x' = { address = 50, value = 1 }", "letters, digits"),
        ("at_end = [{ address = 50 }]", "an address and a value"),
        ("start = 'engaged'", "named engaged"),
        ("setpoint = 'pilot'", "pilot_setpoint"),
        ("unit = 0", "1 to 247"),
        ("order_port = '/dev/ttyUSB1'", "does not apply"),
    ],
)
def test_a_wrong_map_is_refused_with_the_remedy(toml, words):
    with pytest.raises(SettingError) as refusal:
        configure(toml)
    assert words in str(refusal.value)
    assert not isinstance(refusal.value, Unperformable)


@pytest.mark.parametrize(
    ("toml", "context", "words"),
    [
        (ORDER_ONLY, {"lockstep": True}, "no echo"),
        (PLC, {"needs": frozenset({"position"})}, "north, east"),
        (PLC, {"needs": frozenset({"yaw_rate", "validity"})}, "yaw_rate_valid"),
        (PLC, {"channels": (RUDDER, *FORCES)}, "order_force_x"),
        ("", {"listen_for": ("ALR",)}, "sentence"),
    ],
)
def test_a_trial_that_the_map_cannot_carry_is_unperformable(toml, context, words):
    with pytest.raises(Unperformable, match=words):
        configure(toml, **context)


def test_traffic_over_the_baud_rate_is_refused_with_rates_that_fit():
    # 66 bytes of 10 bits, and four gaps of 38.5 bits
    with pytest.raises(SettingError, match=r"84\.8 ms.* 11\.7 or less.* 19200 or more"):
        configure("baud = 9600")
    assert configure("baud = 9600", rate_hz=11.7)
    assert configure("baud = 9600\npoll_hz = 11.7")
    assert configure("baud = 9600", lockstep=True)
    assert configure("baud = 19200")


def test_the_budget_counts_the_bytes_that_really_go():
    for function in (16, 23, 6):
        rig, replies = ModbusRig(f"write_function = {function}" + PLC), []
        receive = rig.device.receive
        rig.device.receive = lambda *args, r=receive, log=replies: log.append(r(*args)) or log[-1]
        rig.tick(1)
        planned = rig.settings.exchange(rig.settings.layout(rig.context))
        assert sum(request.rtu_bytes for request in planned) == len(b"".join(rig.sent + replies))


def test_settings_survive_being_stored_as_json():
    settings = Bench("at_end = [{ address = 22, value = 0 }]" + PLC + "time = false").settings
    assert msgspec.json.decode(msgspec.json.encode(settings), type=type(settings)) == settings
