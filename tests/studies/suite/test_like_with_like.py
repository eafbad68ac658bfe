"""Comparisons, baselines and resuming, among trials of different lengths, events and verdicts."""

import json
import shutil
from pathlib import Path

import pytest

import hil as bench
from tests.support import ROOT
from tests.support.suites import PASSES, hil, suite, trials_in, verdicts, write_suite

QUICK = {
    "loop": {"clock": "lockstep", "rate_hz": 5},
    "link": {"connect_timeout_s": 60, "timeout_s": 20},
    "output": {"report": False},
}
SLOW = {"kp": 0.25, "ki": 0, "kd": 4}
SLOW_SETS = [word for key, gain in SLOW.items() for word in ("--set", f"emulator.{key}={gain}")]
BASELINE = ("--baseline", "baseline.toml")
STORED = ROOT / "tests" / "stored" / "format-1-studies"


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    folder = tmp_path_factory.mktemp("log")
    for name, layer in {
        "good": {},
        "swings": {"emulator": {"kp": 3, "ki": 0, "kd": -2}},
        "slow": {"emulator": SLOW},
        "long": {"loop": {"duration_s": 90}},
        "other-turn": {"event": [{"at_s": 1, "turn_deg": 15}]},
        "strict": {"criteria": {"rise_s": {"max": 1}}},
    }.items():
        bench.run(QUICK, layer, out=folder / name)
    return folder


def compared(log, before, after):
    done = hil("compare", log / before, log / after, "--json")
    found = json.loads(done.stdout)
    return done.exit_code, " ".join(found["reasons"]), {m["name"]: m for m in found["measures"]}


def test_a_failed_trial_is_no_yardstick_for_a_passed_one(log):
    code, reasons, measures = compared(log, "swings", "good")
    assert measures["rise_s"]["after"] > 1.5 * measures["rise_s"]["before"]
    assert code == 0 and "A failed and B passed" in reasons
    assert compared(log, "good", "swings")[0] == 1


@pytest.mark.parametrize(
    ("other", "words"),
    [("long", "different lengths"), ("other-turn", "different events"), ("strict", "not held to")],
)
def test_unlike_trials_are_not_compared(log, other, words):
    for pair in (("good", other), (other, "good")):
        code, reasons, measures = compared(log, *pair)
        assert code == 3 and words in reasons
        assert not any(measure["regression"] for measure in measures.values())


def test_trials_that_ran_on_are_compared_only_where_length_plays_no_part(log):
    assert bench.load(log / "slow").ticks > bench.load(log / "good").ticks
    code, reasons, measures = compared(log, "good", "slow")
    assert code == 1 and "rise_s went from" in reasons
    assert measures["heading_max_deg"]["tolerance"]
    for name in ("rudder_travel_deg", "heading_rms_deg", "final_error_deg", "saturated_pct"):
        assert measures[name]["tolerance"] is None
    assert "rudder_rms_deg went" not in compared(log, "slow", "good")[1]


def test_resume_keeps_a_trial_that_ran_on():
    write_suite(turn=PASSES)
    for _ in range(2):
        assert suite("suite", "--out", "out", "--resume", *SLOW_SETS).exit_code == 0
    assert bench.load("out/turn").config["loop"]["duration_s"] > 40
    assert trials_in("out")["turn"]["reused"]


def test_a_baseline_holds_only_trials_that_are_alike():
    write_suite(turn=PASSES)
    assert suite("suite", *BASELINE, "--update-baseline", *SLOW_SETS).exit_code == 0
    done = suite("suite", *BASELINE)
    assert "Regression: order_max_deg" in done.stdout
    assert "Regression: rudder_rms_deg" not in done.stdout and "another length" in done.stdout
    for change in ("loop.duration_s=200", "event=[{at_s=1,turn_deg=15}]"):
        done = suite("suite", *BASELINE, "--set", change, "--out", "out")
        assert done.exit_code == 2 and "--update-baseline" in done.stderr
        assert not Path("out").exists()


def test_a_suite_and_baseline_of_the_first_release_keep_working():
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    assert hil("report", "suite/turn").exit_code == 0
    assert hil("judge", "suite/slow", "--set", "criteria.rise_s.max=20").exit_code == 0
    assert hil("suite", "trials", "--out", "suite", "--resume", *BASELINE).exit_code == 1
    assert verdicts("suite") == {"slow": "FAIL", "turn": "PASS"}
    assert trials_in("suite")["turn"]["earlier"] == ["turn"]
    assert hil("compare", "suite/turn", "suite/turn.2").exit_code == 0
    worse = hil("suite", "trials", "--only", "turn", *BASELINE, "--set", "emulator.kp=1")
    assert "Regression: rudder_travel_deg" in worse.stdout


def test_a_sweep_of_the_first_release_is_judged_again_and_its_rows_are_kept():
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    old = Path("sweep/results.csv").read_bytes()
    run = ("sweep", "trials/turn.toml", "--vary", "ship.K=0.3:0.6:4", "--out")
    assert hil(*run, "sweep").exit_code == hil(*run, "fresh").exit_code == 0
    assert Path("sweep/results.1.csv").read_bytes() == old
    assert Path("sweep/results.csv").read_bytes() == Path("fresh/results.csv").read_bytes()
    assert "4 were done before" in hil(*run, "sweep").stdout
