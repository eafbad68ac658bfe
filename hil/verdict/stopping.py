"""An autopilot that gives up at a fault, and says so. A trial with `may_stop` allows that."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from hil.base.bridge import NOTICE_S
from hil.verdict.limits import Criteria, Limit, each_limit
from hil.verdict.measures import MEASURES
from hil.verdict.series import TOLERANCE, Series
from hil.verdict.soundness import warns

UNCHANGED = 0.5
ON_COURSE_DEG = 1.0  # within this, an autopilot that steers may leave its order alone too


def stopped_at(
    series: Series, faults_s: Sequence[tuple[float, float]], silent_s: float
) -> float | None:
    """The start of the fault at which it stopped. It must have warned in that fault, and then
    have stayed in standby, given no order, or kept its order under a warning that outlasted the
    fault. An alarm that is sent only once does not last to the end."""
    time, warned = series.time, warns(series)
    raised_s = time[1:][warned[1:] & ~warned[:-1]]
    order = series.columns.get("motor_order", series.columns["order_deg"])
    for start_s, end_s in _joined(faults_s):
        if not np.any((raised_s >= start_s) & (raised_s <= end_s + NOTICE_S)):
            continue
        after = time >= min(end_s + NOTICE_S, time[-1] - NOTICE_S)
        is_silent = silent_s >= max(time[-1] - end_s - NOTICE_S, NOTICE_S)
        in_standby = np.all(series.columns.get("engaged", time)[after] == 0)
        is_off_course = abs(series.error[after]).max() > ON_COURSE_DEG
        is_idle = warned[after][0] and is_off_course and np.ptp(order[after]) <= UNCHANGED
        if is_silent or in_standby or is_idle:
            return start_s
    return None


def _joined(faults_s: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """Faults close together count as one, or the alarm for the next would seem to outlast one."""
    joined: list[tuple[float, float]] = []
    for start_s, end_s in sorted(faults_s):
        if joined and start_s <= joined[-1][1] + NOTICE_S + TOLERANCE:
            start_s, earlier_end_s = joined.pop()
            end_s = max(end_s, earlier_end_s)
        joined.append((start_s, end_s))
    return joined


def until(criteria: Criteria, stop_s: float) -> Criteria:
    """What can still be asked of an autopilot that stopped steering then."""
    kept: dict[str, list[Limit]] = {}
    for name, _, limit in each_limit(criteria):
        measure = MEASURES.get(name)
        is_over = limit.to_s is not None and limit.to_s <= stop_s
        of_steering = name == "recovery_s" or (measure and not measure.even_if_stopped)
        if is_over or not of_steering:
            kept.setdefault(name, []).append(limit)
        elif measure and measure.trace and (limit.from_s or 0.0) < stop_s:
            kept.setdefault(name, []).append(replace(limit, to_s=stop_s))
    return dict(kept)
