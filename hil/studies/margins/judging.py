"""The margins of a trial that has a probe, for its verdict and its page."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from hil.base.maths import FLOATS
from hil.base.units import DEG
from hil.config.model import Config
from hil.plant.gear import RudderSettings
from hil.record.folder import Result
from hil.record.samples import Array
from hil.record.summary import Cause, Summary
from hil.report.links import MARGINS_PAGE
from hil.studies.margins.bang_bang import BANG_BANG, is_bang_bang
from hil.studies.margins.finding import MarginsFinding, examine
from hil.studies.margins.growth import ErrorGrowth, error_growth
from hil.studies.margins.response import ProbeSignals
from hil.studies.margins.result import MarginsResult
from hil.trial.turn_time import turn_time
from hil.verdict.estimate import Estimate
from hil.verdict.judge import Measured
from hil.verdict.limits import MARGINS
from hil.verdict.series import Series, short_way_deg

MAX_UNSEEN_GROWTH = 0.004  # of the heading error, in the time that the ship takes to turn 20°


def find_margins(config: Config, samples: Mapping[str, Array]) -> MarginsFinding:
    assert config.probe
    rate_hz, rows = config.loop.rate_hz, len(samples.get("probe_deg", ()))
    probe = config.probe
    period = round(probe.period_s * rate_hz)
    periods = int((rows - config.last_event_s() * rate_hz) / period - 0.5)
    if periods < 2:
        needed = f"it needs {probe.duration_s():g} s after the last event"
        return MarginsFinding("incomplete", f"The probe did not run long enough: {needed}.")
    if "motor_order" in samples and is_bang_bang(config, samples["motor_order"]):
        return MarginsFinding("nonlinear", BANG_BANG)

    periods -= min(periods // 4, 4)  # a long trial can give a ringing loop longer to settle
    part = slice(-periods * period, None)
    added, rudder = samples["probe_deg"], samples["rudder_deg"]
    if config.rudder.drive == "angle":
        order = samples["order_deg"]
        ideal = _ideal_rudder(config.rudder, order + added, rate_hz)
    else:  # the autopilot's own rudder servo is inside the loop
        order, rudder, ideal = rudder, rudder + added, rudder + added
    off_course = short_way_deg(samples["heading_deg"] - samples["setpoint_deg"])
    logged = [each[part] for each in (added, off_course, order, rudder, ideal)]
    waves = "wave_yaw_deg" in samples and samples["wave_yaw_deg"][part].any()
    gusts = any(sea.gust_pct for sea in config.seas())
    pushed = "push_deg" in samples  # a trial stored by an earlier release was not
    signals = ProbeSignals(rate_hz, periods, pushed, *logged)
    growth = _growth(config, samples, order, period) if pushed else None
    return examine(signals, probe.harmonics(rate_hz), probe.hold_s, bool(waves or gusts), growth)


def stored_finding(config: Config, stored: Summary, samples: Mapping[str, Array]) -> MarginsFinding:
    finding = find_margins(config, samples)
    found_none = all(stored.measures.get(name, 0) is None for name in MARGINS)
    if "push_deg" not in samples and finding.margins and found_none:
        # Rows with no push cannot show again the slow instability that an earlier release saw.
        return MarginsFinding("unstable", stored.reasons[0])
    return finding


def measure(config: Config, stored: Summary, series: Series) -> Measured:
    finding = stored_finding(config, stored, series.columns)
    estimates = {name: finding.margins.get(name, Estimate()) for name in MARGINS}
    if finding.status == "measured":
        return Measured(estimates)
    obstacle = Cause(f"margins-{finding.status}", text=finding.reason)
    autopilot_at_fault = finding.status in ("unstable", "no-answer")
    return Measured(estimates, obstacle, autopilot_at_fault)


def write_page(config: Config, result: Result, script_folder: Path | None) -> None:
    from hil.studies.margins.page import write_margins_page

    if MARGINS[0] in result.measures:  # a trial with bad timing has none
        shown = MarginsResult(result, stored_finding(config, result, result.samples), result.folder)
        write_margins_page(result.folder / MARGINS_PAGE, shown, script_folder)


def _growth(config: Config, samples: Mapping[str, Array], order: Array, period: int) -> ErrorGrowth:
    rate_hz = config.loop.rate_hz
    # The error as the autopilot was told it: a compass that wanders is not its doing.
    sensed = samples.get("sensed_heading_deg", samples["heading_deg"])
    error = np.nan_to_num(short_way_deg(samples["setpoint_deg"] - sensed))
    part = slice(round(config.last_event_s() * rate_hz) + period // 2, None)
    max_unseen = MAX_UNSEEN_GROWTH / turn_time(config)
    return error_growth(error[part], order[part], period, rate_hz, max_unseen)


def _ideal_rudder(rudder: RudderSettings, demand_deg: Array, rate_hz: float) -> Array:
    """The same gear with only its lag and delay."""
    linear = msgspec.structs.replace(rudder, limit_deg=1e6, rate_deg_s=0.0, backlash_deg=0.0)
    step = linear.build(1 / rate_hz, FLOATS).step
    return np.array([step(demand * DEG) / DEG for demand in demand_deg.tolist()])
