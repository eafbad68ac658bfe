import tomllib
from importlib.resources import files

import pytest

import hil

QUICK = {"loop": {"clock": "lockstep"}, "output": {"report": False}}


@pytest.mark.parametrize(
    "name", ["mariner", "tanker", "frigate", "kvlcc2", "bulk-carrier", "motor-boat"]
)
def test_the_emulator_steers_each_ship(name, tmp_path):
    tables = tomllib.loads((files("bench_configs") / f"{name}.toml").read_text("utf-8"))
    assert tables.keys() == {"ship", "rudder"}
    assert tables["ship"]["source"]
    result = hil.run(name, QUICK, out=tmp_path)
    result.assert_passed()
    assert result.measures["overshoot_deg"] < 2


def test_a_lost_unstable_ship_fails_as_diverged(tmp_path):
    lost = {"ship": {"K": -2.0, "T": -2.0}, "emulator": {"kp": 0.1, "ki": 0.0, "kd": 0.0}}
    result = hil.run(lost, QUICK, out=tmp_path)
    assert result.verdict == "FAIL"
    assert "diverged" in result.reasons[0]
    assert all(abs(rate) < 360 for rate in result.samples["yaw_rate_deg_s"])
