"""A log saved as a table."""

import csv
import math
import re
from array import array
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np

from hil.base.errors import UsageError
from hil.record.samples import Array
from hil.studies.identify.logs import cells
from hil.studies.identify.logs.column import UNITS, Column, Columns, LogOptions
from hil.studies.identify.logs.headers import Header, candidates, is_unit, listed, roles_named

_SAMPLE_LINES = 300
_SEPARATORS = "\t;|, "  # the likelier first, since a comma may be a decimal mark

Reader = Callable[[str], float]


def read_table(path: Path, choices: LogOptions) -> Columns:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = list(islice(file, _SAMPLE_LINES))
        if any("\0" in line for line in lines[:2]):
            raise UsageError("this is not UTF-8 text. Save it as CSV UTF-8.")
        separator = _separator(lines)
        sample = list(_rows(lines, separator))
        start = _first_data_row(sample)
        data = [row for row in sample[start:] if _is_data(row)]
        if not data:
            raise UsageError("no rows of numbers. Give a table, an NMEA log or a trial's folder.")
        headers = _headers(sample[:start], data, separator, choices)
        chosen = _choose(headers, data, choices)
        mark = cells.decimal_mark(chain.from_iterable(data))
        readers: dict[str, Reader] = dict.fromkeys(chosen, partial(cells.number, mark=mark))
        by_clock = "time" in chosen and bool(cells.CLOCK.search(_cell(data[0], chosen["time"])))
        if by_clock:
            readers["time"] = cells.time_of_day
        rows = chain(sample[start:], _rows(file, separator))
        values, notes = _read(rows, start + 1, chosen, readers)
    time, clock, assumed = _seconds(values, chosen.get("time"), by_clock, choices)
    columns = {}
    for role in (role for role in chosen if role != "time"):
        known = np.isfinite(values[role]) & np.isfinite(time)
        header = chosen[role]
        columns[role] = Column(header.label, header.unit(role), time[known], values[role][known])
    return Columns(columns, clock, notes, assumed)


def _separator(lines: list[str]) -> str:
    """Sniffed from the last rows of numbers, since titles and headers follow no rule."""
    numeric = [line.strip("\n ") for line in lines if len(re.findall(r"\d+", line)) >= 2]
    text = "\n".join(re.sub(" +", " ", line[:2000]) for line in numeric[-40:])
    for separator in _SEPARATORS:
        try:
            return csv.Sniffer().sniff(text, separator).delimiter
        except csv.Error:
            continue
    return max(_SEPARATORS[:-1], key=text.count)  # rows of uneven length


def _rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """A row for each line, so that a stray quote cannot swallow the rest of the file."""
    for line in lines:
        line = line.strip() if separator == " " else line.rstrip("\n")
        if '"' in line or separator == " ":
            row = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
        else:
            row = line.split(separator)
        yield row if line.isascii() else list(map(cells.half_width, row))


def _numbers(row: list[str]) -> int:
    return sum(bool(re.match(r"\s*[-+−]?[.,]?\d", cell)) for cell in row)


def _is_data(row: list[str]) -> bool:
    return _numbers(row) >= 2 and not row[0].startswith("#")


def _first_data_row(rows: list[list[str]]) -> int:
    """A title may hold numbers too, but a header follows it, or it is unlike the later rows."""

    def words(row: list[str]) -> int:
        return sum(bool(cell.strip()) for cell in row) - _numbers(row)

    places = [k for k, row in enumerate(rows) if _is_data(row)]
    later = [rows[k] for k in places[len(places) // 2 :]]
    most_words, least_cells = max(map(words, later), default=0), min(map(len, later), default=0)
    for k in places:
        named = any(roles_named(row) >= 2 for row in rows[k : k + 8] if not _is_data(row))
        if not named and words(rows[k]) <= most_words and len(rows[k]) >= least_cells:
            return k
    return len(rows)


def _headers(
    above: list[list[str]], data: list[list[str]], separator: str, choices: LogOptions
) -> list[Header]:
    """The row that names the most roles, with a row of units if one follows."""
    rows = [row for row in above if any(map(str.strip, row))]
    place = max(range(len(rows)), key=lambda k: (roles_named(rows[k]), k), default=0)
    names, *below = rows[place:] or [[]]
    if separator == " ":
        names = re.findall(r"[^\s#]+(?: [\[(]\S*[\])])?", " ".join(names))
    units = next((row for row in below if any(map(is_unit, row))), [])
    texts = [f"{a.strip(' #')} {b}".strip() for a, b in zip_longest(names, units, fillvalue="")]
    widths = sorted(max(k for k, cell in enumerate(row, 1) if cell.strip()) for row in data)
    width = widths[len(widths) // 2]
    naming = sum(roles_named([text]) > 0 for text in texts) >= 2
    numbered = all(choices.columns.get(role, "").isdigit() for role in ("heading", "rudder"))
    # Decimal commas split the numbers, so that columns which are counted would be wrong too.
    if width > len(texts) and naming and (separator == "," or not numbered):
        raise UsageError(
            f"the header has {len(texts)} columns and the rows have {width}. Name every column; "
            "with decimal commas, save the table with semicolons between its columns."
        )
    if width > len(texts) or (numbered and not naming and len(texts) != width):  # a title
        texts = [""] * max(map(len, data))
    return [Header(k, text) for k, text in enumerate(texts, 1)]


def _cell(row: list[str], header: Header) -> str:
    return row[header.number - 1] if header.number <= len(row) else ""


def _choose(headers: list[Header], data: list[list[str]], choices: LogOptions) -> dict[str, Header]:
    chosen: dict[str, Header] = {}
    for role in sorted(choices.roles, key=lambda role: role not in choices.columns):
        if role == "time" and choices.rate_hz:
            continue
        found = candidates(role, headers, choices.columns.get(role))
        used = [chosen[other] for other in chosen if {role, other} != {"speed", "surge"}]
        found = [header for header in found if header not in used]
        found = [each for each in found if any(_cell(row, each).strip() for row in data)] or found
        needed = role in ("time", "heading", "rudder")
        tied = [
            header
            for header in found
            if header.rank(role) == found[0].rank(role)
            and any(_cell(row, header) != _cell(row, found[0]) for row in data)
        ]
        if tied and needed:
            raise UsageError(
                f"{found[0].label} and {tied[0].label} could each be the {role}. "
                f"Choose with --column {role}=NUMBER."
            )
        if found and not tied:
            chosen[role] = found[0]
        elif needed:
            rate = ", or give --rate-hz" if role == "time" else ""
            raise UsageError(
                f"no {role} column. Name it with --column {role}=NAME_OR_NUMBER{rate}. "
                + listed(headers)
            )
    return chosen


def _read(
    rows: Iterable[list[str]], first_line: int, chosen: dict[str, Header], read: dict[str, Reader]
) -> tuple[dict[str, Array], list[str]]:
    """A cell that cannot be read counts as empty, so long as few do."""
    stores = {role: array("d") for role in chosen}
    jobs = [(role, chosen[role].number - 1, read[role], stores[role].append) for role in chosen]
    width = max(header.number for header in chosen.values())
    faults: dict[str, tuple[int, str]] = {}
    for line, row in enumerate(rows, first_line):
        if not any(row) or row[0].startswith("#"):
            continue
        row += [""] * (width - len(row))
        for role, index, reader, keep in jobs:
            try:
                keep(reader(row[index]))
            except ValueError:
                keep(math.nan)
                count, first = faults.get(role, (0, f"{row[index][:40]!r} on line {line}"))
                faults[role] = count + 1, first
    notes = []
    for role, (count, first) in faults.items():
        problem = f"{count} of the cells in {chosen[role].label} cannot be read, first {first}"
        if count > 2 + len(stores[role]) / 20:
            raise UsageError(f"{problem}. Correct them, or choose another with --column {role}=….")
        notes.append(f"{problem}. They are left out.")
    return {role: np.frombuffer(store) for role, store in stores.items()}, notes


def _seconds(
    values: dict[str, Array], header: Header | None, by_clock: bool, choices: LogOptions
) -> tuple[Array, str, bool]:
    """The times, their source, and whether their unit is a guess."""
    if header is None:
        time = np.arange(len(values["heading"])) / (choices.rate_hz or 1)
        return time, f"{choices.rate_hz:g} Hz", False
    time = values["time"].copy()
    known = np.isfinite(time)
    if by_clock:
        time[known] = cells.past_midnight(time[known])
        return time - time[known][0], f"{header.label}, as a clock", False
    stated = choices.units.get("time") or header.unit("time")
    unit = stated or cells.time_unit(time[known], header.label)
    if unit not in UNITS["time"]:
        raise UsageError(f"{header.label} is not a time. Name another with --column time=….")
    seconds = time * UNITS["time"][unit]
    first = seconds[known][0] if known.any() else 0.0
    unix = bool(first > 1e8)
    return seconds - (first if unix else 0), f"{header.label}, in {unit}", not (stated or unix)
