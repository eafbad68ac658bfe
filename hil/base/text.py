"""Make text from users and devices safe to print."""

import codecs
import re
import shlex
from collections.abc import Iterable

from hil.base import system

_escape = codecs.getencoder("unicode_escape")


def escape_bytes(data: bytes) -> str:
    """Printable ASCII, with everything else as a Python escape."""
    return _escape(data.decode("latin-1"))[0].decode()


def printable(text: str) -> str:
    """The text with control characters spelled out, so that none can drive a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def command_line(words: Iterable[str]) -> str:
    """The words as one types them into this system's shell, which on Windows is cmd.exe."""
    if not system.WINDOWS:
        return shlex.join(words)
    # No quotes keep cmd.exe from replacing %NAME%, so each % stands outside them.
    return " ".join("^%".join(map(_quote_for_cmd, word.split("%"))) or '""' for word in words)


def _quote_for_cmd(text: str) -> str:
    if re.fullmatch(r"[\w+=:./\\-]*(?<!\\)", text):
        return text
    # Backslashes before a quote count half. Unlike \", a doubled quote leaves cmd.exe in quotes.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", text).replace('"', '""') + '"'
