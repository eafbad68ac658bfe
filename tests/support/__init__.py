"""Helpers that several tests share."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def require_tool(name):
    """The path of a system tool; the test skips without it."""
    return shutil.which(name) or pytest.skip(f"needs the system tool {name}")


# A layer for a three-second trial in real time that a busy machine cannot fail.
REAL_TIME = {
    "ship": {"K": 2.0, "T": 0.5},
    "rudder": {"rate_deg_s": 0},
    "loop": {"clock": "realtime", "duration_s": 3, "max_overrun_pct": 100, "max_late_s": 60},
    "link": {"timeout_s": 30, "connect_timeout_s": 60},
    "event": [{"at_s": 0, "turn_deg": 20}],
    "criteria": {"final_error_deg": {"max": 15}},
}


def run_cli(*arguments, **options):
    """Run `hil` as a user would. The result has `returncode`, `stdout` and `stderr`."""
    command = [sys.executable, "-m", "hil", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)
