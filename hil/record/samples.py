"""`samples.csv`: a header, then a row a tick."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from hil.base.errors import UsageError
from hil.base.state import AZIMUTHS

Array = NDArray[np.float64]
Samples = dict[str, Array]

DECIMALS = 6
COMPASS_COLUMNS = (
    *("setpoint_deg", "heading_deg"),
    *("sensed_setpoint_deg", "sensed_heading_deg", "sensed_heading2_deg"),
    *(f"{name}{which}_deg" for name in AZIMUTHS.values() for which in ("", "_order")),
)
_CHUNK_BYTES = 1 << 22


def tidy(columns: Sequence[str], rows: Array) -> Array:
    """The rows as they are stored: rounded, with headings from 0 to 360 and no negative zero."""
    compass = [index for index, name in enumerate(columns) if name in COMPASS_COLUMNS]
    rows = rows.round(DECIMALS) + 0.0
    rows[:, compass] = (rows[:, compass] % 360).round(DECIMALS)
    return rows


def format_rows(rows: Array) -> bytes:
    # A JSON encoder prints floats ten times as fast as `%f`, which matters at 10 kHz.
    text = msgspec.json.encode(rows.tolist())[2:-2]
    return text.replace(b"],[", b"\n").replace(b"null", b"") + b"\n"


def read_samples(path: Path) -> Samples:
    """Columns by name, with NaN where a cell is empty. A row cut short by a kill is left out."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device may never end
            raise ValueError("it is no plain file")
        with path.open("rb") as file:
            columns = file.readline().decode("utf-8-sig").strip().split(",")
            if columns == [""]:
                return {}
            if columns[0] != "t_s":
                raise ValueError("its header does not start with `t_s,`")
            blocks = [np.empty((0, len(columns)))]
            while chunk := file.read(_CHUNK_BYTES) + file.readline():
                if whole := chunk[: chunk.rfind(b"\n") + 1].strip():
                    blocks.append(_parse(whole + b"\n"))
        samples = dict(zip(columns, np.concatenate(blocks).T, strict=True))
        time = samples["t_s"]
        if not (np.isfinite(time).all() and (np.diff(time) > 0).all()):
            raise ValueError("its times do not rise from row to row")
        return samples
    except (OSError, ValueError) as error:
        raise UsageError(
            f"{path}: cannot be read as a trial's rows ({error}). "
            "Restore the file as the bench wrote it."
        ) from error


def _parse(lines: bytes) -> Array:
    filled = lines.replace(b"\r", b"").replace(b",\n", b",nan\n")
    filled = filled.replace(b",,", b",nan,").replace(b",,", b",nan,")
    return np.loadtxt(BytesIO(filled), delimiter=",", comments=None, ndmin=2)
