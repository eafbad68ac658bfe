import numpy as np
import pytest

import hil
from hil.studies.margins.bang_bang import is_bang_bang
from hil.trial.load import load_config
from tests.support.margins import study

MOTOR = {"rudder": {"drive": "speed"}}
WAVE = np.sin(np.arange(2000) / 40)


@pytest.mark.parametrize(
    ("orders", "expected"),
    [
        (np.round(WAVE), True),
        (np.convolve(0.8 * np.round(WAVE), [0.3, 0.7]), True),
        (np.round(WAVE)[:200], False),
        (np.clip(20 * WAVE, -1, 1), False),
        (np.round(WAVE) / 255, False),
        (np.round(WAVE) * (0.5 + abs(WAVE) / 2), False),
    ],
    ids=["bursts", "means over a tick", "too few", "saturated", "rounded", "past a dead band"],
)
def test_bursts_are_told_from_a_proportional_motor(orders, expected):
    assert is_bang_bang(load_config(MOTOR), orders) == expected


def test_bursts_on_a_speed_drive_get_no_second_run(tmp_path):
    def bursts(_, error, yaw_rate):
        return float(np.clip(round(error - 7 * yaw_rate), -1, 1))

    result = study(tmp_path, bursts, MOTOR)
    assert (result.status, result.verdict, len(result.runs)) == ("nonlinear", "INVALID", 1)


def test_a_relay_ends_the_first_run_at_once(tmp_path):
    result = hil.margins({"rudder": {"drive": "relay"}, "output": {"report": False}}, out=tmp_path)
    assert (result.status, result.trial.exit_code, len(result.runs)) == ("nonlinear", 3, 1)
    assert "only switched on and off" in result.reasons[0]
    assert result.trial.ticks < 20 * result.trial.config["loop"]["duration_s"] / 4
