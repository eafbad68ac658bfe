"""A suite's trials in words: what is done in each, what it must meet, and how it went."""

from typing import Any

import msgspec

from hil.base.bridge import is_state
from hil.record.summary import Check
from hil.report.measure_descriptions import DESCRIPTIONS, unit_of
from hil.report.terminal import figure
from hil.report.trial_events import describe
from hil.sim.event_kinds import pairs
from hil.sim.events import Event
from hil.studies.suite.result import SuiteEntry
from hil.verdict.limits import Criteria, Limit, each_limit


def procedure(entry: SuiteEntry) -> list[tuple[str, str]]:
    """Each step's ship time, and what happens then."""
    config = entry.config
    if not config:
        return []
    events = sorted(msgspec.convert(config["event"], list[Event]), key=lambda event: event.at_s)
    steps = [
        (0.0, _start(config)),
        *((event.at_s, f"{describe(event)}.") for event in events),
        (config["loop"]["duration_s"], _end(config["loop"])),
    ]
    return [(f"{at_s:g} s", words) for at_s, words in steps]


def may_run_on(loop: dict[str, Any]) -> bool:
    return bool(loop.get("max_duration_s", 0) > loop["duration_s"])


def limits(entry: SuiteEntry) -> list[str]:
    criteria = msgspec.convert(entry.config.get("criteria", {}), Criteria)
    return [_limit(name, limit) for name, _, limit in each_limit(criteria)]


def remark(entry: SuiteEntry) -> str:
    """Why the trial did not pass, or else the limit that it came nearest to."""
    said_once = entry.reasons_with("emulated", "clock-vouched")  # by the suite
    reasons = [reason for reason in entry.reasons if reason not in said_once]
    checks = entry.result.criteria if entry.result else []
    if entry.outcome != "PASS" or len(reasons) > 1 or not checks:
        return " ".join(reasons)
    check = min(checks, key=_share_left)
    value = check.known_to_be or figure(check.value)
    return f"{check.name} is {value} ({check.bound} {check.limit:g})"


def _share_left(check: Check) -> float:
    is_on_or_off = check.measure.endswith("_count") or is_state(check.measure)
    if check.known_to_be or is_on_or_off:
        return float("inf")
    return (check.margin or 0.0) / (abs(check.limit) or 1.0)


def _end(loop: dict[str, Any]) -> str:
    if not may_run_on(loop):
        return "End."
    return f"End, or run on while the vessel is still closing, up to {loop['max_duration_s']:g} s."


def _start(config: dict[str, Any]) -> str:
    ship, route = config["ship"], config.get("route")
    words = [f"Start on {ship['heading_deg'] % 360:g}° at {ship['speed_kn']:.3g} kn."]
    words.append(f"Weather: {pairs(config['sea'])}." if config["sea"] else "The sea is calm.")
    for sensor, errors in config["sensors"].items():
        given = {name: value for name, value in errors.items() if value not in (0, [0, 0])}
        words.append(f"The {sensor.replace('_', ' ')} sensor has {pairs(given) or 'no errors'}.")
    if route:
        count = len(route.get("waypoints") or route["waypoints_m"])
        source = f", from {route['source']}" if route.get("source") else ""
        radius = f", with turns of {route['radius_m']:g} m radius" if route.get("radius_m") else ""
        words.append(f"Follow a route of {count} waypoints{source}{radius}.")
    return " ".join(words)


def _limit(name: str, limit: Limit) -> str:
    forms = (
        ("at least {:g}" + unit_of(name), limit.min),
        ("at most {:g}" + unit_of(name), limit.max),
        ("from {:g} s", limit.from_s),
        ("up to {:g} s", limit.to_s),
        ("to within {:g}°", limit.band_deg),
        ("with the sentence {}", limit.sentence),
        ("with the signal {}", limit.signal),
        (
            "at the value {}",
            limit.value if isinstance(limit.value, str | None) else f"{limit.value:g}",
        ),
        ("counted from {}", limit.condition or None),
    )
    terms = ", ".join(form.format(value) for form, value in forms if value is not None)
    if limit.settled and limit.max is not None:
        terms += ", and the vessel must have settled within that"
    return (
        f"{DESCRIPTIONS[name]} ({name}): {terms}." if name in DESCRIPTIONS else f"{name}: {terms}."
    )
