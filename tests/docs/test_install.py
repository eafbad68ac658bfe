"""What a user gets from the wheel, outside the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def python(*arguments, **options):
    return subprocess.check_output([sys.executable, *arguments], text=True, **options)


def test_acceptance_passes_from_the_wheel(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    found = python(
        "-c", "import hil, bench_configs as c; print(hil.__file__, c.__file__)", **outside
    )
    assert found.count(str(tmp_path)) == 2
    suite = ("suite", "acceptance", "--set", "loop.clock=lockstep", "--junit", "out.xml")
    python("-m", "hil", *suite, **outside)
    assert 'failures="0"' in (tmp_path / "out.xml").read_text()


def test_help_and_the_children_load_nothing_heavy():
    modules = "hil.cli, hil.trial.loop_job, hil.trial.emulator, hil.link.protocols.nmea.settings"
    loaded = python("-c", f"import sys, {modules}; print(*sys.modules)").split()
    assert {"numpy", "scipy", "rich", "jinja2", "aiohttp", "pymodbus"}.isdisjoint(loaded)
