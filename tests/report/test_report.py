import html
import json
import re
import shutil
import subprocess
import tomllib

import numpy as np
import pytest
from click.testing import CliRunner

import hil
from hil.cli import main
from hil.report.trial import write_report
from hil.report.trial_events import marks
from hil.sim.events import Event
from hil.trial.load import load_config
from tests.support import require_tool
from tests.support.browser import open_page
from tests.support.pages import cut_off, figures_in, words_in

MARKUP = "<b>x</b></script><img src=x onerror=console.error(1)>"
TRIAL = {
    "title": MARKUP,
    "labels": {"firmware": MARKUP},
    "ship": {"heading_deg": 340},
    "loop": {"clock": "lockstep", "duration_s": 60},
    "link": {"connect_timeout_s": 60, "timeout_s": 30},
    "event": [
        {"at_s": 1, "turn_deg": 40},
        {"at_s": 30, "fault": "off", "target": "heading", "for_s": 5},
    ],
    "criteria": {"order_max_deg": {"max": 30}},
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return hil.run(TRIAL, out=tmp_path_factory.mktemp("stored")).folder


@pytest.fixture
def folder(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / "copy")


def lines_in(report):
    """Each line by the title of its plot and its name."""
    return {
        (figure["layout"]["yaxis"]["title"]["text"], trace.get("name")): trace
        for figure in figures_in(report)
        for trace in figure["data"]
    }


def test_the_report_gives_each_criterion_with_its_margin(stored):
    words = words_in(stored / "report.html")
    assert "✗ FAIL Largest rudder order: 35°, over the limit of 30° (order_max_deg)." in words
    assert "order_max_deg 35° at most 30° −5° ✗ missed" in words
    assert "Longest time with no new order (s)" in words
    assert "2 30 Fault: heading sensor off for 5 s" in words


def test_the_plots_agree_with_the_log(stored):
    result, lines = hil.load(stored), lines_in(stored / "report.html")
    heading = np.array(lines["Heading (°)", "Heading"]["y"])
    np.testing.assert_allclose(heading % 360, result.samples["heading_deg"], atol=1e-5)
    assert abs(np.diff(heading)).max() < 1
    assert lines["Heading (°)", "As sensed"]["y"].count(None) == 5 * 20
    assert lines["Heading (°)", "Fault"]["x"][:3] == [30, 30, 35]
    edges = lines["Rudder (°)", "Saturated"]["x"]
    shaded_s = sum(edges[2::6]) - sum(edges[::6])
    assert 100 * shaded_s / 60 == pytest.approx(result.measures["saturated_pct"], abs=0.01)


def settings_in(report):
    shown = re.search('<pre class="settings">(.*?)</pre>', report.read_text(), re.S)
    return tomllib.loads(html.unescape(shown[1]))


def test_the_settings_shown_give_the_same_config(stored):
    assert load_config(settings_in(stored / "report.html")).as_layer() == hil.load(stored).config


def test_the_report_of_a_vessel_that_keeps_station(trial):
    result = trial("dp-vessel", {"loop": {"duration_s": 10}})
    report = write_report(result)
    settings, lines = settings_in(report), lines_in(report)
    assert "rudder" not in settings and "Y_uv" not in settings["ship"]
    assert load_config(settings).as_layer() == result.config
    assert ("Speed (kn)", "Speed through the water") in lines
    assert ("Velocity (m/s)", "Sway through the water") in lines
    distance = lines["Distance (m)", "Distance from the target"]["y"]
    assert (distance[0], max(distance)) == pytest.approx((0, 200**0.5), abs=1)


def test_close_events_keep_their_lines_and_share_a_label():
    events = [Event(at_s=at_s, turn_deg=5) for at_s in (1, 6, 7, 10, 19)]
    on_a_long_axis = [(mark.x, mark.label) for mark in marks(events, 120)]
    assert on_a_long_axis == [(1, "1"), (6, "2–4"), (7, ""), (10, ""), (19, "5")]
    assert [mark.label for mark in marks(events, 20)] == list("12345")


def test_in_a_browser_it_shows_markup_as_text_zooms_fits_a_phone_and_prints(folder, tmp_path):
    pdftotext = require_tool("pdftotext")
    result = hil.load(folder)
    result.samples[MARKUP] = result.samples["t_s"]
    with open_page(write_report(result, script_folder=tmp_path), width=390) as page:
        assert page.inner_text("h1") == MARKUP
        assert MARKUP in page.locator(".legendtext").all_text_contents()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert [text for text in cut_off(page) if text != MARKUP] == []
        _, heading, error = page.locator(".plot").all()[:3]
        assert heading.locator(".ytick text").all_text_contents()[:3] == ["340", "350", "0"]
        heading.evaluate("plot => { Plotly.relayout(plot, {'xaxis.range': [11, 13]}) }")
        error.locator(".xtick text", has_text="12").first.wait_for()
        page.pdf(path=tmp_path / "report.pdf", format="A4")
    printed = subprocess.check_output([pdftotext, tmp_path / "report.pdf", "-"], text=True)
    order = ["FAIL", "Criteria", "Judged window", "North (m)", "p99.9", "Set-up", "hil rerun"]
    assert sorted(order, key=printed.index) == order


def test_reports_can_share_one_plotting_script(folder, tmp_path):
    for _ in range(2):
        report = write_report(hil.load(folder), script_folder=tmp_path)
    assert report.stat().st_size < 1e6
    assert [path.name for path in tmp_path.iterdir() if path.is_file()] == ["plotly.min.js"]


def test_a_day_of_rows_stays_under_10_mb_and_keeps_its_peaks(folder):
    result, rng = hil.load(folder), np.random.default_rng(1)
    count = 24 * 3600 * 20 + 1
    noise = rng.normal(size=count).round(6)
    result.samples = dict.fromkeys(result.samples, noise) | {
        "t_s": np.arange(count) / 20,
        "order_deg": 12 * noise,
        "yaw_rate_deg_s": np.where(np.arange(count) == 1_234_567, 77.0, noise),
    }
    report = write_report(result)
    assert report.stat().st_size < 10e6
    line = lines_in(report)["Yaw rate (°/s)", "Yaw rate"]
    assert max(zip(line["y"], line["x"], strict=True)) == (77, 1_234_567 / 20)


def test_every_column_of_a_vessel_with_no_rudder_is_drawn(folder):
    result = hil.load(folder)
    time = result.samples["t_s"]
    more = "force_x_order_n force_x_n depth_m target_depth_m roll_deg target_north_m"
    more += " target_east_m cross_track_m motor_order oil_pressure to_go_m sensed_setpoint_deg"
    result.samples |= dict.fromkeys(more.split(), time)
    result.samples |= dict.fromkeys(["order_deg", "rudder_deg"], time * np.nan)
    result.samples |= dict.fromkeys(["alarm", "clutch"], (time > 9) * 1.0)
    result.config["route"] = {"waypoints_m": [[100, 0], [200, 50]]}
    lines = lines_in(write_report(result))
    assert lines["North (m)", "Waypoint"]["x"] == [0, 0, 50]
    assert not any(title == "Rudder (°)" for title, _ in lines)
    assert lines.keys() >= {
        ("Force ahead (N)", "Order"),
        ("Depth (m)", "Target"),
        ("East (m)", "Target"),
        ("Attitude (°)", "Roll"),
        ("Cross-track (m)", "Cross track"),
        ("To go (m)", "To go"),
        ("Heading (°)", "Set-point as sent"),
        ("Motor order", "Order"),
        ("Value", "oil_pressure"),
        ("On or off", "clutch"),
        ("Autopilot", "Alarm"),
    }


@pytest.mark.parametrize("rows", [None, 0, 1, 100])
def test_a_killed_trial_gets_a_report_and_stays_invalid(folder, rows):
    summary, samples = folder / "trial.json", folder / "samples.csv"
    unfinished = {"verdict": "INVALID", "reasons": ["Killed."], "ending": {"kind": "unfinished"}}
    kept = {key: json.loads(summary.read_text())[key] for key in ("format", "started", "config")}
    summary.write_text(written := json.dumps(kept | unfinished))
    lines = samples.read_text().splitlines(keepends=True)
    samples.unlink()
    if rows is not None:
        samples.write_text("".join(lines[: rows + 1]) + "5.0,20")

    outcome = CliRunner().invoke(main, ["report", str(folder)])

    assert (outcome.exit_code, outcome.output) == (0, f"INVALID: {folder / 'report.html'}\n")
    assert summary.read_text() == written
    words = words_in(folder / "report.html")
    assert "! INVALID Killed." in words
    assert "for 5 s (not reached)" in words
    assert bool(figures_in(folder / "report.html")) == (rows == 100)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("samples.csv", "north_m", "northing", "lacks north_m"),
        ("trial.json", '"at_s"', '"when"', "damaged config"),
    ],
)
def test_a_damaged_trial_is_named_and_its_old_report_kept(folder, file, old, new, message):
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    before = (folder / "report.html").read_bytes()
    outcome = CliRunner().invoke(main, ["report", str(folder)])
    assert outcome.exit_code == 2
    assert message in outcome.output
    assert (folder / "report.html").read_bytes() == before
