"""A trial's plots against time, for whatever columns it has."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from hil.base.state import AZIMUTHS, TARGETS, THRUSTERS
from hil.record.samples import Samples
from hil.report.measure_descriptions import axis_title, title_of, unit_of
from hil.report.plots import COLOURS, DASHES, Line, Style
from hil.report.plots_data import stretches
from hil.report.plots_stacked import Panel, Span
from hil.report.trial_states import has_bands, is_listed_as_event, states_panel
from hil.report.trial_timing import timing_panel
from hil.sim.events import FAULTS
from hil.verdict.limits import Criteria, awaited_sentences
from hil.verdict.measures import at_full_rate, at_limit
from hil.verdict.series import short_way_deg

SHORT_PX, TALL_PX = 150, 230
MAX_PANEL_LINES = len(COLOURS)
_FAULTS = "|".join(FAULTS).replace("-", "_")
_SHOWN_ELSEWHERE = re.compile(
    rf"t_s|lat_deg|lon_deg|faults|fault_\w+_({_FAULTS})|(sensed_)?(north|east)2?_m"
    "|late_us|reply_us|frame_late_us|write_us|lead_us"
    "|twin_order_deg|sensed_rudder_deg"  # left over only on a vessel with no rudder
    "|to_wheel_over_s"  # it is there for criteria
)
# Columns that share a panel. One that never changes is left out, since the set-up gives it.
_GROUPS = {
    "Current (A)": ("motor_current_a",),
    "Cross-track (m)": ("cross_track_m",),
    "To go (m)": ("to_go_m",),
    "Attitude (°)": ("roll_deg", "pitch_deg"),
    "Rate (°/s)": ("roll_rate_deg_s", "pitch_rate_deg_s"),
    "Speed (kn)": ("speed_kn", "sensed_speed_kn"),
    "Velocity (m/s)": ("surge_m_s", "sway_m_s", "heave_m_s"),
    "Wave yaw (°)": ("wave_yaw_deg",),
    "Waves (m)": ("wave_elevation_m",),
    "Wind (kn)": ("wind_kn",),
    "Helm (°)": ("weather_helm_deg",),
    "Probe (°)": ("probe_deg", "push_deg"),
}
_THROUGH_THE_WATER = ("speed_kn", "surge_m_s", "sway_m_s", "heave_m_s")


def panels(rows: Samples, config: Mapping[str, Any]) -> list[Panel]:
    return [panel for panel in _History(rows, config).panels() if panel.lines]


def _legend(column: str) -> str:
    return title_of(column) + " through the water" * (column in _THROUGH_THE_WATER)


class _History:
    """Each column is taken once, so what is left at the end is what has no panel of its own."""

    def __init__(self, rows: Samples, config: Mapping[str, Any]) -> None:
        self._rows, self._config, self._time = rows, config, rows["t_s"]
        self._left = {name: column for name, column in rows.items() if np.isfinite(column).any()}

    def panels(self) -> Iterator[Panel]:
        yield self._heading()
        yield self._actuator("rudder", "deg", "order_deg")
        yield Panel("Motor order", self._take("motor_order", "Order", steps=True), height=SHORT_PX)
        yield self._states()
        yield self._heading_error()
        yield self._position_error()
        yield from self._targets()
        for column in list(self._left):
            if channel := re.fullmatch(r"(\w+)_order_(deg|n|nm|pct)", column):
                yield self._actuator(channel[1], channel[2], column)
        thrusts = [self._take(f"{name}_n", title_of(name)) for name in THRUSTERS.values()]
        lines = [line for each in thrusts for line in each]
        for first in range(0, len(lines), MAX_PANEL_LINES):
            yield Panel("Thrust (N)", lines[first : first + MAX_PANEL_LINES])
        yield Panel(
            "Yaw rate (°/s)", self._measured("yaw_rate_deg_s"), min_range=0.1, height=SHORT_PX
        )
        for title, columns in _GROUPS.items():
            lines = [line for column in columns for line in self._take(column, _legend(column))]
            yield Panel(title, [line for line in lines if np.ptp(line.y)], height=SHORT_PX)
        yield self._heard()
        yield from self._other_columns()
        if self._config["loop"]["clock"] == "realtime":  # else the wall means nothing to the ship
            yield timing_panel(self._rows)

    def _heading(self) -> Panel:
        lines = self._measured("heading_deg")
        lines += self._twin("heading_deg")
        lines += self._take("sensed_heading2_deg", "Second compass")
        lines += self._take("setpoint_deg", "Set-point", "reference", steps=True)
        sent = self._take("sensed_setpoint_deg", "Set-point as sent", "faint", steps=True)
        lines += [replace(line, extra={"line": {"dash": "5px,3px"}}) for line in sent]
        return Panel("Heading (°)", lines, compass=True, min_range=2, height=TALL_PX)

    def _heading_error(self) -> Panel:
        error = short_way_deg(self._rows["heading_deg"] - self._rows["setpoint_deg"])
        error[1:][abs(np.diff(error)) > 270] = np.nan  # no line across, from 180° to −180°
        line = Line("Heading less set-point", self._time, error)
        return Panel("Error (°)", [line], min_range=1, height=SHORT_PX)

    def _position_error(self) -> Panel:
        rows, lines = self._rows, []
        if "target_north_m" in rows:
            north, east = (rows[axis] - rows[f"target_{axis}"] for axis in ("north_m", "east_m"))
            lines.append(Line("Distance from the target", self._time, np.hypot(north, east)))
        return Panel("Distance (m)", lines, min_range=0.1, height=SHORT_PX)

    def _targets(self) -> Iterator[Panel]:
        for logged in (each.column for kind in TARGETS.values() for each in kind.logged):
            column = logged.removeprefix("target_")
            target = self._take(logged, "Target", "reference", steps=True)
            if target or column == "depth_m":
                lines = self._measured(column) + target
                yield Panel(axis_title(column), lines, downward=column == "depth_m")

    def _actuator(self, name: str, unit: str, order_column: str) -> Panel:
        column, gear = f"{name}_{unit}", self._gear(name)
        title = axis_title(column)
        if column not in self._left:
            return Panel(title, [])
        positions = self._left[column]
        wanted = self._left.get(order_column, positions)
        limit, rate = gear.get(f"limit_{unit}", np.inf), gear.get(f"rate_{unit}_s", 0.0)
        saturated = stretches(self._time, at_limit(wanted, limit))
        full_move = rate / self._config["loop"]["rate_hz"]
        rate_limited = stretches(self._time, at_full_rate(positions, full_move))
        spans = [
            Span("At full rate", rate_limited, "strip"),
            Span("Saturated", saturated, "saturation"),
        ]
        reach = np.nanmax(abs(positions))
        return Panel(
            title,
            self._measured(column)
            + self._twin(column)
            + self._take(order_column, "Order", "order", steps=True),
            levels=(-limit, limit) if reach > limit / 2 else (),
            spans=[span for span in spans if span.stretches],
            min_range=1,
            compass=name in AZIMUTHS.values(),
            height=TALL_PX if name == "rudder" else Panel.height,
        )

    def _states(self) -> Panel:
        own = self._config.get("link", {}).get("states", ())
        for column in [name for name in self._left if is_listed_as_event(name, self._rows)]:
            del self._left[column]
        names = [name for name, values in self._left.items() if has_bands(name, values, own)]
        return states_panel(self._time, {name: self._left.pop(name) for name in names})

    def _gear(self, channel: str) -> Mapping[str, Any]:
        for thruster in self._config.get("thruster", ()):
            if THRUSTERS.get(thruster.get("number")) == channel:
                return {**thruster, "limit_pct": 100.0}
        return self._config.get(channel) or {}

    def _heard(self) -> Panel:
        criteria = msgspec.convert(self._config.get("criteria", {}), Criteria)
        lines = [
            line
            for number, sentence in enumerate(awaited_sentences(criteria), 1)
            for line in self._take(f"heard_{number}", sentence, steps=True)
        ]
        return Panel("Times heard", lines, min_range=1, height=SHORT_PX)

    def _other_columns(self) -> Iterator[Panel]:
        """Named signals, and a model's own columns. Those with the same unit share a panel."""
        by_title: dict[tuple[str, str], list[Line]] = defaultdict(list)
        for column in [name for name in self._left if not _SHOWN_ELSEWHERE.fullmatch(name)]:
            if unit := unit_of(column).strip():
                group = f"Value ({unit})", ""
            elif np.isin(self._left[column], (0, 1)).all():
                group = "On or off", ""
            else:
                group = "Value", column
            by_title[group] += self._take(column, column, steps=not unit)
        for (title, _), lines in by_title.items():
            for first in range(0, len(lines), MAX_PANEL_LINES):
                yield Panel(title, lines[first : first + MAX_PANEL_LINES], height=SHORT_PX)

    def _measured(self, column: str) -> list[Line]:
        """The true value, over its sensor's reading where that differs."""
        true = self._take(column, _legend(column))
        sensed = self._take(f"sensed_{column}", "As sensed", "faint")
        return true if true and sensed and np.array_equal(true[0].y, sensed[0].y) else true + sensed

    def _twin(self, column: str) -> list[Line]:
        """The next colour would be that of the order."""
        look = {"line": {"color": COLOURS[3], "dash": DASHES[3]}}
        return [replace(line, extra=look) for line in self._take(f"twin_{column}", "Twin run")]

    def _take(
        self, column: str, name: str, style: Style = "plain", steps: bool = False
    ) -> list[Line]:
        values = self._left.pop(column, None)
        return [] if values is None else [Line(name, self._time, values, style, steps)]
