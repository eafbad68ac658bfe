"""How true the bench's own timing was."""

import numpy as np

from hil.record.samples import Array
from hil.record.summary import Percentiles


def percentiles(values: Array) -> Percentiles:
    known = values[~np.isnan(values)]
    if not len(known):
        return Percentiles()
    figures = np.percentile(known, [50, 99, 99.9, 100], method="inverted_cdf")
    return Percentiles(*(round(float(figure), 3) for figure in figures))


def count_overruns(late_us: Array, rate_hz: float) -> int:
    return int((late_us >= 1e6 / rate_hz).sum())
