"""What a criterion on the autopilot's states or alarms is timed from, and what it finds."""

import math
from typing import NamedTuple

import numpy as np

from hil.base.bridge import ALERT_PREFIX, UNKNOWN_ALERT, is_alert, is_state
from hil.record.samples import Array
from hil.verdict import alarms
from hil.verdict.limits import Limit
from hil.verdict.measures import MEASURES
from hil.verdict.series import Series


class Crossing(NamedTuple):
    at_s: float
    lasts: bool  # for as long as the criterion allows the autopilot


class Reaction(NamedTuple):
    value: float
    doubt: str = ""  # the code of why a miss would say nothing of the autopilot
    reported: bool = True


def signal_of(series: Series, name: str) -> Array | None:
    values = series.columns.get(name)
    return 0 * series.time if values is None and is_alert(name) else values


def crossing(limit: Limit, window: Series, allowed_s: float) -> Crossing | None:
    """The first time past `above` or `below` that lasts, or else the first of all."""
    trace = MEASURES[limit.when].trace if limit.when in MEASURES else None
    values = abs(trace(window)) if trace else signal_of(window, limit.when or "")
    if values is None:
        return None
    past = values <= limit.below if limit.below is not None else values >= (limit.above or 0.0)
    edges = np.flatnonzero(np.diff(past, prepend=False, append=False))
    starts_s, ends_s = window.time[edges[::2]], window.time[edges[1::2] - 1]
    lasting = starts_s[ends_s - starts_s >= allowed_s]
    if len(lasting):
        return Crossing(float(lasting[0]), True)
    return Crossing(float(starts_s[0]), False) if len(starts_s) else None


def reaction(
    name: str, limit: Limit, series: Series, window: Series, since: Crossing, heard: tuple[str, ...]
) -> Reaction:
    """`name` is one of `ALARM_MEASURES`. `heard` are the sentences of the `heard_` columns."""
    if limit.sentence:
        counts = series.columns[f"heard_{heard.index(limit.sentence) + 1}"]
        alarm = alarms.of_sentence(series.time, counts, series.columns.get("faults", 0 * counts))
    elif (values := signal_of(series, limit.signal or "")) is None or np.isnan(values).all():
        return Reaction(math.nan, reported=False)
    else:
        alarm = alarms.of_signal(series.time, values, limit.awaited_value)
    if name == "alarm_count":
        return Reaction(alarm.count(since.at_s, window.end_s))
    if name == "clear_s":
        value = alarm.clear_s(since.at_s, float(window.time[-1]), series.dt)
    else:
        value = alarm.reaction_s(window.start_s, window.end_s, since.at_s)
    if not math.isnan(value):
        return Reaction(value)
    if _may_be_unnamed(limit.signal or "", window):
        return Reaction(value, "alert-unknown")
    return Reaction(value, "" if since.lasts else "not-provoked")


def never_shown(state: str, series: Series, window: Series) -> Reaction | None:
    """Why no limit on this state has a value, if the whole trial did not show it."""
    if _may_be_unnamed(state, window) and not np.any(series.columns.get(state, 0)):
        return Reaction(math.nan, "alert-unknown")
    if is_state(state) and signal_of(series, state) is None:
        return Reaction(math.nan, reported=False)
    return None


def _may_be_unnamed(state: str, window: Series) -> bool:
    named = state.startswith(ALERT_PREFIX) and state != UNKNOWN_ALERT
    return named and bool(np.any(window.columns.get(UNKNOWN_ALERT, 0)))
