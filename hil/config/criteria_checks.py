"""Refuse criteria that cannot mean anything."""

import math
from collections.abc import Sequence

from hil.base.errors import SettingError, Unperformable, suggest
from hil.config.model import Config
from hil.verdict.criteria import REACTIONS
from hil.verdict.limits import (
    ALARM_MEASURES,
    FINAL_MEASURES,
    MARGINS,
    RECOVERY_MEASURES,
    Limit,
    each_limit,
)
from hil.verdict.measures import MEASURES

_OWN_KEYS = {"band_deg": RECOVERY_MEASURES} | dict.fromkeys(
    ("sentence", "signal", "value"), ALARM_MEASURES
)


def check_criteria(config: Config, columns: Sequence[str]) -> None:
    signals = config.link.received_signals()
    known = (*MEASURES, *REACTIONS, *MARGINS, *signals)
    for name, given in config.criteria.items():
        if name not in known:
            raise SettingError(f"criteria.{name}", f"is not a measure. {suggest(name, known)}")
        if given == []:
            raise SettingError(f"criteria.{name}", "is empty. Give a limit, or false for none.")
    for name, key, limit in each_limit(config.criteria):
        _check_limit(name, key, limit)
        _check_window(config, key, limit)
        if name in MEASURES and MEASURES[name].column not in columns:
            problem = f"needs the column {MEASURES[name].column}, which this trial does not have."
            raise SettingError(
                key, f"{problem} Remove it, or add the route or vessel that it is for."
            )
        if name in MARGINS and not config.probe:
            raise SettingError(key, "needs a probe. Use `hil margins`, or add an empty [probe].")
        if name in MARGINS and limit.has_window:
            raise SettingError(key, "is of the whole trial. Remove from_s and to_s.")
        if name in FINAL_MEASURES:
            _check_last_tenth(config, name, limit)
        if limit.signal and limit.signal not in signals:
            advice = suggest(limit.signal, signals) if signals else "Map it under [link]."
            raise Unperformable(
                f"{key}.signal", f"this link does not read {limit.signal}. {advice}"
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
    if name in ALARM_MEASURES and bool(limit.sentence) == bool(limit.signal):
        raise SettingError(key, "needs one thing to wait for. Give sentence or signal.")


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
