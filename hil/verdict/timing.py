"""How true the bench's own timing was."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from hil.record.samples import Array
from hil.record.summary import FRAME_COLUMNS, TIME_COLUMNS, Cause, Percentiles, Timing


def percentiles(values: Array) -> Percentiles:
    known = values[~np.isnan(values)]
    if not len(known):
        return Percentiles()
    figures = np.percentile(known, [50, 99, 99.9, 100], method="inverted_cdf")
    return Percentiles(*(round(float(figure), 3) for figure in figures))


def lateness_us(samples: Mapping[str, Array]) -> Array:
    """Of each tick: that of its frame, or of its start if it had no frame to send."""
    frame_late_us = samples.get("frame_late_us", np.nan)
    return np.where(np.isnan(frame_late_us), samples["late_us"], frame_late_us)


def count_overruns(late_us: Array, rate_hz: float) -> int:
    return int((late_us >= 1e6 / rate_hz).sum())


def with_row_timing(timing: Timing, samples: Mapping[str, Array], rate_hz: float) -> Timing:
    logged = (name for name in TIME_COLUMNS + FRAME_COLUMNS if name in samples)
    figures = {name: percentiles(samples[name]) for name in logged}
    return replace(timing, overruns=count_overruns(lateness_us(samples), rate_hz), **figures)


def timing_faults(
    timing: Timing, ticks: int, max_late_s: float, max_overrun_pct: float
) -> list[Cause]:
    late_s = max(timing.late_us.max or 0.0, timing.frame_late_us.max or 0.0) / 1e6
    overrun_pct = 100 * timing.overruns / ticks
    if late_s <= max_late_s and overrun_pct <= max_overrun_pct:
        return []
    limits = {"max_late_s": max_late_s, "max_overrun_pct": max_overrun_pct}
    return [Cause("timing", {"late_s": late_s, "overrun_pct": overrun_pct} | limits)]
