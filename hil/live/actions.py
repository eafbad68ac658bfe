"""What a person may do from the page, and doing it."""

from typing import Any, Literal

from msgspec import Struct

from hil.base.errors import UsageError
from hil.base.settings import Positive
from hil.config.model import Config
from hil.live.feed import Feed
from hil.report.trial_events import describe, fault_name
from hil.sim.events import FAULTS, SIZE_KEYS, Event, fault_targets
from hil.trial.control import Control
from hil.trial.load import live_event


class Action(Struct, forbid_unknown_fields=True):
    """One message from the page."""

    do: Literal["event", "start", "end", "plots"]
    event: dict[str, Any] = {}  # the keys of an `[[event]]`, less its time
    window_s: Positive | None = None  # how much to plot; None for all


def perform(action: Action, feed: Feed, control: Control) -> str:
    """Gives a sentence for the person, or raises `UsageError`."""
    if action.do == "end":
        control.end()
        return "Ending the trial."
    if action.do == "start":
        control.go()
        return "Starting."
    if not feed.started:
        raise UsageError("The trial has not started yet.")
    event = live_event(feed.config, action.event)
    control.add(event)
    return f"Sent. {describe(event)}."


def offers(config: Config) -> dict[str, Any]:
    """The page shows only the controls that this vessel and this wiring allow."""
    keys = ("setpoint_deg", "north_m", "east_m", "depth_m")
    targets = fault_targets(config.ship.channels()) | {"link": ("link",)}
    faults = [
        (target, fault)
        for part in targets
        for target in targets[part]
        for fault, kind in FAULTS.items()
        if kind.part == part
    ]
    events = (_allowed(config, target=target, fault=fault) for target, fault in faults)
    return {
        "keys": [key for key in keys if _allowed(config, **{key: 0.0})],
        "faults": [_fault_offer(event) for event in events if event],
        "signals": config.link.sent_signals(),
    }


def _allowed(config: Config, **table: Any) -> Event | None:
    try:
        return live_event(config, table)
    except UsageError:
        return None


def _fault_offer(event: Event) -> dict[str, Any]:
    key, default = event.sizing()
    return {
        "name": fault_name(event).capitalize(),
        "event": {"fault": event.fault, "target": event.target},
        "size_key": key,
        "size": default,
        "label": SIZE_KEYS[key].label if key else "",
    }
