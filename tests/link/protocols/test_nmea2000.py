"""Checked against canboat's layouts, unpacked here with struct and not with the codec's library."""

import select
import struct
import sys
import uuid

import can
import pytest

from hil.base.errors import PortError, SettingError
from hil.base.units import DEG
from hil.link.ports.can_bus import open_can_port
from hil.link.protocols.nmea2000.pgns import CATALOGUE
from hil.link.protocols.nmea2000.settings import Nmea2000Settings
from tests.support.protocol_rig import MOTOR, Rig, context, ship

EVERYTHING = dict.fromkeys(CATALOGUE.names, 20)


def n2k(trial=None, **keys):
    return Rig(Nmea2000Settings(**keys), trial)


def payloads(records):
    """By PGN, with fast packets put together."""
    found = {}
    for identifier, _, data in struct.iter_unpack("<IB3x8s", records):
        found.setdefault(identifier >> 8 & 0x1FFFF, []).append(data)
    return {
        pgn: b"".join(part[1:] for part in parts)[1 : 1 + parts[0][1]] if parts[1:] else parts[0]
        for pgn, parts in found.items()
    }


def record(pgn, data, source=7):
    return struct.pack("<IB3x8s", 1 << 31 | 2 << 26 | pgn << 8 | source, len(data), data)


def rudder(direction=0, order=0x7FFF, position=0x7FFF, source=7):
    return record(
        127245, struct.pack("<BBhhH", 0, 0xF8 | direction, order, position, 0xFFFF), source
    )


def angle(degrees):
    return round(degrees * DEG * 1e4)


def test_the_layouts():
    got = payloads(n2k(context("route"), send_hz=EVERYTHING, variation_deg=3).offer())
    assert struct.unpack("<xHhhB", got[127250]) == (angle(123.4), 0x7FFF, angle(3), 0xFC)
    assert struct.unpack("<xi3x", got[127251]) == (round(-0.5 * DEG / 3.125e-8),)
    assert struct.unpack("<BBhh2x", got[127245]) == (0, 0xF8, 0x7FFF, angle(-10.5))
    assert struct.unpack("<xH5x", got[128259]) == (617,)
    assert struct.unpack("<xBHH2x", got[129026]) == (0xFC, angle(126.8699), 500)
    lat, lon = struct.unpack("<ii", got[129025])
    assert (lat / 1e7, lon / 1e7) == pytest.approx((56 + 1852 / 111_342, 3 - 926 / 62_393))
    modes, order, setpoint = struct.unpack("<xBxhH14x", got[127237])
    assert (modes & 7, modes >> 6, order, setpoint) == (5, 0, 0x7FFF, angle(90))
    assert struct.unpack("<HHI", got[65488]) == (0x9FFE, 0, 0)


def test_failed_sensors_are_not_available_or_not_sent():
    got = payloads(n2k().offer(invalid=frozenset(["heading"]), off=frozenset(["yaw_rate"])))
    assert got[127250][1:3] == b"\xff\xff" and 127251 not in got


def test_magnetic_headings():
    rig = n2k(magnetic=True, variation_deg=3)
    assert struct.unpack("<xH4xB", payloads(rig.offer())[127250]) == (angle(120.4), 0xFD)
    assert rig.tick().seen[-1].heading == pytest.approx(123.4 * DEG, abs=1e-4)


def test_the_device_reads_all_that_the_bench_sends():
    got = n2k(context("route"), send_hz=EVERYTHING).tick().seen[-1]
    for name in ("speed", "north", "east", "wind_speed", "roll", "pitch", "setpoint"):
        assert getattr(got, name) == pytest.approx(getattr(ship(), name), rel=0.01)
    assert got.leg.cross_track == pytest.approx(92.6)


def test_an_order_is_told_from_feedback_and_from_other_devices():
    rig = n2k(pilot_source=7).hear(rudder(order=angle(-5)), rudder(position=angle(9)))
    rig.hear(rudder(order=angle(20), source=8), record(127245, b"\0\0\1"), n2k().offer())
    assert (rig.inbox.orders, rig.inbox.rejected) == (1, {})
    assert rig.rudder_deg == pytest.approx(-5, abs=0.01)


def test_a_autopilot_on_the_benchs_address_is_named():
    inbox = n2k(source=7).hear(rudder(order=1)).inbox
    assert inbox.orders == 0 and "link.source" in inbox.advice["same address"]


def test_heading_control_gives_order_mode_and_set_point():
    body = struct.pack("<BBBhH", 0x00, 3 | 1 << 6, 0x5F, angle(-7), angle(87)) + b"\xff" * 14
    parts = [b"\x00\x15" + body[:6], *(bytes([k]) + body[7 * k - 1 : 7 * k + 6] for k in (1, 2, 3))]
    rig = n2k(variation_deg=3).hear(*(record(127237, part.ljust(8, b"\xff")) for part in parts))
    assert (rig.rudder_deg, rig.inbox.reported_setpoint_deg) == pytest.approx((-7, 90), abs=0.01)
    assert rig.inbox.is_engaged


def test_a_motor_is_driven_by_the_direction():
    rig = n2k(context(channels=(MOTOR,)))
    assert [rig.hear(rudder(way)).inbox.in_force["rudder"] for way in (1, 2, 0)] == [1, -1, 0]


def test_the_address_is_claimed_at_the_start_and_on_request():
    bench = n2k(at_start=["09F10D64#00ff"]).bench
    opening = bench.begin(0)
    identifier, name = struct.unpack("<I4xQ", opening[:16])
    assert (identifier & 0x1FFFFFFF, name >> 21 & 0x7FF, name >> 60) == (0x18EEFF64, 2046, 4)
    assert opening[16:] == record(127245, b"\0\xff", 100)
    assert bench.receive(record(59904 + 255, (60928).to_bytes(3, "little")), 0) == opening[:16]
    assert bench.receive(record(59904 + 9, (60928).to_bytes(3, "little")), 0) == b""


def test_wrong_settings():
    with pytest.raises(SettingError, match="not a CAN frame"):
        n2k(at_end=["123#00"])
    with pytest.raises(SettingError, match="150 Hz fits"):
        n2k(context(rate_hz=200), port="can://virtual/bus")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "can", None)
    with pytest.raises(SettingError, match=r"hil-bench\[nmea2000\]"):
        n2k()


@pytest.fixture
def virtual():
    channel = uuid.uuid4().hex
    port = open_can_port(f"can://virtual/{channel}")
    with can.Bus(channel, "virtual") as bus:
        yield port, bus
    port.close()


def read(port):
    assert select.select(port.waitables(), [], [], 20)[0]
    return port.read(4096)


def test_frames_cross_the_virtual_bus(virtual):
    port, bus = virtual
    rig = n2k(source=1, send_hz={"127250": 20})
    sent = rig.offer(heading=1.5708)
    assert port.write(sent[:5]) + port.write(sent[5:]) == 16
    frame = bus.recv(20)
    assert (frame.arbitration_id, frame.data.hex()) == (0x09F11201, "ff5c3dff7f0000fc")
    bus.send(can.Message(arbitration_id=0x10D, is_extended_id=False, data=bytes(8)))
    bus.send(can.Message(arbitration_id=0x09F10D07, data=rudder(order=angle(12))[8:]))
    assert rig.hear(read(port)).rudder_deg == pytest.approx(12, abs=0.01)


def test_closing_lets_the_last_frames_out(virtual):
    port, bus = virtual
    port.write(rudder() * 50)
    port.close()
    assert len(list(iter(lambda: bus.recv(0), None))) == 50


def test_a_lost_bus_is_a_port_error(virtual):
    port, _ = virtual
    port._bus.shutdown()
    with pytest.raises(PortError, match="was lost"):
        read(port)


@pytest.mark.parametrize("address", ["can://virtual", "can://nosuch/0", "can://slcan/{missing}"])
def test_a_bus_that_cannot_open(address, tmp_path):
    with pytest.raises(PortError, match=r"CAN (bus|address)"):
        open_can_port(address.format(missing=tmp_path / "tty"))
