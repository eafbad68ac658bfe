"""What the rows show of an autopilot that steers wrongly."""

import numpy as np

from hil.record.samples import Array
from hil.verdict.limits import Criteria
from hil.verdict.measures import measure
from hil.verdict.series import Series, short_way_deg

ORDER_COLUMNS = ("motor_order", "moment_n_order_nm", "order_deg")
LARGE_ERROR_DEG = 5.0
LARGE_DRIFT_M = 0.5
MIN_GAIN = 0.05  # of rudder for each degree of turn; radians for degrees give less


def never_steered(series: Series) -> np.ndarray:
    """Turns that end near the first heading, and calm water, could let such an autopilot pass."""
    column = next(name for name in ORDER_COLUMNS if name in series.columns)
    effort = np.ptp(series.columns[column][..., 1:], axis=-1)
    if effort.min() > MIN_GAIN * 180:
        return np.zeros(effort.shape, dtype=bool)

    def farthest(name: str) -> Array:
        first = np.asarray(series.first_setpoint_deg)[..., None]
        return np.asarray(abs(short_way_deg(series.columns[name][..., :-1] - first)).max(axis=-1))

    asked = farthest("setpoint_deg")
    frozen = (effort == 0) & (abs(series.error[..., :-1]).max(axis=-1) > LARGE_ERROR_DEG)
    least = MIN_GAIN * asked if column == "order_deg" else 0.0
    feeble = (effort <= least) & (farthest("heading_deg") < asked / 2) & (asked > 1)
    return np.asarray(frozen | (feeble & series.stepped))


def _never_pushed(series: Series) -> bool:
    """On station: the forces never changed, although the vessel left its place."""
    forces = [series.columns.get(f"force_{axis}_order_n") for axis in "xy"]
    if any(force is None or np.ptp(force[1:]) for force in forces):
        return False
    return bool(measure(series, "position_max_m") > LARGE_DRIFT_M)


def idle(criteria: Criteria, series: Series, missed: bool | np.ndarray) -> np.ndarray:
    """Whether `never_steered` counts: beside a missed limit, or if the final error is judged."""
    adrift = bool(criteria.get("final_position_error_m")) and _never_pushed(series)
    judged = missed | bool(criteria.get("final_error_deg"))
    return np.asarray((judged & never_steered(series)) | adrift)


def looks_reversed(series: Series) -> bool:
    """For one run. One that hangs also ends up wrong, so it must be wrong from the start."""
    orders, wanted = _when_far_off(series)
    if not series.stepped and abs(wanted).max(initial=0) <= 90:
        return False  # one with no track control is off too, but never by so much
    wrong = (orders * wanted < 0)[orders != 0]
    return len(wrong) > 0 and wrong.mean() > 0.8 and wrong[:10].mean() > 0.8


def looks_like_radians(series: Series) -> bool:
    orders, wanted = _when_far_off(series)
    largest = abs(orders).max(initial=0)
    return bool(0 < largest < np.pi / 2 and largest < 2 * MIN_GAIN * abs(wanted).max())


def still_turning(series: Series) -> bool:
    """The ship has not yet passed its last set-point, and is closing on it."""
    error = series.error[series.step_rows[-1] :] if series.step_rows else series.error[:0]
    tail = abs(series.last_tenth(series.error))
    return len(error) > 0 and bool((error * error[0] > 0).all() and tail[-1] < 0.9 * tail[0])


def _when_far_off(series: Series) -> tuple[Array, Array]:
    """The rudder orders, and the turn that was wanted, while the ship was far off course."""
    orders, wanted = series.columns["order_deg"][1:], -series.error[:-1]
    far_off = (abs(wanted) > LARGE_ERROR_DEG) & ~np.isnan(orders)
    if "by_hand" in series.columns:  # from then on, the autopilot may have another set-point
        far_off &= series.columns["by_hand"][1:].cumsum() == 0
    return orders[far_off], wanted[far_off]
