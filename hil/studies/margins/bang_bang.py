"""A motor that is only switched on and off has no margins, and a few bursts show that."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hil.config.model import Config
from hil.record.samples import Array
from hil.record.summary import Ending, LinkFigures
from hil.trial.control import Control, Watcher

BANG_BANG = (
    "The loop is too nonlinear to measure: the motor is only switched on and off, so it has no "
    "response to small signals. Judge it by trials, such as `hil suite acceptance`. Margins need "
    'rudder.drive = "speed", and an autopilot that varies that speed.'
)
ENDED_EARLY = Ending("invalid", (BANG_BANG,), code="margins-nonlinear")
MIN_BURSTS, MIN_REST_TICKS = 3, 2
MIN_SPEED, MIN_SHARE_AT_SPEED = 0.5, 0.7
WATCHED_TICKS = 100_000


def is_bang_bang(config: Config, orders: Array) -> bool:
    """Bursts at one speed, from rest. A proportional motor that is saturated never rests."""
    if config.rudder.drive != "speed":
        return config.rudder.drive == "relay"
    speeds = abs(orders)
    running = np.flatnonzero(speeds)
    bursts = np.count_nonzero(np.diff(running, prepend=0) > MIN_REST_TICKS)
    if bursts < MIN_BURSTS or speeds.max() < MIN_SPEED:
        return False
    return bool(np.mean(speeds[running] > 0.99 * speeds.max()) >= MIN_SHARE_AT_SPEED)


class BangBangWatcher(Watcher):
    """Ends the trial as soon as that is plain."""

    def __init__(self, config: Config, control: Control) -> None:
        self._config, self._control = config, control
        self._orders, self._column = np.empty(0), 0

    def begin(self, config: Config, folder: Path, columns: Sequence[str]) -> None:
        self._column = columns.index("motor_order") if "motor_order" in columns else 0

    def rows(self, rows: Array, wire: Sequence[str], link: LinkFigures) -> None:
        if self._column and len(rows) and len(self._orders) < WATCHED_TICKS:
            self._orders = np.append(self._orders, rows[:, self._column])
            if is_bang_bang(self._config, self._orders):
                self._control.ending = ENDED_EARLY
