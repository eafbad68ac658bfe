"""A log of NMEA 0183 sentences or NMEA 2000 messages, with whatever a logger wrote around them."""

import math
import re
from collections import Counter, defaultdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hil.base.errors import UsageError
from hil.studies.identify.logs.column import Column, Columns, LogOptions, Reading
from hil.studies.identify.logs.nmea0183 import SENTENCE, Sentences
from hil.studies.identify.logs.stamps import LineClock, LineValues, stamp_in

if TYPE_CHECKING:
    from hil.studies.identify.logs.nmea2000 import Pgns

# Eight bytes in hex, of which one is the filler for "not available"; or a gateway's sentence.
_LIKE_PGN = re.compile(r"(?i)\b(?:[0-9a-f]{2}[ ,]?){5,7}ff|!PDGY,\d|\$(?:PCDIN|MXPGN),")
_NEEDED = {
    "heading": "HDT, THS, HDG or HDM sentence, or PGN 127250",
    "rudder": "RSA sentence, XDR with a RUDDER, or position in PGN 127245",
}


def has_messages(path: Path) -> bool:
    start = _start_of(path)
    return len(SENTENCE.findall(start)) >= 3 or _pgn_reader(start) is not None


def _start_of(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(65_536)


def _pgn_reader(start: str) -> "Pgns | None":
    if len(_LIKE_PGN.findall(start)) < 3:
        return None
    if not find_spec("nmea2000"):
        raise UsageError(
            "this looks like NMEA 2000, which needs an extra. "
            "Install it with: pip install 'hil-bench[nmea2000]'"
        )
    from hil.studies.identify.logs.nmea2000 import Pgns

    return Pgns() if Pgns().knows(start.splitlines()) else None


def read_messages(path: Path, choices: LogOptions) -> Columns:
    found, clocks, corrupt = _scan(path, choices.roles)
    chosen = {role: _choose(role, found, choices) for role in choices.roles if role != "time"}
    for role, kinds in _NEEDED.items():
        if not chosen[role]:
            cause = f" ({', '.join(corrupt)})" if corrupt else ""
            named = f" from {choices.columns[role]}" if role in choices.columns else ""
            raise UsageError(f"no valid {kinds}{named}{cause}. The fit needs the {role}.")
    sensors = {role: each for role, each in chosen.items() if each}
    clock = LineClock(clocks, found[sensors["heading"]], choices)
    # A message that comes only about twice between stamps may be a burst, so it is not regular.
    steady = [key for key in found if not key.role and len(found[key].lines) > 3.5 * len(clock)]
    regular = max(
        (found[key].lines for key in [*steady, *map(sensors.__getitem__, _NEEDED)]), key=len
    )
    columns = {}
    for role, sensor in sensors.items():
        times = clock.times(np.frombuffer(found[sensor].lines), np.frombuffer(regular))
        values, known = np.frombuffer(found[sensor].values), np.isfinite(times)
        columns[role] = Column(sensor.source, sensor.unit, times[known], values[known])
    notes = [f"Sentences left out for {cause}: {count}." for cause, count in corrupt.items()]
    return Columns(columns, clock.source, notes, clock.seconds_assumed, standard_units=True)


def _scan(
    path: Path, roles: list[str]
) -> tuple[dict[Reading, LineValues], dict[str, LineValues], Counter[str]]:
    found: dict[Reading, LineValues] = defaultdict(LineValues)
    clocks: dict[str, LineValues] = defaultdict(LineValues)
    start = _start_of(path)
    sentences, pgns = Sentences(start, roles), _pgn_reader(start)
    around_before, stamp = "", None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line, text in enumerate(file):
            parts = SENTENCE.split(text.strip()[:4000])
            if (around := " ".join(parts[::2]).strip()) != around_before:
                around_before, stamp = around, stamp_in(around)
            readings = [each for sentence in parts[1::2] for each in sentences.read(sentence)]
            if pgns and len(parts) == 1:
                readings += pgns.read(text)
            if stamp:
                clocks[stamp[0]].add(line, stamp[1])
            for key, value in readings:
                if math.isfinite(value):
                    (clocks[key.source] if key.role == "time" else found[key]).add(line, value)
    unread = Counter({"a corrupt PGN": pgns.corrupt if pgns else 0})
    return found, clocks, sentences.corrupt + unread


def _choose(role: str, found: dict[Reading, LineValues], choices: LogOptions) -> Reading | None:
    """One device's message, since two compasses never quite agree."""
    wanted = choices.columns.get(role, "").upper()
    ending = f" {wanted}" if wanted.isdigit() else wanted
    counts = {
        key: len(each.lines)
        for key, each in found.items()
        if key.role == role and key.source.upper().endswith(ending)
    }
    usable = [key for key, count in counts.items() if count > max(counts.values()) / 4]
    return min(usable, key=lambda key: (key.rank, -counts[key]), default=None)
