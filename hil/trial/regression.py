"""Whether a measure has got worse by more than its tolerance."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, Self

import msgspec

from hil.base.errors import SettingError, suggest
from hil.base.settings import NotNegative, Settings
from hil.config.decode import convert, respell, shape_of
from hil.record.summary import Summary
from hil.report.criteria import changed_values
from hil.report.measure_descriptions import quantity, title_of
from hil.verdict.criteria import REACTIONS
from hil.verdict.limits import MARGINS
from hil.verdict.measures import MEASURES, STEP_MEASURES

KNOWN = (*MEASURES, *REACTIONS, *MARGINS)
DEFAULT_TOLERANCE_PCT = 10.0
_MORE_IS_BETTER = set(MARGINS) - {"peak_sensitivity"}

Trend = Literal["better", "same", "worse"]


class TrialFigure(NamedTuple):
    """A measure of the whole trial, or what a criterion found in its own window."""

    name: str  # as baselines and tables have it
    measure: str
    value: float | None = None
    window_ends: bool = False

    @property
    def depends_on_length(self) -> bool:
        """Sums, means and final values do, unless their window ends. Peaks and times do not."""
        times = (*STEP_MEASURES, *REACTIONS, *MARGINS)
        return not ("_max_" in self.measure or self.measure in times or self.window_ends)


def figures(summary: Summary) -> dict[str, TrialFigure]:
    found = [TrialFigure(name, name, value) for name, value in summary.measures.items()]
    found += [
        TrialFigure(check.name, check.measure, check.value, check.to_s is not None)
        for check in summary.criteria
        if check.measure in KNOWN
    ]
    return {figure.name: figure for figure in found}


def check_measures(key: str, names: Iterable[str]) -> None:
    for name in names:
        if name not in KNOWN:
            raise SettingError(key, f"{name} is not a measure. {suggest(name, KNOWN)}")


class TrialTask(Settings, kw_only=True):
    """What a trial asked of the autopilot. Only trials with the same task can be compared."""

    events: str
    """A hash of the events, the route and the probe."""
    duration_s: float
    may_run_on: bool = False

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> Self:
        events = [{**event, "live": False} for event in config["event"]]
        route = config.get("route", {})
        # A turn is the same from any heading, but a course to steer is not.
        absolute = route or any("setpoint_deg" in event for event in events)
        asked = [
            sorted(events, key=lambda event: event["at_s"]),
            [route.get("start_m"), route.get("waypoints_m")],
            config["ship"]["heading_deg"] % 360 if absolute else None,
            "probe" in config,
            *_planned_turns(route),
        ]
        return cls(
            events=hashlib.sha256(msgspec.json.encode(asked, order="sorted")).hexdigest()[:12],
            duration_s=float(config["loop"]["duration_s"]),
            may_run_on="max_duration_s" in config["loop"],
        )

    def differences(self, other: "TrialTask") -> str:
        """In words. Two trials that may run on were both asked to last as long as it takes."""
        found = ["events or routes"] if self.events != other.events else []
        if self.duration_s != other.duration_s and not (self.may_run_on and other.may_run_on):
            found.append(f"lengths ({self.duration_s:g} s and {other.duration_s:g} s)")
        return " and ".join(f"different {each}" for each in found)


def _planned_turns(route: Mapping[str, Any]) -> list[Any]:
    """Nothing for a route in metres with sharp corners, whose hash is in stored baselines."""
    waypoints = [{**each, "name": ""} for each in route.get("waypoints", ())]
    return [waypoints, route.get("radius_m")] if waypoints or route.get("radius_m") else []


class Tolerances(Settings, kw_only=True):
    tolerance_pct: NotNegative = DEFAULT_TOLERANCE_PCT
    """How much worse a measure may get: a percentage of its old value, or of 1 if that is more."""
    tolerance: dict[str, NotNegative] = {}
    """Tolerances for single measures, in their own units. They replace `tolerance_pct`."""

    @classmethod
    def of(cls, table: Mapping[str, Any]) -> Self:
        """Checked as a config's table is."""
        settings = convert(respell(table, shape_of(cls), ""), cls, "")
        settings.check()
        return settings

    def check(self) -> None:
        check_measures("tolerance", self.tolerance)

    def allowed(self, measure: str, before: float) -> float:
        return self.tolerance.get(measure, self.tolerance_pct / 100 * max(abs(before), 1.0))

    def trend(self, before: float | None, now: TrialFigure) -> Trend:
        """A change within the tolerance is none. To have no value is worse than to have one."""
        if before is None or now.value is None:
            return "same" if before == now.value else "better" if before is None else "worse"
        worse_by = before - now.value if now.measure in _MORE_IS_BETTER else now.value - before
        if abs(worse_by) <= self.allowed(now.measure, before) + 1e-9:
            return "same"
        return "worse" if worse_by > 0 else "better"

    def regression(self, before: float | None, now: TrialFigure) -> str:
        """What got worse, as a sentence, or else nothing."""
        if before is None or self.trend(before, now) != "worse":
            return ""
        allowed = quantity(now.measure, self.allowed(now.measure, before))
        past = "" if now.value is None else f", past the tolerance of {allowed}"
        old, new = changed_values(now.measure, before, now.value)
        return f"{title_of(now.name)} went from {old} to {new}{past} ({now.measure})."
