"""The sentences that go with a verdict. Nothing here changes one."""

import numpy as np

from hil.analysis import steering
from hil.analysis.limits import MARGINS
from hil.analysis.measures import STEP_MEASURES
from hil.analysis.series import Series
from hil.analysis.settling import Approach
from hil.config.model import Config
from hil.record.summary import EMULATED, Check, LinkFigures, Summary
from hil.sim.events import GEAR_FAULTS

_NO_VALUE = {
    "rise_s": "the ship did not make 90 % of every step in the time given",
    "settling_s": "the ship did not settle after every step in the time given",
    "recovery_s": "the ship did not come back on course and stay there",
    "reaction_s": "it never came, or was already standing",
    "alarm_count": "the signal was never read",
}
_PUSHES = ("wave_yaw_deg", "weather_helm_deg", "target_north_m", "target_east_m", "target_speed_kn")


def missed(check: Check, series: Series) -> str:
    if check.value is None:
        cause = _NO_VALUE.get(check.measure, "nothing was logged for it")
        if check.measure in STEP_MEASURES and not series.window(check.from_s, check.to_s).step_rows:
            cause = "the set-point did not change"
        return f"{check.name} has no value, so its limit of {check.limit:g} is missed: {cause}."
    side = "above" if check.bound == "max" else "below"
    digits = next((n for n in range(3, 12) if float(f"{check.value:.{n}g}") != check.limit), 12)
    value = float(f"{check.value:.{digits}g}")
    return f"{check.name} is {value:.12g}, {side} its limit of {check.limit:g}."


def unsettled(name: str, approach: Approach) -> str:
    return (
        f"The vessel had not settled: it was within the limit of {name}, {approach.band:g}, for "
        f"only the last {approach.inside_s:.3g} s, which does not rule out a swing."
    )


def passed(config: Config, checks: list[Check]) -> str:
    ran = "ran to its end in lockstep" if config.loop.lockstep else "ran to its end on time"
    met = {1: "its criterion", 2: "both its limits"}.get(len(checks), f"all {len(checks)} limits")
    return f"The trial {ran}, and met {met}." if checks else f"The trial {ran}."


def notes(config: Config, summary: Summary, series: Series | None) -> list[str]:
    """Likely causes of a FAIL, and what a reader might wrongly take a PASS to cover."""
    found = []
    if series and summary.verdict == "FAIL":
        found += _causes(config, summary, series)
    if series and summary.passed:
        found += _scope(config, summary, series) + _blemishes(config, summary.link)
    if series and summary.verdict != "INVALID" and steering.looks_like_radians(series):
        largest = np.abs(series.columns["order_deg"]).max()
        found.append(f"No order was above {largest:.2g}. If those are radians, send degrees.")
    found += summary.link.notes
    if not summary.link.closed_in_order:
        found.append("link.at_end may not have reached the pilot: see that it is not left engaged.")
    return [*found, EMULATED] if config.link.emulated and series else found


def _causes(config: Config, summary: Summary, series: Series) -> list[str]:
    causes = [*config.link.omissions(config.context()), *summary.link.hints]
    if any(event.fault in GEAR_FAULTS for event in config.event):
        return causes
    if steering.looks_reversed(series):
        causes.append(
            "The pilot orders port rudder when it should turn to starboard, and the reverse. "
            "Positive is starboard here: change its sign, or set link.invert_rudder = true."
        )
    late = any(each.measure == "final_error_deg" and not each.met for each in summary.criteria)
    if late and steering.still_turning(series):
        causes.append("The ship was still closing on its set-point when loop.duration_s ran out.")
    return causes


def _scope(config: Config, summary: Summary, series: Series) -> list[str]:
    scope = []
    if config.probe:
        if not any(check.measure in MARGINS for check in summary.criteria):
            scope.append("The loop has a phase margin, and no criterion limits its margins.")
    elif not summary.criteria:
        scope.append("It has no criterion, so only the link was tested.")
    elif not _asks_to_steer(config, series):
        scope.append("Nothing asked the pilot to steer, so only the link was tested.")
    if config.route and (to_go := series.columns["to_go_m"][-1]) > (config.route.lookahead_m or 0):
        scope.append(f"It ended {to_go:.0f} m short of the route's last waypoint.")
    return scope


def _blemishes(config: Config, link: LinkFigures) -> list[str]:
    own = {cause: count for cause, count in link.rejected.items() if cause != "injected fault"}
    rejects = ", ".join(f"{count} as {cause}" for cause, count in own.items())
    silence = f"The pilot gave no order for {link.longest_gap_s:.3g} s, which a fault excuses."
    blemishes = {
        silence: 0 < config.link.timeout_s < link.longest_gap_s - 1e-6,
        f"Some of the pilot's messages were rejected: {rejects}.": rejects,
        f"The port could not take {link.lost_frames} of the bench's frames.": link.lost_frames,
    }
    return [sentence for sentence, holds in blemishes.items() if holds]


def _asks_to_steer(config: Config, series: Series) -> bool:
    """By a set-point or a target, or by something that pushes the vessel off."""
    columns, seas = series.columns, [config.sea, *(e.sea for e in config.event if e.sea)]
    return bool(
        (columns["setpoint_deg"] != round(config.ship.heading_deg % 360, 6)).any()
        or any(event.fault == "hard-over" or event.depth_m is not None for event in config.event)
        or any(columns[name].any() for name in _PUSHES if name in columns)
        or ("target_north_m" in columns and any(sea.wind_kn or sea.current_kn for sea in seas))
    )
