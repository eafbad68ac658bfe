import numpy as np
import pytest

from hil.trial.build import build_simulation
from hil.trial.load import load_config
from tests.support import track_steering
from tests.support.simulate import drift, simulate
from tests.support.track_steering import served


def test_cross_track_is_the_distance_to_starboard_of_the_leg():
    rows = drift({"route": {"waypoints_m": [[1000, -1000]]}})
    assert rows["cross_track_m"] == pytest.approx(rows["north_m"] / np.sqrt(2))


@pytest.mark.parametrize(
    "waypoints",
    [[[600, 0], [600, 800], [0, 900]], [[800, 0], [0, -250]], [[-800, 10], [-1400, -500]]],
)
def test_line_of_sight_follows_a_route_in_a_current(waypoints):
    sea = {"current_kn": 1.5, "current_to_deg": 60}
    rows = simulate({"route": {"waypoints_m": waypoints}, "sea": sea, "loop": {"rate_hz": 5}})
    assert abs(rows["cross_track_m"][-1]) < 5
    assert abs(rows["cross_track_m"]).max() < 200
    misses = [np.hypot(rows["north_m"] - n, rows["east_m"] - e).min() for n, e in waypoints]
    assert max(misses) < 200


@pytest.mark.parametrize("protocol", ["nmea", "modbus-tcp"])
@pytest.mark.parametrize("guidance", ["bench", "pilot"])
def test_a_route_passes_over_the_link(trial, protocol, guidance):
    route = {"waypoints_m": [[400, 0], [900, 400]], "guidance": guidance}
    result = trial({"route": route, "link": {"protocol": protocol}, "loop": {"rate_hz": 5}})
    result.assert_passed()
    assert 0 < result.measures["cross_track_rms_m"] < result.measures["cross_track_max_m"] < 30
    assert result.measures["overshoot_deg"] is None


def test_a_lost_position_does_not_hide_a_missed_corner():
    lost = {"at_s": 10, "fault": "off", "target": "position"}
    route = {"waypoints_m": [[1000, 0], [1000, 1000]]}
    rows = drift({"route": route, "event": [lost], "loop": {"rate_hz": 2}}, seconds=400)
    assert rows["cross_track_m"][-1] == pytest.approx(1000 - rows["north_m"][-1])
    assert rows["to_go_m"][[0, -1]] == pytest.approx([2000, 1000])
    assert rows["sensed_setpoint_deg"][-1] == 0 != rows["setpoint_deg"][-1]


def test_a_trial_says_how_much_of_the_route_it_left(trial):
    result = trial({"route": {"waypoints_m": [[1000, 0]]}, "loop": {"duration_s": 10}})
    assert "949 m short" in " ".join(result.reasons)
    assert "only the link" in " ".join(result.reasons)


def across(current_kn=3, **route):
    route = {"waypoints_m": [[600, 0], [1800, 300]], "guidance": "pilot"} | route
    sea = {"current_kn": current_kn, "current_to_deg": 90}
    return {"route": route, "sea": sea, "loop": {"rate_hz": 2}}


def test_the_set_point_is_the_legs_bearing_whatever_the_current_and_the_distance_off():
    sent = set()
    simulate(across(), order=lambda state: sent.add(state.setpoint) or 0.0)
    assert sorted(sent) == pytest.approx([0, np.arctan(300 / 1200)])


def test_nothing_calls_the_ship_back_to_its_last_waypoint():
    legs = []
    layers = across(0, waypoints_m=[[100, 0]], start_m=[0, 0]), {"ship": {"heading_deg": 2}}
    simulate(*layers, order=lambda state: legs.append(state.leg) or 0.0)
    assert legs[-1].arrived and max(abs(leg.bearing_to_go) for leg in legs) < 0.1


@pytest.mark.parametrize(
    "link",
    [
        *({"protocol": name} for name in ("nmea", "text", "modbus-rtu", "modbus-tcp", "nmea2000")),
        {"send_hz": {"HDT": 2, "ROT": 2, "APB": 1}},
        {"send_hz": {"HDT": 2, "ROT": 2, "RMB": 1}},
        {"protocol": "nmea2000", "send_hz": {"127250": 2, "127251": 2, "129284": 1}},
    ],
    ids=str,
)
def test_the_emulator_keeps_the_track_in_a_cross_current(trial, link):
    result = trial(across(), {"link": link})
    result.assert_passed()
    assert abs(result.samples["cross_track_m"][-1]) < 5


@pytest.mark.parametrize("protocol", ["nmea", "text", "modbus-tcp", "nmea2000"])
def test_an_autopilot_that_steers_the_heading_that_it_is_sent_fails(trial, protocol):
    layers = across(waypoints_m=[[600, 0]]), {"link": {"protocol": protocol}}
    with served(track_steering.sent_heading, layers) as port:
        result = trial(*layers, port=port)
    assert result.verdict == "FAIL" and result.measures["final_error_deg"] > 20


def test_an_autopilot_that_only_points_at_the_waypoint_fails(trial):
    layers = across(), {"link": {"protocol": "text"}}
    with served(track_steering.at_the_waypoint, layers) as port:
        assert trial(*layers, port=port).verdict == "FAIL"


@pytest.mark.parametrize("lookahead_share", [0.6, 1.5])
@pytest.mark.parametrize(
    "design",
    [
        track_steering.integral_line_of_sight,
        track_steering.cross_track_pid,
        track_steering.course_over_ground,
    ],
)
def test_the_usual_track_controllers_pass(trial, design, lookahead_share):
    layers = across(waypoints_m=[[2000, 0]]), {"link": {"protocol": "text"}}
    with served(design, layers, lookahead_share) as port:
        trial(*layers, port=port).assert_passed()


def test_a_fail_on_an_arc_that_the_ship_cannot_turn_says_so(trial):
    route = {"waypoints_m": [[300, 0], [300, 300]], "radius_m": 40}
    limit = {"criteria": {"cross_track_max_m": {"max": 5}}, "loop": {"rate_hz": 2}}
    reasons = " ".join(trial({"route": route}, limit).reasons)
    assert "needs about 3" not in reasons  # 10 kn over 0.25 × 35°/s
    reasons = " ".join(trial({"route": route | {"radius_m": 25}}, limit).reasons)
    assert "radius of 25 m, and this ship needs about 3" in reasons


def test_the_route_is_sent_before_the_trial_starts():
    with build_simulation(load_config(across())) as simulation:
        assert simulation.state.leg.destination == "WP1"
