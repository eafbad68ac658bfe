import tomllib
from pathlib import Path

import pytest

from hil.base.errors import UsageError
from hil.studies.suite.baseline import read_baseline
from hil.trial.regression import Tolerances, TrialFigure
from tests.support.suites import FAILS, PASSES, SKIPPED, suite, trials_in, verdicts, write_suite

BASELINE = ("--baseline", "suite/baseline.toml")


def test_a_baseline_is_written_and_then_held():
    write_suite(turn=PASSES)
    path = Path(BASELINE[1])
    path.write_text("[tolerance]\nrudder_rms_deg = 50")
    assert suite("suite", *BASELINE, "--update-baseline", "--out", "first").exit_code == 0
    written = tomllib.loads(path.read_text())
    assert written["measures"] == {"turn": trials_in("first")["turn"]["measures"]}
    assert suite("suite", *BASELINE).exit_code == 0

    done = suite("suite", *BASELINE, "--set", "emulator.kd=7", "--out", "out", "--junit", "j.xml")
    assert done.exit_code == 1
    assert '"verdict": "PASS"' in Path("out/turn/trial.json").read_text()
    for text in (done.stdout, Path("j.xml").read_text(), Path("out/summary.md").read_text()):
        assert "Regression: Overshoot went from" in text
        assert "Regression: RMS rudder angle" not in text
    assert "<failure" in Path("j.xml").read_text()

    write_suite(turn=FAILS)
    assert suite("suite", *BASELINE, "--update-baseline").exit_code == 1
    assert tomllib.loads(path.read_text()) == written


def test_an_update_does_not_bring_back_deleted_lines():
    write_suite(old=PASSES, new=PASSES)
    Path(BASELINE[1]).write_text("[measures]\nold.rise_s = 99")
    assert suite("suite", *BASELINE, "--update-baseline", "--out", "out").exit_code == 0
    now = {name: trial["measures"] for name, trial in trials_in("out").items()}
    written = tomllib.loads(Path(BASELINE[1]).read_text())["measures"]
    assert written == {"old": {"rise_s": now["old"]["rise_s"]}, "new": now["new"]}


def test_what_the_baseline_has_and_the_run_lacks_is_a_regression():
    write_suite(turn=PASSES, skip=SKIPPED, other=PASSES)
    held = "".join(f"{name}.roll_max_deg = 1\n" for name in ("turn", "skip", "other", "gone"))
    Path(BASELINE[1]).write_text(f"[measures]\n{held}")
    done = suite("suite", *BASELINE, "--only", "turn", "--only", "skip", "--out", "out")
    assert done.exit_code == 1
    assert verdicts("out") == {"skip": "FAIL", "turn": "FAIL", "gone": "FAIL"}


@pytest.mark.parametrize(
    ("measure", "before", "after", "worse"),
    [
        ("rise_s", 20, 22, False),
        ("rise_s", 20, 22.01, True),
        ("rise_s", 20, 5, False),
        ("rise_s", 0, 0.1, False),
        ("rise_s", 0, 0.11, True),
        ("rise_s", 20, None, True),
        ("rise_s", None, 20, False),
        ("recovery_s", 20, 21.5, True),
        ("phase_margin_deg", 60, 50, True),
        ("phase_margin_deg", 60, 80, False),
        ("downward_gain_margin_db", 12, 3, True),
        ("downward_gain_margin_db", 12, 20, False),
        ("peak_sensitivity", 1.3, 2, True),
    ],
)
def test_tolerances(measure, before, after, worse):
    now = TrialFigure(f"{measure} from 5 s", measure, after)
    assert bool(Tolerances(tolerance={"recovery_s": 1}).regression(before, now)) == worse


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "has no measures"),
        ("[ship]\nK = 1", "ship: is not a known key"),
        ("[measures]\na.overshot_deg = 1", "Did you mean overshoot_deg?"),
        ("[measures]\na.rise_s = nan", "finite"),
        ("tolerance_pct = -1", "tolerance_pct"),
        ("[tolerance]\nrise = 1", "rise_s"),
    ],
)
def test_a_baseline_that_would_hold_nothing_is_refused(text, words):
    Path("b.toml").write_text(text)
    with pytest.raises(UsageError, match=r"b\.toml") as error:
        read_baseline(Path("b.toml"), updating=False)
    assert words in str(error.value)
