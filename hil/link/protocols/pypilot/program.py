"""From `link.command` to pypilot's script, and the Python that runs it."""

import os
import re
import shlex
import shutil

from hil.base.errors import SettingError

_PYTHON = re.compile(r"(.*/)?(python|pypy)[\d.]*")
_ADVICE = (
    "Give the `pypilot` script of an installed pypilot, as in "
    "--set link.command=venv/bin/pypilot, or a Python that has its packages and then the script: "
    '["python3", "pypilot/autopilot.py"]. See docs/pypilot.md.'
)


def python_and_script(command: list[str]) -> tuple[list[str], list[str]]:
    """Each with its arguments. No other kind of program could be kept off the network."""
    python, script = (command[:1], command[1:]) if _PYTHON.fullmatch(command[0]) else ([], command)
    path = script[0] if script else ""
    if not python and os.sep not in path:
        path = shutil.which(path) or path
    if not os.path.isfile(path):
        problem = "is a folder" if os.path.isdir(path) else "was not found"
        problem = f"{path!r} {problem}." if path else "names no script."
        raise SettingError("link.command", f"{problem} {_ADVICE}")
    if not (python := python or _interpreter(path)):
        raise SettingError("link.command", f"{path!r} is not a Python script. {_ADVICE}")
    if not shutil.which(python[0]):
        raise SettingError("link.command", f"needs {python[0]!r}, which was not found. {_ADVICE}")
    return python, [path, *script[1:]]


def _interpreter(script: str) -> list[str]:
    """By the `#!` line. If the path is long or has a space, pip puts it on the next line."""
    try:
        with open(script, "rb") as file:
            first, second = (os.fsdecode(file.readline(4096)) for _ in range(2))
        words = first[2:].split() if first.startswith("#!") else []
        if second.startswith("'''exec'"):
            words = shlex.split(second)[1:-2]
    except (OSError, ValueError):
        return []
    words = words[1:] if words and words[0].endswith("/env") else words
    return words if words and _PYTHON.fullmatch(words[0]) else []
