import json
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from hil.studies.suite.plan import plan_suite
from hil.trial.batch import may_run_beside_others
from hil.trial.load import load_config
from tests.support.suites import (
    FAILS,
    NO_PORT,
    PASSES,
    PLAIN_AUTOPILOT,
    QUICK,
    SKIPPED,
    contents,
    hil,
    suite,
    trials_in,
    verdicts,
    write_suite,
)

IMPATIENT = ("--set", "link.connect_timeout_s=0.05")


def junit_problems(path="junit.xml"):
    cases = ElementTree.parse(path).iter("testcase")
    tags = ("failure", "error", "skipped")
    return {case.get("name"): [e.tag for e in case if e.tag in tags] for case in cases}


def test_the_worst_verdict_wins_and_each_has_its_junit_form():
    write_suite(good=PASSES, bad=FAILS, skip=SKIPPED)
    Path("quick.toml").write_text(QUICK)
    write_suite("more", dead=NO_PORT + "connect_timeout_s = 0.05\n")
    options = ("--set", "loop.clock=lockstep", "--junit", "ci/junit.xml", "--out", "out")
    done = hil("suite", "suite", "more/dead.toml", *options)
    assert done.exit_code == 3
    assert junit_problems("ci/junit.xml") == {
        "bad": ["failure"],
        "good": [],
        "skip": ["skipped"],
        "dead": ["error"],
    }
    totals = ElementTree.parse("ci/junit.xml").find("testsuite").attrib
    assert [totals[key] for key in ("tests", "failures", "errors", "skipped")] == list("4111")
    for text in (done.stdout, *(Path("out", n).read_text() for n in ("index.html", "record.html"))):
        assert "1 of 4 trials passed." in text
        assert "Skipped, so not tested: skip." in text
        assert "is not sent by this link" in text
    assert list(Path("out").rglob("*.js")) == [Path("out/plotly.min.js")]
    assert Path("out/good/report.html").stat().st_size < 1_000_000


def test_skips_alone_are_no_pass():
    write_suite(skip=SKIPPED)
    done = suite("suite", "--json")
    assert done.exit_code == 3
    assert json.loads(done.stdout)["verdict"] == "INVALID"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["empty"], "empty suite"),
        (["suite", "typo.toml"], "typo.toml: loop.rat_hz"),
        (["suite", "--only", "good", "--only", "god"], "Did you mean good?"),
        (["suite", "--set", "loop.clock=realtime", "--set", "loop.duration_s=0"], "never ends"),
        (["suite", "--set", "link.command=['/no/such/pilot']"], "/no/such/pilot"),
        (["suite", "--resume"], "--out"),
        (["suite", "--resume", "--out", "suite"], "not a new or empty folder"),
        (["suite", "--baseline", "none.toml"], "--update-baseline"),
        (["suite", "--update-baseline"], "--baseline"),
    ],
)
def test_nothing_runs_after_a_mistake_and_no_old_junit_is_left(arguments, words):
    write_suite(good=PASSES)
    write_suite("empty")
    Path("typo.toml").write_text("[loop]\nrat_hz = 5")
    Path("junit.xml").write_text("<testsuites/>")
    done = suite(*arguments, "--junit", "junit.xml")
    assert done.exit_code == 2
    assert words in done.stderr
    assert not Path("junit.xml").exists() and not list(Path().rglob("trial.json"))


def test_junit_never_replaces_a_config():
    write_suite(good=FAILS)
    assert hil("suite", "--junit", "suite/good.toml", "demo").exit_code == 2
    assert Path("suite/good.toml").read_text() == FAILS


def test_names_and_choices():
    write_suite("a", turn="", turn_more="", wiring="", **{".hidden": "junk", "x.2": "", "x-2": ""})
    write_suite("b", turn="")
    entries = plan_suite(["a", "b"], "a/wiring.toml").suite.entries
    assert [each.name for each in entries] == ["a/turn", "turn_more", "x-2", "x.2-2", "b/turn"]
    assert len({each.folder_name for each in entries}) == len(entries)
    assert list(plan_suite(["a"], only=["turn"]).configs) == ["turn"]
    chosen = plan_suite(["a"], only=["TURN*"])
    assert list(chosen.configs) == ["turn", "turn_more"]
    assert "Left out by --only: wiring, x-2, x.2-2." in chosen.suite.reasons


@pytest.mark.parametrize(
    ("clock", "link", "may"),
    [
        ("lockstep", {}, True),
        ("lockstep", {"command": ["pilot"]}, True),
        ("lockstep", {"command": ["pilot", "{port}"], "port": "tcp://127.0.0.1:0"}, True),
        ("lockstep", {"command": ["pilot"], "port": "tcp://127.0.0.1:5020"}, False),
        ("lockstep", {"port": "/dev/ttyUSB0"}, False),
        ("lockstep", {"start": "enter"}, False),
        ("realtime", {}, False),
    ],
)
def test_which_trials_run_side_by_side(clock, link, may):
    assert may_run_beside_others(load_config({"loop": {"clock": clock}, "link": link})) == may


def test_resume_keeps_what_stands_and_overwrites_nothing():
    write_suite(good=PASSES, bad=FAILS, changed=PASSES, killed=PASSES)
    assert suite("suite", "--out", "out", "--retry-invalid", 2).exit_code == 1
    assert "--resume" in suite("suite", "--out", "out").stderr
    write_suite(changed=FAILS)
    killed = json.loads(Path("out/killed/trial.json").read_text())
    killed |= {"verdict": "INVALID", "ending": {"kind": "unfinished"}}
    Path("out/killed/trial.json").write_text(json.dumps(killed))
    before = {name: contents(f"out/{name}") for name in trials_in("out")}

    assert suite("suite", "--out", "out", "--resume", "--retry-invalid", 2).exit_code == 1
    assert {name: (t["folder"], t["verdict"]) for name, t in trials_in("out").items()} == {
        "good": ("good", "PASS"),
        "bad": ("bad", "FAIL"),
        "changed": ("changed.2", "FAIL"),
        "killed": ("killed.2", "PASS"),
    }
    assert before == {name: contents(f"out/{name}") for name in before}
    assert len(list(Path("out").rglob("trial.json"))) == 6


def test_on_resume_only_chooses_what_runs_and_the_stored_trials_still_count():
    write_suite(one=FAILS, two=PASSES, never=PASSES)
    suite("suite", "--out", "out", "--only", "one", "--only", "two")
    again = ("suite", "--out", "out", "--resume", "--only", "two", "--junit", "junit.xml")
    assert suite(*again).exit_code == 1
    assert junit_problems() == {"one": ["failure"], "two": []}
    assert "1 of 2 trials passed" in Path("out/record.html").read_text()

    write_suite(one=PASSES)  # its stored result no longer stands, and it may not run
    assert suite(*again).exit_code == 3
    assert verdicts("out") == {"one": "INVALID", "two": "PASS"}
    assert len(list(Path("out").rglob("trial.json"))) == 2


def test_resume_cannot_drop_a_stored_failure():
    write_suite(bad=FAILS, good=PASSES)
    assert suite("suite", "--out", "out").exit_code == 1
    before = contents("out")
    Path("suite/bad.toml").unlink()
    for only in ((), ("--only", "good")):
        done = suite("suite", "--out", "out", "--resume", *only)
        assert done.exit_code == 2 and "this suite lacks: bad." in done.stderr
        assert contents("out") == before

    write_suite(bad=SKIPPED)
    suite("suite", "--out", "out", "--resume")
    assert verdicts("out") == {"bad": "SKIPPED", "good": "PASS"}
    assert "The attempt bad was FAIL" in Path("out/record.html").read_text()


def test_an_invalid_of_the_pilots_own_doing_is_neither_retried_nor_resumed():
    write_suite(mute='[[event]]\nat_s = 2\nfault = "off"\ntarget = "heading"\nfor_s = 20')
    pilot = f"link.command={[*PLAIN_AUTOPILOT, 'hangs']}"
    run = ("suite", "--out", "out", "--retry-invalid", 2, "--set", pilot)
    for resume in ((), ("--resume",)):
        assert suite(*run, "--set", "link.timeout_s=2", *resume).exit_code == 3
        assert [path.parent.name for path in Path("out").rglob("trial.json")] == ["mute"]


def test_an_invalid_trial_is_retried_as_often_as_asked():
    write_suite(dead=NO_PORT)
    assert suite("suite", "--out", "out", "--retry-invalid", 2, *IMPATIENT).exit_code == 3
    trial = trials_in("out")["dead"]
    assert (trial["earlier"], trial["folder"]) == (["dead", "dead.2"], "dead.3")
    assert "The attempt dead.2 was INVALID" in Path("out/record.html").read_text()


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_suite_keeps_its_trials_and_is_no_pass(number, code):
    write_suite(a=PASSES, b="[loop]\nduration_s = 1000000", c=PASSES)
    Path("quick.toml").write_text(QUICK)
    Path("junit.xml").write_text("<testsuites/>")
    arguments = "suite suite --with quick.toml --jobs 1 --out out --junit junit.xml"
    with subprocess.Popen([sys.executable, "-m", "hil", *arguments.split()]) as process:
        rows = Path("out/b/samples.csv")
        while process.poll() is None and not (
            rows.exists() and rows.stat().st_size > 1000 and not junit_problems()["a"]
        ):
            time.sleep(0.02)
        process.send_signal(number)
    assert process.returncode == code
    assert junit_problems() == {"a": [], "b": ["error"], "c": ["error"]}
    assert not Path("out/c").exists()


def test_dry_run_prints_the_procedure_and_writes_nothing():
    write_suite(a='title = "Jam"\nprocedure = "Engage the autopilot."\n' + FAILS, skip=SKIPPED)
    done = hil("suite", "suite", "--dry-run", "--set", f"link.command={PLAIN_AUTOPILOT}")
    assert done.exit_code == 0
    for words in ("Jam", "Engage the autopilot.", "Turn 20° to starboard", "at most 1", "SKIPPED"):
        assert words in done.stdout
    assert list(Path().iterdir()) == [Path("suite")]
