"""A suite's pages: their links, and `hil report` on a suite that is whole, killed or old."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.support import ROOT
from tests.support.browser import open_page
from tests.support.pages import links_in, words_in
from tests.support.suites import (
    FAILS,
    PASSES,
    QUICK,
    SKIPPED,
    hil,
    suite,
    trials_in,
    write_suite,
)

PAGES = ("--set", "output.report=true")
BASELINE = ("--baseline", "baseline.toml")


def test_a_regression_is_on_the_trials_own_page_for_as_long_as_it_counts():
    write_suite(turn=PASSES)
    suite("suite", *BASELINE, "--update-baseline")
    worse = ("suite", "--out", "out", "--resume", "--set", "emulator.kd=7", *PAGES)
    assert suite(*worse, *BASELINE).exit_code == 1
    page = Path("out/turn/report.html")
    assert "✗ FAIL The trial met its own limits" in words_in(page)
    assert "Regression: Overshoot went from" in words_in(page)
    assert links_in(page) == {"Suite": Path("out/index.html").resolve()}
    assert links_in("out/record.html")["turn"] == page.resolve()
    assert hil("report", "out/turn").stdout.startswith("FAIL")
    shutil.copytree("out/turn", "moved")
    assert hil("report", "moved").stdout.startswith("FAIL")
    with open_page(Path("moved/report.html")) as moved:
        assert "Regression: Overshoot" in moved.inner_text(".verdict")
        assert moved.locator(".plot svg").count()

    assert suite(*worse).exit_code == 0
    assert "✓ PASS" in words_in(page) and "Regression" not in words_in(page)
    suite(*worse, "--set", "emulator.kd=8")
    assert "does not count" in words_in(page)
    assert links_in("out/index.html")["Attempt turn"] == page.resolve()


def test_the_pages_are_made_again_as_they_were_and_a_moved_trial_says_what_it_lacks():
    write_suite(good=PASSES, bad=FAILS, skipped=f'title = "Not here"\n{SKIPPED}')
    suite("suite", "--out", "out", *PAGES)
    pages = {page: words_in(page) for page in Path("out").rglob("*.html")}
    stored = Path("out/suite.json").read_bytes()
    for page in (*pages, Path("out/plotly.min.js")):
        page.unlink()
    assert hil("report", "out").stdout == f"FAIL: {Path('out/index.html')}\n"
    assert len(pages) == 4 and {page: words_in(page) for page in pages} == pages
    assert Path("out/suite.json").read_bytes() == stored

    shutil.move("out/bad", "bad")
    with open_page(Path("bad/report.html"), missing="plotly.min.js") as page:
        assert "run hil report" in page.inner_text("main")
        assert not page.locator(".plot, nav a").count()
    assert hil("report", "out").exit_code == 0
    assert "bad ✗ FAIL Rise time" in words_in("out/index.html")
    assert "Its folder bad is missing" in words_in("out/index.html")

    shutil.rmtree("out/good")
    shutil.move("bad", "out/good")
    done = hil("report", "out")
    assert done.exit_code == 2 and "is FAIL, but suite.json has PASS" in done.stderr


def test_a_killed_suite_tells_the_trial_in_progress_from_those_not_run():
    write_suite(first=PASSES, second=PASSES)
    Path("quick.toml").write_text(QUICK)
    words = ["suite", "suite", "--with=quick.toml", "--out=out", "--set=loop.clock=realtime"]
    with subprocess.Popen([sys.executable, "-m", "hil", *words]) as running:
        while running.poll() is None and not Path("out/first/samples.csv").exists():
            time.sleep(0.02)
        running.kill()
    first, second = (trial["reasons"][0] for trial in trials_in("out").values())
    assert "was started" in first and "was not run" in second
    assert hil("report", "out").stdout.startswith("INVALID")
    assert "the suite was killed" in words_in("out/record.html")
    assert links_in("out/index.html")["first"] == Path("out/first/report.html").resolve()
    assert words_in("out/record.html").count("Turn 20° to starboard") == 2


def test_a_killed_parallel_suite_tells_the_same():
    long = "[loop]\nduration_s = 50000"
    write_suite(a=long, b=long, c=long)
    Path("quick.toml").write_text('[loop]\nclock = "lockstep"')
    words = ["suite", "suite", "--with=quick.toml", "--out=out", "--jobs=2"]
    with subprocess.Popen([sys.executable, "-m", "hil", *words]) as running:
        while running.poll() is None and len(list(Path("out").glob("*/samples.csv"))) < 2:
            time.sleep(0.02)
        running.kill()
    a, b, c = (trial["reasons"][0] for trial in trials_in("out").values())
    assert "was started" in a and "was started" in b and "had not started" in c
    hil("report", "out")
    assert words_in("out/index.html").count("s into it") == 2
    assert "c ! INVALID The trial was not run" in words_in("out/index.html")


def test_the_pages_of_the_first_release_are_made_in_todays_words():
    shutil.copytree(ROOT / "tests" / "stored" / "format-1-studies", ".", dirs_exist_ok=True)
    assert [hil("report", folder).exit_code for folder in ("suite", "sweep")] == [0, 0]
    for page in ("index.html", "record.html", "slow/report.html"):
        assert "Rise time: 11.8 s, over the limit of 1 s (rise_s)." in words_in(f"suite/{page}")
    assert "4 runs" in words_in("sweep/report.html")
    Path("sweep/results.csv").write_bytes(Path("sweep/results.csv").read_bytes()[:-9])  # a kill
    assert hil("report", "sweep").exit_code == 0
    assert "3 of 4 runs are done" in words_in("sweep/report.html")

    Path("suite/suite.json").write_text(
        Path("suite/suite.json").read_text().replace('"folder": "turn"', '"folder": "../turn"')
    )
    shutil.copytree("suite/turn", "turn")
    for file, folder in (
        ("", "suite"),
        ("sweep/results.csv", "sweep"),
        ("suite/suite.json", "suite"),
    ):
        if file:
            Path(file).write_text("verdict\n[")
        done = hil("report", folder)
        assert done.exit_code == 2 and folder in done.stderr
