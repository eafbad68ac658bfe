"""Whatever differs from the defaults is stated."""

import html
import os
from pathlib import Path

import pytest

from hil.trial.describe import setup
from hil.trial.load import load_config
from tests.support import run_cli
from tests.support.suites import PASSES, hil, suite, write_suite

GEAR = "[rudder]\ndrive = 'speed'\ndelay_s = 0.2\nbacklash_deg = 0.5\ndead_band = 0.05\n"


@pytest.mark.parametrize(
    ("preset", "setting", "part", "words"),
    [
        ("demo", "rudder.drive=speed", "gear", 'rudder ±35°, 7°/s, drive = "speed"'),
        ("demo", "ship.weather_helm_deg=2", "ship", "weather helm 2°"),
        ("demo", "sensors.heading.bias_deg=1.5", "sensors", "heading (bias 1.5°)"),
        ("demo", "sea.current_kn=2", "sea", "current 2 kn"),
        ("demo", "link.timeout_s=0", "link", "timeout 0 s"),
        ("demo", "link.invert_rudder=true", "link", "invert_rudder = true"),
        ("demo", "emulator.kd=7", "emulator", "kd 7"),
        ("demo", "loop.max_overrun_pct=50", "loop", "max overrun 50 %"),
        ("demo", "seed=3", "seed", "3"),
        ("dp-vessel", "force_y.lag_s=2.5", "gear", "force_y ±400,000 N, lag 2.5 s"),
        ("ferry", "ship.GM_m=0.9", "ship", "GM_m 0.9"),
    ],
)
def test_a_changed_setting_is_stated(preset, setting, part, words):
    assert words not in setup(load_config(preset)).get(part, "")
    assert words in setup(load_config(preset, sets=[setting]))[part]


def test_defaults_and_what_has_no_bearing_are_left_out():
    sets = ["emulator.kp=2", "output.report=false", "report.customer=Yard"]
    stated = setup(load_config(port="tcp://127.0.0.1:0", sets=[*sets, "link.command=['x']"]))
    assert list(stated) == ["ship", "gear", "link", "clock"]
    assert stated["gear"] == "rudder ±35°, 7°/s"


def test_a_terminal_with_only_ascii_gets_the_set_up_too():
    done = run_cli("suite", "demo", "--dry-run", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0 and "rudder" in done.stdout


def test_every_output_of_a_suite_says_which_trial_had_which_gear():
    write_suite(a=PASSES, b=PASSES, worn=GEAR)
    done = suite("suite", "--out", "out", "--junit", "junit.xml")
    files = ("out/record.html", "out/index.html", "junit.xml")
    texts = [html.unescape(Path(name).read_text()) for name in files]
    for text in (done.stdout, hil("suite", "suite", "--dry-run").stdout, *texts):
        assert "rudder ±35°, 7°/s. In worn: rudder" in text
        assert "dead band 0.05, backlash 0.5°, delay 0.2 s" in text
    assert "backlash 0.5°" in Path("out/summary.md").read_text()
    assert "run on while the vessel is still closing" in texts[0]
    assert "must have settled" in texts[0]
