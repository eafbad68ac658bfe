"""A suite's trials in words: what is done in each, what it must meet, and how it went."""

from typing import Any

import msgspec

from hil.report.criteria import check_words, nearest_to_limit, requirements
from hil.report.trial_events import describe, events_of
from hil.sim.event_kinds import pairs, weather_in_words
from hil.studies.suite.result import SuiteEntry
from hil.verdict.limits import Criteria


def procedure(entry: SuiteEntry) -> list[tuple[str, str]]:
    """Each step's ship time, and what happens then."""
    config = entry.config
    if not config:
        return []
    steps = [
        (0.0, _start(config)),
        *((event.at_s, f"{describe(event)}.") for event in events_of(config)),
        (config["loop"]["duration_s"], _end(config["loop"])),
    ]
    return [(f"{at_s:g} s", words) for at_s, words in steps]


def may_run_on(loop: dict[str, Any]) -> bool:
    return bool(loop.get("max_duration_s", 0) > loop["duration_s"])


def limits(entry: SuiteEntry) -> list[str]:
    return requirements(msgspec.convert(entry.config.get("criteria", {}), Criteria))


def remarks(entry: SuiteEntry) -> list[str]:
    """Why the trial did not pass, or else the limit that it came nearest to."""
    said_once = entry.reasons_with("emulated", "clock-vouched")  # by the suite
    reasons = [reason for reason in entry.reasons if reason not in said_once]
    checks = entry.result.criteria if entry.result else []
    if entry.outcome != "PASS" or len(reasons) > 1 or not checks:
        return reasons
    check = nearest_to_limit(checks)
    title, value, limit, _ = check_words(check)
    return [f"{title}: {value} ({limit})"]


def _end(loop: dict[str, Any]) -> str:
    if not may_run_on(loop):
        return "End."
    return f"End, or run on while the vessel is still closing, up to {loop['max_duration_s']:g} s."


def _start(config: dict[str, Any]) -> str:
    ship, sea, route = config["ship"], config["sea"], config.get("route")
    words = [f"Start on {ship['heading_deg'] % 360:g}° at {ship['speed_kn']:.3g} kn."]
    words.append(f"Weather: {weather_in_words(sea)}." if sea else "The sea is calm.")
    for sensor, errors in config["sensors"].items():
        given = {name: value for name, value in errors.items() if value not in (0, [0, 0])}
        words.append(f"The {sensor.replace('_', ' ')} sensor has {pairs(given) or 'no errors'}.")
    if route:
        count = len(route.get("waypoints") or route["waypoints_m"])
        source = f", from {route['source']}" if route.get("source") else ""
        radius = f", with turns of {route['radius_m']:g} m radius" if route.get("radius_m") else ""
        words.append(f"Follow a route of {count} waypoints{source}{radius}.")
    return " ".join(words)
