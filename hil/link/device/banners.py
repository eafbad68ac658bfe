"""Lines that a board prints as it starts, and how far a repeat of one shows a restart."""

import re
from collections import deque
from dataclasses import dataclass, field

from msgspec import Struct

BANNER_SENTENCE = "$PHILB,"
MIN_LINE_BYTES, MAX_LINE_BYTES = 3, 200
MAX_START_LINES = 30
MAX_SIGHTINGS = 100
TIMER_SLACK = 1.2
START_UP_S = 3.0  # of ship time, in which a board may still be greeting

# What boot ROMs and run-times print, and only at a reset.
_RESET_MESSAGE = re.compile(
    r"\$PHILB,|rst:0x\w+ \(|rst cause:\d|Brownout detector was triggered|\*\*\* Booting "
    r"|MPY: soft reboot|virtual-board: the firmware restarted"
)
_SAYS_BOOT = re.compile(
    r"\b((re)?boot(ing|ed)|reboot|boot(?![ :=#_-]*(v?\d|count|loader)))\b", re.IGNORECASE
)
_SAYS_START = re.compile(  # of the whole board, and not of a part such as its log
    r"(^\W*|(pilot|system|firmware)\b.*)\b((re)?start(ing|ed)|start-?up)\b", re.IGNORECASE
)
_LOOKS_LIKE_BANNER = re.compile(
    r"\d\.\d|\bv\d|boot|start|ready|init|reset|version|firmware", re.IGNORECASE
)
_NAMES_FIRMWARE = re.compile(r"\bv\d|\d\.\d+\.\d|version|firmware|\bfw\b|boot", re.IGNORECASE)
_SAYS_READY = re.compile(r"(?<!not )\bready|\binit|pilot|controller|computer", re.IGNORECASE)
_DECIMAL = re.compile(r"\d\.\d")
_REPORTS = re.compile(  # a mode, a value, a fault, or slow work
    r"=|\b(no|not|mode|set|k[pid]|temp|log)\b|\b(los[st]|wait|fail|err|invalid|missing|timeout"
    r"|stale|bad|alarm|warn|sta?n?d?by|course|heading|hdg|setp|rudder|gain|limit|speed|batt|volt"
    r"|logg|sav|flush|writ)",
    re.IGNORECASE,
)
_CHECKSUM = re.compile(r"\*[0-9A-Fa-f]{2}$")
_WORD = re.compile(r"[A-Za-z]{3}")
_NUMBER = re.compile(r"\d+")
_PRINTABLE = b"\t" + bytes(range(32, 127))


def is_reset_message(line: str) -> bool:
    return bool(_RESET_MESSAGE.search(line))


def says_it_boots(line: str) -> bool:
    return bool(_SAYS_BOOT.search(line))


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


class Pause(Struct):
    """The time from one order to the next."""

    after_s: float  # ship time of the first
    since: float
    seconds: float | None = None  # until the next has come
    silent_s: float = 0.0  # the longest time in it with no byte at all


@dataclass
class Sighting:
    """Something in the trial that shows a restart, or may."""

    evidence: str
    at_s: float
    now: float
    pause: Pause
    line: str = ""
    may_be_answer: bool = False  # to a command that has just gone out


@dataclass
class StartLine:
    """A line that may be a banner, or any other print."""

    text: str
    first_at: float | None  # when it came before the first order, if it did
    sightings: list[Sighting] = field(default_factory=list)

    @property
    def is_greeting(self) -> bool:
        """Whether it names the firmware, as no report of a mode, a value or a fault does."""
        if _NAMES_FIRMWARE.search(self.text):
            return True
        is_constant = all(each.line == self.text for each in self.sightings)
        return is_constant and bool(_DECIMAL.search(self.text)) and not _REPORTS.search(self.text)

    @property
    def is_report(self) -> bool:
        """A board may block as it makes one, and that is no restart."""
        is_welcome = self.is_greeting or _SAYS_READY.search(self.text) or self._says_start
        return bool(_REPORTS.search(self.text)) and not is_welcome

    @property
    def _says_start(self) -> bool:
        return bool(_SAYS_START.search(self.text))

    def comes_in_pauses(self, long_pause_s: float, last_pause_s: float | None) -> bool:
        """A board that restarts stops answering for a moment. A line that ever comes without that
        is sent on a timer or on request. `last_pause_s` stands for one that has not ended."""
        pauses = [each.pause for each in self.sightings]
        one_in_each = len(set(map(id, pauses))) == len(pauses)
        ended = [pause.seconds for pause in pauses if pause.seconds is not None]
        shortest_s = min(ended, default=last_pause_s if pauses else None)
        return one_in_each and shortest_s is not None and shortest_s >= long_pause_s

    def announces_a_start(self) -> bool:
        if len(self.sightings) != 1 or self.first_at is None:
            return False
        is_unrequested = not self.sightings[0].may_be_answer
        return says_it_boots(self.text) or (is_unrequested and self._says_start)

    def next_on_a_timer(self) -> tuple[float, float] | None:
        """For a greeting that has come again once: the ship time and the clock's time by which a
        timer would have sent it a third time."""
        if len(self.sightings) != 1 or self.first_at is None or not self.is_greeting:
            return None
        if (seen := self.sightings[0]).may_be_answer or seen.at_s < START_UP_S:
            return None
        return TIMER_SLACK * seen.at_s + seen.at_s, seen.now + TIMER_SLACK * (
            seen.now - self.first_at
        )


class StartLines:
    """Numbers do not count, since a banner may hold a time or a count of boots."""

    def __init__(self) -> None:
        self.lines: dict[str, StartLine] = {}
        self._frequent: deque[str] = deque(maxlen=MAX_START_LINES)

    def learn(self, line: str, now: float) -> None:
        if _WORD.search(line) and (not self.lines or _LOOKS_LIKE_BANNER.search(line)):
            self.add(line, now)

    def add(self, line: str, first_at: float | None) -> None:
        if len(self.lines) < MAX_START_LINES and _form(line) not in self._frequent:
            self.lines.setdefault(_form(line), StartLine(line, first_at))

    def sightings_of(self, line: str) -> list[Sighting] | None:
        """The list to add to, for a start-up line. One that keeps coming is forgotten."""
        known = self.lines.get(form := _form(line)) if self.lines else None
        if known and len(known.sightings) >= MAX_SIGHTINGS:
            del self.lines[form]
            self._frequent.append(form)
        return known.sightings if known else None


def _form(line: str) -> str:
    return _NUMBER.sub("0", without_checksum(line))
