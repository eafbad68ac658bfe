"""Refuse a trial whose parts, once built, do not fit together. No port has opened yet."""

import math
import re
from functools import reduce

import msgspec

from hil.base.bridge import OPERATOR_SIGNALS
from hil.base.errors import Mismatch, RouteMismatch, SettingError, Unperformable, suggest
from hil.base.maths import anywhere, maths_for
from hil.config.checks import check_criteria, check_event_suits_vessel
from hil.config.model import Config
from hil.link.ports.address import check_address
from hil.link.protocols.interface import Context
from hil.record.twin import TWIN_COLUMNS
from hil.sim.events import LINE_FAULTS, Event, tick_at
from hil.trial.build import link_context, log_columns
from hil.trial.operator import check_operator
from hil.trial.turn_time import can_stop_turning
from hil.trial.twin import check_twin
from hil.verdict.measures import MEASURES


def check_whole(config: Config) -> None:
    config.loop.check()
    if config.hard_turn and "rudder" in config.ship.channels() and not can_stop_turning(config):
        raise Mismatch(
            "hard_turn",
            "needs a vessel that can stop a hard turn, and this model's yaw rate grows without "
            "end. Choose a nonlinear model, such as norrbin or mmg.",
        )
    if config.needs_servo and config.rudder.drive != "angle":
        raise Mismatch(
            "needs_servo",
            "needs a steering gear with its own servo, and this one is a motor drive. "
            'Choose rudder.drive = "angle".',
        )
    link, context = config.link, link_context(config)
    columns = log_columns(config)
    for name in (*link.sent_signals(), *link.received_signals()):
        taken = columns.count(name) > 1 or (name in MEASURES and name not in OPERATOR_SIGNALS)
        if taken or not re.fullmatch("[a-z][a-z0-9_]*", name):
            raise SettingError(
                "link",
                f"the signal {name!r} needs a unique name for its column in the log. "
                "Use lower-case letters, digits and underscores.",
            )
    for index, event in enumerate(config.event):
        _check_event_time(config, event, f"event[{index}]")
        check_event_fits(config, event, f"event[{index}]")
    check_operator(config, context)
    check_criteria(config, columns + TWIN_COLUMNS * bool(config.twin))
    _check_probe_time(config)
    if config.loop.lockstep and link.setpoint == "person":
        raise SettingError(
            "link.setpoint", '"person" needs real time. Set loop.clock = "realtime".'
        )
    if config.route and link.setpoint != "bench":
        raise Unperformable("link.setpoint", 'must be "bench" for a route. Change it.')
    check_address(link)
    link.check_trial(context)
    _check_start_time(config, context)
    if config.twin and not config.twin.second:
        check_twin(config, config.twin)
    period_s = link.update_period_s(context)
    if 0 < link.timeout_s <= period_s and period_s > 1 / config.loop.rate_hz:
        raise SettingError(
            "link.timeout_s",
            f"the autopilot gets a heading only every {period_s:g} s, so its orders may be that "
            "far apart. Raise the time-out, or send the heading more often.",
        )


def check_event_fits(config: Config, event: Event, key: str) -> None:
    if config.route and event.changes_setpoint:
        raise RouteMismatch(key, "changes the set-point, but the route sets it. Remove one.")
    check_event_suits_vessel(config, event, key)
    if event.part == "sensor" and event.subject not in config.fitted_sensors():  # a live event
        raise Mismatch(key, f"acts on a sensor that is not fitted. Add [sensors.{event.subject}].")
    if event.fault in LINE_FAULTS and event.fault not in config.link.line_faults(
        link_context(config)
    ):
        problem = f"{event.fault} needs another protocol or port, or a higher baud rate."
        raise Unperformable(f"{key}.fault", problem)
    sent = config.link.sent_signals()
    for name in event.signals.keys() - sent.keys():
        advice = suggest(name, sent) if sent else "Add it to the signals in [link]."
        raise Unperformable(f"{key}.signals.{name}", f"is not sent by this link. {advice}")


def _check_event_time(config: Config, event: Event, key: str) -> None:
    loop = config.loop
    # A fault on the last tick would be logged, and meet no autopilot.
    last = loop.last_tick - bool(event.fault and not event.live)
    if tick_at(event.at_s, loop.rate_hz) > last:
        raise SettingError(
            f"{key}.at_s",
            f"{event.at_s:g} s is at or after the end, at {loop.duration_s:g} s. "
            "Move it, or raise loop.duration_s.",
        )


def _check_start_time(config: Config, context: Context) -> None:
    loop, twin_s = config.loop, config.twin.start_time_s if config.twin else None
    for key, start_s in (("loop", loop.start_time_s), ("twin", twin_s)):
        end_s = (start_s or 0.0) + max(loop.duration_s, loop.max_duration_s or 0.0)
        if start_s and end_s > (latest_s := config.link.latest_time_s(context)):
            limit = f"counts only to {latest_s:.10g} s" if latest_s else "carries no ship time"
            raise Unperformable(
                f"{key}.start_time_s", f"this link {limit}. Lower it, or remove it."
            )


def _check_probe_time(config: Config) -> None:
    needed = config.last_event_s() + config.probe.duration_s() if config.probe else 0.0
    if 0 < config.loop.duration_s < needed - 1e-6:
        raise SettingError(
            "loop.duration_s",
            f"is too short for the probe, which needs {needed:g} s. "
            "Raise it, or shorten probe.period_s.",
        )


def check_step(config: Config) -> None:
    speeds = {event.speed_kn for event in config.event if event.speed_kn}
    ships = [config.ship, *(msgspec.structs.replace(config.ship, speed_kn=kn) for kn in speeds)]
    rates = [ship.min_rate_hz() * (1 - 1e-9) for ship in ships]
    rate_hz, needed = config.loop.rate_hz, reduce(maths_for(*rates).maximum, rates)
    if anywhere(rate_hz < needed):
        raise (SettingError if anywhere(rate_hz < rates[0]) else Mismatch)(
            "loop.rate_hz",
            f"a step of {1 / rate_hz:.3g} s is too long for a ship whose fastest time "
            f"constant is {10 / needed:.3g} s. Set it to {math.ceil(min(needed, 1e18))} Hz "
            "or more.",
        )
