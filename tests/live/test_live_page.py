"""`hil run --live` in a real browser, with a separate autopilot on a port."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import hil
from hil.base.toml import to_toml
from tests.support import REAL_TIME, emulated_autopilot, run_cli
from tests.support.browser import browser, page_in

LINK = REAL_TIME["link"]
LOOP = REAL_TIME["loop"] | {"duration_s": 0}
QUICK_SHIP = {"ship": REAL_TIME["ship"], "rudder": REAL_TIME["rudder"]}
NOISY_DEVICE = r"""
import sys
from functools import reduce
def say(body):
    sys.stdout.buffer.write(b"$%s*%02X\r\n" % (body, reduce(int.__xor__, body)))
for line in sys.stdin.buffer:
    if b"HDT" in line:
        sys.stdout.buffer.write(b"<script>console.error(1)</script><img src=x>\x1b[2J\r\n")
        say(b"AGALR,,007,A,V,<img src=y>")
        say(b"AGROR,0.0,A,,V,B")
        sys.stdout.flush()
    elif b"PXYZ" in line:
        open("heard", "wb").write(line)
"""
ON_THE_FIRST_SCREEN = "#clock, #faults, #mode, #compass, #wind, #track, #end, #fault, #answer"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def chromium():
    with browser() as chromium:
        yield chromium


@contextmanager
def live_trial(chromium, folder, config, *presets):
    """With no keyboard, as under a service manager."""
    (folder / "live.toml").write_text(to_toml({"loop": LOOP, "link": LINK} | config))
    command = [sys.executable, "-m", "hil", "run", *presets, "live.toml", "--live", "--out", "live"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as process:
        try:
            address = re.search(r"http://\S+", process.stderr.readline())[0]
            with page_in(chromium, address, width=1366) as page:
                page.set_viewport_size({"width": 1366, "height": 768})
                yield page, process
        finally:
            process.kill()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def act(page, name, answer, fields=()):
    for label, text in dict(fields).items():
        page.get_by_label(label, exact=True).fill(text)
    button(page, name).click()
    expect(page.locator("#answer")).to_contain_text(answer)


def end(page):
    button(page, "End the trial…").click()
    button(page, "End now").click()


def clock_s(page):
    return float(page.inner_text("#clock").split()[0])


def wait_until(page, time_s):
    page.wait_for_function(
        f"() => parseFloat(document.querySelector('#clock').innerText) > {time_s}"
    )


def first_plot(page, expression):
    return page.evaluate(f"() => document.querySelector('#history .plot').{expression}")


def assert_fits(page):
    for each in page.locator(ON_THE_FIRST_SCREEN).all():
        expect(each).to_be_in_viewport(ratio=1)


def test_a_trial_is_run_from_the_page_and_repeated_by_rerun(chromium, tmp_path):
    autopilot = emulated_autopilot.command([QUICK_SHIP, {"attended": True}])
    config = QUICK_SHIP | {"link": LINK | {"command": autopilot, "start": "enter"}}
    config["criteria"] = {"final_error_deg": {"max": 15}}
    with live_trial(chromium, tmp_path, config) as (page, process):
        expect(button(page, "Start")).to_be_enabled()
        start = button(page, "Start").bounding_box()
        page.mouse.click(start["x"] + 20, start["y"] + 10)
        wait_until(page, 1.2)
        page.mouse.click(start["x"] + 20, start["y"] + 10)
        button(page, "End the trial…").dblclick()
        page.keyboard.press("Enter")
        page.keyboard.press("Escape")
        expect(page.locator("dialog")).to_be_hidden()
        expect(page.locator("#set-point")).to_have_text("000.0°")  # it has made no turn by itself
        assert_fits(page)

        refusal = "Not done. Heading (°) must be a number from -360 to 360."
        act(page, "Steer", refusal, {"Heading (°)": "400"})
        act(page, "Steer", "Steer 330°", {"Heading (°)": "330"})
        act(page, "Set wind", "wind 2 kn", {"Wind (kn)": "2"})
        act(page, "Set waves", "sea state 1", {"Sea state": "1"})
        act(page, "Inject", "heading sensor off", {"For (s)": ""})
        expect(page.locator("#alerts")).to_contain_text("Heading lost")
        act(page, "Acknowledge", "Acknowledge the alerts")
        expect(page.locator("#alerts")).not_to_contain_text("acknowledged")
        act(page, "Standby", "in standby")
        expect(page.locator("#mode")).to_have_text("Standby")

        page.reload()
        expect(page.get_by_label("Wind (kn)")).to_have_value("2")
        expect(page.get_by_label("Sea state")).to_have_value("1")
        act(page, "Clear", "Cleared: heading sensor off")
        expect(page.locator("#faults li")).to_have_count(0)
        act(page, "Set wheel", "wheel to 2°", {"Wheel (°)": "2"})
        expect(page.locator("#angle")).to_have_text("2.0° stbd")
        act(page, "Engage", "Engage the autopilot")
        act(page, "Steer", "Steer 340°", {"Heading (°)": "340"})
        expect(page.locator("#mode")).to_have_text("Heading control")
        expect(page.locator("#events tr")).to_have_count(9)
        steered_s = clock_s(page)

        page.locator("#history .nsewdrag").first.hover()
        expect(page.locator("#state")).to_be_in_viewport(ratio=1)
        plot = page.locator("#history .nsewdrag").first.bounding_box()
        page.mouse.move(plot["x"] + 5, plot["y"] + 50)
        page.mouse.down()
        page.mouse.move(plot["x"] + 400, plot["y"] + 50, steps=3)
        page.mouse.up()
        expect(button(page, "Reset zoom")).to_be_visible()
        zoom, drawn_at = first_plot(page, "layout.xaxis.range"), first_plot(page, "drawnAt")
        page.wait_for_function(
            f"() => document.querySelector('#history .plot').drawnAt > {drawn_at + 1000}"
        )
        assert first_plot(page, "layout.xaxis.range") == zoom and zoom[1] < 60
        button(page, "Reset zoom").click()

        page.get_by_label("Freeze plots and wire").check()
        wait_until(page, max(steered_s / 0.9 + 2, clock_s(page) + 1))  # a settled last tenth
        end(page)
        expect(page.locator("#state")).to_contain_text("PASS")
        expect(page.locator("#report")).to_contain_text(str(tmp_path / "live" / "report.html"))
        plotted_s = first_plot(page, "data[0].x.at(-1)"), first_plot(page, "layout.xaxis.range[1]")
        assert process.wait() == 0

    lockstep = ("--set", "loop.clock=lockstep", "--set", "link.start=order", "--allow-command")
    again = run_cli("rerun", "live", "--out", "again", *lockstep, cwd=tmp_path)
    assert again.returncode == 0, again.stdout + again.stderr
    first, second = hil.load(tmp_path / "live"), hil.load(tmp_path / "again")
    assert plotted_s == pytest.approx([first.samples["t_s"][-1]] * 2)
    assert second.config["event"] == first.config["event"]
    for column in ("t_s", "faults", "by_hand", "engage", "acknowledge", "wind_kn"):
        np.testing.assert_array_equal(second.samples[column], first.samples[column])
    assert second.samples["heading_deg"][-1] == pytest.approx(340, abs=15)


def loop_of(process):
    """The bench's only child, but for the autopilot's program."""
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    (loop,) = children
    return int(loop)


@pytest.mark.skipif(sys.platform != "linux", reason="finds the loop's process in /proc")
def test_a_devices_markup_is_text_and_a_lost_bench_confirms_nothing(chromium, tmp_path):
    link = LINK | {"command": [sys.executable, "-c", NOISY_DEVICE]}
    loop = LOOP | {"max_late_s": 1}
    with live_trial(chromium, tmp_path, {"link": link, "loop": loop}) as (page, process):
        shown = r"<script>console.error(1)</script><img src=x>\x1b[2J"
        expect(page.locator("#wire")).to_contain_text(shown)
        expect(page.locator("#alerts")).to_contain_text("Alert 7 <img src=y>")
        assert page.locator("img").count() == 0
        for folded in page.locator("#controls summary").all():
            folded.click()
        assert page.evaluate("() => scrollY") == 0  # the controls scroll, and not the instruments
        act(page, "Send", "The command 'é' must be one line", {"Command": "é"})
        act(page, "Send", "Send", {"Command": "$PXYZ,GO"})

        os.kill(pid := loop_of(process), signal.SIGSTOP)
        try:
            page.evaluate("""() => document.querySelector('[data-step="5"]').click()""")
            page.mouse.wheel(0, 2000)
            expect(page.get_by_text("No contact")).to_be_in_viewport(ratio=1)
            assert "starboard" not in page.inner_text("#answer")
            expect(button(page, "Steer")).to_be_disabled()
        finally:
            os.kill(pid, signal.SIGCONT)
        act(page, "−1°", "Turn 1° to port")
        expect(page.locator("#summary")).to_contain_text("the trial will be INVALID")
        assert (tmp_path / "heard").read_bytes().startswith(b"$PXYZ,GO*")
        process.kill()
        expect(button(page, "End the trial…")).to_be_disabled()
        expect(page.locator("#state")).to_contain_text("No contact")

    assert json.loads((tmp_path / "live/trial.json").read_text())["ending"]["kind"] == "unfinished"
    emulated = ("--set", "loop.clock=lockstep", "--set", "link.command=[]")
    run_cli("rerun", "live", "--out", "again", *emulated, cwd=tmp_path, timeout=100)
    first, second = hil.load(tmp_path / "live"), hil.load(tmp_path / "again")
    np.testing.assert_array_equal(second.samples["setpoint_deg"], first.samples["setpoint_deg"])


def test_a_vessel_on_station_shows_its_targets_on_any_screen(chromium, tmp_path):
    with live_trial(chromium, tmp_path, {}, "supply-vessel") as (page, _):
        act(page, "Hold position", "north 12 m", {"North (m)": "12"})
        expect(page.locator("#targets [data-show=target_north_m]")).to_have_text("12.0 m")
        expect(page.locator("#summary")).to_contain_text("m from the target position")
        assert "rudder" not in str(page.locator("#conning, #controls").all_text_contents()).lower()
        assert_fits(page)

        background = "() => getComputedStyle(document.body).backgroundColor.match(/\\d+/g)"
        assert min(map(int, page.evaluate(background))) > 200
        page.emulate_media(color_scheme="dark")
        assert max(map(int, page.evaluate(background))) < 50
        page.set_viewport_size({"width": 360, "height": 740})
        page.wait_for_function("() => document.documentElement.scrollWidth <= 360")
