import re

import pytest

from hil.base.errors import SettingError, Unperformable
from hil.link.protocols.nmea.settings import NmeaSettings
from tests.support.protocol_rig import Rig, context


def refusal(trial=None, **keys):
    with pytest.raises(SettingError) as raised:
        Rig(NmeaSettings(**keys), trial)
    return raised.value


@pytest.mark.parametrize(
    ("keys", "key", "words"),
    [
        ({"send_hz": {"HDTT": 1}}, "link.send_hz.HDTT", "Did you mean HDT?"),
        ({"send_hz": {"HDT": 0}}, "link.send_hz", "sends nothing"),
        ({"talkers": {"PHILT": "II"}}, "link.talkers.PHILT", "not a message"),
        ({"talkers": {"HDT": "GPS"}}, "link.talkers.HDT", "two characters"),
        ({"talker": ""}, "link.talker", "two characters"),
        ({"at_end": ["$HEHDT,123.4,T*00"]}, "link.at_end", "*2B"),
        ({"at_start": ["$PX,10°"]}, "link.at_start", "ASCII"),
    ],
)
def test_wrong_settings(keys, key, words):
    error = refusal(**keys)
    assert error.key == key and words in error.problem


@pytest.mark.parametrize(
    ("need", "sentence"),
    [
        ("yaw_rate", "ROT"),
        ("rudder", "RSA"),
        ("position", "RMC"),
        ("route", "APB"),
        ("depth", "text"),
    ],
)
def test_a_trial_that_the_sentences_cannot_serve_is_unperformable(need, sentence):
    error = refusal(context(need, lockstep=True), send_hz={"HDT": 5})
    assert isinstance(error, Unperformable) and sentence in error.problem


def test_an_overloaded_line_names_rates_that_really_fit():
    error = refusal(baud=4800, send_hz={"HDT": 10, "ROT": 10, "RSA": 10})
    assert error.key == "link.send_hz" and not isinstance(error, Unperformable)
    rates = {name: float(hz) for name, hz in re.findall(r"(\w+) = (\d+(?:\.\d+)?)", error.problem)}
    rig = Rig(NmeaSettings(baud=4800, send_hz=rates))
    bytes_per_s = sum(len(rig.offer(yaw_rate=-0.2)) for _ in range(200)) / 10
    assert len(rates) == 3 and 420 < bytes_per_s <= 480


def test_the_default_set_names_a_loop_rate_that_fits():
    error = refusal(context(rate_hz=100), port="/dev/ttyUSB0")
    hz = float(re.search(r"([\d.]+) Hz fits", error.problem)[1])
    assert error.key == "loop.rate_hz" and 70 < hz < 90
    Rig(NmeaSettings(port="/dev/ttyUSB0"), context(rate_hz=hz))
    assert refusal(context(rate_hz=hz), port="/dev/ttyUSB0", parity="even").key == "loop.rate_hz"


def test_the_order_line_has_a_budget_of_its_own():
    wiring = {"port": "/dev/ttyUSB0", "order_port": "/dev/ttyUSB1", "order_baud": 4800}
    assert "link.order_hz" in refusal(**wiring).problem
    assert refusal(**wiring, order_hz=15).key == "link.order_hz"
    Rig(NmeaSettings(**wiring, order_hz=10))
