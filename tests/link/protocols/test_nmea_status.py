"""Modes, alerts and the operator's sentences on NMEA 0183."""

import re

import pytest
from pynmeagps import NMEAReader

import hil
from hil.link.protocols.nmea.settings import NmeaSettings
from tests.support.outside import sentence
from tests.support.protocol_rig import Rig


def states_after(*timed, **settings):
    """Each item is a sentence, or the ship time from then on."""
    rig = Rig(NmeaSettings(**settings))
    states = rig.inbox.states
    for item in timed:
        if isinstance(item, str):
            rig.hear(sentence(item))
        else:
            states.time = item
        states.take_changes()
    return rig, {name for name, value in states.values.items() if value}


def alf(state, number=3024, text="Off heading", priority="W"):
    return f"AGALF,1,1,0,120000,B,{priority},{state},,{number},1,1,0,{text}"


ACTIVE = {"alarm", "alert_off_heading"}
SOUNDING = ACTIVE | {"alarm_unacknowledged", "alarm_sounding"}
ALR = "AGALR,,007,A,V,OFF COURSE"


@pytest.mark.parametrize(
    ("heard", "on"),
    [
        ([alf("V")], SOUNDING),
        ([alf("V"), alf("S", text="")], ACTIVE | {"alarm_unacknowledged"}),
        ([alf("V"), alf("A"), 500], ACTIVE),
        ([alf("V"), alf("U")], {"alarm_unacknowledged"}),
        ([alf("V"), alf("N")], set()),
        ([alf("V", priority="C")], ACTIVE),
        ([alf("V"), "AGALF,2,2,0,,,,,,3024,1,1,0,Check the gyro for failure"], SOUNDING),
        ([alf("V"), "AGALC,01,01,00,0"], set()),
        ([alf("V"), "AGALC,01,01,00,1,,3024,01,1"], SOUNDING),
        ([alf("V"), "AGALC,02,02,00,0"], SOUNDING),  # its first part was lost
        (["AGALC,01,01,00,1,,99,1,1"], {"alarm", "alert_unknown"}),
        ([ALR, 100], SOUNDING),
        ([ALR, "AGALR,,007,A,A,OFF COURSE"], ACTIVE),
        ([ALR, "AGALR,,007,V,A,"], set()),
        (["AGALR,,000,V,V,All is well"], set()),
        ([ALR, 1, ALR, 2, ALR, 4], SOUNDING),
        ([ALR, 1, ALR, 2, ALR, 5], set()),  # its repeats have stopped
        ([alf("A", 7), ALR], ACTIVE),
        (
            ["AGHTD,V,5,L,T,N,,,,,90,,,T,V,A,V,92"],
            {"mode", "engaged", "at_rudder_limit", "off_track"},
        ),
        (["AGHTD,A,,,H,N"], {"mode", "overridden"}),
        (["AGHBT,10,A,1", 24], {"alive"}),
        (["AGHBT,10,A,1", 26], set()),
        (["AGHBT,10,V,1"], set()),
        (["AGALF", "AGALC,x,,", "AGALR,,,", "AGHBT,", "AGALF,1,1,0,,B,W,V,,1e9,1"], set()),
    ],
)
def test_states(heard, on):
    assert states_after(*heard)[1] == on


@pytest.mark.parametrize(
    ("text", "alerts", "name"),
    [
        ("HDG MONITOR", {}, "heading_monitor"),
        ("No compass data", {}, "heading_lost"),
        ("Kursabweichung", {}, "unknown"),
        ("Kursabweichung", {"Off_Heading": ["kursab"]}, "off_heading"),
        ("Heading lost", {"pump": [3024]}, "pump"),
    ],
)
def test_an_alert_is_named_by_the_wiring_or_by_its_words(text, alerts, name):
    assert states_after(alf("A", text=text), alerts=alerts)[1] == {"alarm", f"alert_{name}"}


def test_one_alert_may_have_several_names():
    names = {"heading_lost": [3024], "position_lost": ["sensor"]}
    _, on = states_after(alf("A", text="Sensor failure"), alerts=names)
    assert on == {"alarm", "alert_heading_lost", "alert_position_lost"}


def test_each_alert_is_answered_in_its_own_way_and_once():
    rig, _ = states_after(ALR, "AGALF,1,1,0,,B,W,V,FEC,10001,2,1,0,Pump", alf("A"))
    assert b"ACK" not in (silenced := rig.offer(signals={"silence": 1}))
    assert sentence("INACN,,FEC,10001,2,S,C") in silenced
    assert "ALR" in rig.inbox.hints["silence"]
    acknowledged = rig.offer(signals={"acknowledge": 1})
    assert acknowledged.startswith(
        sentence("INACK,007") + sentence("INACN,,FEC,10001,2,A,C") + b"$INHTC"
    )
    assert b"AC" not in rig.offer(signals={"acknowledge": 1})


def test_pynmeagps_reads_what_bench_and_emulator_send(tmp_path):
    events = [
        {"at_s": 1, "rudder_limit_deg": 15, "off_heading_limit_deg": 8, "off_track_limit_m": 463},
        {"at_s": 2, "turn_radius_m": 926},
        {"at_s": 3, "turn_rate_deg_min": 30, "fault": "off", "target": "heading", "for_s": 10},
        {"at_s": 6, "operator": "acknowledge"},
        {"at_s": 15, "operator": "standby"},
    ]
    trial = {
        "loop": {"clock": "lockstep", "duration_s": 20},
        "criteria": {"final_error_deg": False},
    }
    hil.run(trial, {"event": events}, out=tmp_path).assert_passed()
    log = (tmp_path / "wire.log").read_text()
    read = {}
    for line in re.findall(r"\$[^P][^$*]*\*..", log):
        read.setdefault(line[3:6], []).append(NMEAReader.parse(line.encode() + b"\r\n"))
        assert len(line) <= 80
    assert {"HTC", "HTD", "ALF", "ALC", "ACN", "HBT"} <= read.keys()
    assert all(all(found) for found in read.values())
    htc, acn, alf = read["HTC"][-1], read["ACN"][0], read["ALF"][0]
    assert (htc.steermode, htc.turnmode, htc.cmdturnrate, htc.cmdturnradius) == ("M", "T", 30, "")
    assert (htc.cmdrudderlimit, htc.cmdoffheadinglimit, htc.cmdofftracklimit) == (15, 8, 0.25)
    assert {each.cmdturnradius for each in read["HTC"] if each.turnmode == "R"} == {0.5}
    assert (acn.alertcmd, acn.alertid, acn.status) == ("A", alf.alertid, "C")
    assert [each.alertstate for each in read["ALF"]] == ["V", "A", "N"]
    assert {each.numAlerts for each in read["ALC"]} == {0, 1}
    assert (read["HTD"][-1].steermode, read["HBT"][-1].repeatint) == ("M", 10)
    assert NMEAReader.parse(sentence("INACK,007")).msgID == "ACK"
