"""What the live page is sent: instruments, plots and at last the verdict, in bounded memory.

The trial's thread writes, and the server's reads. Nothing that a reader holds is ever changed.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hil.base.errors import HilError
from hil.config.model import Config
from hil.record.folder import load
from hil.record.samples import Array, Samples
from hil.record.summary import LinkFigures
from hil.report import trial_events
from hil.report.plots import stacked
from hil.report.trial_plots import panels, track_figure
from hil.sim.events import Event
from hil.trial.control import Watcher
from hil.verdict.timing import count_overruns

MAX_ROWS = 1 << 16
WIRE_LINES, WIRE_LINE_CHARACTERS = 16, 500
RECENT_S = 2.0
POINTS_A_LINE = 600
EVENTS_SHOWN = 8
_PEAKED = ("order_deg", "late_us", "reply_us")


def _sentences(entry: str) -> list[str]:
    """One of wire.log's lines, cut at its spelled-out line ends. Each part keeps time and arrow."""
    parts = re.fullmatch(r"(\s*\S+ [<>] )(.+)", entry, re.DOTALL)
    if not parts:
        return [entry]
    return [parts[1] + text for text in re.split(r"(?<=[^\\]\\n)", parts[2]) if text]


class Feed(Watcher):
    def __init__(self, config: Config) -> None:
        self.address = ""
        self.config = config
        self.folder: Path | None = None
        self.waiting_for = "Starting"
        self.events = list(config.event)
        self.wire: list[str] = []
        self.link = LinkFigures()
        self.overruns, self.worst_late_us, self.last_order_s = 0, 0.0, 0.0
        self._columns: list[str] = []
        self._store = self._kept = np.empty((0, 0))

    def begin(self, config: Config, folder: Path, columns: Sequence[str]) -> None:
        self.folder, self._columns = folder, list(columns)
        self._store = np.empty((MAX_ROWS, len(columns)))

    def status(self, text: str) -> None:
        self.waiting_for = text

    def event(self, event: Event) -> None:
        self.events = [*self.events, event]

    def rows(self, rows: Array, wire: Sequence[str], link: LinkFigures) -> None:
        lines = [line for entry in wire[-WIRE_LINES:] for line in _sentences(entry)]
        latest = [line[:WIRE_LINE_CHARACTERS] for line in lines[-WIRE_LINES:]]
        self.wire = (self.wire + latest)[-WIRE_LINES:]
        if not len(rows):
            return
        if link.orders != self.link.orders:
            self.last_order_s = float(rows[-1, 0])
        self.link = link
        late_us = rows[:, self._columns.index("late_us")]
        self.overruns += count_overruns(late_us, self.config.loop.rate_hz)
        self.worst_late_us = max(self.worst_late_us, float(late_us.max()))
        self._keep(self._peak_rows(rows))

    @property
    def started(self) -> bool:
        return len(self._kept) > 0

    def samples(self, last_s: float) -> Samples:
        """The latest stretch of ship time. The further back, the fewer rows are left."""
        kept = self._kept
        first = np.searchsorted(kept[:, 0], kept[-1, 0] - last_s)
        return dict(zip(self._columns, kept[first:].T, strict=True))

    def instruments(self) -> dict[str, Any]:
        if not self.started:
            return {"waiting_for": self.waiting_for, "wire": self.wire}
        recent = self.samples(RECENT_S)
        now = float(recent["t_s"][-1])
        past = self._past_events(now)
        return {
            "row": {name: column[-1] for name, column in recent.items()},
            "late_us": recent["late_us"].max(),
            "reply_us": np.fmax.reduce(recent["reply_us"]),
            "worst_late_us": self.worst_late_us,
            "overruns": self.overruns,
            "link": self.link,
            "silent_s": max(now - self.last_order_s, 0.0),
            "faults": [
                trial_events.describe(event)
                for event in past
                if event.fault and now < event.at_s + (event.for_s or math.inf)
            ],
            "events": trial_events.entries(past, now)[-EVENTS_SHOWN:],
            "wire": self.wire,
        }

    def plots(self, window_s: float) -> dict[str, Any]:
        """The report's own plots: the latest `window_s` against time, and the whole track."""
        rows, layer = self.samples(window_s), self.config.as_layer()
        start, now = float(rows["t_s"][0]), float(rows["t_s"][-1])
        past = self._past_events(now)
        history = stacked(
            [replace(panel, spans=()) for panel in panels(rows, layer)],  # those need every row
            marks=trial_events.marks(
                past, now, start, window_s if math.isfinite(window_s) else None
            ),
            spans=trial_events.fault_spans(rows),
            most=POINTS_A_LINE,
        )
        if math.isfinite(window_s):
            left = max(now - window_s, 0.0)
            for figure in history:
                figure["layout"]["xaxis"]["range"] = [left, left + window_s]
        track = track_figure(
            self.samples(math.inf), layer, [], "Now", most=POINTS_A_LINE, height=300
        )
        return {"history": history, "track": track}

    def outcome(self) -> dict[str, Any]:
        """As it was stored, so that the page cannot say better than the record."""
        try:
            if self.folder is None:
                raise HilError("The trial could not start. The terminal says why.")
            result = load(self.folder)
        except HilError as error:
            return {"verdict": "INVALID", "reasons": [str(error)]}
        stored = f"The trial is stored in {self.folder}."
        return {"verdict": result.verdict, "reasons": [*result.reasons, stored]}

    def _past_events(self, now: float) -> list[Event]:
        return sorted((event for event in self.events if event.at_s <= now), key=lambda e: e.at_s)

    def _peak_rows(self, rows: Array) -> Array:
        """Of one batch, the last row and those with a peak."""
        peaked = np.nan_to_num(rows[:, [self._columns.index(name) for name in _PEAKED]])
        return rows[sorted({*peaked.argmax(axis=0), peaked[:, 0].argmin(), len(rows) - 1})]

    def _keep(self, rows: Array) -> None:
        count = len(self._kept)
        if count + len(rows) > MAX_ROWS:
            thinned = np.concatenate([self._kept[: count // 2 : 2], self._kept[count // 2 :]])
            self._store, count = np.empty_like(self._store), len(thinned)
            self._store[:count] = thinned
        self._store[count : count + len(rows)] = rows
        self._kept = self._store[: count + len(rows)]
