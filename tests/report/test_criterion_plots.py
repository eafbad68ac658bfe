import numpy as np
import pytest

import hil
from hil.report.trial_criteria import criterion_plots

SWINGS = {
    "loop": {"clock": "lockstep", "rate_hz": 5, "duration_s": 100},
    "link": {"connect_timeout_s": 60, "timeout_s": 30},
    "output": {"report": False},
    "emulator": {"kp": 3, "ki": 0, "kd": 1},
    "event": [{"at_s": 1, "turn_deg": 20}, {"at_s": 50, "turn_deg": -30}],
    "criteria": {
        "final_error_deg": {"max": 0.5},
        "overshoot_deg": {"max": 2},
        "settling_s": {"max": 10},
        "order_max_deg": {"max": 20, "from_s": 30, "to_s": 70},
        "reaction_s": {"max": 3, "sentence": "NEVER", "from_s": 40},
        "rudder_rms_deg": {"max": 99},
    },
}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return hil.run(SWINGS, out=tmp_path_factory.mktemp("swings"))


@pytest.fixture(scope="module")
def drawn(result):
    return {
        check.measure: {trace["name"]: trace for trace in figure["data"]}
        for check, (figure,) in criterion_plots(result)
    }


def segments(trace):
    """From x, to x, and the first y."""
    return list(zip(trace["x"][::3], trace["x"][1::3], trace["y"][::3], strict=True))


@pytest.mark.parametrize(
    ("measure", "window", "limit"),
    [
        ("final_error_deg", (90, 100), [(90, 100, -0.5), (90, 100, 0.5)]),
        ("order_max_deg", (30, 70), [(30, 70, -20), (30, 70, 20)]),
        ("overshoot_deg", (0, 100), [(1, 49.8, 2), (50, 100, -2)]),
    ],
)
def test_a_limit_lies_over_its_window(drawn, measure, window, limit):
    assert tuple(drawn[measure]["Judged window"]["x"][1:3]) == window
    assert segments(drawn[measure]["Limit"]) == limit


def test_a_limit_on_a_time_is_upright(drawn):
    assert [each[:2] for each in segments(drawn["settling_s"]["Limit"])] == [(11, 11), (60, 60)]
    assert segments(drawn["reaction_s"]["Limit"])[0][:2] == (43, 43)


def test_the_worst_point_is_the_measure_and_a_limit_that_is_met_has_no_plot(result, drawn):
    worst = drawn["final_error_deg"]["Worst"]
    assert np.abs(worst["y"]) == pytest.approx([result.measures["final_error_deg"]], abs=1e-5)
    assert 90 <= worst["x"][0] <= 100
    assert "rudder_rms_deg" not in drawn
