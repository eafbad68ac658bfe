import json
from pathlib import Path

import pytest

import hil as bench
from tests.support.suites import contents, edited, hil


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
