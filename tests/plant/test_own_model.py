"""The manual's example of a new model, installed the way that it says."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.support import ROOT

MANUAL = ROOT / "docs" / "ships.md"


def test_the_manuals_model_runs_by_entry_point(tmp_path):
    blocks = dict(re.findall(r"```(python|ini)\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL))
    (tmp_path / "my_ships.py").write_text(blocks["python"])
    installed = tmp_path / "my_ships-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: my-ships\nVersion: 1\n")
    entry_points = blocks["ini"].replace("project.entry-points.", "").replace('"', "")
    (installed / "entry_points.txt").write_text(entry_points)

    def hil(words):
        quiet = "--set ship.model=barge --set output.report=false --json"
        command = [sys.executable, "-m", "hil", *words.split(), *quiet.split()]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))

    assert hil("manoeuvre turn")["steady_yaw_rate_deg_s"] == pytest.approx(1.0, rel=1e-3)
    assert hil("run --set loop.clock=lockstep")["verdict"] == "PASS"
