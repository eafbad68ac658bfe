import math

import pytest

from hil.base.units import DEG
from hil.link.protocols.nmea.framing import frame
from hil.link.protocols.nmea.sentences import SENTENCES
from hil.link.protocols.nmea.settings import NmeaSettings
from tests.support.protocol_rig import OPTIONAL_SENSORS, Rig, context, ship

LOST = frozenset(["heading"])


@pytest.mark.parametrize("compass", ["HDT", "THS", "HDG", "HDM", "VHW"])
def test_without_ticks_it_answers_each_heading(compass):
    rig = Rig(NmeaSettings(send_hz={compass: 5, "HSC": 1}, variation_deg=-7)).tick(40)
    got = rig.seen[-1]
    assert (rig.inbox.orders, rig.inbox.echoes) == (10, False)
    assert (got.heading, got.setpoint) == pytest.approx((123.4 * DEG, 90 * DEG))
    assert math.isnan(got.time) and got.off - OPTIONAL_SENSORS == {"yaw_rate", "rudder", "position"}


def test_ticks_slower_than_headings_are_only_echoed():
    rig = Rig(NmeaSettings(send_hz={"HDT": 10, "THS": 10, "PHILT": 1})).tick(40)
    assert (rig.inbox.orders, rig.inbox.last_echo) == (20, 20)
    assert all(math.isnan(state.time) for state in rig.seen)


def test_in_lockstep_it_steers_once_for_each_heading_on_ship_time():
    settings, trial = NmeaSettings(send_hz={"HDT": 5}), context(lockstep=True)
    rig = Rig(settings, trial).tick(12)
    assert [state.time for state in rig.seen] == [0, 0.2, 0.4]
    assert (rig.inbox.last_echo, settings.update_period_s(trial)) == (11, 0.2)


def test_it_steers_for_a_bench_that_sends_none_of_the_expected_ticks():
    rig = Rig(NmeaSettings(send_hz={"HDT": 20}))
    rig.device = Rig(NmeaSettings()).device
    assert rig.tick(5).inbox.orders == 4


def test_without_ticks_it_still_notices_a_silent_compass():
    rig = Rig(NmeaSettings(send_hz={"HDT": 10})).tick(4).tick(25, off=LOST)
    assert "heading" in rig.seen[-1].off


@pytest.mark.parametrize(("fault", "alarms"), [("invalid", 3), ("off", 2)])
def test_a_lost_heading_raises_an_alarm_each_second(fault, alarms):
    rig = Rig(NmeaSettings(), context(listen_for=("ALR",))).tick(5)
    assert rig.tick(50, **{fault: LOST}).tick(40).inbox.heard_counts == {"ALR": alarms}


def test_it_reads_all_that_the_bench_sends():
    rig = Rig(NmeaSettings(send_hz=dict.fromkeys(SENTENCES, 20)), context("route")).tick()
    got, sent = rig.seen[-1], ship()
    for name in ("speed", "north", "east", "north_rate", "wind_speed", "roll", "pitch"):
        assert getattr(got, name) == pytest.approx(getattr(sent, name), rel=0.01)
    assert (got.leg.cross_track, got.wind_angle) == pytest.approx((92.6, 315 * DEG))
    assert got.off <= OPTIONAL_SENSORS


def test_on_a_route_it_steers_by_apb():
    rig = Rig(NmeaSettings(), context("route")).tick()
    rig.device.receive(frame(b"INHTC,V,,,T,N,,,,,10.0,,,T,C"), 0)
    rig.tick(off=frozenset(["position"]), setpoint=0.0)
    assert rig.seen[-1].setpoint == pytest.approx(90 * DEG)


def test_given_no_set_point_it_holds_its_heading_and_reports_that():
    rig = Rig(NmeaSettings(setpoint="pilot")).tick().tick(heading=0.0)
    assert (rig.inbox.is_engaged, rig.inbox.reported_setpoint_deg) == (True, 123.4)
    assert rig.rudder_deg == pytest.approx(-5)
