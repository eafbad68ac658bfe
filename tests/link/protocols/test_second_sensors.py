"""A second compass, a second position source and a speed log, on each protocol."""

import msgspec
import pytest
from pynmeagps import NMEAReader

from hil.base.errors import SettingError, Unperformable
from hil.base.units import DEG, KNOT
from hil.link.protocols import PROTOCOLS
from hil.link.protocols.nmea.settings import NmeaSettings
from tests.support.protocol_rig import Rig, context

NEEDS = ("position", "heading2", "position2", "speed_log", "validity")
SECOND = {"heading2": 200 * DEG, "north2": -700.0, "east2": 300.0}
ALL_SENTENCES = dict.fromkeys(("HDT", "HDT2", "THS2", "HDG2", "RMC", "RMC2", "GGA2", "VBW"), 20)
WIRINGS = [{"protocol": name} for name in ("nmea", "text", "modbus-rtu", "modbus-tcp")]
WIRINGS += [{"protocol": "nmea", "talker": "II", "send_hz": ALL_SENTENCES}]


def rig_for(link, needs=NEEDS):
    return Rig(msgspec.convert(link, PROTOCOLS.get(link["protocol"])), context(*needs)).connect()


@pytest.mark.parametrize("link", WIRINGS)
def test_each_source_arrives_in_its_own_fields(link):
    got = rig_for(link).tick(3, **SECOND).seen[-1]
    assert (got.heading, got.heading2) == pytest.approx((123.4 * DEG, 200 * DEG))
    places = got.north, got.east, got.north2, got.east2
    assert places == pytest.approx((1852, -926, -700, 300), abs=0.02)
    assert got.speed == pytest.approx(12 * KNOT)


@pytest.mark.parametrize("link", WIRINGS)
@pytest.mark.parametrize("how", ["off", "invalid"])
@pytest.mark.parametrize("sensor", ["heading", "heading2", "position", "position2", "speed"])
def test_only_the_sensor_that_failed_is_lost(link, how, sensor):
    rig = rig_for(link).tick(3, **SECOND)
    before = rig.seen[-1].off
    got = rig.tick(30, **SECOND, **{how: frozenset([sensor])}).seen[-1]
    assert (got.off | got.invalid) - before == {sensor}


def test_pynmeagps_reads_the_second_sources():
    data = Rig(NmeaSettings(send_hz=ALL_SENTENCES, talkers={"ths2": "GP"})).offer(**SECOND)
    got = {m.talker + m.msgID: m for m in map(NMEAReader.parse, data.splitlines(keepends=True))}
    assert (got["HEHDT"].headingT, got["HNHDT"].headingT) == (123.4, 200)
    assert (got["GPTHS"].headt, got["HFHDG"].headingM) == (200, 200)
    assert got["GLRMC"].lat == got["GLGGA"].lat < 56 < got["GPRMC"].lat


def test_two_sources_cannot_share_a_talker():
    with pytest.raises(SettingError, match="also the talker of HDT"):
        Rig(NmeaSettings(talkers={"HDT2": "HE"}), context("heading2"))
    got = rig_for({"protocol": "nmea", "talker": "HN"}, ()).tick(2).seen[-1]
    assert "heading" not in got.off and "heading2" in got.off


def test_a_log_that_is_off_does_not_take_the_only_heading_with_it():
    off = frozenset(["speed"])
    assert b"VHW,123.400,T,123.400,M,,N,,K" in Rig(NmeaSettings(send_hz={"VHW": 20})).offer(off=off)
    assert b"$VW" not in Rig(NmeaSettings(), context("speed_log")).offer(off=off)


def test_nmea_2000_carries_the_log():
    rig = rig_for({"protocol": "nmea2000"}, ["speed_log"]).tick(2)
    assert rig.seen[-1].speed == pytest.approx(12 * KNOT, abs=0.01)
    assert rig.tick(2, invalid=frozenset(["speed"])).seen[-1].invalid == {"speed"}


@pytest.mark.parametrize(
    ("link", "need", "words"),
    [
        ({"protocol": "nmea", "send_hz": {"HDT": 10}}, "heading2", "Add HDT2"),
        ({"protocol": "nmea", "send_hz": {"HDT": 10}}, "speed_log", "Add VBW or VHW"),
        ({"protocol": "nmea2000"}, "position2", "cannot carry the sensor position2"),
        ({"protocol": "text", "send": "{heading}"}, "position2", "{north2}, {east2}"),
        ({"protocol": "modbus-tcp", "registers": {"heading2": False}}, "heading2", "no heading2"),
    ],
)
def test_a_wiring_without_the_sensor_cannot_perform_the_trial(link, need, words):
    with pytest.raises(Unperformable, match=words):
        rig_for(link, [need])


def test_a_wiring_that_names_a_second_sensor_gets_a_true_one(trial):
    seen = []
    config = {
        "link": {"protocol": "text", "send": ["{heading} {heading2} {setpoint}", "{sequence}"]},
        "ship": {"heading_deg": 40},
        "event": [{"at_s": 0, "fault": "jump", "target": "heading"}],
        "loop": {"duration_s": 1},
    }
    trial(config, autopilot=lambda got: seen.append((got.heading_deg, got.heading2_deg)) or 0)
    assert seen[-1] == pytest.approx((50, 40))


@pytest.mark.parametrize(("sensor", "verdict"), [("heading", "PASS"), ("heading2", "FAIL")])
def test_only_a_first_sensor_excuses_silence(sensor, verdict, trial):
    config = {
        "event": [{"at_s": 2, "for_s": 10, "fault": "off", "target": sensor}],
        "loop": {"duration_s": 20},
    }
    result = trial(config, autopilot=lambda got: None if 2 < got.time_s < 11 else 0)
    assert result.verdict == verdict
