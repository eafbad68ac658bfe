"""Run a manoeuvre, and store it or a prediction."""

from collections.abc import Iterable

import numpy as np

from hil.config.sources import Source
from hil.record.folder import SAMPLES, claim_folder, write_atomically
from hil.record.samples import format_rows, tidy
from hil.studies.manoeuvre.figures import Track
from hil.studies.manoeuvre.page import write_manoeuvre_page
from hil.studies.manoeuvre.result import ManoeuvreResult
from hil.studies.manoeuvre.standard import MANOEUVRES
from hil.trial.caller import PathName, as_path, check_choice, check_number, several
from hil.trial.load import load_config

MAX_ROWS = 5000


def manoeuvre(
    kind: str,
    *configs: Source,
    rudder_deg: float | None = None,
    sets: Iterable[str] = (),
    out: PathName | None = None,
) -> ManoeuvreResult:
    """Run a step, turn, zigzag, spiral or imo with no autopilot, as `hil manoeuvre` does."""
    check_choice("manoeuvre", kind, MANOEUVRES)
    check_number("The rudder angle", rudder_deg)
    return stored(MANOEUVRES[kind](load_config(*configs, sets=several(sets)), rudder_deg), out)


def stored(result: ManoeuvreResult, out: PathName | None) -> ManoeuvreResult:
    """The same result, with a folder that holds its figures, its rows and its page."""
    folder = result.folder = claim_folder(as_path(out), result.kind)
    write_atomically(folder / "manoeuvre.json", result.as_json())
    for name, track in result.tracks.items():
        own_name = name.replace("/", "-").replace(" ", "-") + ".csv"
        write_atomically(folder / (own_name if len(result.tracks) > 1 else SAMPLES), _csv(track))
    if result.config.output.report:
        write_manoeuvre_page(result)
    return result


def _csv(track: Track) -> bytes:
    columns = track.samples
    rows = np.column_stack(list(columns.values()))[track.thinned(MAX_ROWS)]
    return ",".join(columns).encode() + b"\n" + format_rows(tidy(list(columns), rows))
