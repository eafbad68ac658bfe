"""Small suites, and the command line run in this process."""

import json
import shutil
import sys
from pathlib import Path

from click.testing import CliRunner

from hil.cli import main
from tests.support import ROOT

PLAIN_AUTOPILOT = [sys.executable, "-I", str(Path(__file__).with_name("plain_autopilot.py"))]
FIRST_RELEASE = ROOT / "tests" / "stored" / "format-1"
SLOW = {"kp": 0.25, "ki": 0, "kd": 4}  # gains with which a trial runs on

QUICK = """\
[loop]
clock = "lockstep"
rate_hz = 5
[link]
connect_timeout_s = 60
timeout_s = 20
[output]
report = false
"""
PASSES = ""
FAILS = "[criteria]\nrise_s = { max = 1 }\n"
NO_PORT = '[link]\nport = "/no/such/port"\n'
SKIPPED = "[[event]]\nat_s = 1\nsignals = { auto = true }\n"


def hil(*arguments):
    """The result has `exit_code`, `stdout` and `stderr`."""
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def write_suite(folder="suite", **trials):
    Path(folder).mkdir(exist_ok=True)
    for name, text in trials.items():
        Path(folder, f"{name}.toml").write_text(text)


def suite(*arguments):
    Path("quick.toml").write_text(QUICK)
    return hil("suite", "--with", "quick.toml", *arguments)


def trials_in(folder):
    stored = json.loads(Path(folder, "suite.json").read_text())
    return {trial["name"]: trial for trial in stored["trials"]}


def verdicts(folder):
    return {name: trial["verdict"] for name, trial in trials_in(folder).items()}


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def edited(folder, **changes):
    copy = Path(shutil.copytree(folder, "copy"))
    stored = json.loads((copy / "trial.json").read_text())
    (copy / "trial.json").write_text(json.dumps(stored | changes))
    return copy
