"""A plot for a criterion: the quantity that it judges, its limit, and its window."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec
import numpy as np

from hil.record.folder import Result
from hil.record.samples import Array
from hil.record.summary import Check
from hil.report.criteria import nearest_to_limit, result_of
from hil.report.measure_descriptions import axis_title, title_of, unit_of
from hil.report.plots import VERDICT_COLOURS, Figure, Line, Style
from hil.report.plots_stacked import Panel, Span, stacked
from hil.report.trial_events import event_marks, fault_spans
from hil.verdict.criteria import RECOVERY_BAND_DEG
from hil.verdict.limits import ALARM_MEASURES, Criteria, Limit, awaited_sentences, each_limit
from hil.verdict.measures import LINK_COUNTS, MEASURES, STEP_MEASURES, has_measure
from hil.verdict.reactions import crossing, signal_of
from hil.verdict.series import Series
from hil.verdict.steps import SETTLING_BAND

MAX_PLOTS = 6
ZOOM = 2.5  # the y axis of an error reaches this many times the limit or the value

Segment = tuple[float, float, float, float]  # from x, to x, from y, to y


class CriterionPlot(NamedTuple):
    check: Check
    figures: list[Figure]


class _Quantity(NamedTuple):
    key: str  # it gives the title and the unit
    of: Callable[[Series], Array] | None


def _column(name: str) -> _Quantity:
    return _Quantity(name, lambda series: series.columns[name])


_HEADING_ERROR = _Quantity("heading_error_deg", lambda series: series.error)
_ORDER = _Quantity("rudder_order_deg", MEASURES["order_max_deg"].trace)
_BY_COLUMN = {
    "heading_deg": _HEADING_ERROR,
    "target_north_m": _Quantity("position_error_m", MEASURES["position_max_m"].trace),
    "target_depth_m": _Quantity("depth_error_m", MEASURES["final_depth_error_m"].error),
    "target_speed_kn": _Quantity("speed_error_kn", MEASURES["final_speed_error_kn"].error),
}
_BY_MEASURE = {
    **dict.fromkeys(("order_max_deg", "order_excess_deg", "saturated_pct"), _ORDER),
    **dict.fromkeys(("mode_change_step_deg", "standby_steering_deg"), _ORDER),
    **{
        name: _Quantity("difference_deg", MEASURES[name].trace)
        for name in ("twin_difference_deg", "twin_order_difference_deg")
    },
    "final_rudder_rate_deg_s": _column("rudder_deg"),
    "turn_rate_deg_min": _Quantity(
        "turn_rate_deg_min", lambda series: 60 * abs(series.columns["yaw_rate_deg_s"])
    ),
    "turn_radius_m": _column("yaw_rate_deg_s"),
    **dict.fromkeys(LINK_COUNTS, _Quantity("", None)),
}


def criterion_plots(result: Result) -> list[CriterionPlot]:
    """Of what failed the trial, or else of the limit that a passed trial came nearest to."""
    if result.verdict == "INVALID" or result.ending.kind != "completed" or not result.criteria:
        return []
    checks = [check for check in result.criteria if result_of(check, result) != "met"]
    if result.passed:
        checks = [nearest_to_limit(result.criteria)]
    marks, faults = event_marks(result), fault_spans(result.samples)
    panels = ((check, _CriterionPanel(result, check).panel()) for check in checks[:MAX_PLOTS])
    return [
        CriterionPlot(check, stacked([panel], marks=marks, spans=faults))
        for check, panel in panels
        if panel
    ]


class _CriterionPanel:
    def __init__(self, result: Result, check: Check) -> None:
        config, rows = result.config, result.samples
        self._check, self._key, self._measure = check, check.measure, MEASURES.get(check.measure)
        self._criteria = msgspec.convert(config.get("criteria", {}), Criteria)
        self._limit = _limit_of(check, self._criteria)
        self._series = Series(
            rows,
            first_setpoint_deg=config["ship"]["heading_deg"],
            limit_deg=config.get("rudder", {}).get("limit_deg", np.inf),
            rate_deg_s=0.0,  # no plot needs it
            end_s=float(rows["t_s"][-1]),
            stepped=not config.get("route"),
        )
        self._window = self._series.window(check.from_s, check.to_s)
        self._start_s = self._judged_from_s()

    def panel(self) -> Panel | None:
        key, values = self._quantity()
        if values is None or not np.isfinite(values).any() or len(self._window.time) < 2:
            return None
        is_state = not self._measure and self._key != "recovery_s"
        return Panel(
            "Value" if is_state and not unit_of(key) else axis_title(key),
            [
                Line(title_of(key), self._series.time, values, steps=is_state),
                *_segments("Band to reach", self._target_band(), "reference"),
                *_segments("Limit", self._limit_at(values)),
                *self._worst_point(values),
            ],
            spans=[Span("Judged window", [(self._start_s, self._window.end_s)], "window")],
            y_range=self._zoom(values),
            height=200,
        )

    def _quantity(self) -> tuple[str, Array | None]:
        series, limit = self._series, self._limit
        if self._key == "recovery_s":
            return _HEADING_ERROR.key, series.error
        if limit.sentence:
            number = awaited_sentences(self._criteria).index(limit.sentence) + 1
            return "times_heard", series.columns.get(f"heard_{number}")
        if not self._measure:
            return limit.signal or self._key, signal_of(series, limit.signal or self._key)
        if not has_measure(series, self._key):
            return self._key, None
        if self._key == "rudder_travel_deg":
            moves = abs(np.diff(series.columns["rudder_deg"], prepend=np.nan))
            return self._key, np.nancumsum(moves * (series.time > self._start_s))
        column = self._measure.column
        key, of = _BY_MEASURE.get(self._key) or _BY_COLUMN.get(column) or _column(column)
        return key, of(series) if of else None

    def _judged_from_s(self) -> float:
        start_s, end_s = self._window.start_s, self._window.end_s
        if self._limit.when and self._window.whole:
            allowed_s = (self._limit.max or 0.0) * (self._key in ("reaction_s", "clear_s"))
            since = crossing(self._limit, self._window, allowed_s)
            start_s = since.at_s if since else start_s
        return end_s - (end_s - start_s) / 10 if self._key.startswith("final_") else start_s

    @property
    def _is_peak(self) -> bool:
        return bool(self._measure and (self._measure.trace or self._measure.error))

    def _limit_at(self, values: Array) -> list[Segment]:
        """Level for a limit on the quantity, and upright for one on a time. A share, a rate or
        a count has no place on either axis."""
        key, limit = self._key, self._check.limit
        low, high = self._zoom(values) or (
            np.nanmin(values, initial=0),
            np.nanmax(values, initial=1),
        )
        if key in ("rise_s", "settling_s"):
            return [(at + limit, at + limit, low, high) for at in self._step_starts_s()]
        if key in ("recovery_s", "reaction_s", "clear_s"):
            return [(self._start_s + limit, self._start_s + limit, low, high)]
        if key == "wrong_way_deg":
            return self._by_step(lambda error, _: [error + np.copysign(limit, error)])
        if key in STEP_MEASURES:
            return self._by_step(lambda error, _: [-np.copysign(limit, error)])
        if key == "order_excess_deg":
            return self._levels(_both_sides(float(self._series.limit_deg) + limit))
        if self._is_peak or "_rms_" in key:
            return self._levels([limit] if "position" in key else _both_sides(limit))
        if key in ("rudder_travel_deg", "turn_rate_deg_min", "recovery_overshoot_deg"):
            return self._levels(_both_sides(limit) if "overshoot" in key else [limit])
        return [] if self._measure or key in ALARM_MEASURES else self._levels([limit])

    def _target_band(self) -> list[Segment]:
        """What the heading error must reach, where the limit is on the time that it takes."""
        if self._key == "recovery_s":
            return self._levels(_both_sides(self._limit.band_deg or RECOVERY_BAND_DEG))
        share = {"settling_s": SETTLING_BAND, "rise_s": 0.1}.get(self._key)
        return self._by_step(lambda _, size: _both_sides(share * size)) if share else []

    def _levels(self, levels: Iterable[float]) -> list[Segment]:
        return [(self._start_s, self._window.end_s, level, level) for level in levels]

    def _by_step(self, levels: Callable[[float, float], list[float]]) -> list[Segment]:
        """`levels` takes the heading error as a step begins, and the step's size."""
        window = self._window
        return [
            (window.time[rows.start], window.time[rows.stop - 1], level, level)
            for rows, step in zip(window.step_stretches, window.steps, strict=True)
            for level in levels(window.error[rows.start], step.size.item())
        ]

    def _step_starts_s(self) -> list[float]:
        """A rise is timed from a tenth of the turn."""
        window, share = self._window, 0.9 if self._key == "rise_s" else np.inf
        return [
            window.time[rows][(step.past >= -share * step.size).argmax()]
            for rows, step in zip(window.step_stretches, window.steps, strict=True)
        ]

    def _worst_point(self, values: Array) -> list[Line]:
        time, value = self._series.time, self._check.value
        if not self._is_peak or value is None:
            return []
        judged = (time >= self._start_s - 1e-6) & (time <= self._window.end_s)
        row = [np.nanargmin(np.where(judged, abs(abs(values) - value), np.inf))]
        colour = VERDICT_COLOURS["PASS" if self._check.met else "FAIL"]
        look = {"marker": {"color": colour, "symbol": "circle", "size": 8}, "cliponaxis": False}
        return [Line("Worst", time[row], values[row], "points", extra=look)]

    def _zoom(self, values: Array) -> tuple[float, float] | None:
        """A turn of 20° would hide a miss of 0.1°."""
        if not (self._is_peak or self._key.endswith("overshoot_deg")):
            return None
        reach = ZOOM * max(abs(self._check.limit), self._check.value or 0.0)
        if not 0 < reach < np.nanmax(abs(values)):
            return None
        return (0.0 if "position" in self._key else -reach), reach


def _limit_of(check: Check, criteria: Criteria) -> Limit:
    alike = (
        limit
        for key, _, limit in each_limit(criteria)
        if (key, limit.from_s, limit.subject) == (check.measure, check.from_s, check.subject)
    )
    return next(alike, Limit())


def _both_sides(level: float) -> list[float]:
    return [-level, level]


def _segments(name: str, segments: list[Segment], style: Style = "limit") -> list[Line]:
    x = [value for x0, x1, _, _ in segments for value in (x0, x1, np.nan)]
    y = [value for _, _, y0, y1 in segments for value in (y0, y1, np.nan)]
    return [Line(name, x, y, style, extra={"hoverinfo": "skip"})] if segments else []
