"""Line formats, which both print and parse, and lines in a stream.

A format is taken apart here and never given to `str.format`, so it can name a value and no more.
"""

import math
import re
from collections.abc import Collection, Mapping
from string import Formatter
from typing import NamedTuple

from hil.base.errors import SettingError, suggest
from hil.link.protocols.nmea.framing import checksum

MAX_LINE_BYTES = 1024
CHECKSUM = "*{checksum}"
SKIPPED = "_"

_SPEC = re.compile(r"(?P<width>\+?0?\d{0,2})(?:\.(?P<decimals>\d)f|d)")
_NUMBER = rb"([+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|nan|inf))"
_LINE = re.compile(rb"[^\r\n]+")
_BLANKS = b" \t\0"


class Style(NamedTuple):
    """How a value prints when the format does not say."""

    decimals: int | None = 3  # None for as many as it has
    scale: float = 1.0
    wraps: bool = False


class _Field(NamedTuple):
    name: str
    format: bytes
    decimals: int
    scale: float
    wraps: bool

    def text(self, value: float) -> bytes:
        if not math.isfinite(value := value * self.scale):
            return b"nan"
        value = round(value, self.decimals)  # first, so that nothing prints as 360.0 or -0.0
        return self.format % ((value % (360 * self.scale) if self.wraps else value) + 0.0)


class LineFormat:
    def __init__(self, key: str, text: str, styles: Mapping[str, Style]) -> None:
        self.text = text
        self._key, self._checked = key, text.endswith(CHECKSUM)
        self._literals = [b""]
        self._fields: list[_Field] = []
        if not (text.isascii() and text.replace("\t", " ").isprintable() and text.strip()):
            raise self._error("must be one line of plain ASCII. For several lines, give a list.")
        try:
            parts = list(Formatter().parse(text.removesuffix(CHECKSUM)))
        except ValueError:
            raise self._error("has an unmatched brace. Write {{ or }} for a plain one.") from None
        for literal, name, spec, conversion in parts:
            self._literals[-1] += literal.encode()
            if name is not None:
                self._add_field(name, f"!{conversion}" if conversion else spec or "", styles)
        self.names = [field.name for field in self._fields]
        self._pattern, self._opening = self._patterns()

    def print(self, values: Mapping[str, float]) -> bytes:
        line = self._literals[0]
        for field, literal in zip(self._fields, self._literals[1:], strict=True):
            line += field.text(values.get(field.name, 0.0)) + literal
        return line + checksum(line.removeprefix(b"$")) if self._checked else line

    def parse(self, line: bytes) -> dict[str, float] | None:
        """The values in a line of this format, or None for any other line."""
        if self._checked:
            line, check = line[:-3], line[-3:]
            if check.upper() != checksum(line.removeprefix(b"$")):
                return None
        if not (match := self._pattern.fullmatch(line)):
            return None
        found = zip(self._fields, match.groups(), strict=True)
        return {f.name: float(text) / f.scale for f, text in found if f.name != SKIPPED}

    def resembles(self, line: bytes) -> bool:
        """Whether the line starts as this format does, which a boot banner does not."""
        return bool(self._opening.match(line))

    def holds(self, names: Collection[str]) -> bool:
        return any(name in names for name in self.names)

    def _add_field(self, name: str, spec: str, styles: Mapping[str, Style]) -> None:
        name = {known.lower(): known for known in styles}.get(name.strip().lower(), name)
        if name == "checksum":
            raise self._error(f"can have a checksum only at its end, as {CHECKSUM}.")
        if name not in styles:
            raise self._error(f"names {{{name}}}, which is unknown. {suggest(name, styles)}")
        if self._fields and not self._literals[-1].strip(b"0123456789.+-"):
            raise self._error(f"needs a separator before {{{name}}}, such as a space or a comma.")
        decimals, scale, wraps = styles[name]
        if match := _SPEC.fullmatch(spec):
            decimals = int(match["decimals"] or 0)
        elif spec:
            raise self._error(f"has the number format {spec!r}. Use one like .1f, +07.2f or 03d.")
        form = "%.10g" if decimals is None else f"%{match['width'] if match else ''}.{decimals}f"
        places = 10 if decimals is None else decimals
        self._fields.append(_Field(name, form.encode(), places, scale, wraps))
        self._literals.append(b"")

    def _patterns(self) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
        """For the whole line, and for its start up to the first sign of a number."""
        whole, opening = _loosely(self._literals[0]), b""
        for name, literal in zip(self.names, self._literals[1:], strict=True):
            if name != SKIPPED and not opening:
                empty = b"|$" if self._literals[0] else b""
                opening = whole + rb"(?:[-+.\d?]|nan|inf|ovf%b)" % empty
            whole += rb"([^\s,;]*)" if name == SKIPPED else _NUMBER
            whole += rb"(?:[ \t]++|$)" if literal.isspace() else _loosely(literal)
        return re.compile(whole, re.IGNORECASE), re.compile(opening or whole, re.IGNORECASE)

    def _error(self, problem: str) -> SettingError:
        return SettingError(self._key, f"{self.text!r} {problem}")


def _loosely(literal: bytes) -> bytes:
    """A pattern for this text, with any blanks or none around each word and sign."""
    return rb"[ \t]*+".join([b"", *map(re.escape, re.findall(rb"\w+|\S", literal)), b""])


class LineReader:
    """Splits a stream into lines. One that is too long comes out as None."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[bytes | None]:
        data = self._unfinished + data
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        self._unfinished = data[end : end + MAX_LINE_BYTES + 1]
        lines = _LINE.findall(data, 0, end)
        return [line.strip(_BLANKS) if len(line) <= MAX_LINE_BYTES else None for line in lines]
