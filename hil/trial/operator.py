"""How each of the operator's actions reaches the autopilot, and whether the wiring can do it."""

from collections.abc import Iterator
from typing import Literal

from hil.base.bridge import ACTIONS, OPERATOR_SETTINGS, OPERATOR_SIGNALS, PERSON_S
from hil.base.errors import Mismatch, SettingError, Unperformable
from hil.config.model import Config
from hil.link.commands import messages
from hil.link.protocols.interface import Context
from hil.sim.event_kinds import EVENT_KINDS
from hil.sim.events import Event
from hil.verdict.limits import FINAL_MEASURES, each_limit

Way = Literal["command", "signal", "person"]


def way_of(config: Config, context: Context, operation: str) -> Way | None:
    link = config.link
    if getattr(link.commands_in_use, operation):
        return "command"
    if _signal(operation) in link.operator_signals(context):
        return "signal"
    return "person" if link.needs_person else None


def first_signals(config: Config, context: Context) -> dict[str, float]:
    """Those that the trial's events set, or that a person may set while it runs."""
    planned = [operation for event in config.event for operation, _ in event.operations()]
    operations = (*ACTIONS, *OPERATOR_SETTINGS) if config.attended else planned
    used = {_signal(each) for each in operations if way_of(config, context, each) == "signal"}
    if config.attended or any(map(_takes_own_heading, config.event)):
        used |= {"own_heading"} & set(config.link.operator_signals(context))
    return {name: first for name, first in OPERATOR_SIGNALS.items() if name in used}


def for_a_person(config: Config, context: Context) -> Iterator[tuple[Event, str]]:
    """Each such action's event, and the action in words."""
    for event in config.event:
        for operation, value in event.operations():
            if way_of(config, context, operation) == "person":
                kind = EVENT_KINDS["operator" if value is None else operation]
                yield event, kind.words(value or operation).capitalize()


def reaction_allowance_s(config: Config, context: Context) -> float:
    given = config.link.reaction_allowance_s
    return PERSON_S * any(for_a_person(config, context)) if given is None else given


def check_operator(config: Config, context: Context) -> None:
    switches, by_hand_s = {"engage": 1.0, "override": 0.0}, list[float]()
    for index, event in sorted(enumerate(config.event), key=lambda each: each[1].at_s):
        key = f"event[{index}]"
        _check_wiring(config, context, event, key)
        if event.operator and ACTIONS[event.operator][0] in switches:
            switches.update([ACTIONS[event.operator]])
            if bool(switches["override"] or not switches["engage"]) != len(by_hand_s) % 2:
                by_hand_s.append(event.at_s)
        if event.steers_by_hand and not len(by_hand_s) % 2:
            advice = 'Give it operator = "standby" or "override" too.'
            raise SettingError(key, f"steers by hand while the autopilot is engaged. {advice}")
        if event.operations() and "rudder" not in config.ship.channels():
            raise Mismatch(key, "is an operator's action, which needs a vessel with a rudder.")
    if not any(event.live for event in config.event):  # what was not planned is left to the judge
        _check_final_errors(config, by_hand_s)
    if config.link.setpoint == "keys":
        _check_keys(config)


def _signal(operation: str) -> str:
    return ACTIONS[operation][0] if operation in ACTIONS else operation


def _takes_own_heading(event: Event) -> bool:
    return event.operator == "engage" and not event.changes_setpoint


def _check_wiring(config: Config, context: Context, event: Event, key: str) -> None:
    link = config.link
    for message in messages(event.send):
        link.check_message(f"{key}.send", message)
    for operation, _ in event.operations():
        way = way_of(config, context, operation)
        if not way or (way == "person" and context.lockstep):
            raise Unperformable(
                key,
                f"this link has no way to send `{operation}`. Give link.commands.{operation}, "
                f"or {link.how_to_send(_signal(operation))}.",
            )
    told = link.sends_setpoint and not config.route
    if _takes_own_heading(event) and told and "own_heading" not in link.operator_signals(context):
        raise Unperformable(
            key,
            "the link goes on sending the old set-point, and cannot tell the autopilot to take its "
            f"own heading. Add turn_deg = 0 to send it the heading, or "
            f"{link.how_to_send('own_heading')}.",
        )


def _check_final_errors(config: Config, by_hand_s: list[float]) -> None:
    """A person who steers to the end would earn the autopilot a PASS. The list alternates between
    the times of taking the wheel and of leaving it."""
    ends_s = [*by_hand_s[1::2], float("inf")]
    for name, key, limit in each_limit(config.criteria):
        end_s = limit.to_s or config.loop.duration_s or 1e18
        tenth_s = end_s - (end_s - (limit.from_s or 0.0)) / 10
        stretches = zip(by_hand_s[::2], ends_s, strict=False)
        if name in FINAL_MEASURES and any(a < end_s and b > tenth_s for a, b in stretches):
            raise SettingError(
                key,
                "is judged in the last tenth, where a person steers. Engage the autopilot before "
                f"that, end the window sooner with to_s, or set criteria.{name} = false.",
            )


def _check_keys(config: Config) -> None:
    commands, heading = config.link.commands, config.ship.heading_deg
    for index, event in sorted(enumerate(config.event), key=lambda each: each[1].at_s):
        wanted = (
            heading + (event.turn_deg or 0) if event.setpoint_deg is None else event.setpoint_deg
        )
        left = (wanted - heading + 180) % 360 - 180
        while pressed := commands.key_toward(left):
            left -= pressed.turn_deg
        if abs(left) > 0.5:
            raise Unperformable(
                f"event[{index}]",
                f"link.commands.keys leave {abs(left):.3g}° of this turn to "
                f"{'port' if left < 0 else 'starboard'} unmade. Add a key for that.",
            )
        heading = wanted if event.hand_heading_deg is None else event.hand_heading_deg
