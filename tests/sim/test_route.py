import numpy as np
import pytest

from tests.support.simulate import drift, simulate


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
