"""When a trial with no fixed duration has shown what it can."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from hil.config.model import Config
from hil.record.samples import Array
from hil.record.summary import LinkFigures
from hil.sim.events import Event
from hil.trial.assess import series_of
from hil.trial.control import Watcher
from hil.verdict.settling import runs_on


class EndWatch(Watcher):
    def begin(self, config: Config, folder: Path, columns: Sequence[str]) -> None:
        self._config, self._columns = config, columns
        self._rows: list[Array] = []

    def rows(self, rows: Array, wire: Sequence[str], link: LinkFigures) -> None:
        if self._config.loop.max_duration_s:
            self._rows.append(rows)

    def event(self, event: Event) -> None:
        self._config = msgspec.structs.replace(self._config, event=[*self._config.event, event])

    def may_end(self) -> bool:
        self._rows = [np.concatenate(self._rows)]
        columns = dict(zip(self._columns, self._rows[0].T, strict=True))
        config = self._config
        assert config.loop.max_duration_s
        return not runs_on(config.criteria, series_of(config, columns), config.loop.max_duration_s)
