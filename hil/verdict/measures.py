"""The measures of a trial, from true values. NaN stands for no value."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hil.record.samples import Array
from hil.verdict.series import TOLERANCE, Series
from hil.verdict.steps import Step, worst_step

REVERSAL_GRID_DEG = 0.1
STEP_MEASURES = ("overshoot_deg", "rise_s", "settling_s")


def _rms(values: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("...i,...i", values, values) / values.shape[-1]))


def _largest(values: Array) -> Array:
    return np.asarray(abs(np.maximum(values.max(axis=-1), -values.min(axis=-1))))


def _percent(flags: NDArray[np.bool_]) -> Array:
    return np.asarray(100 * (flags.sum(axis=-1, dtype=np.int32) / flags.shape[-1]))


def _per_run(value: float | Array) -> Array:
    return np.asarray(value)[..., None]


def _travel(positions: Array) -> Array:
    return np.asarray(abs(np.diff(positions)).sum(axis=-1))


def _reversals_per_min(series: Series) -> Array:
    """Counts turns in the run of grid lines that the rudder crosses, so dither adds none."""
    rudder = series.columns["rudder_deg"]
    rows = rudder.shape[-1]
    cells = np.floor(rudder / REVERSAL_GRID_DEG + 0.5).ravel()  # the runs, end to end
    crossed = cells[1:] != cells[:-1]
    crossed[rows - 1 :: rows] = False
    at = np.flatnonzero(crossed)
    run, line = at // rows, cells[at + 1] + (cells[at + 1] < cells[at])
    moved = (line[1:] != line[:-1]) & (run[1:] == run[:-1])
    run, side = run[1:][moved], (line[1:] > line[:-1])[moved]
    turns = (side[1:] != side[:-1]) & (run[1:] == run[:-1])
    counts = np.bincount(run[1:][turns], minlength=len(cells) // rows).reshape(rudder.shape[:-1])
    return np.asarray(counts * 60 / (series.time[-1] - series.time[0]))


def at_limit(wanted: Array, limit: float | Array) -> NDArray[np.bool_]:
    return np.asarray(abs(wanted) >= _per_run(limit) - 1e-3)  # as rounded on the wire


def at_full_rate(positions: Array, full_move: float | Array) -> NDArray[np.bool_]:
    """For each move from one row to the next. A gear with no rate limit never is."""
    full = _per_run(full_move)
    least = np.where(full > 0, full * 0.9999 - TOLERANCE, np.inf)
    return np.asarray(abs(np.diff(positions)) >= least)


def _wanted_angle(series: Series) -> Array:
    """A motor's order is no angle, so there it is where the pilot has driven the rudder."""
    return series.columns["rudder_deg" if "motor_order" in series.columns else "order_deg"]


def _saturated_pct(series: Series) -> Array:
    wanted = _wanted_angle(series)
    return _percent(at_limit(wanted[..., 1:], series.limit_deg))


def _rate_limited_pct(series: Series) -> Array:
    limited = at_full_rate(series.columns["rudder_deg"], series.rate_deg_s * series.dt)
    return _percent(limited)


def _position_error(series: Series) -> Array:
    at = series.columns
    return np.hypot(at["north_m"] - at["target_north_m"], at["east_m"] - at["target_east_m"])


def _depth_error(series: Series) -> Array:
    return series.columns["depth_m"] - series.columns["target_depth_m"]


def _speed_error(series: Series) -> Array:
    return series.columns["speed_kn"] - series.columns["target_speed_kn"]


TARGET_ERRORS: dict[str, Callable[[Series], Array]] = {
    "final_error_deg": lambda series: series.error_less_waves,
    "final_position_error_m": _position_error,
    "final_depth_error_m": _depth_error,
    "final_speed_error_kn": _speed_error,
}
"""For each final error, the distance from its target that the autopilot answers for."""


class Measure(NamedTuple):
    column: str  # a trial without it lacks the measure
    of: Callable[[Series], Array]


def _of_column(column: str, reduce: Callable[[Array], Array]) -> Measure:
    return Measure(column, lambda series: reduce(series.columns[column]))


MEASURES = {
    "final_error_deg": Measure("heading_deg", lambda s: _largest(s.last_tenth(s.error))),
    "overshoot_deg": Measure("heading_deg", worst_step(Step.overshoot)),
    "rise_s": Measure("heading_deg", worst_step(Step.rise)),
    "settling_s": Measure("heading_deg", worst_step(Step.settling)),
    "heading_rms_deg": Measure("heading_deg", lambda s: _rms(s.error)),
    "heading_max_deg": Measure("heading_deg", lambda s: _largest(s.error)),
    "order_max_deg": Measure("rudder_deg", lambda s: _largest(_wanted_angle(s))),
    "rudder_rms_deg": _of_column("rudder_deg", _rms),
    "rudder_travel_deg": _of_column("rudder_deg", _travel),
    "reversals_per_min": Measure("rudder_deg", _reversals_per_min),
    "saturated_pct": Measure("rudder_deg", _saturated_pct),
    "rate_limited_pct": Measure("rudder_deg", _rate_limited_pct),
    "cross_track_rms_m": _of_column("cross_track_m", _rms),
    "cross_track_max_m": _of_column("cross_track_m", _largest),
    "final_position_error_m": Measure(
        "target_north_m", lambda s: _largest(s.last_tenth(_position_error(s)))
    ),
    "position_rms_m": Measure("target_north_m", lambda s: _rms(_position_error(s))),
    "position_max_m": Measure("target_north_m", lambda s: _largest(_position_error(s))),
    "final_depth_error_m": Measure(
        "target_depth_m", lambda s: _largest(s.last_tenth(_depth_error(s)))
    ),
    "depth_rms_m": Measure("target_depth_m", lambda s: _rms(_depth_error(s))),
    "final_speed_error_kn": Measure(
        "target_speed_kn", lambda s: _largest(s.last_tenth(_speed_error(s)))
    ),
    "roll_max_deg": _of_column("roll_deg", _largest),
}


def has_measure(series: Series, name: str) -> bool:
    column = series.columns.get(MEASURES[name].column)
    return column is not None and not np.isnan(column[..., :1]).any()


def measure(series: Series, name: str) -> Array:
    if len(series.time) < 2 or not has_measure(series, name):
        return np.array(np.nan)
    return MEASURES[name].of(series)


def measure_all(series: Series) -> dict[str, Array]:
    """Those that the trial has."""
    return {name: measure(series, name) for name in MEASURES if has_measure(series, name)}


def as_number(value: float | Array) -> float | None:
    """One run's value, as it is stored."""
    return round(float(value), 6) if np.isfinite(value) else None
