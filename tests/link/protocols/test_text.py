import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from hil.base.errors import SettingError, Unperformable
from hil.base.units import DEG, KNOT
from hil.link.protocols.quantities import QUANTITIES
from hil.link.protocols.text.settings import TextSettings
from tests.support.protocol_rig import FORCES, Rig, context, ship

ONE_LINE = {"send": "{sequence},{time},{heading:.1f},{setpoint:.1f}", "order": "{rudder},{echo}"}


def text(trial=None, **keys):
    return Rig(TextSettings(**keys), trial)


def test_the_default_lines():
    rig = text()
    sent = rig.offer()
    assert sent == (
        b"heading=123.400 yaw_rate=-0.500 rudder=-10.500 setpoint=90.000 speed=12.000*0F\n"
        b"sequence=0 time=0\n"
    )
    assert rig.device.receive(sent, 0) == b"rudder=-5.000\necho=0\n"


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ({"send": "H{heading:.1f} S{setpoint:.1f}"}, b"H0.0 S90.0\n"),
        ({"send": "{Setpoint:03d};{yaw_rate:+07.2f};{rudder:.1f}"}, b"090;-000.50;0.0\n"),
        (
            {"send": "{setpoint:d} {heading:d}", "scale": {"setpoint": 10, "heading": 10}},
            b"900 0\n",
        ),
        ({"send": '{{"s":{speed:.1f}}}', "line_end": "crlf"}, b'{"s":12.0}\r\n'),
        ({"send": "$INHSC,{setpoint:.1f},T,87.0,M,C*{checksum}"}, b"$INHSC,90.0,T,87.0,M,C*2F\n"),
    ],
)
def test_formats_print(keys, line):
    assert text(**keys).offer(heading=359.96 * DEG, rudder=-0.04 * DEG) == line


@pytest.mark.parametrize(
    ("order", "line", "degrees"),
    [
        ("R{rudder}", b"R-5.5\r\n", -5.5),
        ("R{rudder}", b"\0 r +5 \r", 5),
        ("R{rudder}", b"Ready\n\xff\xfe\nRev. 2\nR1e-01\n", 0.1),
        ("{rudder}", b"boot\n.5\n", 0.5),
        ("{_} {rudder} {_}", b"12:00:01\t-7   ok\n", -7),
        ("rudder: {rudder} deg", b"Rudder :3deg\n", 3),
        ('{{"r": {rudder}}}', b'{"r":4}\n', 4),
        ("$AGROR,{rudder},A,,V,B*{checksum}", b"$AGROR,5.0,A,,V,B*1b\n", 5),
    ],
)
def test_orders_are_taken(order, line, degrees):
    rig = text(order=order).hear(*(bytes([byte]) for byte in line))
    assert (rig.inbox.orders, rig.rudder_deg, rig.inbox.rejected) == (1, pytest.approx(degrees), {})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        *[(line, "wrong format") for line in (b"R", b"Rovf", b"R5,5", b"R1_0", b"R1 2", b"R1R2")],
        (b"Rnan", "not a number"),
        (b"R1e999", "not a number"),
        (b"R200", "implausible"),
        (b"x" * 100_000 + b"R5", "too long"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_orders_are_counted(line, cause):
    rig = text(order="R{rudder}").hear(b"R10\n", line[:-2], line[-2:], b"\n")
    assert (rig.rudder_deg, rig.inbox.rejected) == (pytest.approx(10), {cause: 1})
    assert rig.hear(b"R3\n").rudder_deg == pytest.approx(3)


def test_corrupt_default_lines_never_reach_the_autopilot():
    rig = text().tick()
    rig.faults.active = {"corrupt": 1.0}
    assert len({(s.heading, s.setpoint, s.yaw_rate) for s in rig.tick(200).seen}) == 1


def test_a_wrong_checksum_is_no_order():
    inbox = text(order="$AGROR,{rudder},A*{checksum}").hear(b"$AGROR,5.0,A*00\n").inbox
    assert (inbox.orders, inbox.rejected) == (0, {"wrong format": 1})


def test_a_autopilot_with_another_format_is_shown_beside_the_expected_one():
    advice = text(order="R{rudder}").hear(b"\x1bsteer 5\n" * 40).inbox.advice["wrong format"]
    assert "\\x1bsteer 5" in advice and "R{rudder}" in advice


def test_every_quantity_crosses():
    names = sorted(QUANTITIES, key=lambda name: name == "sequence")
    values = {name: k + 0.5 for k, name in enumerate(("surge", "sway", "heave", "depth"))}
    leg = replace(ship().leg, number=2, next_bearing=115 * DEG, turn_radius=400.0)
    values |= {"north_rate": 0.0, "east_rate": -7 * KNOT, "leg": leg}
    got = text(send=" ".join(f"{{{name}}}" for name in names)).tick(**values).seen[-1]
    for quantity in QUANTITIES.values():
        assert quantity.read(got) == pytest.approx(quantity.read(ship(**values)))


def test_signals_go_both_ways():
    settings = TextSettings(
        send="H{heading} M{auto}",
        order=["R{rudder}", "ALARM {alarm}"],
        signals={"Auto": 1},
        reports=["alarm"],
    )
    rig = Rig(settings)
    assert (rig.offer(), rig.offer(signals={"Auto": 0.5})) == (b"H123.400 M1\n", b"H123.400 M0.5\n")
    assert rig.hear(b"ALARM 2\n").inbox.signals == {"alarm": 2}
    assert (settings.sent_signals(), rig.inbox.orders) == ({"Auto": 1}, 0)


def test_the_autopilots_own_state_is_reported():
    inbox = text(start="engaged", setpoint="pilot").tick().inbox
    assert (inbox.is_engaged, inbox.reported_setpoint_deg) == (True, 123.4)


def test_a_station_keeper_with_its_own_set_point_is_sent_none():
    sent = text(context("station", channels=FORCES), setpoint="person").offer()
    assert b"target_north=" in sent and b"setpoint" not in sent


def test_failed_sensors():
    rig = text(send=["R{yaw_rate:.1f}", "H{heading:.1f} {heading_valid} S{setpoint:d}"])
    assert rig.offer(invalid=frozenset(["heading"])) == b"R-0.5\nH123.4 0 S90\n"
    assert rig.offer(off=frozenset(["heading", "yaw_rate"])) == b"Hnan 0 S90\n"


def test_with_no_sequence_each_line_is_answered():
    rig = text(send="H{heading:.1f} S{setpoint:.1f}", send_hz=5).tick(20)
    assert (rig.inbox.orders, rig.inbox.echoes) == (5, False)
    assert math.isnan(rig.seen[-1].time) and "yaw_rate" in rig.seen[-1].off


def test_a_fault_on_the_line_with_the_sequence_leaves_old_values():
    rig = text(context(lockstep=True), **ONE_LINE).tick()
    rig.faults.active = {"drop": 1.0}
    assert rig.offer(heading=0.0) == b"1,50,123.4,90.0\n"
    assert rig.tick().inbox.last_echo == 2


def test_an_echo_kept_in_a_signed_16_bit_int_counts():
    rig = text(**ONE_LINE)
    rig.ticks = 32768
    rig.offer()
    assert rig.hear(b"1,-32768\n").inbox.last_echo == 32768


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"send": "{headng}"}, "Did you mean heading?"),
        *[({"send": line}, "unknown") for line in ("{heading.__class__}", "{heading[0]}", "{}")],
        *[
            ({"send": line}, "number format")
            for line in ("{heading!r}", "{heading:{time}}", "{heading:999999999d}", "{heading:s}")
        ],
        ({"send": "H{heading"}, "brace"),
        ({"send": "{heading}{setpoint}"}, "separator"),
        ({"send": "{heading}\n{setpoint}"}, "list"),
        ({"send": ["{sequence}", "H{heading}"]}, "last line"),
        ({"order": "{checksum} {rudder}"}, "at its end"),
        ({"signals": {"heading": 1}}, "cannot name a signal"),
        ({"order": "R{rudder}", "reports": ["alarm"]}, "lacks the signal"),
        ({"scale": {"sequence": 2}}, "cannot be scaled"),
    ],
)
def test_wrong_settings(keys, words):
    with pytest.raises(SettingError, match=re.escape(words)):
        TextSettings(**keys).check()


@pytest.mark.parametrize(
    ("trial", "keys", "missing"),
    [
        (context(lockstep=True), {"send": "{heading}"}, "{sequence}"),
        (context(lockstep=True), {"order": "{rudder}"}, "{echo}"),
        (context("yaw_rate"), ONE_LINE, "{yaw_rate}"),
        (context("heading", "validity"), ONE_LINE, "{heading_valid}"),
        (context(), {"order": "{echo}"}, "{rudder}"),
        (context(), {**ONE_LINE, "start": "engaged"}, "{engaged}"),
    ],
)
def test_formats_that_cannot_serve_the_trial(trial, keys, missing):
    with pytest.raises(Unperformable, match=re.escape(missing)):
        text(trial, **keys)


def test_an_overloaded_line_names_a_rate_that_fits():
    with pytest.raises(SettingError) as raised:
        text(baud=4800, send_hz=10)
    rig = text(baud=4800, send_hz=float(re.search(r"([\d.]+) Hz", str(raised.value))[1]))
    assert 380 < sum(len(rig.offer()) for _ in range(200)) / 10 <= 480


PIECE = st.sampled_from([*"{}:!.,*% \\(e1-", "{rudder}", "{echo}", "{_}", "{rudder:.1f}"])


@given(st.lists(PIECE, max_size=7).map("".join), st.binary(max_size=30))
def test_any_format_is_refused_or_usable(order, noise):
    try:
        rig = text(order=order)
    except SettingError:
        return
    assert rig.hear(noise + b"\n").tick().rudder_deg == pytest.approx(-5)
