"""What the page is sent: instruments, plots, and at last the verdict."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from hil.base.errors import HilError
from hil.live.feed import Feed
from hil.record.folder import load
from hil.report import trial_events
from hil.report.plots import stacked
from hil.report.trial_history import panels
from hil.report.trial_timing import timing_panels
from hil.report.trial_track import track_figure
from hil.sim.events import Event

RECENT_S = 2.0
POINTS_A_LINE = 600
EVENTS_SHOWN = 8


def instruments(feed: Feed) -> dict[str, Any]:
    if not feed.started:
        return {"waiting_for": feed.waiting_for, "wire": feed.wire}
    recent = feed.samples(RECENT_S)
    now = float(recent["t_s"][-1])
    past = _past_events(feed, now)
    return {
        "row": {name: column[-1] for name, column in recent.items()},
        "late_us": recent["late_us"].max(),
        "reply_us": np.fmax.reduce(recent["reply_us"]),
        "worst_late_us": feed.worst_late_us,
        "overruns": feed.overruns,
        "link": feed.link,
        "silent_s": max(now - feed.last_order_s, 0.0),
        "faults": [
            trial_events.describe(event)
            for event in past
            if event.fault and now < event.at_s + (event.for_s or math.inf)
        ],
        "events": trial_events.entries(past, now)[-EVENTS_SHOWN:],
        "wire": feed.wire,
    }


def plots(feed: Feed, window_s: float) -> dict[str, Any]:
    """The report's own plots: the latest `window_s` against time, and the whole track."""
    rows, layer = feed.samples(window_s), feed.config.as_layer()
    start, now = float(rows["t_s"][0]), float(rows["t_s"][-1])
    past = _past_events(feed, now)
    shown = panels(rows, layer) + timing_panels(rows, not feed.config.loop.lockstep)
    history = stacked(
        [replace(panel, spans=()) for panel in shown],  # those need every row
        marks=trial_events.marks(past, now, start, window_s if math.isfinite(window_s) else None),
        spans=trial_events.fault_spans(rows),
        most=POINTS_A_LINE,
    )
    if math.isfinite(window_s):
        left = max(now - window_s, 0.0)
        for figure in history:
            figure["layout"]["xaxis"]["range"] = [left, left + window_s]
    track = track_figure(feed.samples(math.inf), layer, [], "Now", most=POINTS_A_LINE, height=300)
    return {"history": history, "track": track}


def outcome(feed: Feed) -> dict[str, Any]:
    """As it was stored, so that the page cannot say better than the record."""
    try:
        if feed.folder is None:
            raise HilError("The trial could not start. The terminal says why.")
        result = load(feed.folder)
    except HilError as error:
        return {"verdict": "INVALID", "reasons": [str(error)]}
    stored = f"The trial is stored in {feed.folder}."
    return {"verdict": result.verdict, "reasons": [*result.reasons, stored]}


def _past_events(feed: Feed, now: float) -> list[Event]:
    return sorted((event for event in feed.events if event.at_s <= now), key=lambda e: e.at_s)
