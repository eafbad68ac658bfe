"""TRC and TRD, and the rest that a vessel on station gets, as pynmeagps reads and writes them."""

import pytest
from pynmeagps import GET, NMEAMessage, NMEAReader

from hil.base.errors import Unperformable
from hil.base.state import Channel
from hil.base.units import DEG, KNOT
from hil.link.protocols.nmea.framing import frame
from hil.link.protocols.nmea.settings import NmeaSettings
from tests.support.protocol_rig import RUDDER, Rig, context

CHANNELS = (
    Channel("thruster1", "pct", 0.01, 100, 500, full_rpm=250),
    Channel("thruster4", "pct", 0.01, 100, 500),
    Channel("azimuth4", "deg", DEG, 360, 360),
)
ON_STATION = {
    "thrusters": {"thruster1": -0.456, "thruster4": 0.8, "azimuth4": -30 * DEG},
    **{"surge": 0.25, "sway": -0.5, "target_north": 1852.0, "target_east": -926.0, "leg": None},
}


def on_station(**keys):
    return Rig(NmeaSettings(**keys), context("station", "thrusters", channels=CHANNELS))


def parsed(data):
    return [
        NMEAReader.parse(line) for line in data.splitlines(keepends=True) if b"PHIL" not in line
    ]


def test_pynmeagps_reads_what_the_bench_sends():
    messages = parsed(on_station().offer(**ON_STATION))
    feedback = [
        (m.thrusternum, m.rpmresponse, m.rpmmode, m.pitchmode, m.azimuthresponse)
        for m in messages
        if m.msgID == "TRD"
    ]
    assert feedback == [(1, -46, "P", "V", ""), (4, 80, "P", "V", 330)]
    got = {message.msgID: message for message in messages}
    assert (got["WPL"].lat, got["WPL"].lon) == (got["RMC"].lat, got["RMC"].lon)
    speeds = got["VBW"].longgroundspd, got["VBW"].transgroundspd
    assert speeds == pytest.approx((0.25 / KNOT, -0.5 / KNOT), abs=1e-3)


def test_pynmeagps_reads_the_emulators_orders():
    rig = on_station()
    rig.order = {"thruster1": -12.34, "thruster4": 100, "azimuth4": 359.99}
    orders = [
        (m.thrusternum, m.dmdrpm, m.rpmmode, m.dmdazimuth, m.status)
        for m in parsed(rig.device.receive(rig.offer(**ON_STATION), 0.0))
        if m.msgID == "TRC"
    ]
    assert orders == [(1, -12.3, "P", "", "C"), (4, 100, "P", 0, "C")]
    got = rig.seen[-1]
    assert got.thrusters == pytest.approx(ON_STATION["thrusters"] | {"azimuth4": 330 * DEG}, 0.01)
    assert (got.target_north, got.target_east) == pytest.approx((1852, -926), abs=0.02)
    assert (got.surge, got.sway) == pytest.approx((0.25, -0.5), abs=1e-3)


def test_the_bench_takes_the_orders_that_pynmeagps_writes():
    rig = on_station()
    for fields in (
        {"thrusternum": 1, "dmdrpm": -125.0, "rpmmode": "R"},
        {"thrusternum": 4, "dmdrpm": 30.5, "rpmmode": "P", "dmdazimuth": 270.0},
    ):
        rig.hear(NMEAMessage("II", "TRC", GET, pitchmode="V", status="C", **fields).serialize())
    expected = {"thruster1": -0.5, "thruster4": 0.305, "azimuth4": 270 * DEG}
    assert rig.inbox.in_force == pytest.approx(expected)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"AGTRC,2,50,P,,V,,B,C", "no such thruster"),
        (b"AGTRC", "no such thruster"),
        (b"AGTRC,1,nan,P,,V,,B,C", "not a number"),
        (b"AGTRC,4,50,P,,V,east,B,C", "not a number"),
        (b"AGTRC,4,50,P,,V,720,B,C", "implausible"),
        (b"AGTRC,1,50,,,V,,B,C", "flagged invalid"),
        (b"AGTRC,1,50,V,40,P,,B,C", "empty field"),
        (b"AGTRC,1,50,P,,V,,B,R", None),
        (b"AGROR,5.0,A,,V,B", None),
        (b"AGHTD,V,5.0,L,H,N,,,,,90,,,T,A,A,A,90", None),
    ],
)
def test_what_is_no_order_moves_nothing(body, cause):
    inbox = on_station().hear(frame(body)).inbox
    assert list(inbox.rejected) == [cause] * bool(cause)
    assert not inbox.orders and not any(inbox.in_force.values())


def test_rpm_without_a_full_speed_is_the_benchs_fault():
    assert "limit_rpm" in on_station().hear(frame(b"AGTRC,4,50,R,,V,,B,C")).inbox.bench_fault


def test_a_rudder_and_thrusters_share_the_line():
    rig = Rig(NmeaSettings(), context("thrusters", channels=(RUDDER, CHANNELS[0]))).connect()
    expected = {"rudder": -5 * DEG, "thruster1": -0.143}
    assert rig.inbox.in_force == pytest.approx(expected)


@pytest.mark.parametrize("missing", ["RMC", "VBW", "WPL"])
def test_a_station_needs_the_fix_the_velocities_and_the_target(missing):
    with pytest.raises(Unperformable, match=f"Add {missing}"):
        on_station(send_hz=dict.fromkeys({"HDT", "RMC", "VBW", "WPL"} - {missing}, 5))
