"""Folders that come from someone else, are damaged, or are in use."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hil.config.sources import read_layer
from tests.support import ROOT
from tests.support.suites import FIRST_RELEASE, PASSES, QUICK, hil, suite, write_suite

SWEEP = ("sweep", "quick.toml", "--vary", "ship.K=0.2,0.25", "--out", "map")
LINKS = pytest.mark.parametrize("link", [os.symlink, os.link])
READERS = [
    ("report", "trial"),
    ("compare", "trial", FIRST_RELEASE),
    ("judge", "trial", "--set", "criteria.rise_s.max=9"),
    ("rerun", "trial"),
]


@pytest.fixture(autouse=True)
def trial(in_scratch_folder):
    Path("quick.toml").write_text(QUICK)
    return Path(shutil.copytree(FIRST_RELEASE, "trial"))


def edit(change):
    stored = json.loads(Path("trial/trial.json").read_text())
    change(stored)
    Path("trial/trial.json").write_text(json.dumps(stored))


def plant(link, *paths, content=b"mine"):
    victim = Path("victim").absolute()
    victim.write_bytes(content)
    for path in map(Path, paths):
        path.unlink(missing_ok=True)
        link(victim, path)
    return victim


@LINKS
def test_a_report_is_not_written_through_a_link(link):
    victim = plant(link, "trial/.report.html.part", "trial/report.html")
    os.symlink("trial", "named")
    assert hil("report", "named").exit_code == 0
    assert victim.read_bytes() == b"mine"
    assert "PASS" in Path("trial/report.html").read_text()


@LINKS
def test_a_suite_is_not_written_through_links(link):
    write_suite(turn=PASSES)
    suite("suite", "--out", "out")
    names = ("index.html", "record.html", "summary.md", "plotly.min.js", ".suite.json.part")
    victim = plant(link, *(f"out/{name}" for name in names))
    Path("elsewhere").mkdir()
    os.symlink("../elsewhere", "out/turn.2")
    again = ("suite", "--out", "out", "--resume", "--set", "output.report=true")
    assert suite(*again).exit_code == 0
    assert Path("out/plotly.min.js").stat().st_size > 1e6
    plant(link, "out/.lock")
    assert suite(*again).exit_code == (2 if link is os.symlink else 0)
    assert victim.read_bytes() == b"mine" and not list(Path("elsewhere").iterdir())


@LINKS
def test_a_sweep_is_not_written_through_a_link(link):
    hil(*SWEEP)
    victim = plant(link, "map/results.csv", content=b"")
    done = hil(*SWEEP)
    assert done.exit_code == 2 and "is a link" in done.stderr
    assert victim.read_bytes() == b""


@pytest.mark.parametrize(
    ("arguments", "sign"),
    [
        ("suite quick.toml --resume --out out", "out/suite.json"),
        ("sweep quick.toml --vary ship.K=0.2,0.3 --jobs 1 --out out", "out/results.csv"),
    ],
)
def test_a_folder_in_use_is_refused_until_its_process_is_killed(arguments, sign):
    """The autopilot starts only once the file `go` is there."""
    waits = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.05)\n"
    pilot = ROOT / "tests" / "support" / "plain_autopilot.py"
    Path("pilot.py").write_text(waits + pilot.read_text())
    words = [*arguments.split(), "--set", f"link.command={[sys.executable, '-I', 'pilot.py']}"]
    with subprocess.Popen([sys.executable, "-m", "hil", *words]) as first:
        try:
            while first.poll() is None and not Path(sign).exists():
                time.sleep(0.02)
            second = hil(*words)
        finally:
            first.kill()
    assert second.exit_code == 2 and "in use by another hil command" in second.stderr
    Path("go").touch()
    assert hil(*words).exit_code == 0


@pytest.mark.parametrize("column", ["heading_deg", "late_us", "sensed_heading_deg"])
def test_judge_names_a_missing_column(trial, column):
    rows = trial / "samples.csv"
    rows.write_text(rows.read_text().replace(f",{column}", ",other"))
    done = hil(*READERS[2])
    assert done.exit_code == 2 and f"lacks {column}" in done.stderr


@pytest.mark.parametrize("arguments", READERS)
@pytest.mark.parametrize(
    "change",
    [
        lambda stored: stored["config"].update(event=7),
        lambda stored: stored["config"].update(loop=[]),
        lambda stored: stored["config"].update(labels=json.loads("[" * 400 + "]" * 400)),
        lambda stored: stored.update(started="then"),
    ],
)
def test_a_damaged_summary_is_named(arguments, change):
    edit(change)
    done = hil(*arguments)
    assert done.exit_code == 2 and "trial.json" in done.stderr


def test_list_leaves_out_what_would_overflow_or_hang_the_reader(trial):
    (trial / "trial.json").write_text('{"a":' * 100_000)
    Path("pipe").mkdir()
    os.mkfifo("pipe/trial.json")
    done = hil("list", ".")
    assert done.exit_code == 0 and done.stderr.count("Left out") == 2


DOTS = "a." * 40_000 + "a"


@pytest.mark.parametrize(
    "text",
    [
        f"{DOTS} = 1",
        f"[{DOTS}]",
        f"x = {{ {DOTS} = 1 }}",
        '"=" . ' * 40_000 + "a = 1",
        f"title = '''it's''''\n{DOTS} = 1",
        "labels.x = " + "[" * 300 + "]" * 300,
        "labels.x = " + "[" * 40_000,
    ],
    ids=range(7),
)
def test_a_deep_config_or_baseline_is_refused(text):
    Path("deep.toml").write_text(text)
    for arguments in (("run", "deep.toml"), ("suite", "demo", "--baseline", "deep.toml")):
        done = hil(*arguments)
        assert done.exit_code == 2 and "deep.toml has a key or value that is nested" in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ("run", "--set", f"{DOTS}=1"),
        ("run", "--set", f"sea={{{DOTS}=1}}"),
        ("run", "--set", "sea=" + "[" * 400 + "]" * 400),
    ],
)
def test_a_deep_option_is_refused(arguments):
    assert hil(*arguments).exit_code == 2


def test_dots_in_text_comments_and_lists_are_no_keys():
    many = "a." * 99
    Path("fine.toml").write_text(
        f'# {many}\na = "\\"{many}"\nb = \'{many}\'\nc = """\n"{many}"\n"""\nd = {[0.5] * 99}'
    )
    assert read_layer("fine.toml").table["b"] == many
