"""`hil run --live`, steered from a real browser."""

import re
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect

import hil
from hil.base.toml import to_toml
from tests.support import REAL_TIME, run_cli
from tests.support.browser import browser, page_in

LINK = REAL_TIME["link"] | {"connect_timeout_s": 60}
UNTIL_ENDED = REAL_TIME | {"loop": REAL_TIME["loop"] | {"duration_s": 0}, "link": LINK, "event": []}
NOISY_DEVICE = r"""
import sys
for line in sys.stdin.buffer:
    if b"HDT" in line:
        sys.stdout.buffer.write(b"<script>console.error(1)</script><img src=x>\x1b[2J\r\n")
        sys.stdout.buffer.write(b"$AGROR,0.0,A,,V,B*" + b"%02X\r\n" % CHECKSUM)
        sys.stdout.flush()
""".replace("CHECKSUM", str(np.bitwise_xor.reduce(list(b"AGROR,0.0,A,,V,B"))))
PATIENT = {"timeout": 60_000}


@pytest.fixture(scope="module")
def chromium():
    with browser() as chromium:
        yield chromium


@contextmanager
def live_trial(chromium, folder, config):
    (folder / "live.toml").write_text(to_toml(config))
    command = [sys.executable, "-m", "hil", "run", "live.toml", "--live", "--out", "live"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "stdin": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as process:
        try:
            address = re.search(r"http://\S+", process.stderr.readline())[0]
            with page_in(chromium, address) as page:
                yield page, process
        finally:
            process.kill()


def test_a_trial_steered_from_the_page_is_repeated_by_rerun(chromium, tmp_path):
    with live_trial(chromium, tmp_path, UNTIL_ENDED) as (page, process):
        page.get_by_label("Heading (°)").fill("400")
        page.get_by_role("button", name="Steer").click()
        expect(page.locator("#answer")).to_contain_text("Refused", **PATIENT)
        page.get_by_label("Heading (°)").fill("330")
        page.get_by_role("button", name="Steer").click()
        page.get_by_label("Current (kn)").fill("3")
        page.get_by_role("button", name="Set current").click()
        page.get_by_label("Fault").select_option("Position sensor jump")
        page.get_by_label("By (m)").fill("7")
        page.get_by_role("button", name="Inject").click()
        expect(page.locator("#state")).to_contain_text("jump by 7 m for 10 s", **PATIENT)
        expect(page.locator("#heading")).to_have_text(re.compile(r"3(29|30)\.\d°"), **PATIENT)
        expect(page.locator(".legendtext", has_text="Set-point").first).to_be_visible(**PATIENT)
        clock = "parseFloat(document.querySelector('#state p').textContent)"
        page.wait_for_function(f"() => {clock} > {page.evaluate(clock) / 0.9}")  # a settled tenth
        page.get_by_role("button", name="End the trial").click()
        expect(page.locator("#state")).to_contain_text("PASS", **PATIENT)
        expect(page.get_by_role("button", name="Steer")).to_be_disabled(**PATIENT)
        assert process.wait() == 0

    again = run_cli("rerun", "live", "--out", "again", "--set", "loop.clock=lockstep", cwd=tmp_path)
    assert again.returncode == 0, again.stdout + again.stderr
    first, second = hil.load(tmp_path / "live"), hil.load(tmp_path / "again")
    assert len(first.config["event"]) == 3
    assert second.config["event"] == first.config["event"]
    for column in ("t_s", "setpoint_deg", "faults"):
        np.testing.assert_array_equal(second.samples[column], first.samples[column])
    assert second.samples["heading_deg"][-1] == pytest.approx(330, abs=10)


def test_a_devices_markup_shows_as_text_and_a_lost_bench_is_flagged(chromium, tmp_path):
    link = LINK | {"command": [sys.executable, "-c", NOISY_DEVICE], "start": "enter"}
    with live_trial(chromium, tmp_path, UNTIL_ENDED | {"link": link}) as (page, process):
        expect(page.locator("#state")).to_contain_text("Waiting", **PATIENT)
        page.get_by_role("button", name="Start").click()
        expect(page.locator("#state")).to_contain_text("Running", **PATIENT)
        shown = r"<script>console.error(1)</script><img src=x>\x1b[2J"
        expect(page.locator("#wire")).to_contain_text(shown, **PATIENT)
        assert page.locator("img").count() == 0
        process.kill()
        expect(page.locator("#state")).to_contain_text("No contact", **PATIENT)
        expect(page.get_by_role("button", name="End the trial")).to_be_disabled(**PATIENT)
