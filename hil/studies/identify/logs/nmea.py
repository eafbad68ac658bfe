"""A log of NMEA 0183 sentences. It lives here since `record` may not import `link`."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hil.base.errors import UsageError
from hil.link.protocols.nmea.framing import SentenceReader, checksum, kind_of, number
from hil.record.samples import Array
from hil.studies.identify.logs.cells import past_midnight, time_of_day
from hil.studies.identify.logs.column import Column, Columns, LogOptions

Fields = list[bytes]

_SENTENCE = re.compile(rb"(?m)(?:^|[\s\\;,])\$[A-Z][A-Z0-9]{4},")
_TAG = re.compile(rb"\\((?:[^\\*]*,)?c:(\d+(?:\.\d+)?)[^\\*]*)(\*\w\w)?\\")
_STAMP = re.compile(r"[^$!\\]{0,40}?(?<![\d:])(\d\d?:\d\d:\d\d(?:[.,]\d+)?)")  # a logger's own
_PADDING = [b""] * 8  # so that a short sentence has empty fields


def _if_valid(value: bytes, valid: bool) -> float:
    return number(value) if valid else math.nan


def _compass(fields: Fields) -> float:
    """With its deviation. Variation is the same on every heading, so it cannot matter."""
    return number(fields[1]) + number(fields[2] or b"0") * (-1 if fields[3] == b"W" else 1)


def _rudder(fields: Fields) -> float:
    angle, status = fields[1:3] if fields[1] else fields[3:5]
    return _if_valid(angle, status == b"A")


def _utc(fields: Fields) -> float:
    hours, rest = divmod(number(fields[1]), 10_000)
    return hours * 3600 + rest // 100 * 60 + rest % 100


class Kind(NamedTuple):
    role: str
    unit: str
    read: Callable[[Fields], float]


_KINDS = {  # within a role, the better first
    b"HDT": Kind("heading", "deg", lambda fields: number(fields[1])),
    b"THS": Kind("heading", "deg", lambda fields: _if_valid(fields[1], fields[2] != b"V")),
    b"HDG": Kind("heading", "deg", _compass),
    b"HDM": Kind("heading", "deg", lambda fields: number(fields[1])),
    b"RSA": Kind("rudder", "deg", _rudder),
    b"ROT": Kind("yaw_rate", "deg/min", lambda fields: _if_valid(fields[1], fields[2] == b"A")),
    b"VHW": Kind("speed", "kn", lambda fields: number(fields[5])),
    b"VTG": Kind("speed", "kn", lambda fields: number(fields[5])),
    b"RMC": Kind("speed", "kn", lambda fields: _if_valid(fields[7], fields[2] == b"A")),
}
_CLOCKS = (b"RMC", b"ZDA", b"GGA")
_TAGS, _STAMPS = "tag blocks", "the time before each line"


class NmeaColumns:
    """Values, each with the line that it stood on."""

    def __init__(self) -> None:
        self.lines, self.values = array("d"), array("d")

    def add(self, line: int, value: float) -> None:
        self.lines.append(line)
        self.values.append(value)


def is_nmea(path: Path) -> bool:
    return len(_SENTENCE.findall(_start_of(path))) >= 3


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(65_536)


def read_nmea(path: Path, choices: LogOptions) -> Columns:
    sensors, clocks, spoiled = _scan(path)
    chosen = {kind.role: _choose(kind.role, sensors, choices) for kind in _KINDS.values()}
    for role, kinds in (("heading", "HDT, THS, HDG or HDM"), ("rudder", "RSA")):
        if not chosen[role]:
            cause = f" ({', '.join(spoiled)})" if spoiled else ""
            raise UsageError(f"no valid {kinds} sentence{cause}. The fit needs the {role}.")
    lines, times, clock = _clock(clocks, sensors[chosen["heading"]], choices)
    columns = {}
    for role, address in chosen.items():
        if address:
            values = np.frombuffer(sensors[address].values)
            latest = np.searchsorted(lines, sensors[address].lines, "right") - 1
            known = (latest >= 0) & np.isfinite(values)
            unit = _KINDS[kind_of(address.encode())].unit
            columns[role] = Column(address, unit, times[latest[known]] - times[0], values[known])
    notes = [f"Sentences left out for {cause}: {count}." for cause, count in spoiled.items()]
    return Columns(columns, clock, notes)


def _scan(path: Path) -> tuple[dict[str, NmeaColumns], dict[str, NmeaColumns], Counter[str]]:
    sensors: dict[str, NmeaColumns] = defaultdict(NmeaColumns)
    clocks: dict[str, NmeaColumns] = defaultdict(NmeaColumns)
    spoiled: Counter[str] = Counter()
    # Where most sentences have a checksum, one without it was cut short.
    start = _start_of(path)
    checked = start.count(b"*") > start.count(b"$") / 2
    reader = SentenceReader(_KINDS, lambda cause, _: spoiled.update([cause]), checked)
    with path.open(encoding="latin-1") as file:
        for line, text in enumerate(file):
            data = text.encode("latin-1").rstrip(b"\n") + b"\n"
            if (tag := _TAG.search(data)) and (not tag[3] or tag[3].upper() == checksum(tag[1])):
                stamp = float(tag[2])
                clocks[_TAGS].add(line, stamp / 1000 if stamp > 1e11 else stamp)
            elif before := _STAMP.match(text):
                clocks[_STAMPS].add(line, time_of_day(before[1]))
            for body in reader.feed(data):
                fields = body.split(b",") + _PADDING
                kind, address = kind_of(fields[0]), fields[0].decode("latin-1")
                if kind in _CLOCKS and math.isfinite(utc := _utc(fields)):
                    clocks[address].add(line, utc)
                if kind in _KINDS:
                    sensors[address].add(line, _KINDS[kind].read(fields))
    return sensors, clocks, spoiled


def _choose(role: str, sensors: dict[str, NmeaColumns], choices: LogOptions) -> str:
    """One talker's sentence, since two compasses never quite agree. Empty if there is none."""
    kinds = [kind.decode() for kind in _KINDS if _KINDS[kind].role == role]
    counts = {
        address: int(np.isfinite(readings.values).sum())
        for address, readings in sensors.items()
        if address[2:] in kinds and address.endswith(choices.columns.get(role, "").upper())
    }
    usable = [address for address, count in counts.items() if count > max(counts.values()) / 4]
    return min(usable, key=lambda name: (kinds.index(name[2:]), -counts[name]), default="")


def _clock(
    clocks: dict[str, NmeaColumns], heading: NmeaColumns, choices: LogOptions
) -> tuple[Array, Array, str]:
    """The lines on which the time is known, those times, and their source."""
    if choices.rate_hz:
        lines = np.frombuffer(heading.lines)
        # A burst's other sentences may come before its heading, so each goes with the nearest.
        starts = np.r_[0, (lines[1:] + lines[:-1]) / 2 + 0.25]
        times: Array = np.arange(len(lines)) / choices.rate_hz
        return starts, times, f"headings at {choices.rate_hz:g} Hz"
    if not clocks:
        raise UsageError(
            "no times: no tag blocks, no time before each line, and no RMC, ZDA or GGA. "
            "Give the rate of the heading sentences with --rate-hz."
        )
    source = max(clocks, key=lambda name: len(clocks[name].lines))
    times = np.frombuffer(clocks[source].values)
    times = times if source == _TAGS else past_midnight(times)
    return np.frombuffer(clocks[source].lines), times, source
