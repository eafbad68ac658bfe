"""A `[twin]` table, and the later clock that one may differ by."""

import numpy as np
import pytest

import hil
from hil.studies.judge.command import judge_again

SHORT = {"loop": {"duration_s": 40, "rate_hz": 5}}
WEATHER = {
    "sea": {"state": 4, "wave_from_deg": 130, "wind_kn": 20, "gust_pct": 20, "rudder_bias_deg": 2},
    "sensors": {"heading": {"noise_deg": 0.2, "bias_deg": 1}},
    "event": [
        {"at_s": 1, "setpoint_deg": 30},
        {"at_s": 5, "for_s": 3, "fault": "hard-over"},
        {"at_s": 12, "for_s": 3, "fault": "jump", "target": "heading"},
        {"at_s": 20, "sea": {"current_kn": 1, "wave_yaw_deg": 0.5}},
    ],
    "criteria": {"final_error_deg": False},
}


def pd(error_deg, now):
    return float(np.clip(2 * error_deg - 14 * (now.yaw_rate_deg_s or 0), -35, 35))


@pytest.mark.parametrize("ship", ["demo", "ferry"])
def test_the_ship_sea_and_sensors_are_exactly_turned_and_mirrored(trial, ship):
    result = trial(ship, SHORT, WEATHER, {"twin": {"turned_deg": 170, "mirrored": True}})
    result.assert_passed()
    second = hil.load(result.folder / "twin").samples
    assert second["setpoint_deg"][-1] == pytest.approx(140)
    assert second["rudder_deg"] == pytest.approx(-result.samples["rudder_deg"], abs=0.02)


def test_a_fault_that_each_run_alone_would_pass_with_fails_by_the_difference(trial):
    def weak_to_port(now):
        order = pd(now.error_deg, now)
        return order if order > 0 else order / 2

    lenient = {"criteria": {"final_error_deg": {"max": 15, "settled": False}}}
    trial(SHORT, lenient, autopilot=weak_to_port).assert_passed()
    result = trial(SHORT, lenient, {"twin": {"mirrored": True}}, autopilot=weak_to_port)
    assert result.verdict == "FAIL"
    assert result.causes[0].figures["measure"] == "twin_difference_deg"
    stored = hil.load(result.folder)
    assert judge_again(stored, sets=["criteria.twin_difference_deg.max=90"]).passed


def test_a_crash_in_the_twin_alone_is_a_fail(trial):
    def crashes_to_port(now):
        assert now.error_deg > -15
        return pd(now.error_deg, now)

    result = trial(SHORT, {"twin": {"mirrored": True}}, autopilot=crashes_to_port)
    assert (result.verdict, result.twin.cause.code) == ("FAIL", "program-ended")
    assert "twin-failed" in result.codes


def test_a_function_starts_afresh_in_each_run(trial):
    integral = 0.0

    def pid(now):
        nonlocal integral
        integral += 0.05 * now.error_deg * now.dt_s
        return pd(now.error_deg, now) + integral

    result = trial(SHORT, {"twin": {}, "sea": {"rudder_bias_deg": 5}}, autopilot=pid)
    assert result.measures["twin_difference_deg"] == 0


@pytest.mark.parametrize(
    ("layers", "words"),
    [
        (["kvlcc2", {"twin": {"mirrored": True}}], "turns alike"),
        ([{"route": {"waypoints_m": [[500, 0]]}, "twin": {"turned_deg": 90}}], "route"),
        ([{"twin": {"without": ["junk"]}}], "no event has"),
        ([{"criteria": {"twin_difference_deg": {"max": 1}}}], r"Add a \[twin]"),
        (["modbus-rtu", {"loop": {"start_time_s": 4294950}}], "counts only to 4294967"),
        (["modbus-rtu", {"event": [{"at_s": 1, "fault": "junk"}]}], "another protocol"),
    ],
)
def test_what_could_wrongly_blame_the_autopilot_is_refused(trial, layers, words):
    with pytest.raises(hil.UsageError, match=words):
        trial(*layers)


@pytest.mark.parametrize("protocol", ["nmea", "modbus-rtu", "text", "nmea2000"])
def test_the_later_clock_is_on_the_wire_and_not_in_the_log(trial, protocol):
    times = []
    layers = {"link": {"protocol": protocol}, "loop": {"start_time_s": 2147480}}
    result = trial(SHORT, layers, autopilot=lambda now: times.append((now.time_s, now.dt_s)) or 0)
    assert times[0] == (2147480, 0) and times[1] == pytest.approx((2147480.2, 0.2), abs=1e-6)
    assert result.samples["t_s"][0] == 0


def test_frames_sent_while_connecting_carry_it_too(trial):
    result = trial(SHORT, {"loop": {"start_time_s": 5000}})
    connecting = (result.folder / "wire.log").read_text().partition("# tick 0")[0]
    assert "$PHILT,32768,5000000*" in connecting
