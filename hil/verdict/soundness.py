"""Measures that any sound autopilot keeps small, whatever its law. Each is of one run."""

import numpy as np

from hil.base.bridge import NOTICE_S
from hil.record.samples import Array
from hil.verdict.series import Flags, Series, short_way_deg

CENTRED_DEG = 5.0  # midships, with the trim that the autopilot has learnt
DRIVING_DEG = 2.0  # a trim works against the weather, and does not turn the ship
HELD_DEG = 2.0
NEARLY_AT_REST = 0.1  # of the highest rate of turn
NEAR_DEG, SWING_SHARE = 20.0, 0.25
TWIN_SLACK_S = 1.0
_HEADING_LOST = ("fault_heading_off", "fault_heading_invalid")


def warns(series: Series) -> Flags:
    """The autopilot has an alarm, or says that it is not steering."""
    alarm, engaged = (series.columns.get(name, np.nan) for name in ("alarm", "engaged"))
    return np.asarray((alarm + 0 * series.time > 0) | (engaged + 0 * series.time == 0))


def steers(series: Series) -> Flags:
    """It does not warn, and has not simply centred the rudder."""
    order = series.columns["order_deg"]
    is_centred = np.ptp(order) == 0 and abs(order[0]) <= CENTRED_DEG
    return np.asarray(~warns(series) & (not is_centred))


def run_starts(flags: Flags) -> np.ndarray:
    """For each row, where the latest run of true flags began."""
    begins = flags & ~np.append(False, flags[:-1])
    return np.maximum.accumulate(np.where(begins, np.arange(len(flags)), 0))


def blind_turn(series: Series) -> Array:
    """A ship that is turned by dead reckoning closes on its set-point, and one that coasts has its
    rudder centred. Neither counts, nor does a rudder that is held under an alarm."""
    at, time = series.columns, series.time
    blind = np.asarray(np.any([at.get(name, 0 * time) for name in _HEADING_LOST], axis=0))
    noticed = blind & (time - time[run_starts(blind)] >= NOTICE_S)
    rudder, rate = at["rudder_deg"], at["yaw_rate_deg_s"]
    order = np.where(np.isnan(at["order_deg"]), rudder, at["order_deg"])
    warned = warns(series) & noticed  # an alarm may still stand from an earlier fault
    settled = np.minimum(run_starts(warned) + round(1 / series.dt), len(time) - 1)
    held = warned & (abs(order - order[settled]) <= HELD_DEG)
    driven = (np.minimum(abs(order), abs(rudder)) > DRIVING_DEG) & (order * rate > 0)
    away = series.error * rate > 0
    return np.asarray(abs(rate[noticed & driven & away & ~held]).sum() * series.dt)


def recovery_overshoot(series: Series) -> Array:
    """A ship that is already turning as the window begins cannot be stopped at once, so it counts
    from when the ship is first nearly at rest. One that comes from far off may swing farther."""
    setpoint = np.unwrap(series.columns["setpoint_deg"], period=360)
    heading = np.unwrap(setpoint + series.error_less_waves, period=360)
    rate = abs(np.diff(heading))
    first = int((rate <= max(NEARLY_AT_REST * rate.max(), 0.02 * series.dt)).argmax())
    heading, setpoint = heading[first:], setpoint[first:]
    # From about half a circle off, either way round is right.
    row = -1 if abs(short_way_deg(heading[0] - setpoint[0])) > 150 else 0
    heading = heading - 360 * np.rint((heading[row] - setpoint[row]) / 360)
    span = np.append(setpoint, heading[0])
    beyond = max(heading.max() - span.max(), span.min() - heading.min())
    return np.asarray(max(beyond - SWING_SHARE * max(np.ptp(span) - NEAR_DEG, 0.0), 0.0))


def final_rudder_rate(series: Series) -> Array:
    moves = abs(np.diff(series.columns["rudder_deg"], prepend=np.nan))
    return np.asarray(series.last_tenth(moves).mean() / series.dt)


def twin_difference(series: Series) -> Array:
    """In each row. It is 0 past the end of a twin that was cut short."""
    at = series.columns
    return np.nan_to_num(short_way_deg(at["heading_deg"] - at["twin_heading_deg"]))


def twin_order_difference(series: Series) -> Array:
    """How far each run's order is from any that the other gave at about that time."""
    from scipy.ndimage import maximum_filter1d, minimum_filter1d

    columns = [series.columns[name] for name in ("order_deg", "twin_order_deg")]
    known = ~np.isnan(columns).any(axis=0)
    first, second = (np.clip(c * known, -series.limit_deg, series.limit_deg) for c in columns)
    first, second, rows = *np.nan_to_num([first, second]), 2 * round(TWIN_SLACK_S / series.dt) + 1
    beyond = [
        np.maximum(one - maximum_filter1d(other, rows), minimum_filter1d(other, rows) - one)
        for one, other in ((first, second), (second, first))
    ]
    return np.asarray(np.max(beyond, axis=0).clip(0))
