"""An autopilot that does not follow the operator, which `may_ignore_operator` allows."""

from collections.abc import Sequence

import numpy as np

from hil.base.bridge import MODES, NOTICE_S
from hil.verdict.series import Series
from hil.verdict.turns import MODE_CHANGE_S, stretches

IDLE_DEG = 2.0


def ignored_at(series: Series, own_heading_s: Sequence[float]) -> float | None:
    """The start of the first hand steering that the autopilot did not follow in and out.
    `own_heading_s` are the times at which it was engaged with no set-point."""
    time, columns = series.time, series.columns
    engaged, mode = (columns.get(name, np.nan * time) for name in ("engaged", "mode"))
    for rows in stretches(series.by_hand):
        end_s = time[rows.stop - 1]
        after = time >= min(end_s + NOTICE_S, time[-1])
        reports = np.any(engaged[rows] == 0)
        # Only its report tells one that lacks this mode from one that gets it wrong.
        claims_own_heading = reports and mode[after][0] != MODES.index("heading")
        is_own_heading = any(
            time[rows.start] < at_s < end_s + 2 * series.dt for at_s in own_heading_s
        )
        needs_person = np.all(engaged[after] == 0)
        if (
            not (reports or _is_idle(series, rows))
            or (is_own_heading and not claims_own_heading)
            or needs_person
        ):
            return float(time[rows.start])
    return None


def _is_idle(series: Series, rows: slice) -> bool:
    """Its order is midships, the one from before, or the rudder's angle."""
    columns, first = series.columns, rows.start + round(MODE_CHANGE_S / series.dt)
    order = columns["standby_order_deg"][first : rows.stop]
    before = columns["order_deg"][max(rows.start - 1, 0)]
    lawful = (0.0, before, columns["rudder_deg"][first : rows.stop])
    return any(np.all(abs(order - each) <= IDLE_DEG) for each in lawful)
