"""A sweep's runs, gathered into cells so that its page does not grow with their number."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hil.record.samples import Array

VERDICTS = ("PASS", "FAIL", "INVALID")
PASS, FAIL, INVALID = range(3)
MAX_CELLS_PER_KEY = 120

MeasureValues = NDArray[np.float32]


class VariedKey(NamedTuple):
    name: str
    values: Array  # in each run
    described: str
    log: bool
    listed: bool = False  # so its values may be any distance apart


@dataclass(frozen=True)
class StoredRuns:
    keys: Sequence[VariedKey]
    verdicts: NDArray[np.int8]  # places in VERDICTS
    measures: Mapping[str, MeasureValues]
    reasons: Counter[tuple[str, str]]  # by verdict and reason
    drawn: bool

    @property
    def cells_per_key(self) -> int:
        """Drawn runs need enough of them in a cell for a share to mean something."""
        if not self.drawn:
            return MAX_CELLS_PER_KEY
        return int(np.clip(np.sqrt(len(self.verdicts) / 10), 6, MAX_CELLS_PER_KEY // 2))


class Cells:
    """The runs gathered by one or two keys. Arrays have the last key first, as heatmaps do."""

    def __init__(self, keys: Sequence[VariedKey], max_cells: int) -> None:
        self.keys = keys
        # A key is `exact` if each of its cells is one value that was run, and not a range.
        self.centres, places, self.exact = zip(*(_bins(k, max_cells) for k in keys), strict=True)
        self._shape = [len(centres) for centres in reversed(self.centres)]
        self._cell = np.ravel_multi_index(places[::-1], self._shape)
        self.runs = self.count(np.ones(len(self._cell), dtype=bool))

    def count(self, which: NDArray[np.bool_]) -> NDArray[np.intp]:
        return np.bincount(self._cell[which], minlength=np.prod(self._shape)).reshape(self._shape)

    def percent(self, which: NDArray[np.bool_]) -> Array:
        """Rounded down, so that 100 means all."""
        return np.asarray(1000 * self.count(which) // np.where(self.runs, self.runs, np.nan) / 10)

    def worst(self, values: MeasureValues) -> Array:
        """A run with no value, such as one that never settled, is worse than any that has one."""
        return np.where(self.count(np.isnan(values)), np.nan, self.extreme(values))

    def extreme(self, values: NDArray[Any], which: np.ufunc = np.fmax) -> Array:
        found = np.full(np.prod(self._shape), np.nan)
        which.at(found, self._cell, values.astype(float))
        return found.round(4).reshape(self._shape)


def _bins(key: VariedKey, max_cells: int) -> tuple[Array, NDArray[np.intp], bool]:
    levels = np.unique(key.values)
    if len(levels) <= max(max_cells, MAX_CELLS_PER_KEY * key.listed):
        return levels, np.searchsorted(levels, key.values), True
    marks = (np.geomspace if key.log else np.linspace)(levels[0], levels[-1], 2 * max_cells + 1)
    return marks[1::2], np.searchsorted(marks[2:-1:2], key.values, side="right"), False
