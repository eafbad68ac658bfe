import numpy as np
import pytest

from hil.record.summary import Timing
from hil.verdict.timing import timing_faults, with_row_timing


def judged(**late_us):
    """Of 100 ticks at 1 kHz, whose first few are this late."""
    rows = {name: np.pad(values, (0, 100 - len(values))) for name, values in late_us.items()}
    timing = with_row_timing(Timing(), rows, 1000)
    return timing.overruns, [cause.code for cause in timing_faults(timing, 100, 0.25, 1.0)]


@pytest.mark.parametrize(
    ("ticks", "frames", "outcome"),
    [
        ([0.0, 0.0], [999.0, 1000.0], (1, [])),
        ([0.0, 0.0], [1000.0, 1500.0], (2, ["timing"])),  # stalled between its start and its write
        ([0.0], [300_000.0], (1, ["timing"])),
        ([2000.0, 1000.0], [np.nan, np.nan], (2, ["timing"])),  # a Modbus server writes no frame
    ],
)
def test_the_timing_is_judged_by_when_frames_were_written(ticks, frames, outcome):
    assert judged(late_us=ticks, frame_late_us=frames) == outcome


def test_rows_with_no_write_times_are_judged_by_the_ticks():
    assert judged(late_us=[2000.0, 1000.0]) == (2, ["timing"])
