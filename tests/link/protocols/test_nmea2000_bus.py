"""Drives and displays as they are met on a bus, written byte for byte from canboat's layouts."""

import struct

import pytest

from hil.base.version import VERSION
from tests.link.protocols.test_nmea2000 import angle, n2k, payloads, record

BENCH, DISPLAY, EVERYONE = 100, 9, 255


def fast_packet(pgn, body, source=7):
    sized = bytes([len(body)]) + body
    parts = (bytes([at // 7]) + sized[at : at + 7] for at in range(0, len(sized), 7))
    return b"".join(record(pgn, part.ljust(8, b"\xff"), source) for part in parts)


def control(mode, order=0x7FFF, override=0):
    head = struct.pack("<BBBhH", 0x3F | override << 6, 0xF8 | mode, 0xFF, order, 0xFFFF)
    return fast_packet(127237, head + b"\xff" * 14)


def rudder(instance, order_deg):
    return record(127245, struct.pack("<BBhhH", instance, 0xF8, angle(order_deg), 0x7FFF, 0xFFFF))


def request(pgn, to=BENCH):
    return record(59904 + to, pgn.to_bytes(3, "little"), DISPLAY)


def messages(records):
    """The PGN with its destination, and the payload, of each fast packet."""
    found = []
    for identifier, _, data in struct.iter_unpack("<IB3x8s", records):
        assert identifier & 0xFF == BENCH
        if data[0] % 32 == 0:
            found.append([identifier >> 8 & 0x1FFFF, data[1], data[2:]])
        else:
            found[-1][2] += data[1:]
    return [(pgn, payload[:size]) for pgn, size, payload in found]


def test_a_drive_in_follow_up_is_engaged_and_in_main_steering_is_not():
    rig = n2k(start="engaged")
    assert rig.hear(control(2, angle(-7))).inbox.is_engaged
    assert rig.rudder_deg == pytest.approx(-7, abs=0.01)
    assert not rig.hear(control(0)).inbox.is_engaged
    assert not rig.hear(control(2, angle(-7), override=1)).inbox.is_engaged


@pytest.mark.parametrize(("given", "order_deg"), [(None, 5), (0, 5), (1, -9)])
@pytest.mark.parametrize("turn", [1, -1])
def test_of_two_rudders_one_is_followed(given, order_deg, turn):
    rig, both = n2k(rudder_instance=given), [rudder(0, 5), rudder(1, -9)][::turn]
    rig.hear(*both)
    for message in (*both, control(4, angle(2))):
        assert rig.hear(message).rudder_deg == pytest.approx(order_deg, abs=0.01)
    assert payloads(rig.offer())[127245][0] == (given or 0)
    assert ("two rudders" in rig.inbox.hints) == (given is None)


@pytest.mark.parametrize("instance", [1, 252, 255])
def test_a_single_rudder_may_have_any_instance(instance):
    assert n2k().hear(rudder(instance, 4)).rudder_deg == pytest.approx(4, abs=0.01)


def test_the_emulator_orders_the_chosen_rudder():
    assert n2k(rudder_instance=3).tick().rudder_deg == pytest.approx(-5, abs=0.01)


@pytest.mark.parametrize("to", [BENCH, EVERYONE])
def test_a_display_learns_what_the_bench_is(to):
    asked = request(126996, to) + request(126998, to) + request(126464, to)
    product, configuration, sent, read = messages(n2k(pilot_source=7).bench.receive(asked, 0))
    model, version = struct.unpack("<4x32s32s66x", product[1])
    assert product[0] == 126996
    assert (model.rstrip(b"\xff"), version.rstrip(b"\xff")) == (b"hil-bench", VERSION.encode())
    assert configuration[0] == 126998 and configuration[1].startswith(b"\x10\x01Simulated ship")
    assert sent[0] == read[0] == 126464 + (DISPLAY if to == BENCH else EVERYONE)
    assert (sent[1][0], read[1][0]) == (0, 1)
    assert {127250, 127251, 126993, 126996} <= listed(sent[1])
    assert 129025 not in listed(sent[1]) and 127245 in listed(read[1])


def listed(payload):
    return {int.from_bytes(payload[at : at + 3], "little") for at in range(1, len(payload), 3)}


def test_any_other_request_to_the_bench_is_refused():
    bench = n2k().bench
    identifier, _, data = struct.unpack("<IB3x8s", bench.receive(request(130312), 0))
    assert (identifier & 0x1FFFFFFF, data.hex()) == (0x18E80964, "01ffffffff08fd01")
    assert bench.receive(request(130312, EVERYONE) + request(126996, 33), 0) == b""


def test_a_request_may_come_as_a_group_function():
    def ask(pgn):
        body = b"\0" + pgn.to_bytes(3, "little") + b"\xff" * 6 + b"\0"
        return messages(n2k().bench.receive(fast_packet(126208 + BENCH, body, DISPLAY), 0))

    assert [pgn for pgn, _ in ask(126996)] == [126996]
    assert ask(130312) == [(126208 + DISPLAY, bytes.fromhex("02 08fd01 01 00"))]


def test_a_flood_of_requests_gets_few_answers():
    bench = n2k().bench
    assert 0 < len(bench.receive(request(126996) * 250, 0)) <= 220 * 16
    assert bench.receive(request(126996), 0.5) == b""
    assert bench.receive(request(126996), 1.0)


def test_a_heartbeat_follows_the_claim_and_comes_each_minute():
    bench = n2k().bench
    bench.begin(5.0)
    for count, now in enumerate((5.0, 65.0, 125.0)):
        assert bench.wake_at == now
        identifier, _, data = struct.unpack("<IB3x8s", bench.wake(now))
        assert identifier & 0x1FFFFFFF == 0x1DF01164
        assert struct.unpack("<HBB4x", data) == (60_000, count, 0xCC)
        bench.begin(now + 2)
