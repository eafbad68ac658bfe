"""Legs and arcs, in the plane and on the globe."""

import math
import subprocess
import sys

import numpy as np
import pytest

from hil.base.errors import SettingError
from hil.trial.load import load_config
from tests.support import globe
from tests.support.simulate import drift, simulate

PLACES = [(56, 3), (-17, 179.99), (84, 179.9), (-78, -60), (88.5, 0)]
SLOW = {"loop": {"rate_hz": 2}}


def route_of(**route):
    return load_config({"route": route, "loop": {"duration_s": 10}}).route


def test_a_correct_arc_is_no_cross_track_error():
    track = route_of(waypoints_m=[[3000, 0], [3000, 3000]], radius_m=1852).track()
    assert track.length == pytest.approx(2 * (3000 - 1852) + 1852 * math.pi / 2)
    for angle in np.linspace(0, math.pi / 2, 11):
        for off in (0, 40, -300):
            point = 1148 + (1852 - off) * math.sin(angle), 1852 - (1852 - off) * math.cos(angle)
            place = track.locate(int(angle > math.pi / 4), point)
            assert place[:2] == pytest.approx((1148 + 1852 * angle, off), abs=1e-6)
            assert math.sin(place.bearing - angle) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("guidance", ["bench", "pilot"])
@pytest.mark.parametrize("place", PLACES, ids=str)
def test_the_log_agrees_with_vectors_on_the_ellipsoid(place, guidance):
    waypoints = globe.waypoints(*place, 1500)
    rows = simulate(
        {"route": {"waypoints": waypoints, "radius_m": 400, "guidance": guidance}}, SLOW
    )
    ship = np.array(
        [globe.vector(*at) for at in zip(rows["lat_deg"], rows["lon_deg"], strict=True)]
    )
    assert np.linalg.norm(ship[0] - globe.vector_of(waypoints[0])) < 1e-6
    track, on_route = globe.planned(waypoints, 400), np.flatnonzero(rows["to_go_m"] > 0)[::20]
    expected = [globe.to_starboard(ship[row], track) for row in on_route]
    assert rows["cross_track_m"][on_route] == pytest.approx(expected, abs=0.02)
    assert abs(rows["cross_track_m"]).max() < 20
    assert rows["to_go_m"][0] == pytest.approx(
        np.linalg.norm(np.diff(track, axis=0), axis=1).sum(), abs=0.1
    )
    for row in on_route[1:]:  # it moves as its compass and its log say
        way = ship[row + 1] - ship[row - 1]
        assert globe.apart_deg(globe.bearing_deg(ship[row], way), rows["heading_deg"][row]) < 0.02
        assert np.linalg.norm(way) == pytest.approx(10 * 1852 / 3600, abs=1e-3)


def ocean(leg):
    return [{"lat_deg": 70, "lon_deg": 179}, {"lat_deg": 70.5, "lon_deg": -178, "leg": leg}]


def test_a_steady_heading_keeps_a_rhumb_line_and_leaves_a_great_circle():
    fast = {"ship": {"speed_kn": 60}, "loop": {"rate_hz": 1}}
    rows = drift({"route": {"waypoints": ocean("rhumb-line")}}, fast, seconds=4200)
    assert abs(rows["cross_track_m"]).max() < 2  # the first heading is rounded to 0.001°
    assert np.diff(rows["to_go_m"]) == pytest.approx(-60 * 1852 / 3600, abs=1e-3)
    arrival = abs(rows["to_go_m"]).argmin()
    end = globe.vector(rows["lat_deg"][arrival], rows["lon_deg"][arrival])
    assert np.linalg.norm(end - globe.vector(70.5, -178)) < 16  # half a tick

    rows = drift({"route": {"waypoints": ocean("great-circle")}}, fast, seconds=4200)
    assert rows["cross_track_m"][-1] < -2000


def test_a_great_circles_bearing_turns_with_true_north():
    route = route_of(waypoints=ocean("great-circle"))
    start, end = map(globe.vector_of, ocean(""))
    for point in route.track().outline()[::40]:
        here = globe.vector(*route.chart.lat_lon(*point))
        bearing = math.degrees(route.track().locate(0, point).bearing)
        assert globe.apart_deg(bearing, globe.bearing_deg(here, end - start)) < 0.005


@pytest.mark.parametrize("leg", ["rhumb-line", "great-circle"])
@pytest.mark.parametrize("place", PLACES[:4], ids=str)
def test_wide_arcs_meet_their_legs(place, leg):
    route = route_of(waypoints=globe.waypoints(*place, 20_000, leg=leg), radius_m=3704)
    track = route.track()
    for number, corner in enumerate(track.corners[1:-1]):
        into, out = track.legs[number : number + 2]
        centre = globe.vector(*route.chart.lat_lon(*corner.centre))
        for end in into.point_at(into.length - corner.before), out.point_at(corner.after):
            radius = np.linalg.norm(globe.vector(*route.chart.lat_lon(*end)) - centre)
            assert radius == pytest.approx(3704, abs=0.1)


def test_a_radius_that_is_not_given_follows_the_ship_and_fits():
    radii = [each.radius_m for each in route_of(waypoints=globe.waypoints(56, 3, 2000)).waypoints]
    assert radii == [None, 309, 309, 309, None]  # 60 s at 10 kn
    tight = route_of(waypoints=globe.waypoints(56, 3, 200))
    assert 0 < tight.waypoints[1].radius_m <= 90
    there_and_back = [globe.waypoints(56, 3, 2000)[index] for index in (0, 1, 1, 0)]
    assert route_of(waypoints=there_and_back).waypoints[1].radius_m == 0


def test_a_radius_that_does_not_fit_names_the_waypoint_and_one_that_does():
    waypoints = globe.waypoints(56, 3, 1000)
    waypoints[1] |= {"name": "Skagen", "radius_m": 1852}
    with pytest.raises(
        SettingError, match=r"1852 m \(1 NM\) at waypoint 2 \(Skagen\) does not fit.*at most 99\d m"
    ):
        route_of(waypoints=waypoints)
    with pytest.raises(
        SettingError, match=r"route.radius_m.*waypoint 1 to waypoint 2 is only 500 m"
    ):
        route_of(waypoints_m=[[900, 0], [900, 500], [0, 500]], radius_m=251)
    route_of(waypoints_m=[[900, 0], [900, 500], [0, 500]], radius_m=250)
    with pytest.raises(SettingError, match="does not fit"):
        route_of(waypoints_m=[[900, 0], [0, 0]], radius_m=10)


@pytest.mark.parametrize(
    ("route", "message"),
    [
        ({"guidance": "pilot"}, "has no waypoints"),
        ({"waypoints": [{"lat_deg": 0, "lon_deg": lon} for lon in (180, -180)]}, "two waypoints"),
        ({"waypoints": [{"lat_deg": 88, "lon_deg": lon} for lon in (0, 170)]}, "past 89°"),
        ({"waypoints": ocean("rhumb-line"), "waypoints_m": [[1, 1]]}, "Keep one"),
        ({"waypoints": ocean("rhumb-line"), "start_m": [1, 1]}, "only for waypoints_m"),
    ],
)
def test_a_route_that_cannot_be_sailed_is_refused(route, message):
    with pytest.raises(SettingError, match=message):
        route_of(**route)


def test_a_route_in_metres_imports_no_geodesy_and_no_xml():
    code = (
        "import sys; from hil.trial.load import load_config;"
        "load_config({'route': {'waypoints_m': [[900, 0], [900, 900]], 'radius_m': 300}});"
        "assert not {'geographiclib', 'gpxpy', 'defusedxml'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
