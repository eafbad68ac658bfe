import math

import numpy as np
import pytest
from scipy.signal import welch

from hil.base.maths import FLOATS
from hil.base.units import DEG, KNOT
from hil.plant.sea import WaveYaw
from tests.support.simulate import drift


@pytest.mark.parametrize("rate_hz", [4, 20])
@pytest.mark.parametrize(("from_deg", "following"), [(0, -1), (90, 0), (180, 1)])
def test_wave_yaw_has_the_variance_and_spectrum_of_theory(rate_hz, from_deg, following):
    waves, speed = WaveYaw(50, 1, 1 / rate_hz, FLOATS), 5.0
    waves.configure({"wave_yaw_deg": 1.5, "wave_period_s": 8, "wave_from_deg": from_deg})
    angles = []
    for _ in range(10_000 * rate_hz):
        waves.step(0.0, speed)
        angles.append(waves.angle / DEG)
    assert np.std(angles) == pytest.approx(1.5, rel=0.06)

    peak = math.tau / 8
    encounter = peak - peak**2 * speed * following / 9.81
    hz, power = welch(np.array(angles), rate_hz, nperseg=500 * rate_hz)
    s = 1j * math.tau * hz
    gain = 2 * 1.5 * math.sqrt(0.1 * encounter)
    theory = 2 * abs(gain * s / (s**2 + 0.2 * encounter * s + encounter**2)) ** 2
    for low, high in [(0.3, 0.8), (0.8, 1.2), (1.2, 3)]:
        band = (low * encounter < s.imag) & (s.imag <= high * encounter)
        assert power[band].sum() == pytest.approx(theory[band].sum(), rel=0.2)


def test_wave_yaw_rides_on_the_hull_and_is_in_the_heading():
    rows = drift({"sea": {"state": 5, "wave_from_deg": 135}})
    assert rows["wave_yaw_deg"].std() > 0.1
    assert rows["heading_deg"] == pytest.approx(rows["wave_yaw_deg"])
    assert rows["east_m"][-1] == 0


def test_higher_seas_shorter_ships_and_quartering_waves_yaw_more():
    def yaw(state, length, from_deg):
        sea = {"state": state, "wave_from_deg": from_deg}
        return drift({"sea": sea, "ship": {"length_m": length}}, seconds=300)["wave_yaw_deg"].std()

    assert yaw(3, 180, 135) < yaw(5, 180, 135) < 1 < yaw(5, 10, 135) < 5
    assert yaw(5, 180, 0) < yaw(5, 180, 135)


def test_a_bias_turns_the_ship_like_that_much_rudder():
    rows = drift({"sea": {"rudder_bias_deg": 2}})
    assert rows["yaw_rate_deg_s"] == pytest.approx(0.25 * 2 * (1 - np.exp(-rows["t_s"] / 10)), 1e-4)
    assert not rows["rudder_deg"].any()


def test_a_ship_rounds_up_into_the_wind():
    rows = drift({"sea": {"wind_kn": 30, "wind_from_deg": 270}})
    assert rows["weather_helm_deg"][1] == pytest.approx(-0.4 * math.hypot(30, 10) * 30 / 10**2)
    assert rows["heading_deg"][-1] < -5


def test_gusts_have_their_size_and_time_constant():
    sea = {"wind_kn": 20, "gust_pct": 15, "gust_time_s": 2}
    wind = drift({"sea": sea, "loop": {"rate_hz": 2}}, seconds=5000)["wind_kn"]
    assert (wind.mean(), wind.std()) == pytest.approx((20, 3), rel=0.06)
    assert np.corrcoef(wind[:-4], wind[4:])[0, 1] == pytest.approx(1 / math.e, abs=0.05)


def test_a_current_moves_the_ship_and_leaves_its_heading():
    rows = drift({"sea": {"current_kn": 2, "current_to_deg": 90}})
    assert rows["east_m"][-1] == pytest.approx(2 * KNOT * 30, abs=0.05)
    assert not rows["heading_deg"].any()


def test_events_change_weather_and_speed():
    events = [{"at_s": 10, "sea": {"state": 4}}, {"at_s": 20, "speed_kn": 5}]
    rows = drift({"event": events})
    assert not rows["wave_yaw_deg"][:200].any()
    assert rows["wave_yaw_deg"][200:].all()
    assert rows["north_m"][-1] == pytest.approx(KNOT * (10 * 20 + 5 * 10), abs=0.2)


def test_each_random_source_has_its_own_stream():
    waves = {"sea": {"state": 4}}
    more = {"sea": {"wind_kn": 1e-9, "gust_pct": 20}, "sensors": {"heading": {"noise_deg": 1}}}
    alone = drift(waves)["wave_yaw_deg"]
    assert drift(waves, more)["wave_yaw_deg"] == pytest.approx(alone, abs=1e-6)
    assert drift(waves, {"seed": 1})["wave_yaw_deg"] != pytest.approx(alone, abs=0.01)
