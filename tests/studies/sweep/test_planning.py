import numpy as np
import pytest
from scipy import stats

from hil.base.errors import UsageError
from tests.support.sweeps import plan_of, swept


def values_of(vary, *configs, samples=None):
    plan = plan_of(vary, *configs, samples=samples)
    return {key: each.tolist() for key, each in plan.values(range(plan.runs)).items()}


def test_a_grid_has_its_ends_and_tidy_values():
    assert values_of("SHIP.k=0.1:0.3:3 event[0].turn_deg=-5,10") == {
        "ship.K": [0.1, 0.1, 0.2, 0.2, 0.3, 0.3],
        "event.0.turn_deg": [-5, 10] * 3,
    }
    assert values_of("ship.T=100:1:3:log") == {"ship.T": [100, 10, 1]}
    assert values_of("sea.rudder_bias_deg=-0.3:0.6:4")["sea.rudder_bias_deg"][1] == 0


def test_runs_that_can_step_together_are_neighbours():
    assert values_of("ship.T=5,6 rudder.delay_s=0,1")["rudder.delay_s"] == [0, 0, 1, 1]


def test_draws_follow_their_distributions():
    vary = "ship.K=0.1:0.5 ship.T=10~2 rudder.lag_s=0.01:1:log sea.state=2:4"
    K, T, lag, state = map(np.array, values_of(vary, samples=4000).values())
    assert stats.kstest(K, stats.uniform(0.1, 0.4).cdf).pvalue > 0.01
    assert stats.kstest(T, stats.truncnorm(-3, 3, 10, 2).cdf).pvalue > 0.01
    assert stats.kstest(lag, stats.loguniform(0.01, 1).cdf).pvalue > 0.01
    assert np.bincount(state.astype(int)) == pytest.approx([0, 0, 1333, 1333, 1333], abs=100)
    assert abs(np.corrcoef(K, T)[0, 1]) < 0.05


def test_draws_follow_the_seed_and_not_the_chunk():
    plan = plan_of("ship.T=5:20", samples=100)
    whole = plan.values(range(100))["ship.T"].tolist()
    assert plan.values(range(37, 60))["ship.T"].tolist() == whole[37:60]
    assert values_of("ship.T=5:20", {"seed": 1}, samples=100)["ship.T"] != whole


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ("", "needs --vary"),
        ("ship.T", "KEY=LOW:HIGH:N"),
        ("ship.T=5:20", "no --samples"),
        ("ship.T=5:20:0.5", "not a step"),
        ("ship.T=5:nan:3", "not a number"),
        ("ship.T=0,5:2,5:3", "not a number"),
        ("ship.T=0:5:3:log", "cannot reach 0"),
        ("ship.T=5:20:3000 ship.K=0.1:1:3000", "at most 5,000,000"),
        ("ship.TT=5:20:3", "Did you mean T"),
        ("ship.T=5,6 ship.t=7,8", "twice"),
        pytest.param("a." * 40_000 + "b=1,2", "Name a setting", id="a key of 40,000 dots"),
        ("title=1,2", "not a number"),
        ("seed=0:10:4", "whole numbers"),
        ("event.1.turn_deg=5,10", "0 to 0"),
        ("ship.T=-10:10:4", "differ in sign"),
        ("ship.T=0.1:10:4", "100 Hz"),
        ("rudder.limit_deg=20:100:3", "rudder.limit_deg"),
        ("event.0.at_s=1:29:3 loop.duration_s=30", "last tenth"),
    ],
)
def test_a_wrong_sweep_is_refused_at_once(vary, message):
    with pytest.raises(UsageError, match=message):
        plan_of(vary)


def test_an_outside_pilot_has_no_gains_to_vary():
    with pytest.raises(UsageError, match="not steering"):
        plan_of("emulator.kp=1,2", {"link": {"port": "tcp://127.0.0.1:1"}})


@pytest.mark.parametrize("count", [3, 13])
def test_a_ship_refused_within_the_range_is_invalid(count, tmp_path):
    """Its ends load, but at 10 kn this ship is too quick for the loop."""
    ship = {"speed_kn": 5, "speeds_kn": [5, 10, 15], "K": 0.25, "T": [10, 0.1, 10]}
    _, rows = swept(tmp_path, f"ship.speed_kn=5:15:{count}", {"ship": ship})
    (invalid,) = [row for row in rows if row["verdict"] == "INVALID"]
    assert invalid["ship.speed_kn"] == "10.0" and invalid["final_error_deg"] == ""
    assert "100 Hz" in invalid["reason"]
