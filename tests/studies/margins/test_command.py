"""Through the real loop, link and command line."""

import json

import pytest

import hil
from hil.trial.pages import remake_pages
from tests.support import run_cli
from tests.support.browser import open_page
from tests.support.margins import theory
from tests.support.outside import OutsideAutopilot, order_and_echo
from tests.support.pages import links_in, words_in

LOCKSTEP = ("--set=loop.clock=lockstep", "--set=link={timeout_s=30,connect_timeout_s=60}")
SETS = ("emulator={kp=2,ki=0,kd=14}", "loop.rate_hz=5", "probe.period_s=80", "output.report=false")
QUICK = (*LOCKSTEP, *(word for each in SETS for word in ("--set", each)))


def test_an_outside_pilot_on_a_pseudo_terminal_matches_theory(tmp_path):
    orders = {}

    def a_second_late(order, sequence, time):
        orders[round(time * 20)] = order
        return order_and_echo(orders.get(round(time * 20) - 20, 0.0), sequence)

    with OutsideAutopilot(a_second_late) as pilot:
        done = run_cli("margins", *LOCKSTEP, "--port", pilot.port, "--json", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Run 1 takes 3.3 minutes" in done.stderr
    found = json.loads(done.stdout)
    assert found == json.loads((tmp_path / "margins.json").read_text())
    for name, expected in theory(2, 0, 14, delay_s=1).items():
        assert found[name] == pytest.approx(expected, abs=found["uncertainty"][name] or 0)
    assert hil.load(tmp_path / found["trial"]).measures["gain_margin_db"] == found["gain_margin_db"]

    with open_page(tmp_path / "report.html") as page:
        assert page.locator(".js-plotly-plot").count() == 6
        assert "tick of delay, 50 ms" in page.inner_text("main")
        assert all(words in page.inner_text("main") for words in found["setup"].values())
    words, run = words_in(tmp_path / "report.html"), tmp_path / found["trial"] / "report.html"
    assert links_in(tmp_path / "report.html")["Trial report"] == run
    assert links_in(run) == {"Stability margins": tmp_path / "report.html"}
    (tmp_path / "report.html").unlink()
    assert run_cli("report", tmp_path).returncode == 0
    assert words_in(tmp_path / "report.html") == words


def test_a_missed_limit_fails_and_an_unstable_loop_prints_no_number(tmp_path):
    limit = ("--set", "criteria.phase_margin_deg.min=70")
    missed = run_cli(
        "margins", *QUICK, "--set", "rudder.delay_s=1", *limit, "--out", tmp_path / "a"
    )
    assert missed.returncode == 1
    assert "under the limit of 70°" in missed.stdout
    assert all(words in missed.stdout for words in hil.load(tmp_path / "a/run-1").setup.values())

    late = ("--set", "rudder.delay_s=5")
    unstable = run_cli("margins", *QUICK, *late, "--out", tmp_path / "b")
    assert unstable.returncode == 1
    assert "is unstable" in unstable.stdout
    assert "phase_margin_deg" not in unstable.stdout


def test_a_port_that_is_missing_says_nothing_of_the_pilot(tmp_path):
    port = ("--port", tmp_path / "none", "--set", "link.connect_timeout_s=0.1")
    done = run_cli("margins", *port, "--json", "--out", tmp_path / "out")
    found = json.loads(done.stdout)
    assert (done.returncode, found["status"], found["phase_margin_deg"]) == (3, "incomplete", None)


def test_a_probe_gives_any_trial_its_margins(trial):
    gains = {"emulator": {"kp": 2, "ki": 0.04, "kd": 14}, "output": {"report": True}}
    result = trial(gains, {"probe": {}, "criteria": {"phase_margin_deg": {"min": 60}}})
    result.assert_passed()
    expected = theory(2, 0.04, 14)["phase_margin_deg"]
    assert result.measures["phase_margin_deg"] == pytest.approx(expected, abs=0.5)
    assert result.measures["rate_limited_pct"] == result.measures["saturated_pct"] == 0
    margins = result.folder / "margins.html"
    words = words_in(margins)
    margins.unlink()
    assert run_cli("report", result.folder).returncode == 0 and words_in(margins) == words
    assert links_in(result.folder / "report.html") == {"Stability margins": margins}
    del result.samples["push_deg"], result.config["probe"]["push_deg"]  # as release 0.1.0 stored it
    remake_pages(result)
    assert "Phase margin" in words_in(margins) and "steady push" not in words_in(margins)

    again = run_cli("judge", result.folder, "--set", "criteria.phase_margin_deg.min=89")
    assert again.returncode == 1, again.stderr


def test_a_limit_on_a_margin_needs_a_probe(trial):
    with pytest.raises(hil.UsageError, match="needs a probe"):
        trial({"criteria": {"phase_margin_deg": {"min": 45}}})
