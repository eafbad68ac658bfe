"""`report.html`: one trial, from its verdict down to how to repeat it."""

import re
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hil.base.bridge import ALERT_PREFIX
from hil.base.text import command_line
from hil.base.toml import to_toml
from hil.link.keys import LOOPBACK
from hil.plant.ships import SHIPS
from hil.record.folder import REPORT, Result
from hil.report import trial_events
from hil.report.links import page_links, verdict_in_suite
from hil.report.pages import write_page
from hil.report.plots import MAX_LINE_POINTS, Figure
from hil.report.plots_stacked import stacked
from hil.report.trial_criteria import criterion_plots
from hil.report.trial_plots import panels
from hil.report.trial_states import hand_spans
from hil.report.trial_timing import distributions
from hil.report.trial_track import track_figure
from hil.sim.event_kinds import pairs
from hil.sim.simulation import COLUMNS

MAX_ALERTS_LISTED = 100
BASIC_COLUMNS = (*COLUMNS, "late_us", "reply_us")


def write_report(result: Result, script_folder: Path | None = None) -> Path:
    time, name = result.samples.get("t_s", np.empty(0)), result.folder.resolve().name
    verdict, reasons = verdict_in_suite(result)
    real_time = result.config["loop"]["clock"] == "realtime"
    link = result.link
    rejected = [(f"Rejected: {k}", n, link.advice.get(k, "")) for k, n in link.rejected.items()]
    injected = [(f"Injected: {fault}", n, "") for fault, n in link.injected.items()]
    facts = [(part.capitalize(), text) for part, text in result.facts.items()]
    return write_page(
        result.folder / REPORT,
        "trial.html",
        script_folder=script_folder,
        result=result,
        verdict=verdict,
        reasons=reasons,
        links=page_links(result.folder / REPORT),
        name=name,
        real_time=real_time,
        link_counts=rejected + injected,
        events=trial_events.entries(result),
        alerts=[
            (at_s, text)
            for at_s, state, on, text in result.states
            if on and state.startswith(ALERT_PREFIX)
        ][:MAX_ALERTS_LISTED],
        plots=_plots(result, real_time) if len(time) > 1 else None,
        setup=[*facts, *_more_setup(result).items()],
        rerun=command_line(["hil", "rerun", str(result.folder), *_rerun_options(result.config)]),
        settings=to_toml(_settings_to_show(result.config)),
    )


def _settings_to_show(config: dict[str, Any]) -> dict[str, Any]:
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


def _rerun_options(config: dict[str, Any]) -> list[str]:
    """The options that `hil rerun` asks for. Ports are named, for the reader to see."""
    link, words = config.get("link", {}), []
    if link.get("port", LOOPBACK) != LOOPBACK:
        words += ["--port", link["port"]]
        words += ["--set", f"link.order_port={link['order_port']}"] if "order_port" in link else []
    runs_a_program = link.get("command") or isinstance(link.get("reset"), list)
    runs_an_fmu = config.get("ship", {}).get("model") == "fmu"
    return [*words, "--allow-command"] if runs_a_program or runs_an_fmu else words


def steering_plots(result: Result) -> list[Figure]:
    """The heading and the rudder alone."""
    rows, marks = result.samples, trial_events.event_marks(result)
    spans = trial_events.fault_spans(rows)
    return stacked(panels(rows, result.config)[:2], marks=marks, spans=spans)


def _plots(result: Result, real_time: bool) -> dict[str, Any]:
    rows, config = result.samples, result.config
    result.require_columns(BASIC_COLUMNS)
    marks = trial_events.event_marks(result)
    spans = trial_events.fault_spans(rows) + hand_spans(rows)
    return {
        "criteria": criterion_plots(result),
        "history": stacked(panels(rows, config), marks=marks, spans=spans),
        "thinned": len(rows["t_s"]) > MAX_LINE_POINTS,
        "track": track_figure(rows, config, marks, height=420),
    } | distributions(rows, real_time)


def _more_setup(result: Result) -> dict[str, str]:
    """What the summary's `setup` leaves out."""
    config, host = result.config, result.host
    return {
        "Ship's data": config.get("ship", {}).get("source", ""),
        **{
            name.capitalize(): pairs(config.get(name, {})) or default
            for name, default in (("sea", "calm"), ("sensors", "perfect"))
            if name not in result.setup
        },
        "Computer": ", ".join(f"{v} cores" if k == "cores" else v for k, v in host.items()),
        "Software": ", ".join(f"{name} {version}" for name, version in result.versions.items()),
    }
