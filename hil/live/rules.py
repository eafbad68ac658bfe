"""Which events a person may add to a running trial."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from hil.base.errors import SettingError, Unperformable, UsageError
from hil.config.decode import convert, respell, shape_of
from hil.config.model import Config
from hil.link.faults import LinkFaults
from hil.link.protocols.interface import Context
from hil.sim.events import Event
from hil.trial.build import build_simulation, link_context
from hil.trial.checks import check_event_fits, check_step
from hil.trial.operator import check_operator

KEY = "event"


class Switches(NamedTuple):
    """As the bench's operator has set them, whatever the autopilot reports."""

    standby: bool = False
    override: bool = False


def switches_after(events: Iterable[Event]) -> Switches:
    switches = Switches()
    for event in events:
        if event.operator in ("standby", "engage"):
            switches = switches._replace(standby=event.operator == "standby")
        if event.operator in ("override", "release"):
            switches = switches._replace(override=event.operator == "override")
    return switches


def read_event(table: Mapping[str, Any], at_s: float = 0.0) -> Event:
    table = {**table, "at_s": at_s, "live": True}
    return convert(respell(table, shape_of(Event), KEY), Event, KEY)


def check_switches(past: Sequence[Event], event: Event) -> None:
    """To engage an autopilot twice would give it a heading that the bench does not judge it by."""
    before, after = switches_after(past), switches_after([*past, event])
    if event.operator == "engage" and not before.standby:
        raise UsageError("Press Standby first.")
    if event.operator == "release" and not before.override:
        raise UsageError("There is no override to release.")
    if event.steers_by_hand and not any(after):
        raise UsageError("The autopilot has the rudder. Press Standby or Override first.")
    if event.changes_setpoint and any(after) and not event.operator:
        raise UsageError("A person steers now. Give the rudder back to the autopilot first.")


def check_trial_allows(config: Config, events: Sequence[Event], event: Event) -> None:
    """As for an event in a file, so that a rerun takes it. `events` are the trial's so far."""
    event.check_alone(KEY, config.ship.channels())
    check_event_fits(config, event, KEY)
    if event.changes_setpoint and config.link.setpoint == "pilot":
        raise Unperformable(KEY, "the set-point is the autopilot's own. Change it there.")
    if event.operations() and not config.attended:
        raise Unperformable(KEY, "the link is not ready for an operator. Set attended = true.")
    if event.send is not None and not takes_commands(config):
        raise Unperformable(f"{KEY}.send", "cannot be added while this link runs.")
    with_it = replace(config, event=[*events, event])
    running, needed = link_context(config), link_context(with_it)
    check_step(with_it)
    check_operator(with_it, needed)
    config.link.check_trial(needed)
    if needed.needs != running.needs and _sent(config, needed) != _sent(config, running):
        raise Unperformable(KEY, "needs data that the link does not send. Put it in the config.")


def takes_commands(config: Config) -> bool:
    """The emulator ignores them, and a Modbus server's registers are fixed at its start."""
    return not config.link.emulated and getattr(config.link, "role", "client") == "client"


def _sent(config: Config, context: Context) -> object:
    """What the link sends. A link adds what a trial needs, but only before it starts."""
    link, faults = config.link, LinkFaults(config.seed, "to-pilot")
    side = link.bench_side(context, link.new_inbox(context, faults), faults)
    with build_simulation(config) as simulation:
        return link.sensor_periods_s(context), side.offer(simulation.state, 0.0)


def is_allowed(config: Config, table: Mapping[str, Any]) -> bool:
    """At some time in the trial."""
    try:
        check_trial_allows(config, [], read_event(table))
    except SettingError:
        return False
    return True
