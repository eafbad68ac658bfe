import tomllib
from importlib.resources import files

import pytest

import hil
from hil.trial.load import load_config
from tests.support.simulate import simulate

QUICK = {"loop": {"clock": "lockstep"}, "output": {"report": False}}
SHIPS = (
    *("mariner", "tanker", "mariner-linear", "tanker-linear"),
    *("frigate", "kvlcc2", "bulk-carrier", "motor-boat", "sailing-yacht"),
)


@pytest.mark.parametrize("name", SHIPS)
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


@pytest.mark.parametrize("name", [*SHIPS, "ferry"])
def test_steering_follows_the_speed_and_ends_with_it(name):
    ship = load_config(name).ship
    (K, T), half = ship.nomoto(), ship.speed_kn / 2
    slow = load_config(name, {"ship": {"speed_kn": half}}).ship.nomoto()
    if name == "frigate":  # from the end of its table
        K, T = 0.08 * ship.speed_kn / 11.663, 20 * 11.663 / ship.speed_kn
    assert slow == pytest.approx((K / 2, T * 2), rel=1e-4)

    stop = {"event": [{"at_s": 10, "speed_kn": 0.01}], "loop": {"duration_s": 30}}
    rate = simulate(name, stop, order=lambda _: 20.0)["yaw_rate_deg_s"]
    assert abs(rate[201:]).max() < rate[199] / 100


@pytest.mark.parametrize(
    "name", ["mariner", "mariner-linear", "frigate", "bulk-carrier", "motor-boat", "tanker"]
)
def test_K_can_be_set(name):
    K = -0.03 if name == "tanker" else 0.1
    assert load_config(name, sets=[f"ship.K={K}"]).ship.nomoto()[0] == pytest.approx(K)


@pytest.mark.parametrize("ship", [{"t1": 60.0}, {"method": "bilinear"}, {"model": "nomoto2"}])
def test_a_config_that_treats_the_mariner_as_linear_gets_the_linear_one(ship):
    layers = {"ship": {"heading_deg": 30.0}}, {"ship": ship}
    assert load_config("mariner", *layers) == load_config("mariner-linear", *layers)


def test_K_can_be_swept_on_the_mariner(tmp_path):
    result = hil.sweep("mariner", QUICK, vary=["ship.K=0.1,0.2"], out=tmp_path)
    assert list(result.columns["verdict"]) == ["PASS", "PASS"]


@pytest.mark.parametrize("names_it", [{"model": "nomoto1"}, {}])
def test_a_whole_ship_over_a_preset_keeps_its_own_figures(names_it):
    own = {"K": 0.3, "T": 8.0, "speed_kn": 6.0} | names_it
    assert load_config("bulk-carrier", {"ship": own}).ship.nomoto() == (0.3, 8.0)
