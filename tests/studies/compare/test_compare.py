import json
import tomllib

import pytest

import hil as bench
from tests.support.pages import links_in, words_in
from tests.support.suites import QUICK, SLOW, edited, hil


@pytest.fixture(scope="module")
def unlike(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unlike")
    for name, layer in {
        "good": {},
        "swings": {"emulator": {"kp": 3, "ki": 0, "kd": -2}},
        "slow": {"emulator": SLOW},
        "long": {"loop": {"duration_s": 90}},
        "other-turn": {"event": [{"at_s": 1, "turn_deg": 15}]},
        "strict": {"criteria": {"rise_s": {"max": 1}}},
    }.items():
        bench.run(tomllib.loads(QUICK), layer, out=folder / name)
    return folder


def compared(unlike, before, after):
    done = hil("compare", unlike / before, unlike / after, "--json")
    found = json.loads(done.stdout)
    return done.exit_code, " ".join(found["reasons"]), {m["name"]: m for m in found["measures"]}


def test_a_failed_trial_is_no_yardstick_for_a_passed_one(unlike):
    code, reasons, measures = compared(unlike, "swings", "good")
    assert measures["rise_s"]["after"] > 1.5 * measures["rise_s"]["before"]
    assert code == 0 and "A failed and B passed" in reasons
    assert compared(unlike, "good", "swings")[0] == 1


@pytest.mark.parametrize(
    ("other", "words"),
    [("long", "different lengths"), ("other-turn", "different events"), ("strict", "not held to")],
)
def test_unlike_trials_are_not_compared(unlike, other, words):
    for pair in (("good", other), (other, "good")):
        code, reasons, measures = compared(unlike, *pair)
        assert code == 3 and words in reasons
        assert not any(measure["regression"] for measure in measures.values())


def test_trials_that_ran_on_are_compared_only_where_length_plays_no_part(unlike):
    assert bench.load(unlike / "slow").ticks > bench.load(unlike / "good").ticks
    code, reasons, measures = compared(unlike, "good", "slow")
    assert code == 1 and "Rise time went from" in reasons
    assert measures["heading_max_deg"]["tolerance"]
    for name in ("rudder_travel_deg", "heading_rms_deg", "final_error_deg", "saturated_pct"):
        assert measures[name]["tolerance"] is None
    assert "RMS rudder angle went" not in compared(unlike, "slow", "good")[1]


def test_it_says_which_trial_is_better_and_where(log, unlike):
    def found(before, after, *options):
        done = json.loads(hil("compare", before, after, "--json", *options).stdout)
        trends = {measure["name"]: measure["trend"] for measure in done["measures"]}
        return done["better"], [cause["code"] for cause in done["causes"][:2]], trends

    good, worse = log / "good", log / "worse"
    assert found(good, good)[:2] == (None, ["same"])
    only_overshoot = ("--tolerance-pct", 1e6, "--tolerance", "overshoot_deg=0.1")
    assert found(worse, good, *only_overshoot)[:2] == ("B", ["b-better", "better-in"])
    assert found(good, worse, *only_overshoot)[:2] == ("A", ["a-better", "worse-in"])
    better, codes, trends = found(worse, good, "--out", "page")
    assert (better, codes[0]) == (None, "mixed")
    assert (trends["overshoot_deg"], trends["rise_s"]) == ("better", "worse")
    assert "B is better in: " in words_in("page/report.html")
    assert "✓ better" in words_in("page/report.html")
    assert links_in("page/report.html")[str(good)] == good / "trial.json"
    better, codes, trends = found(unlike / "swings", unlike / "good")
    assert (better, trends["overshoot_deg"]) == ("B", "better") and codes[0] == "b-passes"


def test_compare(log):
    good, worse = log / "good", log / "worse"
    done = hil("compare", good, worse, "--json")
    found = json.loads(done.stdout)
    assert done.exit_code == 1
    assert {"key": "emulator.kd", "before": "not set", "after": "7.0"} in found["settings"]
    assert any("overshoot_deg" in reason for reason in found["reasons"])
    loose = hil("compare", good, worse, "--tolerance", "overshoot_deg=9")
    assert "Overshoot went" not in loose.stdout
    assert hil("compare", good, good, "--tolerance-pct", 0).exit_code == 0
    assert hil("compare", good, log / "dead").exit_code == 3
    assert hil("compare", log / "dead", good).exit_code == 3
    assert hil("compare", good, edited(good, verdict="FAIL")).exit_code == 1
    for wrong in (["--tolerance", "5"], ["--tolerance", "rise=1"], ["--tolerance-pct", "nan"]):
        assert hil("compare", good, worse, *wrong).exit_code == 2
