"""`states.csv`: a row for each change in what the autopilot says of itself."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hil.base.bridge import StateChange, is_alert
from hil.base.errors import UsageError
from hil.base.text import printable
from hil.record.samples import DECIMALS, Array, Samples

HEADER = b"t_s,state,value,alert\n"


def format_changes(changes: Iterable[StateChange]) -> bytes:
    """An alert starts with its number, so a spreadsheet cannot take its text for a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        (round(time, DECIMALS), name, f"{value:g}", printable(alert))
        for time, name, value, alert in changes
    )
    return text.getvalue().encode()


def read_changes(path: Path, count: int | None) -> list[StateChange]:
    """`count` is how many the trial logged. One that was killed has none on record."""
    if not count:
        return []
    try:
        if not path.is_file():
            raise ValueError("it is missing")
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(filter(None, csv.reader(file)))[1:]
        changes = [(float(time), name, float(value), alert) for time, name, value, alert in rows]
        if len(changes) != count:
            raise ValueError(f"it has {len(changes)} rows, but the trial logged {count}")
        return changes
    except (OSError, ValueError, csv.Error) as error:
        raise UsageError(
            f"{path}: cannot be read as the autopilot's states ({error}). "
            "Restore the file as the bench wrote it."
        ) from error


def with_states(samples: Samples, changes: Iterable[StateChange]) -> Samples:
    """The same, with a column for each state that was ever reported."""
    if "t_s" not in samples:
        return samples
    by_name: dict[str, list[tuple[float, float]]] = {}
    for time, name, value, _ in changes:
        by_name.setdefault(name, [(-1.0, 0.0 if is_alert(name) else np.nan)]).append((time, value))
    columns = {name: _column(samples["t_s"], steps) for name, steps in by_name.items()}
    return samples | {name: column for name, column in columns.items() if name not in samples}


def _column(time: Array, steps: list[tuple[float, float]]) -> Array:
    changed_s, values = np.array(steps).T
    return np.asarray(values[np.searchsorted(changed_s, time + 10.0**-DECIMALS, "right") - 1])
