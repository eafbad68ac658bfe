"""Where layers come from: files, presets, firmware, Python tables and `--set`."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import bench_configs
from hil.base.errors import UsageError, suggest
from hil.base.nesting import MAX_DEPTH, TOO_DEEP, is_too_deep
from hil.link.virtual_board import is_firmware

MAX_BYTES = 1 << 20

# Each form matches even if it is never closed, so that the search is one pass.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:\\.|"(?!"")|[^"\\])*+"{0,5}'
    r"|'''(?:'(?!'')|[^'])*+'{0,5}"
    r'|"(?:\\.|[^"\\\n])*+"?'
    r"|'[^'\n]*'?"
    r"|#[^\n]*",
    re.DOTALL,
)

Table = dict[str, Any]

DEFAULT_PRESET = "demo"
FOLDER = Path(bench_configs.__file__).parent
_PRESET_FILES = "[!_]*.toml"  # a suite's list of clauses is no config


class Layer(NamedTuple):
    name: str  # for messages
    table: Mapping[str, Any]
    folder: Path = Path()  # where its relative paths start


Source = str | os.PathLike[str] | Mapping[str, Any] | Layer


def read_layer(source: Source) -> Layer:
    if isinstance(source, Layer | Mapping):
        layer = source if isinstance(source, Layer) else Layer("Python", source)
        if is_too_deep(layer.table):
            raise _too_deep(layer.name)
        return layer
    if not isinstance(source, str | os.PathLike):
        raise UsageError(
            f"{source!r} is not a config. Give each file, preset or dict as its own argument."
        )
    name = os.fspath(source)
    if is_firmware(name):
        return Layer(name, {"link": {"command": [name]}, "loop": {"clock": "lockstep"}})
    path = find(name)
    if path.is_dir():
        raise UsageError(f"{name} is a folder of trials. Run it with `hil suite {name}`.")
    return Layer(name, read_toml(path, name), path.parent)


def read_toml(path: Path, name: str) -> Table:
    if is_firmware(name):
        raise UsageError(f"{name} is firmware, not a trial. For a suite, write --with {name}.")
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise UsageError(f"{name} is over 1 MiB, the limit for a config. Check the file name.")
        return _parse(text, name)
    except OSError as error:
        raise UsageError(f"{name} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{name} is not UTF-8 text. Save it as UTF-8.") from error
    except ValueError as error:
        raise UsageError(
            f"{name} is not valid TOML: {error}. "
            'Lines look like `port = "COM3"` or `T = 10.5`, with straight quotes around text.'
        ) from error


def _parse(text: str, name: str) -> Table:
    # The parser's time and memory grow with the square of the dots in a key.
    keys_and_values = re.split(r"[=,\n]", _STRING_OR_COMMENT.sub("", text))
    with suppress(RecursionError):
        if all(each.count(".") < MAX_DEPTH for each in keys_and_values):
            table = tomllib.loads(text)
            if not is_too_deep(table):
                return table
    raise _too_deep(name)


def _too_deep(name: str) -> UsageError:
    return UsageError(
        f"{name[:200]} has a key or value that {TOO_DEEP}. Look for many dots or brackets."
    )


def command_line_layer(assignments: Iterable[str]) -> Layer:
    """All of `--set KEY=VALUE`, as one layer. A value that is not TOML is a string."""
    table: Table = {}
    for assignment in [assignments] if isinstance(assignments, str) else assignments or ():
        key, equals, text = (part.strip() for part in str(assignment).partition("="))
        *parents, leaf = key.split(".")
        if len(parents) >= MAX_DEPTH:
            raise _too_deep("--set")
        if not (equals and leaf and all(parents)):
            raise UsageError(f"--set {assignment}: write KEY=VALUE, such as loop.rate_hz=50.")
        if re.search(r"\[\d+]", key):
            raise UsageError(
                f"--set {key}: one item cannot be set. Give the whole list. To replace the events, "
                "first give `event=[]`."
            )
        try:
            value = _parse(f"value = {text}", "--set")["value"]
        except (ValueError, UsageError):
            value = text
        if isinstance(value, float) and key.lower().startswith(("labels.", "report.")):
            value = text  # a version such as 1.10
        inner = table
        for parent in parents:
            if not isinstance(inner.get(parent), dict):
                inner[parent] = {}
            inner = inner[parent]
        if key == "event" and value and isinstance(value, list):
            earlier = inner.get(leaf)
            if isinstance(earlier, list):
                cleared = not earlier or isinstance(earlier, Cleared)
                value = (Cleared if cleared else list)([*earlier, *value])
        inner[leaf] = value
    return Layer("--set", table)


class Cleared(list[Any]):
    """Events that replace those of earlier layers, as after `--set 'event=[]'`."""


@cache
def presets() -> dict[str, Path]:
    """The configs that ship with the bench. A folder is a suite, with names like `suite/trial`."""
    files = sorted(FOLDER.rglob(_PRESET_FILES))
    paths = sorted({*files, *(file.parent for file in files)} - {FOLDER})
    return {path.relative_to(FOLDER).with_suffix("").as_posix(): path for path in paths}


def summary(preset: Path) -> str:
    """The comment on its first line."""
    if preset.is_dir():
        return f"A suite of {len(list(preset.glob(_PRESET_FILES)))} trials, for `hil suite`."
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
