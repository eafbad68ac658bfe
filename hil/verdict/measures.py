"""The measures of a trial, from true values. NaN stands for no value."""

from collections.abc import Callable, Container
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hil.record.samples import Array
from hil.verdict import soundness
from hil.verdict.series import TOLERANCE, Series
from hil.verdict.steps import Step
from hil.verdict.turns import mode_change_steps, standby_steering, turns

REVERSAL_GRID_DEG = 0.1
LINK_COUNTS = {
    "malformed_order_count": "Orders that were no number, absurd or badly formed",
    "corrupt_taken_count": "Modbus frames with a wrong CRC that the autopilot acknowledged",
}
"""These come from the link, so they are of the whole trial, and have no rows."""


def _rms(values: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("...i,...i", values, values) / values.shape[-1]))


def _largest(values: Array) -> Array:
    return np.asarray(abs(np.maximum(values.max(axis=-1), -values.min(axis=-1))))


def _percent(flags: NDArray[np.bool_]) -> Array:
    return np.asarray(100 * (flags.sum(axis=-1, dtype=np.int32) / flags.shape[-1]))


def _per_run(value: float | Array) -> Array:
    return np.asarray(value)[..., None]


def _worst_step(figure: Callable[[Step], Array]) -> Callable[[Series], Array]:
    """One step without a value leaves the whole without one."""
    return lambda series: np.max(list(map(figure, series.steps)) or np.array([np.nan]), axis=0)


def _travel(positions: Array) -> Array:
    return np.asarray(abs(np.diff(positions)).sum(axis=-1))


def _reversals_per_min(series: Series) -> Array:
    """Counts turns in the run of grid lines that the rudder crosses, so dither adds none."""
    rudder = series.columns["rudder_deg"]
    rows = rudder.shape[-1]
    cells = np.floor(rudder / REVERSAL_GRID_DEG + 0.5).astype(np.int16).ravel()  # end to end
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
    """A motor's order is no angle, so there it is where the autopilot has driven the rudder."""
    return series.columns["rudder_deg" if "motor_order" in series.columns else "order_deg"]


def _saturated_pct(series: Series) -> Array:
    return _percent(at_limit(_wanted_angle(series)[..., 1:], series.limit_deg))


def _rate_limited_pct(series: Series) -> Array:
    return _percent(at_full_rate(series.columns["rudder_deg"], series.rate_deg_s * series.dt))


def _motor_starts_per_min(series: Series) -> Array:
    """From rest, or straight into the other direction."""
    side = np.sign(series.columns["motor_current_a"])
    starts = ((side[..., 1:] != 0) & (side[..., 1:] != side[..., :-1])).sum(axis=-1)
    return np.asarray(starts * 60 / (series.time[-1] - series.time[0]))


def _motor_duty_pct(series: Series) -> Array:
    return _percent(series.columns["motor_current_a"][..., 1:] != 0)


def _position_error(series: Series) -> Array:
    at = series.columns
    return np.hypot(at["north_m"] - at["target_north_m"], at["east_m"] - at["target_east_m"])


class Measure(NamedTuple):
    description: str
    column: str  # a trial without it lacks the measure
    of: Callable[[Series], Array]
    of_step: bool = False  # it needs a change of set-point
    error: Callable[[Series], Array] | None = None  # for a final error, what must settle
    wraps: bool = False  # that error is an angle, which changes sides at half a circle
    trace: Callable[[Series], Array] | None = None  # for a largest value, what it is of
    of_each: bool = False  # `of` gives a value for each turn or change, and the worst counts
    on_request: bool = False  # only a criterion on it has it measured
    even_if_stopped: bool = False  # it still holds for an autopilot that has stopped steering


class _Trace:
    """A value in each row, of which measures are taken: the column, unless `values` gives it."""

    def __init__(self, column: str, values: Callable[[Series], Array] | None = None) -> None:
        self._column, self._values = column, values or (lambda series: series.columns[column])

    def measure(self, reduce: Callable[[Array], Array], description: str) -> Measure:
        values = self._values
        trace = values if reduce is _largest else None
        return Measure(description, self._column, lambda s: reduce(values(s)), trace=trace)

    def final(self, name: str, error: Callable[[Series], Array] | None = None) -> Measure:
        return Measure(
            f"Largest {name} error in the last tenth",
            self._column,
            lambda series: _largest(series.last_tenth(self._values(series))),
            error=error or self._values,
        )


def _of_step(figure: Callable[[Step], Array], description: str) -> Measure:
    return Measure(description, "heading_deg", _worst_step(figure), of_step=True)


def _of_rudder(of: Callable[[Series], Array], description: str) -> Measure:
    return Measure(description, "rudder_deg", of)


def _of_turns(figure: str, description: str) -> Measure:
    def of(series: Series) -> Array:
        return np.array([getattr(turn, figure) for turn in turns(series)])

    return Measure(description, "north_m", of, of_each=True)


def _asked_for(measure: Measure, even_if_stopped: bool = False) -> Measure:
    return measure._replace(on_request=True, even_if_stopped=even_if_stopped)


def _link_count(name: str, description: str) -> Measure:
    def count(series: Series) -> Array:
        return np.array(series.link_counts.get(name, 0), dtype=float)

    return _asked_for(Measure(description, "heading_deg", count), even_if_stopped=True)


def _of_any_rudder(of: Callable[[Series], Array], description: str) -> Measure:
    """A vessel with no rudder has 0, so that one trial can serve all vessels."""
    return Measure(description, "heading_deg", lambda s: np.nan_to_num(of(s)))


def _order_excess(series: Series) -> Array:
    return np.asarray(np.maximum(_largest(_wanted_angle(series)) - series.limit_deg, 0.0))


_HEADING = _Trace("heading_deg", lambda s: s.error)
_RUDDER, _ORDER = _Trace("rudder_deg"), _Trace("rudder_deg", _wanted_angle)
_CROSS_TRACK, _POSITION = _Trace("cross_track_m"), _Trace("target_north_m", _position_error)
_DEPTH = _Trace("target_depth_m", lambda s: s.columns["depth_m"] - s.columns["target_depth_m"])
_SPEED = _Trace("target_speed_kn", lambda s: s.columns["speed_kn"] - s.columns["target_speed_kn"])

MEASURES = {
    "final_error_deg": _HEADING.final("heading", lambda s: s.error_less_waves)._replace(wraps=True),
    "overshoot_deg": _of_step(Step.overshoot, "Farthest past a new set-point"),
    "rise_s": _of_step(Step.rise, "From 10 to 90 % of a turn"),
    "settling_s": _of_step(Step.settling, "Until the heading stays within 5 % of a turn"),
    "heading_rms_deg": _HEADING.measure(_rms, "Heading error, root mean square"),
    "heading_max_deg": _HEADING.measure(_largest, "Largest heading error"),
    "order_max_deg": _ORDER.measure(_largest, "Largest rudder order, before clipping"),
    "rudder_rms_deg": _RUDDER.measure(_rms, "Rudder angle, root mean square"),
    "rudder_travel_deg": _RUDDER.measure(_travel, "All the rudder's movement, added up"),
    "reversals_per_min": _of_rudder(_reversals_per_min, "Changes in the rudder's direction"),
    "saturated_pct": _of_rudder(_saturated_pct, "Time with the rudder ordered to its limit"),
    "rate_limited_pct": _of_rudder(_rate_limited_pct, "Time with the gear at its full rate"),
    "motor_starts_per_min": Measure(
        "Starts of the motor, from rest or into reverse", "motor_current_a", _motor_starts_per_min
    ),
    "motor_duty_pct": Measure(
        "Time with the motor switched on", "motor_current_a", _motor_duty_pct
    ),
    "cross_track_rms_m": _CROSS_TRACK.measure(_rms, "Distance from the route, root mean square"),
    "cross_track_max_m": _CROSS_TRACK.measure(_largest, "Largest distance from the route"),
    "final_position_error_m": _POSITION.final("position"),
    "position_rms_m": _POSITION.measure(_rms, "Position error, root mean square"),
    "position_max_m": _POSITION.measure(_largest, "Largest position error"),
    "final_depth_error_m": _DEPTH.final("depth"),
    "depth_rms_m": _DEPTH.measure(_rms, "Depth error, root mean square"),
    "final_speed_error_kn": _SPEED.final("speed"),
    "roll_max_deg": _Trace("roll_deg").measure(_largest, "Largest heel"),
    "turn_rate_deg_min": _of_turns("rate_deg_min", "Rate of turn, in the middle of a turn"),
    "turn_radius_m": _of_turns("radius_m", "Radius over the ground, in the middle of a turn"),
    "mode_change_step_deg": Measure(
        "Step in the rudder order at a change of mode",
        "rudder_deg",
        lambda series: np.array(mode_change_steps(series, _wanted_angle(series))),
        of_each=True,
    ),
    "standby_steering_deg": Measure(
        "How far the autopilot went on steering in standby",
        "by_hand",
        lambda series: np.array(standby_steering(series)),
        of_each=True,
    ),
    "wrong_way_deg": _asked_for(_of_step(Step.wrong_way, "Farthest away from a new set-point")),
    "late_overshoot_deg": _asked_for(
        _of_step(Step.late_overshoot, "Overshoot after twice the time to reach the set-point")
    ),
    "recovery_overshoot_deg": _asked_for(
        Measure(
            "Farthest past the set-point, or away from it, as the ship comes back",
            "heading_deg",
            soundness.recovery_overshoot,
        )
    ),
    "final_rudder_rate_deg_s": _asked_for(
        _of_any_rudder(soundness.final_rudder_rate, "Mean speed of the rudder in the last tenth")
    ),
    "order_excess_deg": _asked_for(
        _of_any_rudder(_order_excess, "Farthest that an order is past the gear's limit"), True
    ),
    "blind_turn_deg": _asked_for(
        _of_any_rudder(soundness.blind_turn, "Steered off course with no heading, and no alarm"),
        True,
    ),
    **{name: _link_count(name, about) for name, about in LINK_COUNTS.items()},
    "twin_difference_deg": _asked_for(
        _Trace("twin_heading_deg", soundness.twin_difference).measure(
            _largest, "Largest difference from the twin run's heading"
        )
    ),
    "twin_order_difference_deg": _asked_for(
        _Trace("twin_heading_deg", soundness.twin_order_difference).measure(
            _largest, "Largest difference from the twin run's orders"
        )
    ),
}
STEP_MEASURES = tuple(name for name, each in MEASURES.items() if each.of_step)
TARGET_ERRORS = {name: each.error for name, each in MEASURES.items() if each.error}
"""For each final error, the distance from its target that the autopilot answers for."""


def has_measure(series: Series, name: str) -> bool:
    column = series.columns.get(MEASURES[name].column)
    return column is not None and not np.isnan(column[..., :1]).any()


def measure(series: Series, name: str, least: bool = False) -> Array:
    if len(series.time) < 2 or not has_measure(series, name):
        return np.array(np.nan)
    values = MEASURES[name].of(series)
    if MEASURES[name].of_each:
        return np.array((np.min if least else np.max)(values) if len(values) else np.nan)
    return values


def measure_all(series: Series, judged: Container[str] = ()) -> dict[str, Array]:
    """Those that the trial has. Turns and changes of mode need an operator, or a criterion."""
    return {
        name: measure(series, name)
        for name, each in MEASURES.items()
        if has_measure(series, name)
        and (name in judged or not each.on_request)
        and (not each.of_each or name in judged or "by_hand" in series.columns)
    }


def as_number(value: float | Array) -> float | None:
    """One run's value, as it is stored."""
    return round(float(value), 6) if np.isfinite(value) else None
