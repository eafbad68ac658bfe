import random

import pytest

from hil.base.numbers import decimal, distinct, number
from hil.record.summary import Cause, Check
from hil.report.criteria import check_words
from hil.report.measure_descriptions import DESCRIPTIONS, title_of
from hil.report.reasons import sentence


@pytest.mark.parametrize(
    ("name", "bound", "value", "limit", "words"),
    [
        ("final_error_deg", "max", 37.81, 5, "Final heading error: 37.8°, over the limit of 5°"),
        ("overshoot_deg to 90 s", "max", 5.0004, 5, "Overshoot up to 90 s: 5.0004°, over the"),
        ("turn_radius_m", "min", 1234.4, 1234.45, "radius: 1234 m, under the limit of 1234.45 m"),
        ("rise_s", "max", 5.0049, 5.004, "Rise time: 5.005 s, over the limit of 5.004 s"),
        ("depth_rms_m", "max", 8.6e-5, 1e-5, "0.000086 m, over the limit of 0.00001 m"),
        ("engaged from 25 s", "max", 1, 0, "Engaged from 25 s: on, but it must stay off"),
        ("oil_pressure", "min", 1, 2, "Oil pressure: 1, under the limit of 2"),
        (
            "reaction_s of alert_off_heading after heading_max_deg above 10",
            *("max", 41, 30),
            "Reaction time of the off heading alert after the heading error went above 10°: 41 s",
        ),
    ],
)
def test_a_missed_limit_leads_with_the_measure_in_words(name, bound, value, limit, words):
    key = name.split()[0]
    figures = {"measure": key, "name": name, "bound": bound, "value": value, "limit": limit}
    told = sentence(Cause("limit-missed", figures))
    assert words in told and told.endswith(f" ({key}).")


def test_rounding_never_hides_a_miss_or_shows_an_exponent():
    rng = random.Random(1)
    for _ in range(2000):
        limit = round(rng.uniform(-1, 1) * 10 ** rng.randint(-5, 7), 6)
        value = round(limit + rng.choice((-1, 1)) * 10 ** rng.uniform(-5.9, 1), 6)
        shown, shown_limit = distinct(value, limit)
        assert float(shown) != float(shown_limit)
        assert (float(shown) > float(shown_limit)) == (value > limit)
        assert "e" not in shown + shown_limit + number(value)
    assert (decimal(-0.0), number(-12345.6)) == ("0", "−12\N{NARROW NO-BREAK SPACE}346")


def test_the_table_shows_a_narrow_miss():
    check = Check(measure="rise_s", bound="max", limit=12, value=12.00002, met=False)
    assert check_words(check) == ("Rise time", "12.00002 s", "at most 12 s", "-0.00002 s")


def test_no_two_measures_have_the_same_title():
    assert len(set(map(title_of, DESCRIPTIONS))) == len(DESCRIPTIONS)
