import math

import numpy as np
import pytest

from hil.base.units import KNOT
from tests.support.simulate import drift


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
    assert rows["wave_yaw_deg"][201:].all()
    assert rows["north_m"][-1] == pytest.approx(KNOT * (10 * 20 + 5 * 10), abs=0.2)


def test_each_random_source_has_its_own_stream():
    waves = {"sea": {"state": 4}}
    more = {"sea": {"wind_kn": 1e-9, "gust_pct": 20}, "sensors": {"heading": {"noise_deg": 1}}}
    alone = drift(waves)["wave_yaw_deg"]
    assert drift(waves, more)["wave_yaw_deg"] == pytest.approx(alone, abs=1e-6)
    assert drift(waves, {"seed": 1})["wave_yaw_deg"] != pytest.approx(alone, abs=0.01)
