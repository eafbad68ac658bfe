"""The suite passes sound autopilots, and each trial fails one that lacks its function."""

import json
import sys

import pytest

import hil
from hil.config.sources import presets, summary
from tests.support import ROOT

LOCKSTEP = {"loop": {"clock": "lockstep"}, "output": {"report": False}}
LACKS = {
    "steady-course": ["quiet-rudder"],
    "adapts": ["integral"],
    "normal-yawing": ["wave-filter"],
    "turn-rate": ["turn-rate"],
    "turn-radius": ["turn-radius"],
    "rudder-limit": ["rudder-limit", "limit-shown"],
    "keeps-set-heading": ["set-heading"],
    "overshoot": ["damping"],
    "change-over": ["change-over", "lets-go"],
    "change-over-in-fault": ["change-over-in-fault"],
    "override": ["override", "lets-go"],
    "heading-on-engaging": ["present-heading", "bumpless", "lets-go"],
    "off-heading-alarm": ["off-heading", "alarm-ends"],
    "heading-monitor": ["heading-monitor"],
    "alert-acknowledge": ["acknowledge", "alarm-ends"],
    "alert-silence": ["silence", "sounds-again"],
}


def outside(trial, lack, out):
    command = [sys.executable, "-S", str(ROOT / "tests/support/bridge_autopilot.py"), lack]
    command += ["--waves"] * (trial == "normal-yawing")
    wiring = {"link": {"command": command, "clock": "ship", "timeout_s": 10}}
    path = ROOT / "bench_configs/heading-control" / f"{trial}.toml"
    return hil.run(path, LOCKSTEP, {"loop": {"rate_hz": 5}}, wiring, out=out)


def test_each_trial_has_an_autopilot_that_fails_it():
    trials = {path.stem for path in (ROOT / "bench_configs/heading-control").glob("[!_]*.toml")}
    assert trials == LACKS.keys()
    assert f" {len(LACKS)} trials" in summary(presets()["heading-control"])


@pytest.mark.parametrize("trial", LACKS)
def test_a_trial_passes_with_its_function_and_fails_without(trial, tmp_path):
    outside(trial, "nothing", tmp_path / "sound").assert_passed()
    for lack in LACKS[trial]:
        result = outside(trial, lack, tmp_path / lack)
        assert result.ending.kind == "completed", result.reasons  # a crash would be a FAIL too
        assert result.verdict == "FAIL" and "reversed" not in result.codes, lack


@pytest.mark.timeout(600)  # a whole suite, also on a busy machine
@pytest.mark.parametrize("layer", ["demo", "mariner", "operator-modbus", "operator-text"])
def test_the_emulator_passes(layer, tmp_path):
    slow = {"loop": {"rate_hz": 2}}
    suite = hil.suite("heading-control", layers=[layer, LOCKSTEP, slow], out=tmp_path)
    assert suite.counts == {"PASS": len(LACKS)}, [
        e.reasons for e in suite.entries if e.outcome != "PASS"
    ]


def test_the_record_has_each_clause_and_says_which_were_not_tested(tmp_path):
    plain_modbus = {"link": {"protocol": "modbus-tcp"}, "loop": {"rate_hz": 5}}
    suite = hil.suite(
        "heading-control",
        layers=[LOCKSTEP, plain_modbus],
        only=["overshoot", "turn-"],
        out=tmp_path,
    )
    assert "link.commands.turn_rate_deg_min" in suite.trials["turn-rate"].skipped
    stored = {
        each["name"]: each for each in json.loads((tmp_path / "suite.json").read_text())["clauses"]
    }
    assert stored["A.342(IX) 3.6"]["trials"] == {"overshoot": "PASS"}
    assert stored["A.342(IX) 3.2"]["trials"] == {"turn-radius": "SKIPPED", "turn-rate": "SKIPPED"}
    untested = next(line for line in suite.reasons if line.startswith("Clauses not tested"))
    assert "3.2;" in untested and "4.3.2" in untested and "3.6" not in untested
    record = (tmp_path / "record.html").read_text()
    assert all(name in record for name in stored) and "a change of loading" in record
