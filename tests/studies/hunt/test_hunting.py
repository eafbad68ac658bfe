import json
import signal
import subprocess
import sys
from unittest.mock import Mock
from xml.etree import ElementTree

import pytest

import hil
from hil.base.toml import to_toml
from hil.studies.hunt import draw
from hil.studies.hunt.case import ENGAGING, OVERRIDE, OWN_HEADING, Case, Fault
from hil.studies.hunt.doubts import CHANCE, doubt
from hil.studies.hunt.findings import Findings
from hil.studies.hunt.rig import merged, rig_of
from hil.studies.hunt.runs import RunOutcome, outcome_of
from tests.support import run_cli
from tests.support.catalogue import catalogued
from tests.support.pages import links_in, words_in

SLOW_LOOP = {"loop": {"rate_hz": 2}}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def wiring_file(tmp_path, name):
    (path := tmp_path / f"{name}.toml").write_text(to_toml(merged(*catalogued(name))))
    return path


class Pid:
    integral = 0.0

    def __call__(self, now):
        if now.error_deg is None:
            return 0.0
        error = self.error(now)
        self.integral += 0.04 * now.dt_s * max(-3, min(3, error))
        return max(-35, min(35, 1.5 * error - 10 * (now.yaw_rate_deg_s or 0) + self.integral))

    def error(self, now):
        return now.error_deg


def test_a_finding_is_shrunk_told_and_can_be_run_again(tmp_path):
    buggy, fixed = (wiring_file(tmp_path, name) for name in ("long-way-through-south", "plain"))
    done = run_cli("hunt", buggy, "--runs=16", "--out=out", "--junit=junit.xml", "--json")
    assert done.returncode == 1, done.stderr
    (finding,) = json.loads(done.stdout)["findings"]
    assert finding["sentence"] == (
        "A 20° turn to starboard from 170° goes the long way round. "
        "The same turn from 035° is right."
    )
    assert ElementTree.parse("junit.xml").find(".//failure").get("message") == finding["sentence"]
    assert "Twin run" in (tmp_path / "out/index.html").read_text("utf-8")

    words = words_in("out/index.html")
    (tmp_path / "out/index.html").unlink()
    assert run_cli("report", "out").returncode == 0 and words_in("out/index.html") == words
    assert "Judged window" in (tmp_path / "out/index.html").read_text("utf-8")
    assert links_in(f"out/{finding['trial']}/report.html")["Hunt"] == tmp_path / "out/index.html"

    config = tmp_path / "out" / finding["config"]
    again = hil.run(config)
    assert again.verdict == "FAIL" and finding["reason"] in again.reasons
    assert hil.suite("out/findings", layers=[fixed]).passed

    for earlier in ("out", config):
        assert len(hil.hunt(buggy, earlier, runs=0).findings) == 1
    assert hil.hunt(fixed, "out", runs=0).passed
    assert len(hil.hunt(buggy, runs=0, out="out").findings) == 1
    assert (tmp_path / "out/earlier-1" / finding["config"]).exists()


class NoIntegral(Pid):
    def __call__(self, now):
        self.integral = 0.0
        return super().__call__(now)


def test_a_finding_stays_one_and_outlives_a_hunt_that_ends_early(tmp_path):
    def hunted(autopilot, runs):
        return hil.hunt(SLOW_LOOP, autopilot=autopilot, runs=runs, out="out").findings

    (first,) = hunted(NoIntegral(), 3)
    assert "hil.run(" in (tmp_path / "out/index.html").read_text("utf-8")
    (again,) = hunted(NoIntegral(), 3)
    assert (again.name, again.seen) == (first.name, first.seen + 1)
    assert [each.name for each in hunted(lambda now: 0.0, 0)] == ["plain-turn-final-error"]
    (later,) = hunted(NoIntegral(), 0)
    assert later.reason in later.sentence and later.sentence.count(first.sentence) == 1
    assert hunted(Pid(), 0) == []


class Chatters(Pid):
    def __call__(self, now):
        return super().__call__(now) + (now.time_s > 20) * 2 * (-1) ** round(2 * now.time_s)


@pytest.mark.parametrize(
    ("sensors", "is_named"), [({"speed": {}}, False), ({"heading": {"noise_deg": 0.1}}, True)]
)
def test_the_users_sensors_do_not_hide_a_rudder_that_never_rests(sensors, is_named):
    layers = SLOW_LOOP, {"sensors": sensors}
    result = hil.hunt(*layers, autopilot=Chatters(), runs=0)
    assert [each.name for each in result.findings] == ["plain-turn-final-rudder-rate"]
    assert any("quiet rudder" in each for each in result.left_out) == is_named
    hil.hunt(*layers, autopilot=Pid(), runs=0).assert_passed()


class SlowTimer(Pid):
    """It computes every 0.9 s, and at once when the heading is back."""

    due_s = order = 0.0

    def __call__(self, now):
        if now.error_deg is None:
            return 0.0
        if now.time_s >= self.due_s:
            self.due_s, self.order = now.time_s + 0.89, super().__call__(now)
        return self.order


class WeakAfterALoss(SlowTimer):
    gain = 1.0

    def __call__(self, now):
        self.gain = 0.5 if now.error_deg is None else self.gain
        return self.gain * super().__call__(now)


@pytest.mark.parametrize(("autopilot", "why"), [(SlowTimer, CHANCE), (WeakAfterALoss, "")])
def test_a_timer_that_restarts_after_a_fault_is_no_bug(autopilot, why):
    rig = rig_of([{"loop": {"rate_hz": 10, "clock": "lockstep"}}], None, [])
    rig.facts = rig.facts._replace(twin_deg=0.5)
    runs = Mock(one=lambda table: outcome_of(hil.run(table, autopilot=autopilot())))
    runs.each = lambda tables, _: ((table, runs.one(table)) for table in tables)
    case = Case(turns=((10, 30),), fault=Fault("off", "heading", 0, 20.9, is_over_first=True))
    seen = runs.one(rig.table(rig.trial(case)))
    assert "twin_difference_deg" in seen.symptoms
    assert doubt(case, "twin_difference_deg", seen, rig, runs) == why


def test_the_operator_is_not_blamed_for_a_bug_of_any_large_turn(monkeypatch):
    class NoClamp(Pid):
        def __call__(self, now):
            return super().__call__(now) if abs(now.error_deg or 0) < 35 else 2 * now.error_deg

    monkeypatch.setattr(draw, "draw", lambda seed: iter([Case(operator=OWN_HEADING)]))
    (finding,) = hil.hunt(SLOW_LOOP, autopilot=NoClamp(), runs=1).findings
    assert finding.sentence.startswith("A 40° turn") and finding.symptom == "order_excess_deg"


def test_a_function_is_reset_and_not_accused():
    result = hil.hunt(SLOW_LOOP, autopilot=Pid(), runs=10)
    result.assert_passed()
    assert result.repeat_difference_deg == 0 and "junk bytes on the line" in result.left_out


def test_a_bug_that_only_a_twin_shows():
    class WeakerToPort(Pid):
        def error(self, now):
            return now.error_deg * (1 if now.error_deg > 0 else 0.6)

    (finding,) = hil.hunt(SLOW_LOOP, autopilot=WeakerToPort(), runs=6).findings
    assert finding.features == ["mirror"] and "the same turn to port" in finding.sentence


def test_a_clock_that_overflows_is_named():
    class SixteenBits(Pid):
        def __call__(self, now):
            return super().__call__(now) if now.time_s < 2**32 / 1e6 else 0.0

    (finding,) = hil.hunt(SLOW_LOOP, autopilot=SixteenBits(), runs=13).findings
    assert "2³² µs" in finding.sentence


@pytest.mark.parametrize(
    ("name", "part", "case", "symptom", "excuse"),
    [
        ("bug-17", "second", Case(operator=ENGAGING), "order_max_deg", ""),
        ("bug-43", "third", Case(operator=OVERRIDE), "order_max_deg", ""),
        ("bug-13", "third", Case(operator=OWN_HEADING, helm_deg=5), "heading_max_deg", ""),
        ("sound-1", "third", Case(operator=OWN_HEADING, helm_deg=5), None, ""),
        ("plain", "working", Case(operator=OWN_HEADING), None, "operator-ignored"),
    ],
)
def test_taking_over_is_judged_only_if_the_operator_is_followed(name, part, case, symptom, excuse):
    rig = rig_of([*catalogued(name, part), SLOW_LOOP], None, [])
    rig.facts = rig.facts._replace(twin_deg=1.0)
    seen = outcome_of(hil.run(rig.table(rig.trial(case))))
    assert (next(iter(seen.symptoms), None), seen.excuse) == (symptom, excuse)


def test_a_long_run_that_fails_only_with_its_later_turns_is_not_cut_short():
    case, failed = (
        draw.long_run(0.05),
        RunOutcome("FAIL", "", {"overshoot_deg": None}, failed_by_s=900),
    )
    runs = Mock(**{"one.return_value": RunOutcome("PASS")})
    found = Findings(Mock(), rig_of(["demo"], None, []), runs, None, print, print)
    assert found._cut_short(case, failed) == (case, failed)


def test_the_users_own_criteria_count():
    limit = {"criteria": {"order_max_deg": {"max": 31}}}
    (finding,) = hil.hunt(SLOW_LOOP, limit, autopilot=Pid(), runs=10).findings
    assert "your criterion" in finding.sentence and finding.symptom == "order_max_deg"


def test_the_users_own_criteria_count_with_no_drawn_scenario():
    limit = {"title": "My ship", "criteria": {"rise_s": {"max": 1}}}
    (finding,) = hil.hunt(SLOW_LOOP, limit, autopilot=Pid(), runs=0).findings
    assert "your criterion" in finding.sentence


def test_the_users_own_trial_is_one_finding_and_is_judged_as_it_is_now():
    def findings(limit_s):
        own = {"title": "My ship", "event": [{"at_s": 1, "turn_deg": 10}]}
        own |= {"criteria": {"rise_s": {"max": limit_s, "from_s": 0.5}}}
        return hil.hunt(SLOW_LOOP, own, autopilot=Pid(), runs=0, out="out").findings

    for _ in range(2):
        (finding,) = findings(1)
        assert finding.sentence == f"Your own trial fails: {finding.reason}"
    assert findings(60) == []


TRIM = [0.0]


def never_reset(now):
    TRIM[0] += 0.05 * now.dt_s * max(-3, min(3, now.error_deg or 0))
    return max(-35, min(35, (now.error_deg or 0) - 8 * (now.yaw_rate_deg_s or 0) + TRIM[0]))


def test_one_that_does_not_repeat_itself_gets_no_twins():
    result = hil.hunt(SLOW_LOOP, autopilot=never_reset, runs=2)
    assert result.repeat_difference_deg > 1 and result.twin_limit_deg is None
    assert any("Twin runs were left out" in reason for reason in result.reasons)


def test_one_that_cannot_make_a_plain_turn_is_told_only_that():
    result = hil.hunt(SLOW_LOOP, autopilot=lambda now: 0.0)
    assert (result.verdict, len(result.findings), result.scenarios) == ("FAIL", 1, 1)


@pytest.mark.parametrize("answer", ["", "n\n"])
def test_a_device_gets_nothing_before_the_person_agrees(tmp_path, answer):
    done = run_cli("hunt", "--port", tmp_path / "no-such-port", input=answer)
    assert done.returncode == 2 and "A real gear will move" in done.stderr
    assert "min in real time" in done.stderr and not (tmp_path / "trials").exists()


def test_a_device_that_is_not_there_is_invalid(tmp_path):
    options = "--set=link.connect_timeout_s=0.2", "--junit=junit.xml"
    done = run_cli("hunt", "--port", tmp_path / "no-such-port", *options, input="y\n")
    assert done.returncode == 3 and ElementTree.parse("junit.xml").find(".//error") is not None


def test_ctrl_c_keeps_the_findings(tmp_path):
    command = [sys.executable, "-m", "hil", "hunt", wiring_file(tmp_path, "chatter")]
    with subprocess.Popen([*command, "--runs=9999", "--out=out"], stderr=subprocess.PIPE) as hunt:
        next(line for line in hunt.stderr if line.startswith(b"Found:"))
        hunt.send_signal(signal.SIGINT)
        hunt.stderr.read()
    stored = json.loads((tmp_path / "out/hunt.json").read_bytes())
    assert hunt.returncode == 130 and stored["interrupted"] and stored["verdict"] == "FAIL"
    assert (tmp_path / "out" / stored["findings"][0]["config"]).exists()


def test_a_cluster_covers_the_same(tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    layers = *catalogued("plain"), SLOW_LOOP
    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **local) as cluster:
        there = hil.hunt(*layers, runs=2, scheduler=cluster.scheduler_address)
    here = hil.hunt(*layers, runs=2)
    assert there.passed and (there.covered, there.ship_time_s) == (here.covered, here.ship_time_s)
