"""What the page's instruments and fields show now, and at last the verdict."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hil.base.bridge import ALERT_PREFIX, MODES, OPERATOR_SETTINGS, UNKNOWN_ALERT, is_state
from hil.base.errors import HilError
from hil.base.text import printable
from hil.config.model import Config
from hil.live.feed import Feed
from hil.live.rules import switches_after
from hil.record.folder import REPORT, load
from hil.report.trial_events import describe
from hil.sim.events import Event
from hil.verdict.timing import lateness_us

RECENT_S = 2.0
_MODE_WORDS = ("Standby", "Holds its own heading", "Heading control", "Track control", "Rudder")
_FLAG_WORDS = {
    "at_rudder_limit": "At its rudder limit",
    "off_heading": "Past its off-heading limit",
    "off_track": "Past its off-track limit",
}
_TURN_SETTINGS = ("turn_rate_deg_min", "turn_radius_m")


def instruments(feed: Feed) -> dict[str, Any]:
    past = feed.past_events()
    always = {"phase": feed.phase, "waiting_for": feed.waiting_for, "wire": feed.wire}
    if not feed.started:
        return always | {"in_force": in_force(feed.config, past, {})}
    recent = feed.samples(feed.now_s - RECENT_S)
    row = {name: float(column[-1]) for name, column in recent.items()}
    return always | {
        "row": row,
        "in_force": in_force(feed.config, past, row),
        "switches": switches_after(past)._asdict(),
        "autopilot": _autopilot(feed, row),
        "faults": [(index, describe(event)) for index, event in feed.faults_in_force().items()],
        "link": feed.link,
        "silent_s": max(row["t_s"] - feed.last_order_s, 0.0),
        "timing": {
            "late_us": lateness_us(recent).max(),
            "reply_us": np.fmax.reduce(recent["reply_us"]),
            "worst_late_us": feed.worst_late_us,
            "too_late": feed.worst_late_us / 1e6 > feed.config.loop.max_late_s,
            "overruns": feed.overruns,
        },
    }


def in_force(config: Config, past: Sequence[Event], row: Mapping[str, float]) -> dict[str, Any]:
    """By the name of each field on the page. One that is left out has no value."""
    sea, signals = config.sea, config.link.sent_signals()
    values: dict[str, Any] = {"speed_kn": config.ship.speed_kn}
    for event in past:
        sea = sea.changed_by(event.sea) if event.sea else sea
        given = {key: v for key in ("speed_kn", *OPERATOR_SETTINGS) if (v := getattr(event, key))}
        if given.keys() & _TURN_SETTINGS:  # each cancels the other
            values |= dict.fromkeys(_TURN_SETTINGS)
        values |= given
        if event.steers_by_hand or event.operator in ("standby", "override"):
            values["hand_rudder_deg"] = event.hand_rudder_deg
            values["hand_heading_deg"] = event.hand_heading_deg
    for key in ("wave_from_deg", "wind_kn", "wind_from_deg", "current_kn", "current_to_deg"):
        values[f"sea.{key}"] = getattr(sea, key) or 0.0
    values["sea.state"] = None if sea.wave_height_m is not None else sea.state or 0
    values["sea.wave_height_m"] = float(sea.waves().height)
    values["setpoint_deg"] = round(row.get("setpoint_deg", config.ship.heading_deg), 1) % 360
    values |= {key: row.get(f"target_{key}") for key in ("north_m", "east_m", "depth_m")}
    return values | {f"signals.{name}": row.get(name, first) for name, first in signals.items()}


def _autopilot(feed: Feed, row: Mapping[str, float]) -> dict[str, Any]:
    """On Modbus and text a state is a signal, and so a column."""
    reported = feed.latest_states.values()
    states = {name: value for name, value in row.items() if is_state(name) and value == value}
    states |= {name: value for _, name, value, _ in reported}
    texts = {name: printable(text) for _, name, _, text in reported}
    on = [name for name, value in states.items() if value]
    alerts = [_alert(name, texts.get(name, "")) for name in on if name.startswith(ALERT_PREFIX)]
    if states.get("alarm") and not alerts:
        alerts.append("An alarm is active")
    if states.get("alive") == 0:
        alerts.append("Its heartbeat is lost")
    notes = [_FLAG_WORDS.get(name) or _words(name) for name in on if _is_flag(name)]
    if states.get("alarm_unacknowledged"):
        silenced = states.get("alarm_sounding") == 0
        notes.insert(0, "Silenced, and not acknowledged" if silenced else "Not acknowledged")
    return {"mode": _mode(states), "alerts": alerts, "notes": notes}


def _is_flag(name: str) -> bool:
    return name in _FLAG_WORDS or not is_state(name)


def _words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _alert(name: str, text: str) -> str:
    """`text` is the autopilot's own, and starts with the alert's number."""
    words = _words(name.removeprefix(ALERT_PREFIX))
    if text and (name == UNKNOWN_ALERT or words.lower() in text.lower()):
        return f"Alert {text}"
    return words + f" (alert {text})" * bool(text)


def _mode(states: Mapping[str, float]) -> str | None:
    if states.get("overridden"):
        return "Overridden"
    if states.get("mode") in range(len(MODES)):
        return _MODE_WORDS[int(states["mode"])]
    return ("Engaged" if states["engaged"] else "Standby") if "engaged" in states else None


def event_list(feed: Feed) -> list[tuple[int, str, str, bool]]:
    """Each one's number on the plots, its time, its words, and whether it has happened."""
    in_order = sorted(feed.events, key=lambda event: event.at_s)
    return [
        (number, f"{event.at_s:.1f} s", describe(event), feed.has_reached(event.at_s))
        for number, event in enumerate(in_order, 1)
    ]


def outcome(feed: Feed) -> dict[str, Any]:
    """As it was stored, so that the page cannot say better than the record."""
    try:
        if feed.folder is None:
            raise HilError("The trial could not start. The terminal says why.")
        result = load(feed.folder)
    except HilError as error:
        return {"verdict": "INVALID", "reasons": [str(error)]}
    folder = feed.folder.resolve()
    return {
        "verdict": result.verdict,
        "reasons": result.reasons,
        "folder": printable(str(folder)),
        "report": printable(str(folder / REPORT)) if (folder / REPORT).exists() else None,
    }
