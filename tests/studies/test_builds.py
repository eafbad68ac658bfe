"""A result stands only for the build that it tested."""

import hashlib
import json
import os
import sys
from pathlib import Path

import pytest

from hil.trial import programs
from tests.support.suites import PASSES, PLAIN_AUTOPILOT, QUICK, hil, suite, trials_in, write_suite

SOURCE = Path(PLAIN_AUTOPILOT[-1]).read_text()
WRITES_A_LOG = "import os, sys\nopen(sys.argv.pop()[6:], 'a').write(str(os.getpid()))\n"
COMMAND = [sys.executable, "-I", "pilot.py"]
SWEEP = ("sweep", "quick.toml", "--vary", "ship.K=0.2,0.25", "--jobs", 1, "--out", "map")


def build(first_lines=""):
    Path("quick.toml").write_text(QUICK)
    Path("pilot.py").write_text(first_lines + SOURCE)
    return hashlib.sha256(Path("pilot.py").read_bytes()).hexdigest()


def command(*more):
    return "--set", f"link.command={[*COMMAND, *more]}"


def folders():
    return [trial["folder"] for trial in trials_in("out").values()]


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["--gains=my gains.ini"], "my gains.ini"),
        (["-cfw.py"], "fw.py"),
        (["-m", "fw"], "fw.py"),
        (["-device", "loader,file=fw.py,addr=0"], "fw.py"),
        (["-c", "exec ./fw.py {port}"], "./fw.py"),
        (["-c", "run 'my gains.ini' > run.log"], "my gains.ini"),
    ],
)
def test_files_are_found_within_words(words, name):
    for file in ("my gains.ini", "fw.py", "run.log"):
        Path(file).write_text(file)
    found = programs.hashes([sys.executable, *words, ".", "x" * 5000])
    assert found.keys() == {sys.executable, name}
    assert found[name] == hashlib.sha256(Path(name).read_bytes()).hexdigest()


def test_a_suite_runs_again_after_a_rebuild_and_reports_show_the_hash():
    write_suite(turn=PASSES)
    run = ("suite", "--out", "out", "--resume", *command(), "--junit", "junit.xml")
    first = build()
    assert [suite(*run).exit_code for _ in range(2)] == [0, 0]
    assert folders() == ["turn"]

    second = build("# rebuilt\n")
    done = suite(*run)
    assert folders() == ["turn.2"]
    hil("report", "out/turn.2")
    pages = ["out/record.html", "out/index.html", "out/turn.2/report.html", "junit.xml"]
    for text in (done.stdout, *(Path(page).read_text() for page in pages)):
        assert second in text and first not in text
    settings = json.loads(hil("compare", "out/turn", "out/turn.2", "--json").stdout)["settings"]
    assert {"key": "files.pilot.py", "before": f'"{first}"', "after": f'"{second}"'} in settings
    assert second in hil("rerun", "out/turn.2", "--allow-command").stdout


def test_the_programs_own_log_is_no_rebuild():
    write_suite(a=PASSES, b=PASSES)
    build(WRITES_A_LOG)
    for _ in range(2):
        assert suite("suite", "--out", "out", "--resume", *command("--log=out.txt")).exit_code == 0
        assert folders() == ["a", "b"]
        assert hil(*SWEEP, *command("--log=out.txt")).exit_code == 0


def test_a_rebuild_as_they_run_leaves_no_pass_of_the_old_build():
    write_suite(a=PASSES, b=PASSES)
    rebuilds_once = f"open('pilot.py', 'w').write({SOURCE!r})\n"
    build(rebuilds_once)
    run = ("suite", "--out", "out", "--resume", "--jobs", 1, *command())
    done = suite(*run)
    assert done.exit_code == 3 and "pilot.py changed as the suite ran" in done.stdout
    assert suite(*run).exit_code == 0
    assert folders() == ["a.2", "b"]

    build(rebuilds_once)
    done = hil(*SWEEP, *command())
    assert done.exit_code == 3 and "pilot.py changed as the sweep ran" in done.stderr


def test_a_sweep_does_not_resume_with_another_build():
    digest = build()
    assert hil(*SWEEP, *command(), "--set", "output.report=true").exit_code == 0
    assert digest in Path("map/report.html").read_text()
    build("# rebuilt\n")
    done = hil(*SWEEP, *command())
    assert done.exit_code == 2 and "pilot.py has changed" in done.stderr


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        ([sys.executable, "pk"], "__main__.py"),
        ([sys.executable, "-m", "pk.law"], "inner/gains.c"),
        (["sh", "-c", "cd pk && python __main__.py"], "__main__.py"),
        (["bash", "-ec", "cd 'pk'; ./run --gains=gains.ini"], "gains.ini"),
        (["sh", "-c", "autopilot|cat"], "bin/autopilot"),
    ],
)
def test_a_change_in_a_folder_or_a_shells_line_is_a_rebuild(words, changed, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path('pk/bin').absolute()}:{os.environ['PATH']}")
    unseen = ("run.log", "notes.txt", "__pycache__/law.pyc", "out/trial.json", "out/plotly.min.js")
    for path in (Path("pk", name) for name in (changed, "law.py", *unseen)):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o755 if path.parent.name == "bin" else 0o644)
    before = programs.hashes(words)
    for name in unseen:
        Path("pk", name).write_text("new")
    assert programs.hashes(words) == before
    Path("pk", changed).write_text("new")
    assert programs.hashes(words) != before


def test_a_large_folder_is_read_only_up_to_the_bounds(monkeypatch):
    monkeypatch.setattr(programs, "MAX_FOLDER_ENTRIES", 1)
    monkeypatch.setattr(programs, "MAX_FOLDER_BYTES", 0)
    monkeypatch.setattr(programs, "_file_hash", pytest.fail)
    Path("pk").mkdir()
    found = []
    for name, text in (("a.py", "1"), ("b.py", "1"), ("a.py", "22")):
        Path("pk", name).write_text(text)
        found.append(programs.hashes(["./pk"]))
    assert found[0] == found[1] != found[2]


def test_a_suite_runs_again_after_a_change_in_the_programs_folder():
    write_suite(turn=PASSES)
    Path("pk").mkdir()
    run = ("suite", "--out", "out", "--resume", "--set", f"link.command={[sys.executable, 'pk']}")
    for first_line, folder in (("", "turn"), ("", "turn"), ("# rebuilt\n", "turn.2")):
        Path("pk/__main__.py").write_text(first_line + SOURCE)
        assert suite(*run).exit_code == 0 and folders() == [folder]
