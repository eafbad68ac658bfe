"""What the bench sends, as two other programs read it."""

import json
import math
import subprocess
from collections import Counter
from datetime import date, datetime, time

import pytest
from pynmeagps import NMEAReader, llh2ecef

from hil.base.state import FIRST_CONNECT_SEQUENCE, Leg, RoutePoint
from hil.base.units import DEG, KNOT
from hil.link.protocols.nmea.sentences import SENTENCES
from hil.link.protocols.nmea.settings import NmeaSettings
from tests.support import require_tool
from tests.support.protocol_rig import Rig, context, ship

EVERYTHING = {name: 20 for name in SENTENCES if not name.endswith("2")}  # but for second sources


def kinds(data):
    return [line[1:6].decode().replace("PHILT", "..PHILT")[2:] for line in data.splitlines()]


def everything(*needs, **keys):
    return Rig(NmeaSettings(send_hz=EVERYTHING, variation_deg=3, **keys), context(*needs))


def parsed(data):
    lines = data.splitlines(keepends=True)[:-1]
    return {message.msgID: message for message in map(NMEAReader.parse, lines)}


def test_the_default_tick():
    rig = Rig(NmeaSettings())
    rig.ticks = 3
    assert [line.split(b"*")[0] for line in rig.offer().splitlines()] == [
        b"$INHTC,V,,,H,N,35.0,,,,90.000,,,T,C",
        b"$IIRSA,-10.500,A,,V",
        b"$TIROT,-30.000,A",
        b"$HEHDT,123.400,T",
        b"$PHILT,3,150",
    ]


def test_pynmeagps_reads_every_sentence():
    got = parsed(everything("route").offer())
    expected = {
        "HDT": {"headingT": 123.4},
        "VBW": {"longwaterspd": 12, "waterspdstatus": "A", "groundspdstatus": "V"},
        "THS": {"headt": 123.4, "mi": "A"},
        "HDM": {"headingM": 120.4},
        "HDG": {"headingM": 120.4, "deviation": 0, "variation": 3, "variationEW": "E"},
        "ROT": {"rot": -30, "valid": "A"},
        "RSA": {"stbdangle": -10.5},
        "VHW": {"hdgT": 123.4, "hdgM": 120.4, "spdN": 12, "spdK": 22.224},
        "VTG": {"cogt": 126.87, "cogm": 123.87, "sogk": 18, "posMode": "A"},
        "RMC": {"status": "A", "spd": 9.7, "cog": 126.9, "date": date(2025, 6, 1), "mv": 3},
        "GGA": {"quality": 1, "time": time(12)},
        "MWV": {"angle": 315, "reference": "R", "speed": 15, "speedu": "N"},
        "HSC": {"cmdheadingT": 90, "cmdheadingM": 87, "status": "C"},
        "HTC": {"steermode": "T", "cmdheading": 90, "cmdtrack": 91, "status": "C"},
        "XTE": {"ctrkerr": 0.05, "dirs": "L"},
        "APB": {"ctrkerr": 0.05, "dirs": "L", "bearO2D": 91, "bearD": 88.6, "bearS": 90},
        "RMB": {"ctrkerr": 0.05, "dirs": "L", "range": 2, "bearing": 88.6, "wptD": "WP2"},
        "XDR": {"data_01": -1.25, "tdrid_01": "PITCH", "data_02": 3.5, "tdrid_02": "ROLL"},
    }
    assert got.keys() == expected.keys()
    for kind, fields in expected.items():
        assert {name: getattr(got[kind], name) for name in fields} == fields


@pytest.mark.parametrize("origin", [(56, 3), (-33.9, -70.7), (0, 180), (-0.001, 0.001)])
def test_positions_lie_where_the_ellipsoid_puts_them(origin):
    rig = everything(origin_lat_deg=origin[0], origin_lon_deg=origin[1])
    fix = parsed(rig.offer(north=300.0, east=400.0))["GGA"]
    start = llh2ecef(*origin, 0)
    assert math.dist(start, llh2ecef(fix.lat, fix.lon, 0)) == pytest.approx(500, abs=0.05)
    assert math.dist(start, llh2ecef(fix.lat, origin[1], 0)) == pytest.approx(300, abs=0.05)
    assert fix.lat > origin[0] and 0 < (fix.lon - origin[1]) % 360 < 1


def test_gpsd_reads_the_fix_and_the_heading():
    rig = everything("route", talkers={"HDT": "GP"})  # gpsd 3.22 skips the talker HE
    stream = b"".join(rig.offer() for _ in range(30))
    run = subprocess.run([require_tool("gpsdecode"), "-j"], input=stream, capture_output=True)
    last = {}
    for report in map(json.loads, run.stdout.splitlines()):
        last.setdefault(report["class"], {}).update(report)
    assert last["TPV"]["time"].startswith("2025-06-01T12:00:01")
    assert last["TPV"]["lat"] == pytest.approx(56 + 1852 / 111_342, abs=1e-6)
    assert last["TPV"]["speed"] == pytest.approx(5, abs=0.02)
    assert last["TPV"]["track"] == pytest.approx(126.87, abs=0.05)
    assert last["ATT"]["heading"] == pytest.approx(123.4)


def test_rounding_comes_before_wrapping():
    rig = everything(decimals=1, origin_lat_deg=55.99999999)
    data = rig.offer(heading=359.96 * DEG, rudder=-0.04 * DEG, north=0.0)
    assert b"HDT,0.0,T" in data and b"RSA,0.0,A" in data and b",5600.00000,N," in data


def test_time_runs_from_the_start_in_utc():
    rig = everything(start_utc=datetime.fromisoformat("2031-01-01T00:59:59+01:00"))
    rig.ticks = 25
    fix = parsed(rig.offer())["RMC"]
    assert (fix.date, fix.time) == (date(2031, 1, 1), time(0, 0, 0, 250_000))


def test_no_sentence_passes_82_bytes():
    rig = Rig(NmeaSettings(send_hz=EVERYTHING, decimals=6, variation_deg=-120), context("route"))
    leg = Leg("a long, starry *name$", "Ærøskøbing\r\n", 1e6, 1e6, 4.0, 4.0, 9e6, -1e6, -25.0, True)
    leg.points, leg.turn_radius = (RoutePoint(1, leg.origin, -1e7, 1e6),) * 3, 1e6
    data = rig.offer(leg=leg, setpoint=4.0, speed=50 * KNOT, north_rate=-25.0)
    assert max(map(len, data.splitlines(keepends=True))) <= 82
    assert len(parsed(data)) == len(EVERYTHING.keys() - {"PHILT", "TRD"})


def test_talkers():
    data = Rig(NmeaSettings(talker="ii", talkers={"hdt": "GP"})).offer()
    addresses = [line[1:6] for line in data.splitlines()]
    assert addresses == [b"IIHTC", b"IIRSA", b"IIROT", b"GPHDT", b"PHILT"]


def test_a_sensor_that_is_off_is_not_sent():
    data = everything("route").offer(off=frozenset(["heading", "yaw_rate", "rudder", "position"]))
    assert kinds(data) == ["HTC", "HSC", "VBW", "MWV", "XDR", "VHW", "PHILT"]
    assert b"VHW,,T,,M,12.000" in data


def test_an_invalid_sensor_is_flagged():
    rig = everything("route")
    data = rig.offer(invalid=frozenset(["heading", "yaw_rate", "rudder", "position"]))
    flagged = b"HDT,,T* THS,123.400,V HDM,,M HDG,,0.0 ROT,-30.000,V RSA,-10.500,V APB,V,V XTE,V,V"
    assert [text for text in flagged.split() if text not in data] == []
    got = parsed(data)
    assert (got["RMC"].status, got["RMB"].status, got["GGA"].quality) == ("V", "V", 0)


@pytest.mark.parametrize(
    ("need", "added"),
    [("position", ["RMC"]), ("motion", ["XDR"]), ("route", ["RMC", "XTE", "RMB", "APB"])],
)
def test_the_default_set_grows_with_the_trial(need, added):
    data = Rig(NmeaSettings(), context(need)).offer()
    assert kinds(data) == ["HTC", *added, "RSA", "ROT", "HDT", "PHILT"]


@pytest.mark.parametrize("who", ["pilot", "person"])
def test_the_set_point_is_withheld_unless_the_bench_gives_it(who):
    assert not {"HTC", "HSC"} & {*kinds(everything(setpoint=who).offer())}


@pytest.mark.parametrize("stride", [1, 2])
def test_rates_hold_on_ship_time_when_ticks_are_skipped(stride):
    bench = Rig(NmeaSettings(send_hz={"hdt": 8, "ROT": 0.5, "RSA": 0, "$philt": 99})).bench
    ticks = range(0, 2000, stride)
    data = b"".join(bench.offer(ship(sequence=k, time=k / 20), now=0.0) for k in ticks)
    assert Counter(kinds(data)) == {"HDT": 800, "ROT": 50, "PHILT": len(ticks)}


def test_rates_hold_on_wall_time_while_connecting_and_tick_0_sends_all():
    bench = Rig(NmeaSettings(send_hz={"HDT": 5, "HTC": 1}), context(lockstep=True)).bench
    states = [ship(sequence=FIRST_CONNECT_SEQUENCE + k) for k in range(30)]
    data = b"".join(bench.offer(state, 77.7 + k / 20) for k, state in enumerate(states))
    assert Counter(kinds(data)) == {"HDT": 8, "HTC": 2, "PHILT": 30}
    assert kinds(bench.offer(ship(), 79.2)) == ["HTC", "HDT", "PHILT"]


def test_opening_and_closing_lines_get_their_checksum():
    settings = NmeaSettings(at_start=["$HEHDT,123.4,T", "auto on"], at_end=["$HEHDT,123.4,T*2b"])
    bench = Rig(settings).bench
    assert bench.begin(0) == b"$HEHDT,123.4,T*2B\r\nauto on\r\n"
    assert bench.end(0) == b"$HEHDT,123.4,T*2B\r\n"


def test_no_corrupted_sentence_has_a_right_checksum_after_an_early_star():
    rig = Rig(NmeaSettings())
    spoiled = {rig.bench._corrupt(b"$HEHDT,95.754,T*15\r\n") for _ in range(2000)}
    assert b"$HEHDT,95*754,T*15\r\n" not in spoiled  # HEHDT,95 has the checksum 75
    assert len(spoiled) == 18 * 5 - 1
