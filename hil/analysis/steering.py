"""What the rows show of a pilot that steers wrongly."""

import numpy as np

from hil.analysis.limits import Criteria
from hil.analysis.series import Series

ORDER_COLUMNS = ("motor_order", "moment_n_order_nm", "order_deg")
LARGE_ERROR_DEG = 5.0


def _orders(series: Series) -> np.ndarray:
    column = next(name for name in ORDER_COLUMNS if name in series.columns)
    return series.columns[column][..., 1:]


def never_steered(series: Series) -> np.ndarray:
    """The order never changed, although the ship was far off its set-point."""
    unmoved = np.ptp(_orders(series), axis=-1) == 0
    if not unmoved.any():
        return np.asarray(unmoved)
    return np.asarray(unmoved & (abs(series.error[..., :-1]).max(axis=-1) > LARGE_ERROR_DEG))


def idle(criteria: Criteria, series: Series, missed: bool | np.ndarray) -> np.ndarray:
    """Whether `never_steered` counts: beside a missed limit, or if the final error is judged."""
    return np.asarray((missed | bool(criteria.get("final_error_deg"))) & never_steered(series))


def hints(series: Series) -> list[str]:
    """Likely causes of a missed criterion, for one run with a rudder ordered by angle."""
    orders, wanted = series.columns["order_deg"][1:], -series.error[:-1]
    far_off = np.flatnonzero(abs(wanted) > LARGE_ERROR_DEG)
    if not len(far_off) or np.isnan(orders[0]) or never_steered(series):
        return []
    if (orders[far_off] * wanted[far_off] < 0).mean() > 0.8:
        return [
            "The pilot orders port rudder when it should turn to starboard, and the reverse. "
            "Positive is starboard here: change its sign, or set link.invert_rudder = true."
        ]
    if abs(orders).max() < np.pi / 2 and len(far_off) > len(orders) / 2:
        return [
            f"No order was larger than {abs(orders).max():.2g}. "
            "If the pilot sends radians, make it send degrees."
        ]
    return []
