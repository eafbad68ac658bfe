"""What a sweep gives."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hil.studies.sweep.plan import SweepPlan
from hil.studies.sweep.store import read_columns


@dataclass
class SweepResult:
    plan: SweepPlan = field(repr=False)
    folder: Path
    verdicts: Counter[str]
    resumed_at: int

    @property
    def complete(self) -> bool:
        return self.verdicts.total() >= self.plan.runs

    @cached_property
    def columns(self) -> dict[str, NDArray[Any]]:
        """Those of `results.csv`. `pandas.DataFrame` takes them as they are."""
        parts = list(read_columns(self.folder))
        names = parts[0] if parts else ()
        return {name: np.concatenate([part[name] for part in parts]) for name in names}
