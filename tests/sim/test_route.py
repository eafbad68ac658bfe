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
