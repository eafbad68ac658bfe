"""The folder of a manoeuvre or a prediction: its figures, its rows and its page."""

from pathlib import Path

import numpy as np

from hil.base.units import DEG, KNOT
from hil.config.model import Config
from hil.record.folder import REPORT, SAMPLES, claim_folder, write_atomically
from hil.record.samples import format_rows, tidy
from hil.studies.manoeuvre.figures import Track
from hil.studies.manoeuvre.page import write_manoeuvre_page
from hil.studies.manoeuvre.result import Manoeuvre
from hil.trial import describe

MAX_ROWS = 5000


def setup(config: Config, result: Manoeuvre) -> dict[str, str]:
    facts = describe.setup(config)
    facts = {"ship": facts["ship"], "gear": facts["gear"], "source": config.ship.source}
    if target := result.target:
        facts["target"] = (
            f"{target.range_nm:g} nm, bearing {target.bearing_deg:g}°, "
            f"course {target.course_deg:g}°, {target.speed_kn:g} kn"
        )
    return {name: fact for name, fact in facts.items() if fact}


def summary(config: Config, result: Manoeuvre, folder: Path) -> bytes:
    layer = config.as_layer()
    return result.as_json(
        config={key: layer[key] for key in ("ship", "rudder")}, folder=str(folder)
    )


def store(config: Config, result: Manoeuvre, out: Path | None) -> Path:
    folder = claim_folder(out, result.kind)
    write_atomically(folder / "manoeuvre.json", summary(config, result, folder))
    for name, track in result.tracks.items():
        own_name = name.replace("/", "-").replace(" ", "-") + ".csv"
        write_atomically(folder / (own_name if len(result.tracks) > 1 else SAMPLES), _csv(track))
    if config.output.report:
        write_manoeuvre_page(folder / REPORT, result, setup(config, result), config.ship.length_m)
    return folder


def _csv(track: Track) -> bytes:
    columns = {
        "t_s": track.time,
        "order_deg": track.order / DEG,
        "rudder_deg": track.rudder / DEG,
        "heading_deg": track.heading / DEG,
        "yaw_rate_deg_s": track.yaw_rate / DEG,
        "north_m": track.position.real,
        "east_m": track.position.imag,
        "speed_kn": abs(track.velocity) / KNOT,
    }
    rows = np.column_stack(list(columns.values()))[track.thinned(MAX_ROWS)]
    return ",".join(columns).encode() + b"\n" + format_rows(tidy(list(columns), rows))
