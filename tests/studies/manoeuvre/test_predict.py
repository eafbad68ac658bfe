import cmath
import json
import math

import numpy as np
import pytest

from hil.base.units import KNOT
from hil.studies.manoeuvre import predict
from hil.studies.manoeuvre.encounter import TargetShip
from hil.trial.load import load_config
from tests.support.suites import hil


def hil_predict(words, out):
    return hil("predict", *words.split(), "--set", "output.report=false", "--json", "--out", out)


def test_bulk_carrier_with_an_instant_rudder(tmp_path):
    done = hil_predict("bulk-carrier --rudder-deg 20 --set rudder.rate_deg_s=0", tmp_path)
    figures = json.loads(done.stdout)
    turned = 2.4 * (60 - 45 * (1 - math.exp(-60 / 45)))
    assert figures["new_heading_deg"] == pytest.approx(turned, abs=0.015)
    assert figures["steady_yaw_rate_deg_s"] == pytest.approx(2.4, abs=0.001)
    assert figures["steady_diameter_m"] == pytest.approx(344, abs=0.3)
    assert figures["track"][-1]["heading_deg"] == pytest.approx(turned, abs=0.05)


@pytest.mark.parametrize(
    ("words", "turned", "heading"),
    [
        ("--course-deg 20", 30, 20),
        ("--course-deg 170", 180, 170),
        ("--turn-deg -270 --rudder-deg 15", -270, 80),
    ],
)
def test_course_changes(tmp_path, words, turned, heading):
    figures = json.loads(hil_predict(f"{words} --set ship.heading_deg=350", tmp_path).stdout)
    assert (figures["turned_deg"], figures["new_heading_deg"]) == pytest.approx((turned, heading))
    assert figures["track"][-1]["heading_deg"] == pytest.approx(heading, abs=0.05)
    assert 0 < figures["rudder_deg"] * np.sign(turned) <= (15 if "rudder" in words else 35)


@pytest.mark.parametrize(
    ("target", "dcpa_m", "tcpa_s"),
    [
        (TargetShip(2, 0, 180, 10), 0, 360),  # head on
        (TargetShip(2, 30, 0, 0), 1852, 360 * math.sqrt(3)),  # at anchor
        (TargetShip(0.1, 20, 200, 12), 29.23, 16.41),  # passes during the turn
        (TargetShip(1, 180, 180, 10), 0, -180),  # already astern
        (TargetShip(1, 270, 0, 10), 1852, 0),  # keeps station
    ],
)
def test_closest_approach(target, dcpa_m, tcpa_s):
    result = predict.course_change(load_config(), 40, target=target)
    before, after = result.figures["before"], result.figures["after"]
    assert (before.dcpa_m, before.tcpa_s) == pytest.approx((dcpa_m, tcpa_s), abs=0.5)
    if tcpa_s < 0:
        assert after == before
        return
    track = result.tracks["own ship"]
    times = np.arange(0, 1000, 0.01)
    beyond = np.maximum(times - track.time[-1], 0) * cmath.rect(10 * KNOT, math.radians(40))
    own = np.interp(times, track.time, track.position) + beyond
    ranges = abs(target.position + target.velocity * times - own)
    assert after.dcpa_m == pytest.approx(ranges.min(), abs=0.1)
    assert after.tcpa_s == pytest.approx(times[ranges.argmin()], abs=0.1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "Say what to predict"),
        ("--turn-deg 10 --course-deg 10", "Keep one"),
        ("--turn-deg 10 --for-s 5", "--for-s"),
        ("--rudder-deg 10 --for-s 0", "--for-s"),
        ("--course-deg 360", "turn of 0°"),
        ("--turn-deg nan", "finite number"),
        ("--turn-deg 10 --rudder-deg 50", "rudder.limit_deg"),
        ("--turn-deg 10 --target-range-nm 2", "--target-bearing-deg"),
    ],
)
def test_refusals(tmp_path, words, cause):
    done = hil_predict(words, tmp_path)
    assert done.exit_code == 2
    assert cause in done.stderr
