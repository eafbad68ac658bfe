"""The wheel, in a venv of Windows Python under Wine. The set-up is kept in the user's cache."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path

import pytest
from filelock import FileLock
from hatchling.builders.wheel import WheelBuilder

from hil.base.toml import to_toml
from tests.support import ROOT, require_tool

SET_UP = Path(__file__).with_name("set-up-wine")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "hil-bench")
PYTHON, HIL = r"C:\venv\Scripts\python.exe", r"C:\venv\Scripts\hil.exe"
# Later releases call functions that Wine 8 lacks, and pip goes by this system for click's colorama.
FOR_WINE = ["numpy==2.0.2", "scipy==1.14.1", "colorama"]
NO_FONTS = re.compile(r"Wine cannot find the FreeType.*?freetype\.org\n", re.DOTALL)
PATIENT = {
    "loop": {"clock": "lockstep"},
    "link": {"connect_timeout_s": 120, "timeout_s": 30},
    "output": {"report": False},
}


class Wine:
    def __init__(self, home):
        self.home, self.folder = home, home

    @contextmanager
    def started(self, *words):
        """As in a terminal in which the venv is active. Both outputs come on `stdout`."""
        env = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
        with subprocess.Popen(
            [self.home / "wine", *map(str, words)],
            cwd=self.folder,
            env=env | {"WINEPATH": r"C:\venv\Scripts", "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="cp1252",
            errors="replace",
        ) as process:
            try:
                yield process
            except BaseException:
                self.stop()
                raise

    def run(self, *words, status=0):
        with self.started(*words) as process:
            output, _ = process.communicate()
        assert process.returncode == status, output
        return NO_FONTS.sub("", output)

    def hil(self, *words, status=0):
        return self.run(HIL, *words, status=status)

    def python(self, *words):
        return self.run(PYTHON, *words)

    def stop(self):
        subprocess.run([self.home / "wineserver", "--kill"], check=False)

    def plug_in(self, name, target):
        """A terminal as a COM port, or a folder as a drive."""
        link = self.home / "prefix/dosdevices" / name
        link.unlink(missing_ok=True)
        link.symlink_to(target)


def set_up(home):
    if not (home / "ready").exists():
        require_tool("micromamba")
        shutil.rmtree(home, ignore_errors=True)
        subprocess.run([SET_UP, home], check=True)
        (home / "ready").touch()


def install_dependencies(home):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted, installed = [*project["dependencies"], *FOR_WINE], home / "installed"
    if not installed.exists() or installed.read_text().splitlines() != wanted:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--no-compile"]
        pip += ["--platform=win_amd64", "--python-version=3.12", "--only-binary=:all:"]
        pip += ["--no-warn-conflicts"]  # with this system's packages
        target = home / "prefix/drive_c/venv/Lib/site-packages"
        subprocess.run([*pip, f"--target={target}", *wanted], check=True)
        installed.write_text("\n".join(wanted))


def install_wheel(wine):
    """With the venv's own pip, which makes `hil.exe`. That is slow, so only after a change."""
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(wine.folder), versions=["standard"])
    wheel, installed = Path(wheel), wine.home / "installed.whl"
    if not installed.exists() or installed.read_bytes() != wheel.read_bytes():
        installed.unlink(missing_ok=True)
        options = ["--no-index", "--no-deps", "--no-compile", "--force-reinstall"]
        wine.python("-m", "pip", "install", *options, wheel.name)
        shutil.copy(wheel, installed)


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    wine = Wine(CACHE / f"wine-{hashlib.sha256(SET_UP.read_bytes()).hexdigest()[:12]}")
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "wine.lock"):
        set_up(wine.home)
        install_dependencies(wine.home)
        wine.plug_in("t:", tmp_path_factory.getbasetemp())
        wine.folder = tmp_path_factory.mktemp("wheel")
        try:
            # Wine's services start once, here, where they hold no pipe of a test open.
            server = [wine.home / "wineserver", "--persistent=600"]
            subprocess.run(server, stderr=subprocess.DEVNULL, check=True)
            subprocess.run([wine.home / "wine", "cmd", "/c", "exit"], cwd=wine.folder, check=True)
            install_wheel(wine)
            yield wine
        finally:
            wine.stop()


@pytest.fixture
def windows(wine, tmp_path):
    """In a folder with a space in its name, and with `patient.toml` for lockstep."""
    wine.folder = tmp_path / "my boat"
    wine.folder.mkdir()
    (wine.folder / "patient.toml").write_text(to_toml(PATIENT))
    return wine
