"""Refuse tables that do not fit together, what a vessel cannot do, and meaningless criteria."""

import math
from collections.abc import Sequence

from msgspec.structs import asdict

from hil.base.bridge import is_state
from hil.base.errors import Mismatch, RouteMismatch, SettingError, Unperformable, suggest
from hil.base.settings import Settings
from hil.base.state import TARGETS
from hil.config.model import Config
from hil.plant.gear import ActuatorSettings
from hil.sim.event_kinds import check_sea, check_speed, kinds_in, require_target
from hil.sim.events import Event
from hil.verdict.criteria import REACTIONS
from hil.verdict.limits import (
    ALARM_MEASURES,
    FINAL_MEASURES,
    MARGINS,
    RECOVERY_MEASURES,
    TWIN_MEASURES,
    Limit,
    each_limit,
)
from hil.verdict.measures import LINK_COUNTS, MEASURES, STEP_MEASURES

_TARGET_OF_COLUMN = {each.column: name for name, kind in TARGETS.items() for each in kind.logged}

_OWN_KEYS = {
    "band_deg": tuple(RECOVERY_MEASURES),
    "sentence": ("reaction_s", "alarm_count"),
    "signal": tuple(ALARM_MEASURES),
    "value": tuple(ALARM_MEASURES),
}


def check_parts(config: Config) -> None:
    """What must hold before the defaults can be worked out."""
    for part in asdict(config).values():
        if isinstance(part, Settings):
            part.check()
    actuators = tuple(config.actuators())
    for index, event in enumerate(config.event):
        event.check_alone(f"event[{index}]", actuators)
    _check_vessel(config)
    if config.probe and "rudder" not in actuators:
        raise Unperformable("probe", "needs a vessel with a rudder. Remove it.")
    if config.probe and config.route:
        raise SettingError(
            "probe", "needs a steady course, so it cannot be used with a route. Remove one of them."
        )


def _check_vessel(config: Config) -> None:
    channels, holds = config.ship.channels(), config.ship.holds()
    for name, part in asdict(config).items():
        if isinstance(part, ActuatorSettings) and name not in (*channels, "rudder"):
            raise SettingError(name, "is not an actuator of this vessel. Remove the table.")
    if (speeds := config.ship.valid_speed_kn) and speeds[0] >= speeds[1]:
        raise SettingError("ship.valid_speed_kn", "must be [lowest, highest]. Put the lower first.")
    check_sea(config, config.sea, "sea")
    if "position" in holds and config.route:
        raise Mismatch(
            "route", "is for a vessel under way. Move this one with north_m and east_m events."
        )
    for name in config.emulator.given():
        if "rudder" not in channels and name != "wave_filter":
            raise SettingError(
                f"emulator.{name}", "is for a rudder, and this vessel has none. Remove it."
            )
    if "speed" in holds:
        if not config.ship_at(max).speed_kn:
            raise SettingError(
                "ship.speed_kn",
                "is 0, and it is also the speed to hold. To start from rest, add an event "
                "such as { at_s = 0, speed_kn = 2 }. To hold a position, the vessel needs "
                "force_x, force_y and moment_n or thrusters, and no rudder or stern_plane.",
            )
        check_speed(config, config.ship.speed_kn, "ship.speed_kn")
    for index, event in enumerate(config.event):
        check_event_suits_vessel(config, event, f"event[{index}]")
    _check_measures(config)


def check_event_suits_vessel(config: Config, event: Event, key: str) -> None:
    for name, kind, value in kinds_in(event):
        kind.check(config, value, f"{key}.{name}")
    gear = config.actuators().get(event.subject)
    if event.fault == "slow" and gear and not gear.hard_over_s:
        raise Mismatch(
            key, f"cannot slow a gear with no rate limit. Set {event.subject}.rate_{gear.unit}_s."
        )


def _check_measures(config: Config) -> None:
    for name, key, _ in each_limit(config.criteria):
        column = MEASURES[name].column if name in MEASURES else ""
        if column in _TARGET_OF_COLUMN:
            require_target(config, _TARGET_OF_COLUMN[column], key)
        if column == "rudder_deg" and "rudder" not in config.ship.channels():
            raise Mismatch(key, "needs a vessel with a rudder channel.")
        if name in STEP_MEASURES and config.route:
            raise RouteMismatch(key, "measures a set-point step, and a route has none. Remove it.")


def check_criteria(config: Config, columns: Sequence[str]) -> None:
    link = config.link
    signals = (*link.received_signals(), *link.reported_states(), *link.states)
    known = (*MEASURES, *REACTIONS, *MARGINS, *signals)
    for name, given in config.criteria.items():
        if is_state(name) and given is not False and name not in signals:
            raise _not_read(f"criteria.{name}", name, signals)
        if name not in known and not is_state(name):
            raise SettingError(f"criteria.{name}", f"is not a measure. {suggest(name, known)}")
        if given == []:
            raise SettingError(f"criteria.{name}", "is empty. Give a limit, or false for none.")
    for name, key, limit in each_limit(config.criteria):
        _check_limit(name, key, limit)
        _check_window(config, key, limit)
        if name in TWIN_MEASURES and not config.twin:
            raise SettingError(key, "needs a twin run. Add a [twin] table, or remove it.")
        if name in MEASURES and MEASURES[name].column not in columns:
            problem = f"needs the column {MEASURES[name].column}, which this trial does not have."
            raise SettingError(
                key, f"{problem} Remove it, or add the route or vessel that it is for."
            )
        if name in MARGINS and not config.probe:
            raise SettingError(key, "needs a probe. Use `hil margins`, or add an empty [probe].")
        if name in (*MARGINS, *LINK_COUNTS) and limit.has_window:
            raise SettingError(key, "is measured over the whole trial. Remove from_s and to_s.")
        if name in FINAL_MEASURES:
            _check_last_tenth(config, name, limit)
        if limit.signal and limit.signal not in signals:
            raise _not_read(f"{key}.signal", limit.signal, signals)
        _check_condition(name, key, limit, (*columns, *signals))


def _not_read(key: str, name: str, signals: Sequence[str]) -> Unperformable:
    advice = (
        suggest(name, signals)
        if signals and not is_state(name)
        else "Add it to the signals in [link]."
    )
    return Unperformable(key, f"this link does not read {name}. {advice}")


def _check_condition(name: str, key: str, limit: Limit, columns: Sequence[str]) -> None:
    if (limit.above is not None) + (limit.below is not None) != bool(limit.when):
        raise SettingError(key, "needs `when` together with one of `above` and `below`.")
    if not limit.when:
        return
    if name in MARGINS:
        raise SettingError(key, "is measured over the whole trial. Remove `when`.")
    known = [
        *columns,
        *(n for n, each in MEASURES.items() if each.trace and each.column in columns),
    ]
    if limit.when not in known and is_state(limit.when):
        raise _not_read(f"{key}.when", limit.when, ())
    if limit.when not in known:
        advice = suggest(limit.when, known)
        raise SettingError(
            f"{key}.when", f"is not a column or a peak measure of this trial. {advice}"
        )


def _check_limit(name: str, key: str, limit: Limit) -> None:
    if limit.max is None and limit.min is None:
        raise SettingError(key, "has no limit. Give max or min.")
    if limit.max is not None and limit.min is not None and limit.min > limit.max:
        raise SettingError(key, "has min above max, so nothing could pass. Swap them.")
    for own, measures in _OWN_KEYS.items():
        if getattr(limit, own) is not None and name not in measures:
            raise SettingError(f"{key}.{own}", f"is only for {' and '.join(measures)}. Remove it.")
    if limit.settled is not None and (name not in FINAL_MEASURES or limit.has_window):
        raise SettingError(
            f"{key}.settled", "is only for a final error of the whole trial. Remove it."
        )
    if limit.while_steering and not (name in MEASURES and MEASURES[name].trace):
        problem = "is only for a peak measure, such as order_max_deg. Remove it."
        raise SettingError(f"{key}.while_steering", problem)
    if name in ALARM_MEASURES and bool(limit.sentence) == bool(limit.signal):
        raise SettingError(key, "needs either sentence or signal. Give exactly one of them.")
    if isinstance(limit.value, str) and limit.signal != "mode":
        raise SettingError(f"{key}.value", 'names a mode, so it needs signal = "mode".')


def _check_window(config: Config, key: str, limit: Limit) -> None:
    end = config.loop.duration_s or math.inf
    start, stop = limit.from_s or 0.0, limit.to_s or end
    if stop > end + 1e-6 or start >= end:
        raise SettingError(
            f"{key}.{'from_s' if start >= end else 'to_s'}",
            f"the window lies outside the trial, which ends at {end:g} s. "
            "Move it, or raise loop.duration_s.",
        )
    if (stop - start) * config.loop.rate_hz < 1 - 1e-6:
        raise SettingError(f"{key}.to_s", "must be at least one tick after from_s.")


def _check_last_tenth(config: Config, name: str, limit: Limit) -> None:
    end = limit.to_s or config.loop.duration_s
    tenth = end - (end - (limit.from_s or 0.0)) / 10
    for index, event in enumerate(config.event):
        within = tenth - 1e-9 <= event.at_s < (limit.to_s or math.inf)
        if end and within and event.changes(FINAL_MEASURES[name]) and not event.live:
            raise SettingError(
                f"event[{index}].at_s",
                f"the set-point changes at {event.at_s:g} s, in the last tenth, where "
                f"{name} is judged. Move it, raise loop.duration_s, or set "
                f"criteria.{name} = false.",
            )
