"""Lines that a board prints as it starts, and how far a repeat of one shows a restart."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

BANNER_SENTENCE = "$PHILB,"
MIN_LINE_BYTES, MAX_LINE_BYTES = 3, 200
MAX_START_LINES = 30
MAX_SIGHTINGS = 100

# What boot ROMs and run-times print, and only at a reset.
_RESET_MESSAGE = re.compile(
    r"\$PHILB,|rst:0x\w+ \(|rst cause:\d|Brownout detector was triggered|\*\*\* Booting "
    r"|MPY: soft reboot"
)
_SAYS_START = re.compile(
    r"\b((re)?(boot|start)(ing|ed)|reboot|start-?up|boot(?![ :=#_-]*(v?\d|count|loader)))\b",
    re.IGNORECASE,
)
_GREETS = re.compile(r"\d\.\d|\bv\d|boot|start|ready|init|reset|version|firmware", re.IGNORECASE)
_CHECKSUM = re.compile(r"\*[0-9A-Fa-f]{2}$")
_WORD = re.compile(r"[A-Za-z]{3}")
_NUMBER = re.compile(r"\d+")
_PRINTABLE = b"\t" + bytes(range(32, 127))


def matches(line: str, pattern: str) -> bool:
    return bool(pattern) and fnmatchcase(line.upper(), f"*{pattern.upper()}*")


def is_reset_message(line: str) -> bool:
    return bool(_RESET_MESSAGE.search(line))


class TextLines:
    """The printable end of each line in a stream, which may be binary in between."""

    def __init__(self) -> None:
        self.unfinished = self._cut_off = b""

    def feed(self, data: bytes, after_silence: bool) -> list[tuple[str, str]]:
        """Each line whole, and its part after any silence: a reset may cut a line short, and the
        banner then follows on the same line."""
        if after_silence:
            self._cut_off = self.unfinished
        *ended, rest = (self.unfinished + data).replace(b"\r", b"\n").split(b"\n")
        self.unfinished, lines = _printable_end(rest), []
        for line in ended:
            if (
                len(line) >= MIN_LINE_BYTES
                and len(end := _printable_end(line).strip()) >= MIN_LINE_BYTES
            ):
                part = end.removeprefix(self._cut_off).strip() or end
                lines.append((end.decode(), part.decode()))
            self._cut_off = b""
        return lines


def _printable_end(data: bytes) -> bytes:
    return data[len(data.rstrip(_PRINTABLE)) :][-MAX_LINE_BYTES:]


def without_checksum(line: str) -> str:
    return _CHECKSUM.sub("", line)


@dataclass
class Pause:
    """The time from one order to the next."""

    after_s: float  # ship time of the first
    since: float
    seconds: float | None = None  # until the next has come


@dataclass
class Sighting:
    """Something in the trial that shows a restart, or may."""

    evidence: str
    at_s: float
    now: float
    pause: Pause


@dataclass
class StartLine:
    """A line that came before the first order. It may be a banner, or any other print."""

    text: str
    sightings: list[Sighting] = field(default_factory=list)

    def shows_restarts(self, long_pause_s: float) -> bool:
        """A board that restarts stops answering for a moment. A line that ever comes without
        that is sent on a timer or on request, unless it comes once and speaks of starting."""
        pauses = [each.pause for each in self.sightings]
        if len(pauses) == 1 and _SAYS_START.search(self.text):
            return True
        one_in_each = len(set(map(id, pauses))) == len(pauses)
        ended = [pause.seconds for pause in pauses if pause.seconds is not None]
        return one_in_each and bool(ended) and min(ended) >= long_pause_s


class StartLines:
    """Numbers do not count, since a banner may hold a time or a count of boots."""

    def __init__(self) -> None:
        self.lines: dict[str, StartLine] = {}

    def learn(self, line: str) -> None:
        may_be_banner = _WORD.search(line) and (not self.lines or _GREETS.search(line))
        if may_be_banner and len(self.lines) < MAX_START_LINES:
            self.lines.setdefault(_form(line), StartLine(line))

    def sightings_of(self, line: str) -> list[Sighting] | None:
        """The list to add to, for a start-up line. One that keeps coming is forgotten."""
        known = self.lines.get(form := _form(line)) if self.lines else None
        if known and len(known.sightings) >= MAX_SIGHTINGS:
            del self.lines[form]
        return known.sightings if known else None


def _form(line: str) -> str:
    return _NUMBER.sub("0", without_checksum(line))
