"""The default criterion and the default duration."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import hil
from hil.record.summary import Ending
from hil.report.trial import write_report
from hil.trial.assess import assess
from hil.trial.load import load_config
from tests.support import REAL_TIME, run_cli
from tests.support.outside import OutsideAutopilot, order_and_echo
from tests.support.pages import words_in

SWINGING = {"emulator": {"kp": 1.4, "ki": 0, "kd": -3.5}}


@pytest.mark.parametrize("layer", [{}, {"criteria": {"final_error_deg": {"max": 5}}}])
def test_a_swing_through_the_set_point_is_no_pass(trial, layer):
    result = trial(SWINGING, layer)
    assert result.measures["final_error_deg"] < 5 and result.measures["overshoot_deg"] > 15
    assert result.verdict == "FAIL"
    assert result.codes[0] == "not-settled"
    page = words_in(write_report(result))
    assert "✗ not settled" in page and "✓ met" not in page


@pytest.mark.parametrize("criterion", [False, {"settled": False}])
def test_settling_can_be_left_out(trial, criterion):
    trial(SWINGING, {"criteria": {"final_error_deg": criterion}}).assert_passed()


@pytest.mark.parametrize("side", [1, -1])
def test_a_slow_turn_through_half_a_circle_is_given_time_either_way_round(side):
    def slow(now):
        error = now.error_deg if abs(now.error_deg) < 175 else 175 * side
        return max(-4, min(4, error - 6 * now.yaw_rate_deg_s))

    turn = {"event": [{"at_s": 1, "turn_deg": 180}], "output": {"report": False}}
    loop = {"loop": {"rate_hz": 2, "duration_s": 60, "max_duration_s": 600}}
    hil.run(turn, loop, autopilot=slow).assert_passed()


def test_wave_yaw_is_no_swing(trial):
    trial({"sea": {"wave_yaw_deg": 1.5}}).assert_passed()


def test_a_stored_trial_that_was_not_asked_to_settle_keeps_its_verdict(trial, tmp_path):
    folder = shutil.copytree(trial(SWINGING).folder, tmp_path / "old")
    judge = ("judge", folder, "--set", "criteria.rise_s.max=60")
    assert run_cli(*judge).returncode == 1
    summary = json.loads(Path(folder, "trial.json").read_text())
    del summary["config"]["criteria"]["final_error_deg"]["settled"]
    Path(folder, "trial.json").write_text(json.dumps(summary | {"verdict": "PASS"}))
    assert run_cli(*judge).returncode == 0


@pytest.mark.parametrize(
    "layer",
    [
        {"event": [{"at_s": 1, "turn_deg": 90}]},
        {"event": [{"at_s": 1, "turn_deg": -180}]},
        {"event": [{"at_s": 20, "turn_deg": 20}]},
        {"event": [{"at_s": 100, "turn_deg": 20}, {"at_s": 90, "for_s": 40, "fault": "jammed"}]},
        {"criteria": {"heading_max_deg": {"max": 2, "from_s": 100}}},
    ],
)
def test_the_default_duration_is_long_enough(trial, layer):
    trial(layer).assert_passed()


class RateLimited(OutsideAutopilot):
    """Turns at 30° a minute."""

    def __init__(self):
        super().__init__(self.answer)

    def answer(self, order, sequence, time):
        error = (float(self._last["HTC"][9]) - float(self._last["HDT"][0]) + 180) % 360 - 180
        wanted, rate = np.clip(error / 8, -0.5, 0.5), float(self._last["ROT"][0]) / 60
        return order_and_echo(4 * wanted + 12 * (wanted - rate), sequence)


@pytest.mark.parametrize("turn_deg", [20, -90])
def test_a_trial_runs_on_for_a_slow_autopilot(trial, turn_deg):
    turn = {"event": [{"at_s": 1, "turn_deg": turn_deg}]}
    with RateLimited() as pilot:
        result = trial(turn, port=pilot.port)
        fixed = trial(turn, {"loop": {"duration_s": 30}}, port=pilot.port)
        capped = trial(turn, {"loop": {"duration_s": 25, "max_duration_s": 30}}, port=pilot.port)
    result.assert_passed()
    duration_s = result.config["loop"]["duration_s"]
    assert 2 * abs(turn_deg) < duration_s < 3 * abs(turn_deg) + 40
    assert result.ticks == 20 * duration_s + 1 == len(hil.load(result.folder).samples["t_s"])
    assert (fixed.verdict, fixed.ticks) == ("FAIL", 601)
    assert capped.verdict == "FAIL" and capped.ticks <= 601


def test_a_trial_does_not_run_on_for_a_ship_that_is_not_closing(trial):
    for gain in (0, -1):
        result = trial({"emulator": {"kp": gain, "ki": 0, "kd": 0}})
        assert (result.verdict, result.ticks) == ("FAIL", 601)


def test_in_real_time_the_rows_end_where_the_trial_does(trial):
    result = trial(REAL_TIME, {"loop": {"duration_s": 0.25, "max_duration_s": 60, "rate_hz": 200}})
    result.assert_passed()
    assert (result.ticks - 1) % 200 == 50 < result.ticks - 1


def test_a_duration_in_a_later_layer_is_the_whole_of_it():
    resolved = load_config().as_layer()
    assert load_config(resolved).loop.max_duration_s == 630
    assert load_config(resolved, sets=["loop.duration_s=40"]).loop.possible_ends == [800]


@pytest.mark.parametrize(
    ("vessel", "change"),
    [("demo", {"turn_deg": 30}), ("dp-vessel", {"north_m": 60}), ("auv-6dof", {"depth_m": 30})],
)
def test_any_target_that_a_person_changes_too_late_is_invalid(trial, vessel, change):
    late = {"loop": {"duration_s": 200}, "event": [{"at_s": 195, "live": True, **change}]}
    result = trial(vessel, late)
    assert result.verdict == "INVALID"
    assert result.codes[0] == "changed-too-late"


@pytest.mark.parametrize(
    ("end_s", "emulator", "verdict"),
    [
        (6, {}, "INVALID"),  # the ship has hardly begun to turn
        (17, {}, "INVALID"),
        (60, {}, "PASS"),
        (60, {"kp": 0, "ki": 0, "kd": 0}, "FAIL"),
        (60, {"kp": -1}, "FAIL"),
        (120, {"kp": 6, "ki": 0.03, "kd": 1}, "FAIL"),  # it swings
    ],
)
def test_to_end_a_trial_in_a_persons_turn_blames_no_sound_autopilot(
    trial, end_s, emulator, verdict
):
    turn = {"at_s": 5, "live": True, "turn_deg": 20}
    result = trial({"loop": {"duration_s": end_s}, "event": [turn], "emulator": emulator})
    assert result.verdict == verdict
    assert ("changed-too-late" in result.codes) == (verdict == "INVALID")


def test_an_autopilot_that_dies_in_a_turn_is_not_said_to_need_more_time(trial):
    short = trial({"loop": {"duration_s": 12}})
    assert "still-closing" in short.codes
    dead = replace(short, ending=Ending("failed", ("No order came.",), code="silent"))
    assert "still-closing" not in assess(load_config(short.config), dead, short.samples).codes


def test_a_trial_runs_on_while_a_small_error_grows_ever_faster(trial):
    result = trial({"emulator": {"ki": -0.1}})
    assert result.verdict == "FAIL" and result.ticks > 601


def test_a_trial_runs_on_for_a_sluggish_autopilot(trial):
    trial({"emulator": {"kp": 0.2, "ki": 0, "kd": 6}}).assert_passed()
