"""Whole trials, against the emulator and an autopilot that shares no code with the bench."""

import csv
import json

import numpy as np
import pytest

import hil
from tests.support import REAL_TIME, run_cli
from tests.support.outside import OutsideAutopilot, order_and_echo, sentence

THERE_AND_BACK = {
    "loop": {"duration_s": 70},
    "event": [{"at_s": 1, "turn_deg": 20}, {"at_s": 30, "turn_deg": -20}],
}


def steer(trial, answer, *layers):
    with OutsideAutopilot(answer) as pilot:
        return trial(*layers, port=pilot.port)


def scaled(factor):
    return lambda order, sequence, time: order_and_echo(factor * order, sequence)


def said(result):
    return " ".join(result.reasons)


def test_the_rows_obey_the_three_equations(trial):
    result = trial()
    with (result.folder / "samples.csv").open() as file:
        rows = list(csv.DictReader(file))
    order, rudder, rate, heading = (
        np.array([float(row[name]) for row in rows])
        for name in ("order_deg", "rudder_deg", "yaw_rate_deg_s", "heading_deg")
    )
    dt, ratio = 0.05, 2 * 10 / 0.05
    assert len(rows) == result.ticks == 601
    assert order[0] == rudder[0] == rate[0] == heading[0] == 0
    move = np.clip(np.clip(order[1:], -35, 35) - rudder[:-1], -7 * dt, 7 * dt)
    assert rudder[1:] == pytest.approx(rudder[:-1] + move, abs=2e-6)
    expected = ((ratio - 1) * rate[:-1] + 0.25 * (rudder[1:] + rudder[:-1])) / (ratio + 1)
    assert rate[1:] == pytest.approx(expected, abs=2e-6)
    assert heading[1:] == pytest.approx(heading[:-1] + dt * (rate[1:] + rate[:-1]) / 2, abs=2e-6)
    assert result.passed
    assert "emulated" in result.codes


def test_the_textbook_pid_settles_only_with_an_instant_rudder(trial):
    real, instant = trial("textbook-pid"), trial("textbook-pid", sets=["rudder.rate_deg_s=0"])
    assert (real.verdict, real.measures["settling_s"]) == ("FAIL", None)
    assert 35 < real.measures["final_error_deg"] < 45
    assert instant.passed
    assert instant.measures["settling_s"] < 100


def test_an_outside_pilot_passes_in_both_clocks(trial):
    lockstep = steer(trial, scaled(1))
    assert (lockstep.verdict, lockstep.link.orders) == ("PASS", 600)
    assert "emulated" not in lockstep.codes
    real_time = steer(
        trial,
        scaled(1),
        REAL_TIME,
        {"ship": {"K": 0.25, "T": 2}, "criteria": {"final_error_deg": {"max": 19.9}}},
    )
    real_time.assert_passed()
    assert real_time.timing.wall_s >= 3
    assert real_time.timing.reply_us.p50 > 0


@pytest.mark.parametrize(
    ("factor", "hint"), [(-1, "reversed"), (np.pi / 180, "radians"), (0, "idle")]
)
@pytest.mark.parametrize("layer", [{}, THERE_AND_BACK])
def test_a_wrong_pilot_fails_under_the_default_criteria(trial, factor, hint, layer):
    result = steer(trial, scaled(factor), layer)
    assert result.verdict == "FAIL"
    assert hint in result.codes or layer


def test_turning_there_and_back_passes_a_good_pilot(trial):
    trial(THERE_AND_BACK).assert_passed()


def test_invert_rudder_cures_a_reversed_pilot(trial):
    steer(trial, scaled(-1), {"link": {"invert_rudder": True}}).assert_passed()


def test_a_trial_with_nothing_to_steer_says_so(trial):
    assert "nothing-asked" in trial({"event": []}).codes


def test_bad_orders_are_counted_and_never_move_the_rudder(trial):
    bad = [
        b"$AGROR,-30.0,A,,V,B*FF\r\n",
        b"$AGROR,-30",
        sentence("AGROR,nan,A,,V,B"),
        sentence("AGROR,-999,A,,V,B"),
        b"$AGROR," + b"9" * 5000 + b"\r\n",
    ]

    def noisy(order, sequence, time):
        spoiled = bad[sequence % 5] if sequence % 7 == 0 and sequence < 100 else b""
        return sentence(f"AGROR,{order:.3f},A,,V,B") + spoiled + sentence(f"PHILA,{sequence}")

    clean, result = steer(trial, scaled(1)), steer(trial, noisy)
    assert (result.samples["rudder_deg"] == clean.samples["rudder_deg"]).all()
    assert sum(result.link.rejected.values()) == 15
    assert len(result.link.rejected) >= 4


def silent_between(start, end):
    def answer(order, sequence, time):
        quiet = start <= time < end
        return sentence(f"PHILA,{sequence}") if quiet else order_and_echo(order, sequence)

    return answer


def test_silence_is_a_fail_and_the_rudder_keeps_its_order(trial):
    result = steer(trial, silent_between(5, 99))
    assert (result.verdict, result.ticks) == ("FAIL", 162)
    assert result.ending.code == "silence"
    assert len(set(result.samples["order_deg"][100:])) == 1
    assert result.measures["final_error_deg"] is None


def test_silence_is_excused_during_a_fault_or_by_the_config(trial):
    fault = {"at_s": 20, "for_s": 5, "fault": "stuck", "target": "heading"}
    events = {"event": [{"at_s": 1, "turn_deg": 20}, fault]}
    steer(trial, silent_between(20, 26), events).assert_passed()
    steer(trial, silent_between(20, 26), {"link": {"timeout_s": 0}}).assert_passed()


def test_lockstep_without_an_echo_is_invalid(trial):
    result = steer(trial, lambda *_: sentence("AGROR,0,A,,V,B"), {"link": {"timeout_s": 0.3}})
    assert result.verdict == "INVALID"
    assert result.ending.code == "never-echoes" and "$PHILA" in said(result)


def test_an_echo_from_another_trial_does_not_connect(trial):
    stale = {"link": {"connect_timeout_s": 1}}
    result = steer(trial, lambda order, *_: order_and_echo(order, 600), stale)
    assert (result.verdict, result.ticks) == ("INVALID", 0)


def test_orders_that_answer_old_frames_count_as_silence(trial):
    def stuck(order, sequence, time):
        return order_and_echo(order, sequence if sequence >= 32768 else 32768)

    result = steer(
        trial, stuck, REAL_TIME, {"link": {"timeout_s": 0.3}, "loop": {"duration_s": 30}}
    )
    assert result.verdict == "FAIL"
    assert result.ending.code == "silence"


def test_a_pilot_can_report_its_own_setpoint(trial):
    def keypad(dialled):
        def answer(order, sequence, time):
            setpoint = dialled if time >= 2 else 0
            return sentence(f"AGHTD,V,1.0,R,S,N,35.0,,,,{setpoint},,,T,A,A,A,0") + sentence(
                f"PHILA,{sequence}"
            )

        return answer

    def run(dialled):
        with OutsideAutopilot(keypad(dialled)) as pilot:
            return trial({"link": {"setpoint": "pilot"}}, port=pilot.port)

    dialled, forgotten = run(20), run(0)
    assert list(dialled.samples["setpoint_deg"][[40, 41]]) == [0, 20]
    assert dialled.verdict == "FAIL"
    assert forgotten.verdict == "INVALID"


@pytest.mark.parametrize("protocol", ["nmea", "modbus-rtu"])
def test_lockstep_repeats_with_every_kind_of_chance(trial, protocol):
    faults = ("drop", "corrupt", "duplicate")
    events = [{"at_s": 2, "fault": fault, "share_pct": 20} for fault in faults]
    layer = {
        "loop": {"duration_s": 30},
        "link": {"protocol": protocol},
        "sea": {"state": 4, "wind_kn": 15, "gust_pct": 20, "wind_from_deg": 70},
        "sensors": {"heading": {"noise_deg": 0.2}},
        "event": [*events, {"at_s": 5, "fault": "delay", "delay_s": 0.3, "for_s": 5}],
    }
    first, second = trial(layer), trial(layer)
    assert first.ticks == 601
    assert len(first.link.injected) == 8
    for name in first.samples.keys() - {"reply_us"}:
        assert (first.samples[name] == second.samples[name]).all(), name


def test_the_command_line_prints_the_stored_summary_and_exits_by_verdict(tmp_path):
    sets = ("--set", "loop.clock=lockstep", "--set", "criteria.rise_s={max=1}")
    done = run_cli("run", *sets, "--json", "--label", "firmware=1.4", cwd=tmp_path)
    (folder,) = (tmp_path / "trials").iterdir()
    assert done.returncode == 1
    assert json.loads(done.stdout) == json.loads((folder / "trial.json").read_text())
    assert {path.name for path in folder.iterdir()} == {
        "trial.json",
        "samples.csv",
        "wire.log",
        "report.html",
    }
    assert hil.load(folder).labels == {"firmware": "1.4"}


@pytest.mark.parametrize(
    "fault", [{"fault": "duplicate"}, {"fault": "drop", "share_pct": 10}, {"fault": "slow"}]
)
def test_a_mild_fault_does_not_excuse_silence(trial, fault):
    events = {"event": [{"at_s": 0, **fault}]}
    assert steer(trial, silent_between(10, 99), events).verdict == "FAIL"


def test_a_delay_that_ends_holds_nothing_back(trial):
    delay = {"at_s": 5, "for_s": 2, "fault": "delay", "delay_s": 10}
    result = trial({"event": [delay]})
    assert (result.verdict, result.link.longest_gap_s) == ("PASS", 2)


@pytest.mark.parametrize(("back_at_s", "back_deg"), [(9, -20), (12, -14)])
def test_a_feeble_pilot_fails_turns_that_nearly_cancel(trial, back_at_s, back_deg):
    turns = {"event": [{"at_s": 1, "turn_deg": 20}, {"at_s": back_at_s, "turn_deg": back_deg}]}
    assert steer(trial, scaled(np.pi / 180), turns).verdict == "FAIL"
    steer(trial, scaled(1), turns).assert_passed()


def test_a_pilot_that_hangs_is_not_called_reversed(trial):
    layer = {"link": {"timeout_s": 0}, "loop": {"duration_s": 150}}
    result = steer(trial, silent_between(3, 999), layer)
    assert result.verdict == "FAIL"
    assert "reversed" not in result.codes


def test_a_pilot_that_drops_to_standby_fails(trial):
    def answer(order, sequence, time):
        status = sentence(f"AGHTD,V,,,{'H' if time < 20 else 'M'},N,,,,,,,,T,A,A,A,0")
        return sentence(f"AGROR,{order:.3f},A,,V,B") + status + sentence(f"PHILA,{sequence}")

    result = steer(trial, answer, {"link": {"start": "engaged"}})
    assert result.verdict == "FAIL"
    assert result.ending.code == "not-engaged"


def test_a_board_that_boots_late_still_hears_the_opening_lines(trial):
    def boots_slowly(order, sequence, time):
        if 32768 <= sequence < 32772:
            pilot.lines.clear()
            return b""
        return order_and_echo(order if "ENGAGE" in pilot.lines[:200] else 0, sequence)

    with OutsideAutopilot(boots_slowly) as pilot:
        trial({"link": {"at_start": ["ENGAGE"]}}, port=pilot.port).assert_passed()


def test_a_fail_says_what_the_wiring_kept_from_the_pilot(trial):
    assert "no set-point. Add HTC or HSC" in said(trial({"link": {"send_hz": {"HDT": 10}}}))


@pytest.mark.parametrize("at_s", [10, 10.05, 10.15])
def test_a_spike_reaches_a_pilot_that_hears_the_compass_seldom(trial, at_s):
    spike = {"at_s": at_s, "for_s": 3, "fault": "spike", "target": "heading", "by_deg": 90}
    layer = {"link": {"send_hz": {"HDT": 4, "HTC": 1}}, "event": [spike]}
    with OutsideAutopilot(lambda order, sequence, time: order_and_echo(0, sequence)) as pilot:
        trial(layer, port=pilot.port)
    assert sum("HDT,90.000" in line for line in pilot.lines) == 3


def test_a_spike_runs_on_a_line_format_of_the_users_own(trial):
    lines = {"send": "{heading},{setpoint},{sequence}", "order": "{rudder},{echo}"}
    spike = {"at_s": 10, "for_s": 1, "fault": "spike", "target": "heading", "by_deg": 90}
    result = trial({"link": {"protocol": "text", **lines}, "event": [spike]})
    assert result.ending.kind == "completed"
    assert result.samples["sensed_heading_deg"][200] == 90


def test_a_trial_that_is_cut_short_before_a_window_has_no_value_there(trial):
    result = steer(trial, silent_between(2, 99), {"criteria": {"rise_s": {"max": 9, "from_s": 20}}})
    assert result.ending.code == "silence"
    assert [check.value for check in result.criteria] == [None, None]
