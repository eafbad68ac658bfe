"""An autopilot that is a Python function."""

import sys

import numpy as np
import pytest

import hil
from tests.support import run_cli
from tests.support.outside import OutsideAutopilot


def pd(readings):
    if readings.error_deg is None:
        return 0.0
    return np.clip(2 * readings.error_deg - 14 * readings.yaw_rate_deg_s, -35, 35)


def test_it_steers_as_the_same_law_does_behind_a_port(trial):
    result = trial(autopilot=pd)
    with OutsideAutopilot() as pilot:
        wired = trial({"link": {"clock": "ship"}}, port=pilot.port)
    assert result.codes == ["passed"]
    assert result.samples["heading_deg"] == pytest.approx(wired.samples["heading_deg"], abs=1e-3)


@pytest.mark.parametrize("protocol", ["nmea", "modbus-rtu", "modbus-tcp", "text", "nmea2000"])
def test_it_is_called_once_a_tick_on_every_protocol(trial, protocol):
    steps = []

    def law(readings):
        steps.append((readings.time_s, readings.dt_s))
        return pd(readings)

    trial(
        {"link": {"protocol": protocol}, "loop": {"duration_s": 30}}, autopilot=law
    ).assert_passed()
    times, dts = np.array(steps[:600]).T
    assert times == pytest.approx(np.arange(600) / 20) and len(steps) <= 601
    assert dts == pytest.approx([0] + [0.05] * 599)


def test_a_lost_sensor_reads_none(trial):
    lost = []

    def law(readings):
        lost.extend([readings.time_s] * (readings.heading_deg is None))
        return pd(readings)

    fault = {"at_s": 5, "for_s": 2, "fault": "invalid", "target": "heading"}
    trial({"event": [fault]}, autopilot=law).assert_passed()
    assert (lost[0], lost[-1]) == (5, 6.95)


def test_it_may_return_what_numpy_gives(trial):
    trial(autopilot=lambda readings: np.where(True, pd(readings), 0)).assert_passed()


@pytest.mark.parametrize("options", [{"sets": [3]}, {"out": 3}, {"autopilot": 3}])
def test_a_wrong_argument_is_a_usage_error(trial, options):
    with pytest.raises(hil.UsageError):
        trial(**options)
    with pytest.raises(hil.UsageError, match="not a config"):
        trial(["demo"])


def test_it_orders_each_channel_of_a_vessel(trial):
    def law(readings):
        return {"force_x": 1e4, "force_y": 0, "moment_n": 0}

    result = trial("dp-vessel", {"loop": {"duration_s": 10}}, autopilot=law)
    assert result.verdict == "FAIL" and result.samples["force_x_order_n"][-1] == 1e4


@pytest.mark.parametrize(
    ("law", "code", "words"),
    [
        (lambda readings: 1 / (readings.time_s < 2), "program-ended", "at 2 s: ZeroDivisionError"),
        (lambda readings: readings.heading, "program-ended", "Did you mean heading_deg"),
        (lambda readings: "port", "program-ended", "a number for each of: rudder"),
        (lambda readings: sys.exit("lost"), "program-ended", "SystemExit: lost"),
        (lambda readings: None, "silence", "No valid order"),
        (lambda readings: np.nan, "silence", "not a number"),
    ],
)
def test_a_broken_law_fails_and_says_why(trial, law, code, words):
    result = trial(autopilot=law)
    assert (result.verdict, result.ending.code) == ("FAIL", code)
    assert words in " ".join(result.reasons)


@pytest.mark.parametrize("options", [{"port": "loopback"}, {"sets": ["loop.clock=realtime"]}])
def test_it_takes_no_port_and_no_real_time(trial, options):
    with pytest.raises(hil.UsageError):
        trial(autopilot=pd, **options)


def test_its_folder_opens_but_cannot_run_without_it(trial, tmp_path):
    folder = trial(autopilot=pd).folder
    assert run_cli("report", folder).returncode == 0
    again = run_cli("rerun", folder, "--allow-port", cwd=tmp_path)
    assert again.returncode == 2 and "Python function" in again.stderr
