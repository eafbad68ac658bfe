"""Baselines and resuming, among trials of different lengths, events and releases."""

import shutil
from pathlib import Path

import hil as bench
from tests.support import ROOT
from tests.support.suites import PASSES, SLOW, hil, suite, trials_in, verdicts, write_suite

SLOW_SETS = [word for key, gain in SLOW.items() for word in ("--set", f"emulator.{key}={gain}")]
BASELINE = ("--baseline", "baseline.toml")
STORED = ROOT / "tests" / "stored" / "format-1-studies"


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
    assert "Regression: Largest rudder order" in done.stdout
    assert "Regression: RMS rudder angle" not in done.stdout and "another length" in done.stdout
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
    assert "Regression: Rudder travel" in worse.stdout
