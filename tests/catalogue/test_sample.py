"""A quick part of `make catalogue`."""

import pytest

import hil
from tests.support.catalogue import catalogued


@pytest.mark.parametrize(
    ("bug", "name", "measure"),
    [
        ("long-way-through-south", "across-south", "wrong_way_deg"),
        ("modbus-error-int8", "large-turn-port", "wrong_way_deg"),
        ("zero-setpoint-is-none", "calm-water", "final_error_deg"),
        ("windup-to-port", "large-turn-port", "overshoot_deg"),
        ("modbus-integral-never-negative", "weather-helm-starboard", "final_error_deg"),
        ("chatter", "calm-water", "rudder_travel_deg"),
        ("kick-on-engaging", "calm-water", "order_max_deg"),
        ("no-port-limit", "large-turn-port", "order_excess_deg"),
        ("stale-heading-45-s", "compass-loss", "blind_turn_deg"),
        ("empty-heading-is-last", "compass-invalid-in-turn", "blind_turn_deg"),
        ("holds-rudder-silently", "compass-loss", "blind_turn_deg"),
        ("modbus-loss-latches", "compass-invalid", "final_error_deg"),
        ("stale-rate", "rate-gyro-loss", "heading_max_deg"),
        ("ignores-rate-flag", "rate-gyro-invalid", "heading_max_deg"),
        ("negative-fraction", "turn-port", "malformed_order_count"),
        ("modbus-ms-31-bit", "late-clock", "final_error_deg"),
        ("modbus-ticks-15-bit", "late-clock-signed", "final_error_deg"),
        ("ticks-16-bit", "late-clock-16-bit", "final_error_deg"),
        ("modbus-ignores-crc", "noisy-link", "order_max_deg"),
        ("modbus-ignores-crc", "noisy-link", "corrupt_taken_count"),
        ("modbus-setpoint-list-fills", "course-knob", "final_error_deg"),
        ("follows-lost-rudder-feedback", "sensor-dropouts", "heading_max_deg"),
        ("modbus-integral-reset-by-setpoint", "weather-helm-starboard", "wrong_way_deg"),
    ],
)
def test_a_bug_fails_the_trial_that_is_meant_for_it(trial, bug, name, measure):
    result = trial(f"acceptance/{name}", *catalogued(bug))
    assert result.verdict == "FAIL"
    assert measure in [check.measure for check in result.criteria if not check.met]


@pytest.mark.parametrize(("name", "code"), [("bug-43", "limit-missed"), ("sound-4", "passed")])
def test_a_kick_on_engaging_fails_an_autopilot_that_has_a_standby(trial, name, code):
    result = trial("acceptance/standby", *catalogued(name, "third"))
    assert {*result.codes} - {"clock-vouched"} == {code}


def test_a_parser_that_crashes_fails_the_shared_line(trial):
    result = trial("acceptance/shared-line", *catalogued("crashes-at-many-fields"))
    assert result.codes[0] == "program-ended"


@pytest.mark.parametrize("name", ["compass-loss", "compass-invalid", "compass-invalid-in-turn"])
@pytest.mark.parametrize("habit", ["dead-reckoning", "alarm-and-hold", "alarm-and-standby"])
def test_each_lawful_reaction_to_a_lost_heading_passes(trial, habit, name):
    result = trial(f"acceptance/{name}", *catalogued(habit))
    result.assert_passed()
    assert ("stopped" in result.codes) == (habit == "alarm-and-standby")


def test_standby_fails_a_trial_that_does_not_allow_it(trial):
    layers = "acceptance/compass-invalid", *catalogued("alarm-and-standby"), {"may_stop": False}
    assert trial(*layers).verdict == "FAIL"


@pytest.mark.parametrize("habit", ["turn-rate-30", "dead-band-wave-filter"])
def test_a_sound_autopilot_passes_the_suite_and_a_short_hunt(tmp_path, habit):
    layers = catalogued(habit)
    assert hil.suite("acceptance", layers=layers, out=tmp_path / "suite", jobs=1).passed
    hil.hunt(*layers, runs=6, out=tmp_path / "hunt", jobs=1).assert_passed()


def test_the_soak_finds_what_comes_with_time(trial):
    result = trial("soak", *catalogued("us-32-bit"), {"loop": {"rate_hz": 2}})
    assert result.verdict == "FAIL"
