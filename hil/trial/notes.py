"""What goes with a verdict: likely causes of a FAIL, and what a PASS might wrongly be taken to
cover. Nothing here changes one."""

from collections.abc import Iterator

import numpy as np

from hil.config.model import Config
from hil.record.summary import Cause, LinkFigures, Summary
from hil.trial.build import link_context
from hil.trial.route_defaults import tightest_radius
from hil.trial.turn_time import turn_time
from hil.trial.valid_range import outside_range
from hil.verdict import steering
from hil.verdict.limits import MARGINS, judged_states
from hil.verdict.series import Series

_PUSHES = ("wave_yaw_deg", "weather_helm_deg", "target_north_m", "target_east_m", "target_speed_kn")


def notes(config: Config, summary: Summary, series: Series | None) -> list[Cause]:
    found: list[Cause] = []
    if series and summary.verdict == "FAIL":
        found += _likely_causes(config, summary, series)
    if series and summary.passed:
        found += (*_scope(config, summary, series), *_link_warnings(config, summary.link))
    if series and summary.verdict != "INVALID" and steering.looks_like_radians(series):
        found.append(Cause("radians", {"largest": float(abs(series.columns["order_deg"]).max())}))
    if series and summary.verdict != "INVALID":
        found += outside_range(config.ship, series.columns)
    found += summary.link.notes
    if not summary.link.closed_in_order:
        found.append(Cause("not-closed"))
    return [*found, Cause("emulated")] if config.link.emulated and series else found


def _likely_causes(config: Config, summary: Summary, series: Series) -> Iterator[Cause]:
    yield from (
        Cause("omission", text=text) for text in config.link.omissions(link_context(config))
    )
    yield from (Cause("hint", text=text) for text in summary.link.hints)
    if any(event.part == "gear" for event in config.event):
        return
    if config.route and (radii := [c.radius for c in config.route.track().corners if c.radius]):
        tightest_m = tightest_radius(config, turn_time(config))
        if min(radii) < tightest_m:
            yield Cause("radius-too-tight", {"radius_m": min(radii), "tightest_m": tightest_m})
    if steering.looks_reversed(series):
        yield Cause("reversed")
    late = any(each.measure == "final_error_deg" and not each.met for each in summary.criteria)
    if late and summary.ending.kind == "completed" and steering.still_turning(series):
        yield Cause("still-closing")


def _scope(config: Config, summary: Summary, series: Series) -> Iterator[Cause]:
    if config.probe:
        if not any(check.measure in MARGINS for check in summary.criteria):
            yield Cause("margins-not-limited")
    elif not summary.criteria:
        yield Cause("no-criterion")
    elif not (_asks_of_modes(config) or _asks_to_steer(config, series)):
        yield Cause("nothing-asked")
    route = None if config.clause else config.route  # such a trial claims only its clause
    if route and (to_go := series.columns["to_go_m"][-1]) > (route.lookahead_m or 0):
        yield Cause("short-of-route", {"to_go_m": float(to_go)})


def _link_warnings(config: Config, link: LinkFigures) -> Iterator[Cause]:
    if 0 < config.link.timeout_s < link.longest_gap_s - 1e-6:
        yield Cause("silence-excused", {"gap_s": link.longest_gap_s})
    if own := {cause: n for cause, n in link.rejected.items() if cause != "injected fault"}:
        yield Cause("rejected", {"by_cause": own})
    if link.lost_frames:
        yield Cause("frames-lost", {"frames": link.lost_frames})


def _asks_of_modes(config: Config) -> bool:
    return any(event.operations() for event in config.event) or bool(judged_states(config.criteria))


def _asks_to_steer(config: Config, series: Series) -> bool:
    """By a set-point or a target, or by something that pushes the vessel off."""
    columns, seas = series.columns, config.seas()
    return bool(
        np.any(columns["setpoint_deg"] != round(config.ship.heading_deg % 360, 6))
        or any(event.fault == "hard-over" or event.changes("depth") for event in config.event)
        or any(columns[name].any() for name in _PUSHES if name in columns)
        or (config.ship.windage() and any(sea.wind_kn for sea in seas))
        or (
            "position" in config.ship.holds() and any(sea.wind_kn or sea.current_kn for sea in seas)
        )
    )
