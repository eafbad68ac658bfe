"""What every model owes the simulation and the sweep."""

import subprocess
import sys

import msgspec
import numpy as np
import pytest

from hil.base.errors import SettingError
from hil.base.maths import FLOATS, arrays
from hil.base.units import DEG, KNOT
from hil.plant.ships import SHIPS
from hil.plant.ships.interface import Weather
from tests.support.ships import COASTER, MARINER, build_ship, preset_ship, ship_settings, steer

PRIMED = {"K_prime": 2.0, "T_prime": 3.0, "length_m": 50.0}
PRIMED2 = {
    "model": "nomoto2",
    "length_m": 50.0,
    "K_prime": 3.9,
    "T1_prime": 5.7,
    "T2_prime": 0.37,
    "T3_prime": 0.89,
}
FOLLOW_SPEED = {
    "primed": PRIMED,
    "primed2": PRIMED2,
    "table": preset_ship("frigate"),
    "clarke": COASTER,
    "design speed": preset_ship("motor-boat") | {"K": 0.2},
    "abkowitz": preset_ship("mariner"),
    "mmg": preset_ship("kvlcc2"),
}
MODELS = FOLLOW_SPEED | {"nomoto1": {}, "nomoto2": MARINER}
RUDDER = np.sin(np.arange(120) / 25) * 20 * DEG


def motion(ship):
    return [ship.heading, ship.yaw_rate, ship.speed, ship.north, ship.east, *ship.row()]


@pytest.mark.parametrize("name", MODELS)
def test_arrays_give_what_floats_give(name):
    settings = ship_settings(MODELS[name])
    numbers = {k: v for k, v in msgspec.structs.asdict(settings).items() if isinstance(v, float)}

    def sailed(scale, xp):
        scaled = {key: value * scale for key, value in numbers.items()}
        ship = msgspec.structs.replace(settings, **scaled).build(0.1, xp)
        steer(ship, RUDDER[:60])
        ship.set_speed(ship.speed * 0.8)
        steer(ship, RUDDER[59:])
        return motion(ship)

    scales = np.array([0.95, 1.0, 1.1])
    singly = [sailed(float(scale), FLOATS) for scale in scales]
    np.testing.assert_allclose(np.transpose(sailed(scales, arrays())), singly, rtol=1e-10)


@pytest.mark.parametrize("name", MODELS)
def test_current_moves_the_ship_and_leaves_its_heading(name):
    calm, carried = build_ship(MODELS[name]), build_ship(MODELS[name])
    assert steer(calm, RUDDER) == steer(carried, RUDDER, Weather(0.5, -1.0))
    seconds = (len(RUDDER) - 1) * 0.05
    assert carried.north - calm.north == pytest.approx(0.5 * seconds)
    assert carried.east - calm.east == pytest.approx(-seconds)
    assert carried.east_rate - calm.east_rate == pytest.approx(-1.0)


@pytest.mark.parametrize("name", MODELS)
def test_a_speed_event_gives_the_ship_of_that_speed(name):
    slowed, slow = build_ship(MODELS[name]), build_ship(MODELS[name], speed_kn=1.5)
    slowed.set_speed(1.5 * KNOT)
    np.testing.assert_allclose(steer(slowed, RUDDER), steer(slow, RUDDER), rtol=1e-9)
    assert slowed.speed == pytest.approx(slow.speed)
    unchanged = steer(build_ship(MODELS[name]), RUDDER)[1][-1]
    assert (slowed.heading < 0.6 * unchanged) == (name in FOLLOW_SPEED)


@pytest.mark.parametrize("name", MODELS)
def test_a_ship_can_stop_in_a_turn_and_get_under_way(name):
    ship = build_ship(MODELS[name])
    speed = ship.speed
    for new_speed in (speed, 0.0, speed):
        ship.set_speed(new_speed)
        rates, _ = steer(ship, [10 * DEG] * 200)
        assert 0 < min(rates[1:]) <= max(rates) < 3 * DEG
    stopped = msgspec.structs.replace(ship_settings(MODELS[name]), speed_kn=0.0)
    assert 0 <= stopped.fastest_pole() < 1


@pytest.mark.parametrize("name", MODELS)
def test_settings_survive_json(name):
    settings = ship_settings(MODELS[name])
    assert ship_settings(msgspec.json.decode(msgspec.json.encode(settings))) == settings
    assert settings.describe().startswith(settings.model)


def test_models_do_not_import_numpy():
    code = "import sys; from hil.plant.ships import SHIPS\n"
    code += f"for name in {list(SHIPS.built_in)}: SHIPS.get(name)\n"
    subprocess.run([sys.executable, "-c", code + "assert 'numpy' not in sys.modules"], check=True)


@pytest.mark.parametrize(
    ("speed", "K", "T"), [(3, 0.08, 20), (7.5, 0.13, 23.5), (11, 0.2133, 23), (15, 0.23, 21)]
)
def test_a_table_is_linear_and_holds_its_ends(speed, K, T):
    settings = ship_settings(preset_ship("frigate"), speed_kn=speed / KNOT, design_speed_kn=None)
    assert settings.nomoto() == pytest.approx((K, T), rel=1e-3)


def test_primes_scale_with_speed_and_length():
    assert ship_settings(PRIMED, speed_kn=5 / KNOT).nomoto() == pytest.approx((0.2, 30))


@pytest.mark.parametrize(
    ("table", "key", "words"),
    [
        ({"T": 0.0}, "T", "cannot be 0"),
        ({"K": -0.1}, "K", "differ in sign"),
        ({"K": [0.1, 0.2]}, "K", "a value for each speed"),
        ({"K": []}, "K", "a value for each speed"),
        ({"K": [0.1, 0.2], "speeds_kn": [8, 8]}, "speeds_kn", "must rise"),
        ({"K": [1, -1], "T": [9, -9], "speeds_kn": [4, 16]}, "K", "changes sign"),
        ({"T": [0, 9], "speeds_kn": [0, 8]}, "T", "cannot be 0"),
        ({"K_prime": 2.0, "length_m": 9.0}, "T_prime", "missing"),
        (PRIMED | {"length_m": None}, "length_m", "missing"),
        (PRIMED | {"K": 0.1}, "K", "Keep one"),
        (PRIMED | {"T_prime": -1.0}, "T_prime", "differ in sign"),
        (PRIMED | {"speed_kn": 0.0}, "speed_kn", "when the ship moves"),
        ({"model": "nomoto2"}, "K", "needs K, T1, T2, T3"),
        (MARINER | {"T2": 0.0}, "T2", "above 0"),
        (MARINER | {"T3": -1.0}, "T3", "negative"),
        (MARINER | {"T1": -9.0}, "T1", "differ in sign"),
        ({"model": "norrbin"}, "n3", "missing"),
        ({"model": "norrbin", "n3": -0.1}, "n3", "sign of T"),
        (COASTER | {"beam_m": 120.0}, "beam_m", "regression needs"),
        (COASTER | {"draught_m": 0.6}, "draught_m", "regression needs"),
        (COASTER | {"xg_m": 48.0}, "xg_m", "from midship"),
        (preset_ship("kvlcc2") | {"Yv": 0.315}, "Yv", "signs"),
        (preset_ship("kvlcc2") | {"displacement_m3": 3270.0}, "displacement_m3", "m³"),
    ],
)
def test_wrong_settings_name_their_key(table, key, words):
    with pytest.raises(SettingError, match=words) as error:
        ship_settings(table)
    assert error.value.key == f"ship.{key}"
