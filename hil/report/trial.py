"""`report.html`: one trial, from its verdict down to how to repeat it."""

import re
import shlex
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hil.base.errors import UsageError
from hil.base.toml import to_toml
from hil.plant.ships import SHIPS
from hil.record.folder import REPORT, SAMPLES, SUMMARY, Result
from hil.report import trial_events
from hil.report.meanings import MEANINGS
from hil.report.pages import write_page
from hil.report.plots import POINTS_A_LINE, stacked
from hil.report.trial_history import panels
from hil.report.trial_timing import distributions, timing_panels
from hil.report.trial_track import track_figure
from hil.sim.events import Event
from hil.sim.simulation import COLUMNS


def write_report(result: Result, script_folder: Path | None = None) -> Path:
    time, name = result.samples.get("t_s", np.empty(0)), result.folder.resolve().name
    end_s = float(time[-1]) if len(time) else -1.0
    events, real_time = _read_config(result)
    allow = ["--allow-command"] if _runs_a_program(result.config.get("link", {})) else []
    return write_page(
        result.folder / REPORT,
        "trial.html",
        script_folder=script_folder,
        result=result,
        name=name,
        real_time=real_time,
        meanings=MEANINGS,
        events=trial_events.entries(events, end_s),
        plots=_plots(result, events, real_time) if len(time) > 1 else None,
        surroundings=_surroundings(result),
        rerun=shlex.join(["hil", "rerun", str(result.folder), *allow]),
        settings=to_toml(_to_repeat(result.config)),
    )


def _read_config(result: Result) -> tuple[list[Event], bool]:
    """The events in order of time, and whether the clock was real time."""
    try:
        events = msgspec.convert(result.config["event"], list[Event])
        real_time = result.config["loop"]["clock"] == "realtime"
    except (KeyError, TypeError, msgspec.ValidationError) as error:
        raise UsageError(
            f"{result.folder / SUMMARY} has a damaged config ({error}). Restore it from a copy."
        ) from error
    return sorted(events, key=lambda event: event.at_s), real_time


def _to_repeat(config: dict[str, Any]) -> dict[str, Any]:
    """Without a rudder that the vessel lacks, or derivatives that are 0 when not given."""
    ship = config.get("ship", {})
    model = SHIPS.get(ship.get("model", ""))
    idle = {
        field.encode_name
        for field in (msgspec.structs.fields(model) if model else ())
        if re.match("[XYZKMN]_", field.encode_name) and field.default == 0
    }
    shown = config | {"ship": {key: v for key, v in ship.items() if v or key not in idle}}
    if "rudder" not in ship.get("actuators", ["rudder"]):
        shown.pop("rudder", None)
    return shown


def _runs_a_program(link: dict[str, Any]) -> bool:
    return bool(link.get("command")) or isinstance(link.get("reset"), list)


def _plots(result: Result, events: list[Event], real_time: bool) -> dict[str, Any]:
    rows, config = result.samples, result.config
    if missing := [name for name in (*COLUMNS, "late_us", "reply_us") if name not in rows]:
        raise UsageError(
            f"{result.folder / SAMPLES} lacks {', '.join(missing)}. "
            "Restore the file as the bench wrote it."
        )
    end_s = float(rows["t_s"][-1])
    marks = trial_events.marks(events, end_s)
    return {
        "history": stacked(
            panels(rows, config) + timing_panels(rows, real_time),
            marks=marks,
            spans=trial_events.fault_spans(rows),
        ),
        "thinned": len(rows["t_s"]) > POINTS_A_LINE,
        "track": track_figure(rows, config, marks, height=420),
        "timings": distributions(rows, real_time),
    }


def _surroundings(result: Result) -> dict[str, str]:
    """What the summary's `setup` leaves out."""
    config, host = result.config, result.host
    sensors = config.get("sensors", {})
    return {
        "Ship's data": config.get("ship", {}).get("source", ""),
        "Sea at the start": trial_events.pairs(config.get("sea", {})) or "calm",
        "Sensors": f"with errors: {', '.join(sensors)}".replace("_", " ") if sensors else "perfect",
        "Computer": ", ".join(f"{v} cores" if k == "cores" else v for k, v in host.items()),
        "Software": ", ".join(f"{name} {version}" for name, version in result.versions.items()),
    }
