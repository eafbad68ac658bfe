"""Lockstep cannot judge an autopilot that keeps time by its own clock, and must say so."""

import json
import sys

import pytest

from hil.realtime.clock_check.check import check_clock
from hil.trial import autopilot_clock
from tests.support import REAL_TIME, emulated_autopilot, run_cli
from tests.support.outside import OutsideAutopilot, order_and_echo
from tests.support.timed_autopilot import SimulatedTicker, TimedAutopilot, command

LAWS = {
    "weak integrator": {"ki": 0.002, "digits": 1},
    "integrator near the set-point": {"ki": 0.02, "band": 3, "digits": 1},
    "filter": {"filter_s": 0.5, "digits": 1},
    "derivative": {"derive": 1},
    "filtered derivative": {"derive": 1, "filter_s": 0.3, "ki": 0.02, "digits": 1},
    "an order a second": {"period_s": 1, "ki": 0.02, "digits": 1},
    "a timer, and repeated orders": {"period_s": 0.1, "repeat": 1},
    "noise": {"ki": 0.04, "noise": 0.05},
    "watchdog": {"ki": 0.02, "watchdog_s": 0.5},
}
MORE_LAWS = {
    "dead band": {"ki": 0.01, "dead_band": 1, "digits": 1},
    "limited integral": {"ki": 0.05, "max_integral": 3, "digits": 1},
    "a period that fits no cycle": {"period_s": 0.35, "repeat": 1, "ki": 0.02, "digits": 1},
}


@pytest.fixture(autouse=True)
def new_process(monkeypatch):
    monkeypatch.setattr(autopilot_clock, "_known", {})


def program(**options):
    return {"link": {"command": command(**options)}}


def found_out(result):
    return result.verdict == "INVALID" and "its own clock" in result.reasons[0]


def checked(result):
    return "checking the autopilot's clock" in (result.folder / "wire.log").read_text()


@pytest.mark.parametrize("law", LAWS)
def test_a_law_on_its_own_clock_is_invalid(trial, law):
    result = trial(program(own_clock=1, **LAWS[law]))
    assert found_out(result), result.reasons
    assert 'loop.clock = "realtime"' in result.reasons[0]


@pytest.mark.parametrize("law", LAWS)
def test_the_same_law_on_ship_time_is_not_accused(trial, law):
    result = trial(program(**LAWS[law]))
    assert checked(result)
    assert result.verdict != "INVALID"


@pytest.mark.parametrize("busy", [False, True])
@pytest.mark.parametrize("trip_s", [0.0001, 0.002, 0.012])
@pytest.mark.parametrize("law", LAWS | MORE_LAWS)
def test_neither_the_link_nor_the_load_changes_the_finding(law, trip_s, busy):
    options = (LAWS | MORE_LAWS)[law]
    assert check_clock(SimulatedTicker(trip_s, busy, own_clock=1, **options)) == "own"
    sound = SimulatedTicker(trip_s, busy, **options)
    assert check_clock(sound) in ("ship", "erratic" if "noise" in options else "ship")
    assert sound.longest_pause_s < 0.5


@pytest.mark.parametrize("busy", [False, True])
@pytest.mark.parametrize("repeat", [0, 1])
@pytest.mark.parametrize("trip_s", [0.001, 0.003, 0.006, 0.012])
@pytest.mark.parametrize("trips", [1.7, 2.5, 8])
def test_a_timer_of_a_few_round_trips_is_found_out(trips, trip_s, repeat, busy):
    law = {"period_s": trips * trip_s, "fixed_step": 1, "repeat": repeat, "ki": 0.02, "digits": 1}
    assert check_clock(SimulatedTicker(trip_s, busy, own_clock=1, **law)) == "own"


@pytest.mark.parametrize("noise", [0.06, 0.2, 1])
@pytest.mark.parametrize("trip_s", [0.0001, 0.004, 0.012])
def test_noise_that_hides_an_integrator_is_no_proof_of_ship_time(trip_s, noise):
    law = {"kp": 1, "ki": 0.01, "band": 6, "noise": noise, "digits": 1}
    assert check_clock(SimulatedTicker(trip_s, own_clock=1, **law)) in ("own", "erratic")
    assert check_clock(SimulatedTicker(trip_s, **law)) == "erratic"


@pytest.mark.parametrize("law", [{}, {"ki": 0.02}, {"derive": 1}, {"ramp_deg_s": 1}])
def test_a_sound_program_waits_about_a_second(law):
    ticker = SimulatedTicker(0.0001, digits=1, **law)
    assert check_clock(ticker) == "ship"
    assert ticker.paused_s < 1.3


def test_a_law_with_no_time_in_it_passes_with_no_remark(trial):
    result = trial(program(own_clock=1))
    assert (result.verdict, result.link.notes) == ("PASS", [])


@pytest.mark.parametrize("own_clock", [False, True])
@pytest.mark.parametrize("protocol", ["modbus-rtu", "modbus-tcp", "text", "nmea2000"])
def test_other_protocols(trial, protocol, own_clock):
    layer = {"link": {"protocol": protocol}, "loop": {"clock": "lockstep"}}
    port = "tcp://127.0.0.1:{port}" if protocol in ("modbus-tcp", "nmea2000") else "{port}"
    words = emulated_autopilot.command([layer], port, own_clock=own_clock)
    result = trial(layer, {"link": {"command": words}})
    assert found_out(result) if own_clock else (result.passed and not result.link.notes)


def test_a_device_on_a_port_is_found_out_once_and_then_disengaged(trial):
    law = TimedAutopilot(own_clock=1, ki=0.04)
    with OutsideAutopilot(hear=law.hear) as pilot:
        first, second = (trial({"link": {"at_end": ["OFF"]}}, port=pilot.port) for _ in range(2))
    assert found_out(first)
    assert found_out(second)
    assert (checked(first), checked(second)) == (True, False)
    assert pilot.lines[-1] == "OFF"


def test_the_check_changes_neither_the_rows_nor_the_counts(trial):
    first, second = (trial(program(ki=0.02, filter_s=0.2)) for _ in range(2))
    assert (checked(first), checked(second)) == (True, False)
    assert (first.link.orders, first.reasons) == (second.link.orders, second.reasons)
    for name in first.samples.keys() - {"reply_us"}:
        assert (first.samples[name] == second.samples[name]).all(), name


def test_neither_the_emulator_nor_real_time_is_checked(trial):
    assert not checked(trial())
    assert not checked(trial(REAL_TIME, program(own_clock=1, ki=0.02)))


def test_a_user_can_vouch_and_the_reasons_say_so(trial):
    result = trial(program(own_clock=1, ki=0.02), {"link": {"clock": "ship"}})
    assert (result.verdict, checked(result)) == ("PASS", False)
    assert any("That was not checked" in reason for reason in result.reasons)


def test_where_it_cannot_be_told_the_reasons_say_so(trial):
    with OutsideAutopilot(lambda _, sequence, time: order_and_echo(0, sequence)) as pilot:
        result = trial(port=pilot.port)
    assert result.verdict == "FAIL"
    assert any("could not tell" in reason for reason in result.reasons)


@pytest.mark.parametrize(("own_clock", "verdict"), [(0, "FAIL"), (1, "INVALID")])
def test_a_program_that_crashed_is_started_again_for_the_check(trial, own_clock, verdict):
    empty_heading = {"event": [{"at_s": 5, "fault": "invalid", "target": "heading"}]}
    result = trial(empty_heading, program(own_clock=own_clock, ki=0.02))
    assert result.verdict == verdict
    assert "exited with status 1" in " ".join(result.reasons)


def test_a_rebuilt_program_is_checked_again(trial, tmp_path):
    script, results = tmp_path / "pilot.py", []
    for own_clock in (1, 0):
        words = command(own_clock=own_clock, ki=0.02)
        script.write_text(f"import os; os.execv({words[0]!r}, {words!r})")
        results.append(trial({"link": {"command": [sys.executable, str(script)]}}))
    assert [result.verdict for result in results] == ["INVALID", "PASS"]


def test_every_trial_of_a_suite_is_invalid_after_one_check(tmp_path):
    sets = ("loop.clock=lockstep", f"link.command={json.dumps(command(own_clock=1, ki=0.04))}")
    arguments = [f"--set={each}" for each in (*sets, "output.report=false")]
    options = ("--jobs", 3, "--retry-invalid", 1, "--out", tmp_path)
    assert run_cli("suite", "acceptance", *arguments, *options).returncode == 3
    trials = [json.loads(path.read_text()) for path in tmp_path.rglob("trial.json")]
    assert len(trials) == len({each["config"]["title"] for each in trials}) > 5
    assert all(each["causes"][0]["code"] == "own-clock" for each in trials)
    assert sum("checking the" in path.read_text() for path in tmp_path.rglob("wire.log")) == 1
