"""The files and folders that `link.command` names, to tie a result to the build it tested."""

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from hil.link.protocols.pypilot.home import settings_file

LOG_ADVICE = "If the program itself writes that file, end its name with .log."

_CODE = re.compile(r"\.(py[cz]?|m?js|sh|lua|rb|pl|jar|wasm|elf|hex|bin|so|dll|exe)$", re.IGNORECASE)
_SOURCE = re.compile(r"\.(c|cc|cpp|cxx|h|hpp|ino|rs|go|ts|java|class)$", re.IGNORECASE)
_SHELL = re.compile(r"(^|/)(ba|da|a|k|z)?sh$")
_NOT_CODE_MARKS = {"pyvenv.cfg", "trial.json", "suite.json", "sweep.json"}
MAX_FOLDER_ENTRIES, MAX_FOLDER_BYTES = 5000, 64 << 20

Stamps = dict[str, tuple[int, int]]


def hashes(command: Sequence[str]) -> dict[str, str]:
    """The SHA-256 of each file, and of each folder's code, under the name in the command."""
    found = {}
    for name, path in _files(command).items():
        with suppress(OSError):
            found[name] = _folder_hash(path) if path.is_dir() else _file_hash(path)
    return {name: digest for name, digest in found.items() if digest}


def all_hashes(config: Mapping[str, Any]) -> dict[str, str]:
    """Those of a config's `link.command`, of its ship's FMU, and of pypilot's settings."""
    found = hashes(config["link"].get("command", []))
    with suppress(KeyError, OSError):
        found[config["ship"]["file"]] = _file_hash(Path(config["ship"]["file"]))
    if given := config["link"].get("settings_from"):
        with suppress(OSError):
            found[given] = _file_hash(settings_file(given))
    return found


def changed(then: Mapping[str, str], now: Mapping[str, str], outputs: Collection[str]) -> list[str]:
    """The files whose hashes differ, but for those that the program itself writes."""
    return [
        name for name in {**then, **now} if then.get(name) != now.get(name) and name not in outputs
    ]


def data_stamps(command: Sequence[str]) -> Stamps:
    """The time and size of each file that is not code, and so may be the program's own output."""
    stamps = {}
    for name, path in _files(command).items():
        with suppress(OSError):
            status = path.stat()
            is_code = name == command[0] or _CODE.search(name) or status.st_mode & 0o111
            if not is_code:
                stamps[name] = status.st_mtime_ns, status.st_size
    return stamps


def written_since(before: Stamps, command: Sequence[str]) -> dict[str, bool]:
    return {name: stamp != before.get(name) for name, stamp in data_stamps(command).items()}


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _folder_hash(folder: Path) -> str:
    """Empty if it holds no code. Past the bound on bytes, a file counts by its size and time."""
    lines, room = [], MAX_FOLDER_BYTES
    for path in islice(_contents(folder), MAX_FOLDER_ENTRIES):
        with suppress(OSError):
            status = path.stat()
            is_code = _CODE.search(path.name) or _SOURCE.search(path.name) or status.st_mode & 0o111
            if is_code and path.is_file() and path.suffix.lower() != ".log":
                fits = status.st_size <= room
                room -= status.st_size if fits else 0
                mark = _file_hash(path) if fits else f"{status.st_size} {status.st_mtime_ns}"
                lines.append(os.fsencode(f"{path.relative_to(folder).as_posix()} {mark}\n"))
    return hashlib.sha256(b"".join(lines)).hexdigest() if lines else ""


def _contents(top: Path) -> Iterator[Path]:
    """The shallowest first. Caches, installed packages and the bench's results are left out."""
    folders = [top]
    for folder in folders:
        with suppress(OSError):
            names = sorted(os.listdir(folder))
            for name in names if folder == top or _NOT_CODE_MARKS.isdisjoint(names) else ():
                if not name.startswith(".") and name not in ("__pycache__", "node_modules"):
                    yield (path := folder / name)
                    if path.is_dir() and not path.is_symlink():
                        folders.append(path)


def _files(command: Sequence[str], within: str = "") -> dict[str, Path]:
    """And folders. `within` is where a shell's `cd` has led."""
    files: dict[str, Path] = {}
    for index, word in enumerate(command):
        before = command[index - 1] if index else ""
        if re.fullmatch(r"-\w*c", before) and any(map(_SHELL.search, command[:index])):
            files |= _files(_shell_words(word), within)
        for part in _names(word, is_module=before == "-m"):
            name = os.path.normpath(os.path.join(within, part)) if within and part else part
            # A wrapper such as `env` also finds its program on the PATH.
            on_path = part == word and (index == 0 or not os.path.isfile(name))
            if program := shutil.which(part) if on_path and before != "cd" else None:
                files[part] = Path(program)
            if _is_code_folder(name) or (os.path.isfile(name) and not program):
                files.setdefault(name, Path(name))
        if before == "cd":
            within = os.path.join(within, word)
    return {name: path for name, path in files.items() if not name.lower().endswith(".log")}


def _is_code_folder(name: str) -> bool:
    """The working folder and those above it hold much else, so they count only as a program."""
    if not os.path.isdir(name):
        return False
    return not Path.cwd().is_relative_to(Path(name).resolve()) or Path(name, "__main__.py").exists()


def _shell_words(line: str) -> list[str]:
    words = shlex.shlex(line, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        return list(words)
    except ValueError:  # a quote is left open, as the shell will say
        return line.split()


def _names(word: str, is_module: bool) -> Iterator[str]:
    """What may be a file in one word: `--gains=FILE`, `-cFILE`, `loader,file=FILE`, a shell's
    line, or a Python module in this folder."""
    yield word
    if is_module:
        yield from (word.replace(".", "/") + ending for ending in (".py", "/__main__.py"))
        yield word.partition(".")[0]  # its package
    if not os.path.isfile(word):
        yield word.partition("=")[2]
        yield from re.findall(r"^-\w(.+)", word)
        yield from (
            part[1] or part[2] for part in re.findall(r"""(["'])(.+?)\1|([^\s=,;&|<>@"']+)""", word)
        )
