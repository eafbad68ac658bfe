"""What may be run with no link, and what may be an array, with no change in the result."""

import re
from collections.abc import Collection
from enum import Enum

import msgspec

from hil.config.model import Config
from hil.studies.sweep.axes import SweepAxis
from hil.verdict.limits import each_limit
from hil.verdict.measures import MEASURES

_IDLE_LINK_KEYS = ("baud", "parity", "stop_bits", "timeout_s", "connect_timeout_s")


class Role(Enum):
    """What a varied key costs."""

    PLANT = "an array, and no default follows it but by the ship's turn time"
    SCRIPT = "an array, but other defaults follow it, so each value is loaded"
    JUDGING = "each value is loaded, and the ship moves the same for all"
    APART = "runs that differ in it cannot step together"


_ROLES = {
    r"ship\.heading_deg|event\.\d+\.(turn_deg|setpoint_deg|by_deg|by_deg_s|share_pct)": Role.SCRIPT,
    r"criteria\..*|loop\.duration_s": Role.JUDGING,
    r".*\.(delay_s|rate_hz)": Role.APART,
    r"(ship|rudder|sea|emulator|sensors\.\w+)\.\w+": Role.PLANT,
}


def role_of(axis: SweepAxis, config: Config) -> Role:
    key = axis.key
    # Gusts draw their noise from when they start, which must be the same for all.
    late_wind = key == "sea.wind_kn" and any(event.sea for event in config.event)
    if config.route or late_wind or axis.whole or not config.ship.runs_on_arrays:
        return Role.APART
    return next((role for keys, role in _ROLES.items() if re.fullmatch(keys, key)), Role.APART)


def why_trials(config: Config, keys: Collection[str]) -> str:
    """Why each run must be a whole trial, if it must."""
    link, faults = config.link, {event.fault for event in config.event}
    usual = type(link)()
    unusual = [
        f"link.{name}"
        for name, value in msgspec.structs.asdict(link).items()
        if name not in _IDLE_LINK_KEYS and value != getattr(usual, name)
    ] + [key for key in keys if key.startswith("link.")]
    judged = {name for name, _, _ in each_limit(config.criteria)} - {*MEASURES, "recovery_s"}
    reasons = {
        "the autopilot is an outside one": not link.emulated,
        "the vessel has more to order than a rudder": config.ship.channels() != ("rudder",),
        "an operator acts": config.has_operator() or any(event.send for event in config.event),
        "a criterion needs each run's own turns or crossings": any(
            limit.when
            or limit.while_steering
            or (name in MEASURES and (MEASURES[name].of_each or MEASURES[name].on_request))
            for name, _, limit in each_limit(config.criteria)
        ),
        "the ship is a program, which may crash": config.ship.program(),
        "it has a twin run": config.twin,
        "margins are measured": config.probe,
        f"{link.protocol} changes what the autopilot is told": not link.rounding,
        f"{min(unusual, default='')} may change what the autopilot is told": unusual,
        "the link has faults": any(event.part == "link" for event in config.event),
        "the autopilot learns of a lost sensor over the link": faults & {"off", "invalid"},
        "the autopilot follows the route itself": config.route and config.route.guidance == "pilot",
        f"{min(judged, default='')} is heard on the link": judged,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")
