"""The margins of a trial that has a probe, and what they do to its verdict."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from hil.analysis.criteria import is_met
from hil.analysis.limits import MARGINS
from hil.analysis.margins.estimates import Estimate
from hil.analysis.margins.finding import Finding, examine
from hil.analysis.margins.growth import Growth, error_growth
from hil.analysis.margins.response import Signals
from hil.analysis.series import short_way_deg
from hil.base.maths import FLOATS
from hil.base.units import DEG
from hil.config.model import Config
from hil.plant.gear import RudderSettings
from hil.record.folder import Result
from hil.record.samples import Array
from hil.record.summary import Check, Summary

MAX_UNSEEN_GROWTH = 0.004  # of the heading error, in the time that the ship takes to turn 20°
RELAY = (
    "The loop is too nonlinear to measure: a relay has no response to small signals. "
    'For the margins with a proportional motor, set rudder.drive = "speed".'
)


def find_margins(config: Config, samples: Mapping[str, Array]) -> Finding:
    assert config.probe
    rate_hz, rows = config.loop.rate_hz, len(samples.get("probe_deg", ()))
    probe = config.probe.fitted(config.ship, config.rudder, rate_hz)
    period = round(probe.period_s * rate_hz)
    periods = int((rows - config.last_event_s() * rate_hz) / period - 0.5)
    if periods < 2:
        needed = f"it needs {probe.duration_s():g} s after the last event"
        return Finding("incomplete", f"The probe did not run long enough: {needed}.")
    if config.rudder.drive == "relay":
        return Finding("nonlinear", RELAY)

    periods -= min(periods // 4, 4)  # a long trial can give a ringing loop longer to settle
    part = slice(-periods * period, None)
    added, rudder = samples["probe_deg"], samples["rudder_deg"]
    if config.rudder.drive == "angle":
        order = samples["order_deg"]
        ideal = _ideal_rudder(config.rudder, order + added, rate_hz)
    else:  # the pilot's own rudder servo is inside the loop
        order, rudder, ideal = rudder, rudder + added, rudder + added
    off_course = short_way_deg(samples["heading_deg"] - samples["setpoint_deg"])
    logged = [each[part] for each in (added, off_course, order, rudder, ideal)]
    waves = "wave_yaw_deg" in samples and samples["wave_yaw_deg"][part].any()
    gusts = any(sea and sea.gust_pct for sea in (config.sea, *(e.sea for e in config.event)))
    pushed = "push_deg" in samples  # a trial stored by an earlier release was not
    signals = Signals(rate_hz, periods, pushed, *logged)
    growth = _growth(config, samples, order, period) if pushed else None
    return examine(signals, probe.harmonics(rate_hz), probe.hold_s, bool(waves or gusts), growth)


def add_margins(summary: Summary, finding: Finding) -> tuple[list[str], list[str]]:
    """Fill in the measures and criteria. Gives the reasons for INVALID, and those for FAIL."""
    finding = _as_stored(finding, summary)
    margins = {name: finding.margins.get(name, Estimate()) for name in MARGINS}
    summary.measures |= {name: margin.value for name, margin in margins.items()}
    missed, open_questions = [], []
    for check in summary.criteria:
        if check.measure not in margins:
            continue
        margin = margins[check.measure]
        worst, best = margin.span if check.bound == "min" else reversed(margin.span)
        check.met = bool(is_met(worst, check.bound, check.limit))
        check.value = margin.value  # none for a bound, which is no measurement
        if margin.value is None and margin.at_least is not None:
            check.known_to_be = str(margin)
        if not check.met and is_met(best, check.bound, check.limit):
            open_questions.append(_undecided(check, margin))
        elif not check.met:
            side = "below" if check.bound == "min" else "above"
            missed.append(f"{check.name} is {margin}, {side} its limit of {check.limit:g}.")
    if finding.status != "measured":
        return ([], [finding.reason]) if finding.pilot_at_fault else ([finding.reason], [])
    return ([], missed) if missed else (open_questions, [])


def write_margins(config: Config, result: Result, script_folder: Path | None) -> None:
    from hil.report.margins import MarginsResult, write_margins_page

    if MARGINS[0] in result.measures:  # a trial with bad timing has none
        shown = MarginsResult(result, find_margins(config, result.samples), result.folder)
        write_margins_page(result.folder / "margins.html", shown, script_folder)


def _growth(config: Config, samples: Mapping[str, Array], order: Array, period: int) -> Growth:
    rate_hz = config.loop.rate_hz
    # The error as the autopilot was told it: a compass that wanders is not its doing.
    sensed = samples.get("sensed_heading_deg", samples["heading_deg"])
    error = np.nan_to_num(short_way_deg(samples["setpoint_deg"] - sensed))
    part = slice(round(config.last_event_s() * rate_hz) + period // 2, None)
    max_unseen = MAX_UNSEEN_GROWTH / config.pace_s()
    return error_growth(error[part], order[part], period, rate_hz, max_unseen)


def _as_stored(finding: Finding, stored: Summary) -> Finding:
    """Rows with no push cannot show a slow instability again. Only their reasons record one."""
    said = [reason for reason in stored.reasons if reason.startswith("The loop is slowly unstable")]
    return Finding("unstable", said[0]) if said else finding


def _undecided(check: Check, margin: Estimate) -> str:
    return (
        f"{check.name} is {margin}, which does not tell whether its limit of {check.limit:g} is "
        "met. A longer trial or less noise may."
    )


def _ideal_rudder(rudder: RudderSettings, demand_deg: Array, rate_hz: float) -> Array:
    """The same gear with only its lag and delay."""
    linear = msgspec.structs.replace(rudder, limit_deg=1e6, rate_deg_s=0.0, backlash_deg=0.0)
    step = linear.build(1 / rate_hz, FLOATS).step
    return np.array([step(demand * DEG) / DEG for demand in demand_deg.tolist()])
