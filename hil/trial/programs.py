"""The files that `link.command` names, so that a result is tied to the build that it tested."""

import hashlib
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

LOG_ADVICE = "If the program itself writes that file, end its name with .log."

_CODE = re.compile(r"\.(py[cz]?|m?js|sh|lua|rb|pl|jar|wasm|elf|hex|bin|so|dll|exe)$", re.IGNORECASE)

Stamps = dict[str, tuple[int, int]]


def hashes(command: Sequence[str]) -> dict[str, str]:
    """Each file's SHA-256, under the name that the command gives it."""
    found = {}
    for name, path in _files(command).items():
        with suppress(OSError), path.open("rb") as file:
            found[name] = hashlib.file_digest(file, "sha256").hexdigest()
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


def _files(command: Sequence[str]) -> dict[str, Path]:
    files = {}
    for index, word in enumerate(command):
        for name in _names(word, is_module=index > 0 and command[index - 1] == "-m"):
            # A wrapper such as `env` also finds its program on the PATH.
            on_path = name == word and (index == 0 or not os.path.isfile(name))
            path = (shutil.which(name) if on_path else None) or name
            if os.path.isfile(path) and not name.lower().endswith(".log"):
                files[name] = Path(path)
    return files


def _names(word: str, is_module: bool) -> Iterator[str]:
    """What may be a file in one word: `--gains=FILE`, `-cFILE`, `loader,file=FILE`, a shell's
    line, or a Python module in this folder."""
    yield word
    if is_module:
        yield from (word.replace(".", "/") + ending for ending in (".py", "/__main__.py"))
    if not os.path.isfile(word):
        yield word.partition("=")[2]
        yield from re.findall(r"^-\w(.+)", word)
        yield from (
            part[1] or part[2] for part in re.findall(r"""(["'])(.+?)\1|([^\s=,;&|<>@"']+)""", word)
        )
