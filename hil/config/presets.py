"""The configs that ship with the bench. A folder of them is a suite."""

import re
from pathlib import Path

import bench_configs
from hil.base.errors import UsageError, suggest

DEFAULT_PRESET = "demo"
FOLDER = Path(bench_configs.__file__).parent


def presets() -> dict[str, Path]:
    """By name. A suite's trials are named `suite/trial`."""
    files = sorted(FOLDER.rglob("*.toml"))
    paths = sorted({*files, *(file.parent for file in files)} - {FOLDER})
    return {path.relative_to(FOLDER).with_suffix("").as_posix(): path for path in paths}


def summary(preset: Path) -> str:
    """The comment on its first line."""
    if preset.is_dir():
        return f"A suite of {len(list(preset.glob('*.toml')))} trials, for `hil suite`."
    return preset.read_text("utf-8").partition("\n")[0].lstrip("# ")


def find(name: str | Path) -> Path:
    """The user's file of that name, or else the preset, or else the user's folder."""
    path, known = Path(name), presets()
    if str(name).lower() in known and (path.is_dir() or not path.exists()):
        return known[str(name).lower()]
    if re.match(r"/dev/(tty|pts|serial|cu\.)|COM\d+$|(usb|tcp|udp):", str(name)):
        raise UsageError(f"{name} is a port, not a config. Write --port {name}.")
    if path.exists():
        return path
    if path.suffix or len(path.parts) > 2:
        raise UsageError(f"{name}: no such file. Check its path, or see `hil presets`.")
    advice = suggest(str(name), (each for each in known if ("/" in each) == ("/" in str(name))))
    raise UsageError(f"{name} is neither a file nor a preset. {advice}")
