"""The console, files, locks and cmd.exe, as Wine gives them."""

import json

import pytest

import hil
from tests.support.outside import OutsideAutopilot
from tests.support.ports import eventually

# Runs an endless trial in a console of its own, and then presses a key. Wine 8 sends no Ctrl-Break
# through a console, so its signal is raised directly.
PRESS = """
import ctypes, pathlib, signal, subprocess, sys, threading, time
if len(sys.argv) == 2:
    again = [sys.executable, *sys.argv, "in a console"]
    options = {"creationflags": subprocess.CREATE_NO_WINDOW, "capture_output": True}
    done = subprocess.run(again, **options)
    sys.exit(print(done.returncode, done.stderr))

def press():
    rows = pathlib.Path("out/samples.csv")
    while not (rows.exists() and rows.stat().st_size > 2000):
        time.sleep(0.2)
    if sys.argv[1] == "Ctrl-C":
        ctypes.WinDLL("kernel32").GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)
    else:
        signal.raise_signal(signal.SIGBREAK)

threading.Thread(target=press, daemon=True).start()
from hil.cli import main
main(["run", "patient.toml", "endless.toml", "--out", "out"])
"""

LOCK = """
import pathlib, subprocess, sys
from hil.record.lock import locked
second = [sys.executable, "-c", "import os, pathlib; from hil.record.lock import locked\\n"
    "with locked(pathlib.Path()): os._exit(7)"]
with locked(pathlib.Path()):
    print(subprocess.run(second, capture_output=True, text=True).stderr)
print("then", subprocess.call(second), subprocess.call(second))
"""

HELD = """
import os, pathlib, threading
from hil.record.folder import write_atomically
path = pathlib.Path("trial.json")
path.write_text("old")
pathlib.Path("other").touch()
scanner = path.open()
try:
    os.replace("other", path)
except PermissionError:
    threading.Timer(1, scanner.close).start()
    write_atomically(path, b"new")
"""

TYPED = """
import json, subprocess, sys
from hil.base.text import command_line
words = json.load(open("words.json"))
show = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))"]
subprocess.run(command_line([*show, *words]), shell=True)
"""

WAIT = """
import time
from hil.base import system
system.wake_promptly()
pair, start = system.socket_pair(), time.perf_counter()
print(system.select_on_time([pair[0]], (), (), 0.03), time.perf_counter() - start >= 0.03)
"""


def run_script(windows, source, *arguments):
    (windows.folder / "script.py").write_text(source)
    return windows.python("script.py", *arguments)


@pytest.mark.parametrize(("key", "code"), [("Ctrl-C", "interrupted"), ("Ctrl-Break", "terminated")])
def test_a_key_ends_the_trial_and_disengages_the_autopilot(windows, key, code):
    endless = '[loop]\nduration_s = 1e5\n[link]\nport = "COM4"\nat_end = ["STANDBY"]\n'
    (windows.folder / "endless.toml").write_text(endless)
    with OutsideAutopilot() as autopilot:
        windows.plug_in("com4", autopilot.port)
        printed = run_script(windows, PRESS, key)
        eventually(lambda: "STANDBY" in autopilot.lines)
    assert hil.load(windows.folder / "out").ending.code == code
    assert printed.startswith("130 ") and "Traceback" not in printed


def test_a_folder_is_locked_until_its_owner_ends_or_dies(windows):
    printed = run_script(windows, LOCK)
    assert "in use by another hil command" in printed and "then 7 7" in printed


def test_a_file_that_is_held_for_a_moment_is_replaced(windows):
    run_script(windows, HELD)
    assert (windows.folder / "trial.json").read_text() == "new"


def test_a_printed_command_means_the_same_to_cmd_exe(windows):
    words = [
        "a b\\",
        'link.command=["a&b", "c d"]',
        "it's",
        "x<y|z^",
        "",
        r"C:\a\b",
        "50%",
        r"a\"b",
    ]
    (windows.folder / "words.json").write_text(json.dumps(words))
    assert json.loads(run_script(windows, TYPED)) == words


def test_the_timer_calls_run(windows):
    assert "([], [], []) True" in run_script(windows, WAIT)


def test_ports_are_listed_and_a_missing_one_is_named(windows):
    assert isinstance(json.loads(windows.hil("ports", "--json")), list)
    assert "COM77 does not exist" in windows.hil("check", "--port", "COM77", status=3)
