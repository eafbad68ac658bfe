"""What the live page knows of the trial, in bounded memory.

The trial's thread writes, and the server's reads. Nothing that a reader holds is ever changed.
"""

import math
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from hil.base.bridge import StateChange
from hil.config.model import Config
from hil.record.samples import Array, Samples
from hil.record.summary import LinkFigures
from hil.sim.events import Event
from hil.sim.live_events import add_to
from hil.trial.control import Watcher
from hil.verdict.timing import count_overruns, lateness_us

MAX_ROWS = 1 << 16
MAX_STATE_CHANGES = 2000
ROW_EVERY_S = 0.25
WIRE_LINES, WIRE_LINE_CHARACTERS = 16, 500
NO_CONTACT_S = 2.0
_PEAKED = ("order_deg", "frame_late_us", "late_us", "reply_us")

Phase = Literal["waiting", "running", "lost", "ending"]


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
        self.events = list(config.event)  # each keeps its place in the list
        self.added: list[Event] = []  # as the loop has taken them
        self.state_changes: list[StateChange] = []
        self.latest_states: dict[str, StateChange] = {}
        self.wire: list[str] = []
        self.link = LinkFigures()
        self.overruns, self.worst_late_us, self.last_order_s = 0, 0.0, 0.0
        self._columns: list[str] = []
        self._store = self._kept = np.empty((0, 0))
        self._lost_at, self._ending = math.inf, False

    def begin(self, config: Config, folder: Path, columns: Sequence[str]) -> None:
        self.folder, self._columns = folder, list(columns)
        self._store = np.empty((MAX_ROWS, len(columns)))

    def status(self, text: str) -> None:
        self.waiting_for, self._ending = text, self.started
        self._lost_at = math.inf  # while it waits for a port, the loop sends nothing

    def event(self, event: Event) -> None:
        events = list(self.events)
        add_to(events, event)
        self.events, self.added = events, [*self.added, event]

    def states(self, changes: Sequence[StateChange]) -> None:
        self.state_changes = [*self.state_changes, *changes][-MAX_STATE_CHANGES:]
        self.latest_states = self.latest_states | {change[1]: change for change in changes}

    def rows(self, rows: Array, wire: Sequence[str], link: LinkFigures) -> None:
        self._lost_at = time.monotonic() + max(NO_CONTACT_S, 2 / self.config.loop.rate_hz)
        lines = [line for entry in wire[-WIRE_LINES:] for line in _sentences(entry)]
        latest = [line[:WIRE_LINE_CHARACTERS] for line in lines[-WIRE_LINES:]]
        self.wire = (self.wire + latest)[-WIRE_LINES:]
        if not len(rows):
            return
        if link.orders != self.link.orders:
            self.last_order_s = float(rows[-1, 0])
        self.link = link
        late_us = lateness_us(dict(zip(self._columns, rows.T, strict=True)))
        self.overruns += count_overruns(late_us, self.config.loop.rate_hz)
        self.worst_late_us = max(self.worst_late_us, float(late_us.max()))
        self._keep(self._thinned(rows))

    @property
    def started(self) -> bool:
        return len(self._kept) > 0

    @property
    def phase(self) -> Phase:
        if self._ending:
            return "ending"
        if time.monotonic() > self._lost_at:
            return "lost"
        return "running" if self.started else "waiting"

    @property
    def now_s(self) -> float:
        return float(self._kept[-1, 0])

    def samples(self, from_s: float = 0.0, to_s: float = math.inf) -> Samples:
        """With the row on either side. The further back, the fewer rows are left."""
        kept = self._kept
        first, last = np.searchsorted(kept[:, 0], [from_s, to_s], "right")
        return dict(zip(self._columns, kept[max(first - 1, 0) : last + 1].T, strict=True))

    def past_events(self) -> list[Event]:
        past = (event for event in self.events if self.has_reached(event.at_s))
        return sorted(past, key=lambda event: event.at_s)

    def faults_in_force(self) -> dict[int, Event]:
        """By their places in `events`."""
        return {
            index: event
            for index, event in enumerate(self.events)
            if event.fault
            and self.has_reached(event.at_s)
            and not self.has_reached(event.at_s + (event.for_s or math.inf))
        }

    def has_reached(self, time_s: float) -> bool:
        return self.started and time_s <= self.now_s + 1e-6

    def _thinned(self, rows: Array) -> Array:
        """Of one batch: a row now and then, those with a peak, and the last."""
        places = [self._columns.index(name) for name in _PEAKED if name in self._columns]
        peaked = np.nan_to_num(rows[:, places])
        regular = np.flatnonzero(np.diff(rows[:, 0] // ROW_EVERY_S))
        peaks = (*peaked.argmax(axis=0), peaked[:, 0].argmin())
        return rows[sorted({*regular, *peaks, len(rows) - 1})]

    def _keep(self, rows: Array) -> None:
        count = len(self._kept)
        if count + len(rows) > MAX_ROWS:
            thinned = np.concatenate([self._kept[: count // 2 : 2], self._kept[count // 2 :]])
            self._store, count = np.empty_like(self._store), len(thinned)
            self._store[:count] = thinned
        self._store[count : count + len(rows)] = rows
        self._kept = self._store[: count + len(rows)]
