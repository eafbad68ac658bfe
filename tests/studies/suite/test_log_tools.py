import csv
import io
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import hil as bench
from tests.support.suites import PLAIN_PILOT, contents, hil

QUICK = {
    "loop": {"clock": "lockstep", "rate_hz": 5},
    "link": {"connect_timeout_s": 60, "timeout_s": 20},
    "output": {"report": False},
}
ALARMED = {
    "event": [{"at_s": 5, "fault": "invalid", "target": "heading", "for_s": 2}],
    "criteria": {
        "reaction_s": [
            {"sentence": "ALR", "from_s": 4, "max": 2},
            {"sentence": "NEVER", "from_s": 4, "max": 2},
        ]
    },
}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    folder = tmp_path_factory.mktemp("log")
    for name, layer in {
        "good": {"labels": {"firmware": "1.0"}, "sea": {"wave_yaw_deg": 0.1}, "seed": 7},
        "worse": {"labels": {"firmware": "=1+1\x1b"}, "emulator": {"kd": 7}},
        "night/alarmed": ALARMED,
        "dead": {"link": {"port": "/no/such/port", "connect_timeout_s": 0.05}},
    }.items():
        bench.run(QUICK, layer, out=folder / name)
    return folder


def edited(folder, **changes):
    copy = Path(shutil.copytree(folder, "copy"))
    stored = json.loads((copy / "trial.json").read_text())
    (copy / "trial.json").write_text(json.dumps(stored | changes))
    return copy


def test_list_is_oldest_first_and_reports_what_it_cannot_read(log):
    Path("broken").mkdir()
    Path("broken/trial.json").write_text("{")
    done = hil("list", log, "broken", "--json")
    names = [Path(trial["folder"]).name for trial in json.loads(done.stdout)]
    assert names == ["good", "worse", "alarmed", "dead"]
    assert "broken" in done.stderr
    (_, row) = hil("list", log, "--label", "firmware=1.0").stdout.splitlines()
    assert "PASS" in row and "firmware=1.0" in row
    assert "\x1b" not in hil("list", log).stdout
    assert "No trials" in hil("list").stdout
    assert hil("list", "nowhere").exit_code == 2


def test_list_gives_a_measure_as_csv(log):
    done = hil("list", log, "--label", "firmware", "--measure", "overshoot_deg")
    good, worse = csv.DictReader(io.StringIO(done.stdout))
    assert float(good["overshoot_deg"]) == bench.load(log / "good").measures["overshoot_deg"]
    assert worse["firmware"] == r"'=1+1\x1b"
    assert "reaction_s of ALR from 4 s" in hil("list", log, "--measure", "reaction_s").stdout
    assert "Did you mean overshoot_deg?" in hil("list", log, "--measure", "overshoot").stderr


def test_compare(log):
    good, worse = log / "good", log / "worse"
    done = hil("compare", good, worse, "--json")
    found = json.loads(done.stdout)
    assert done.exit_code == 1
    assert {"key": "emulator.kd", "before": "not set", "after": "7.0"} in found["settings"]
    assert any("overshoot_deg" in reason for reason in found["reasons"])
    loose = hil("compare", good, worse, "--tolerance", "overshoot_deg=9")
    assert "overshoot_deg went" not in loose.stdout
    assert hil("compare", good, good, "--tolerance-pct", 0).exit_code == 0
    assert hil("compare", good, log / "dead").exit_code == 3
    assert hil("compare", log / "dead", good).exit_code == 3
    assert hil("compare", good, edited(good, verdict="FAIL")).exit_code == 1
    for wrong in (["--tolerance", "5"], ["--tolerance", "rise=1"], ["--tolerance-pct", "nan"]):
        assert hil("compare", good, worse, *wrong).exit_code == 2


def test_judge_applies_new_criteria_and_changes_nothing(log):
    before = contents(log)
    Path("new.toml").write_text("[criteria]\nheading_max_deg = { max = 3, from_s = 10 }")
    done = hil("judge", log / "good", "new.toml", "--json")
    assert done.exit_code == 1
    rows = bench.load(log / "good").samples
    largest = abs(rows["heading_deg"] - 20)[rows["t_s"] >= 10].max()
    assert json.loads(done.stdout)["criteria"][-1]["value"] == pytest.approx(largest)
    assert hil("judge", log / "good", "--set", "criteria.overshoot_deg.max=3").exit_code == 0
    assert contents(log) == before


@pytest.mark.parametrize(
    ("verdict", "kind", "code"),
    [("INVALID", "completed", 3), ("INVALID", "interrupted", 3), ("FAIL", "failed", 1)],
)
def test_judge_cannot_mend_an_invalid_or_silent_trial(log, verdict, kind, code):
    folder = edited(log / "good", verdict=verdict, ending={"kind": kind, "reasons": ["Why."]})
    assert hil("judge", folder, "--set", "criteria.final_error_deg.max=90").exit_code == code


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[ship]\nK = 1", "only be given new criteria"),
        ("[criteria]", "no new criteria"),
        ("[criteria]\nrise_s = { max = 1, from_s = 99 }", "outside the trial"),
        ('[criteria]\nreaction_s = { max = 1, sentence = "ALR" }', "did not listen"),
    ],
)
def test_judge_refuses(log, text, words):
    Path("new.toml").write_text(text)
    done = hil("judge", log / "good", "new.toml")
    assert done.exit_code == 2 and words in done.stderr


@pytest.mark.parametrize(("sentence", "code"), [("ALR", 0), ("NEVER", 1)])
def test_judge_finds_each_sentence_in_its_own_column(log, sentence, code):
    criterion = f'criteria.reaction_s={{ sentence = "{sentence}", from_s = 4, max = 3 }}'
    assert hil("judge", log / "night/alarmed", "--set", criterion).exit_code == code


def test_rerun_gives_the_same_rows(log):
    assert hil("rerun", log / "good", "--out", "again").exit_code == 0
    first, again = bench.load(log / "good").samples, bench.load("again").samples
    for column in first.keys() - {"late_us", "reply_us"}:
        np.testing.assert_array_equal(first[column], again[column])


@pytest.mark.parametrize("key", ["command", "reset", "COMMAND"])
def test_rerun_shows_a_stored_program_and_does_not_run_it(log, key):
    config = bench.load(log / "good").config
    del config["link"][key.lower()]
    config["link"][key] = [sys.executable, "-c", "open('ran', 'w')"]
    done = hil("rerun", edited(log / "good", config=config))
    assert done.exit_code == 2
    assert "open(" in done.stderr and "--allow-command" in done.stderr
    assert not Path("ran").exists()


def test_rerun_runs_a_program_that_is_allowed_or_the_users_own(log):
    own = ("--set", f"link.command={PLAIN_PILOT}")
    assert hil("rerun", log / "good", *own, "--out", "own").exit_code == 0
    assert hil("rerun", "own").exit_code == 2
    done = hil("rerun", "own", "--allow-command", "--json")
    assert json.loads(done.stdout)["measures"] == bench.load("own").measures
