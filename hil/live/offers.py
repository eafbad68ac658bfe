"""The instruments and controls that this vessel and this wiring have."""

from typing import Any, NamedTuple

from hil.base.bridge import ACTIONS, OPERATOR_SETTINGS, OPERATOR_SIGNALS, PULSES, is_state
from hil.config.model import Config
from hil.live.rules import is_allowed, read_event, takes_commands
from hil.report.trial_events import fault_name
from hil.sim.events import FAULTS, SIZE_KEYS, Part, fault_targets
from hil.trial.build import link_context
from hil.trial.operator import first_signals, way_of

_PARTS: dict[Part, str] = {"sensor": "Sensors", "gear": "Gear", "link": "Link"}


class Offers(NamedTuple):
    keys: list[str]  # of the fields that not every trial has
    settings: list[str]  # the autopilot's, that an operator can set
    actions: dict[str, dict[str, Any]]  # each of the operator's buttons, and its event
    faults: list[dict[str, Any]]
    signals: list[str]
    command: str  # "line", "register", or "" if none can be sent


class Gauge(NamedTuple):
    """An actuator other than the rudder."""

    actual: str  # this and the next are columns
    wanted: str
    limit: float


def offers(config: Config) -> Offers:
    actions = _actions(config)
    return Offers(
        keys=_keys(config) + ["hand_rudder_deg"] * bool(actions.keys() & {"standby", "override"}),
        settings=_settings(config),
        actions=actions,
        faults=_faults(config),
        signals=_signals(config),
        command=_command(config),
    )


def gauges(config: Config) -> list[Gauge]:
    return [
        Gauge(f"{each.name}_{each.unit}", f"{each.name}_order_{each.unit}", each.limit)
        for each in config.channels()
        if each.name != "rudder"
    ]


def own_signals(config: Config) -> list[str]:
    """Those from the autopilot that are no mode, flag or alert."""
    return [name for name in config.link.received_signals() if not is_state(name)]


def _keys(config: Config) -> list[str]:
    tries: dict[str, dict[str, Any]] = {
        "setpoint_deg": {"setpoint_deg": config.ship.heading_deg % 360},
        "north_m": {"north_m": 0.0},
        "depth_m": {"depth_m": 0.0},
        "speed_kn": {"speed_kn": config.ship.speed_kn or 1.0},
        "sea.wind_kn": {"sea": {"wind_kn": 1.0}},
    }
    return [key for key, table in tries.items() if is_allowed(config, table)]


def _settings(config: Config) -> list[str]:
    unused = ("turn_rate_deg_min", "turn_radius_m") if config.route else ("off_track_limit_m",)
    context = link_context(config)
    sent = (key for key in OPERATOR_SETTINGS if way_of(config, context, key) != "person")
    return [key for key in sent if key not in unused and is_allowed(config, {key: 1.0})]


def _actions(config: Config) -> dict[str, dict[str, Any]]:
    """A link that cannot tell the autopilot to take its own heading sends it the present one."""
    context, found = link_context(config), {}
    for action in ACTIONS:
        if action in PULSES and way_of(config, context, action) == "person":
            continue  # the bench has no part in it
        tables: list[dict[str, Any]] = [{"operator": action}, {"operator": action, "turn_deg": 0}]
        if table := next((each for each in tables if is_allowed(config, each)), None):
            found[action] = table
    return found


def _faults(config: Config) -> list[dict[str, Any]]:
    channels = config.ship.channels()
    tables = (
        {"fault": fault, "target": target}
        for part, targets in fault_targets(channels).items()
        for target in targets
        for fault, kind in FAULTS.items()
        if kind.part == part and (target != "rudder" or target in channels)
    )
    return [_fault(table) for table in tables if is_allowed(config, table)]


def _fault(table: dict[str, str]) -> dict[str, Any]:
    event = read_event(table)
    key, default = event.sizing()
    return {
        "name": fault_name(event).capitalize(),
        "group": _PARTS[FAULTS[table["fault"]].part],
        "event": table,
        "size_key": key,
        "size": default,
        "label": SIZE_KEYS[key].label if key else "",
    }


def _signals(config: Config) -> list[str]:
    """The operator's have their own controls, unless the wiring starts one at another value."""
    operated = first_signals(config, link_context(config)) if config.has_operator() else {}
    return [
        name
        for name, first in config.link.sent_signals().items()
        if name not in operated or first != OPERATOR_SIGNALS[name]
    ]


def _command(config: Config) -> str:
    if not takes_commands(config):
        return ""
    return "register" if config.link.protocol.startswith("modbus") else "line"
