"""What the autopilot is told of a route, as other programs read it."""

from itertools import groupby

import numpy as np
import pytest
from pynmeagps import NMEAReader

from hil.trial.build import link_context
from hil.trial.emulator import build_emulator
from hil.trial.load import load_config
from tests.support import globe
from tests.support.protocol_rig import Rig
from tests.support.simulate import LOCKSTEP, run

WAYPOINTS = globe.waypoints(80, 179.95, 1200)
ROUTE = {"waypoints": WAYPOINTS, "radius_m": 300, "guidance": "pilot"}
SLOW = {"loop": {"rate_hz": 2}}


def sail(route, every=1):
    """For each tick, the sentences that went out, by kind."""
    config, ticks = load_config(LOCKSTEP, SLOW, {"route": route}), []
    bench, autopilot = Rig(config.link, link_context(config)).bench, build_emulator(config)

    def listening(state):
        lines = bench.offer(state, 0.0).splitlines(keepends=True)[:-1]
        if state.sequence % every == 0:
            ticks.append({})
            for message in map(NMEAReader.parse, lines):
                ticks[-1].setdefault(message.msgID, []).append(message)
        return autopilot(state)

    run(config, listening)
    return ticks


@pytest.fixture(scope="module")
def ticks():
    return sail(ROUTE, every=4)


def at(message):
    return globe.vector(message.lat, message.lon)


def test_from_to_and_next_come_with_their_positions_and_the_radius(ticks):
    places = {f"WP{number}": globe.vector_of(each) for number, each in enumerate(WAYPOINTS, 1)}
    for tick in ticks:
        (rte,), (rmb,), (htc,) = tick["RTE"], tick["RMB"], tick["HTC"]
        first = list(places).index(rmb.wptO)
        names = list(places)[first : first + 3]
        assert [getattr(rte, f"wpt_0{n}") for n in range(1, len(names) + 1)] == names
        assert (rte.status, rmb.wptD) == ("w", names[1])
        assert [each.wpt for each in tick["WPL"]] == names
        assert max(np.linalg.norm(at(each) - places[each.wpt]) for each in tick["WPL"]) < 0.03
        if len(names) == 3:
            assert htc.payload[3:5] == ["T", "R"]
            assert float(htc.payload[7]) * 1852 == pytest.approx(300, abs=0.1)
    assert ticks[-1]["HTC"][0].payload[4:8] == ["N", "35.0", "", ""]


def test_cross_track_and_bearings_agree_with_the_positions_that_are_sent(ticks):
    track = globe.planned(WAYPOINTS, 300)
    for tick in ticks:
        (apb,), ship = tick["APB"], at(tick["RMC"][0])
        origin, destination = map(at, tick["WPL"][:2])
        if len(tick["WPL"]) == 2 and tick["RMB"][0].payload[12] == "A":
            break
        sent = apb.ctrkerr * 1852 * (1 if apb.dirs == "L" else -1)
        assert sent == pytest.approx(globe.to_starboard(ship, track), abs=0.05)
        assert globe.apart_deg(apb.bearD, globe.bearing_deg(ship, destination - ship)) < 0.03
        assert globe.apart_deg(apb.bearO2D, globe.bearing_deg(ship, destination - origin)) < 0.01


@pytest.mark.parametrize("radius_m", [300, 0])
def test_each_arrival_is_flagged_before_the_leg_changes(ticks, radius_m):
    ticks = ticks if radius_m else sail(ROUTE | {"radius_m": 0}, every=4)
    flags = [(t["RMB"][0].wptD, *t["APB"][0].payload[5:7], t["RMB"][0].payload[12]) for t in ticks]
    expected = [(f"WP{n}", *each) for n in (2, 3, 4, 5) for each in ("VVV", "AVA")]
    assert [key for key, _ in groupby(flags)] == [*expected, ("WP5", *"AAA")]


def test_the_arrival_circle_begins_at_the_wheel_over_line(ticks):
    first = next(tick for tick in ticks if tick["APB"][0].payload[5] == "A")
    distance = np.linalg.norm(at(first["RMC"][0]) - at(first["WPL"][1]))
    assert 300 - 11 < distance <= 300.5  # a right angle, and 2 s between the ticks


def test_a_waypoint_that_is_passed_far_off_has_no_arrival_circle():
    config = load_config(
        LOCKSTEP, SLOW, {"route": {"waypoints_m": [[200, 0]]}, "ship": {"heading_deg": 45}}
    )
    legs = []
    run(config, lambda state: legs.append(state.leg) or {"rudder": 0.0})
    assert legs[-1].passed and legs[-1].arrived and not any(leg.in_circle for leg in legs)


@pytest.mark.parametrize(
    ("names", "sent"),
    [
        (["Kiel", "Laboe", "Bülk"], ["Kiel", "Laboe", "Blk"]),
        (["Point 1", "Point 2", "End"], ["WP1", "WP2", "WP3"]),
    ],
)
def test_names_are_sent_if_their_short_forms_differ(names, sent):
    waypoints = [each | {"name": name} for each, name in zip(WAYPOINTS, names, strict=False)]
    first = sail(ROUTE | {"waypoints": waypoints}, every=10_000)[0]
    assert [each.wpt for each in first["WPL"]] == sent


@pytest.mark.parametrize("protocol", ["nmea", "text", "modbus-tcp"])
def test_the_emulator_learns_each_turn_in_time(trial, protocol):
    route = {"route": ROUTE | {"waypoints": WAYPOINTS[:3]}}
    result = trial(route, SLOW, {"link": {"protocol": protocol}})
    result.assert_passed()
    assert result.measures["cross_track_max_m"] < 5
