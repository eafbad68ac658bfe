"""The fitted ship as a config that runs as it is."""

import math
from typing import Any

import msgspec
import numpy as np

from hil.base.errors import SettingError, UsageError
from hil.base.text import printable
from hil.base.toml import to_toml
from hil.base.units import DEG, significant
from hil.config.sources import Layer
from hil.plant.gear import RudderSettings
from hil.plant.ships import SHIPS
from hil.plant.ships.interface import ShipSettings
from hil.realtime.settings import LoopSettings
from hil.studies.identify.fitting.fit import FittedValue
from hil.studies.identify.fitting.resample import ResampledLog
from hil.studies.identify.fitting.response import MAX_DELAY_S
from hil.studies.identify.result import IdentifyResult
from hil.trial.load import load_config


def ship_config(
    result: IdentifyResult, speed_kn: float | None, length_m: float | None
) -> tuple[str, list[str]]:
    """The file's text, and a sentence on each thing in it that the logs could not give."""
    speeds = [case.source.speed_kn for case in result.fitted if case.source.speed_kn]
    keys = result.hull.keys() if result.hull else {}
    speed_kn = speed_kn or keys.get("speed_kn") or (sum(speeds) / len(speeds) if speeds else None)
    rudder = result.fitted[0].source.trial_config.get("rudder") or _gear(result)
    if delay_s := significant(result.figures["delay_s"], 3):
        rudder = rudder | {"delay_s": min(rudder.get("delay_s", 0) + delay_s, MAX_DELAY_S)}
    assumed = []
    if delay_s:
        assumed.append(
            f"The heading follows the logged rudder {delay_s:g} s late, so rudder.delay_s is set. "
            "If the delay comes from the logger, remove that key."
        )
    if result.hull:
        assumed.append("Logs show only accelerations, so a typical cargo ship's masses are used.")
    if length_m:
        keys["length_m"] = length_m
    elif result.hull:
        assumed.append(f"The length is taken as {keys['length_m']:g} m. Give --length-m.")
    if speed_kn is None:
        speed_kn = ShipSettings().speed_kn
        assumed.append(f"The logs give no speed, so {speed_kn:g} kn is assumed. Give --speed-kn.")
    if "rate_deg_s" not in rudder:
        assumed.append(
            f"The logs show no rudder rate, so {RudderSettings().rate_deg_s:g}°/s is assumed. "
            "Set rudder.rate_deg_s to the gear's own."
        )
    layer = {
        "ship": _ship(result, keys | {"speed_kn": significant(speed_kn, 4 if result.hull else 3)}),
        "rudder": rudder,
    }
    try:
        layer["loop"] = _loop(layer["ship"])
        load_config(Layer("the fit", layer))
    except SettingError as error:
        raise UsageError(
            f"the bench cannot run the fitted ship ({error.key}: "
            f"{error.problem}) Check the logs' units, or try another --model."
        ) from error
    comments = [f"Ship: fitted by hil identify ({result.verdict})", ""]
    comments += [_interval(name, figure) for name, figure in result.main_estimates.items()]
    comments += [
        "The rudder offset depends on the weather. To add it, set sea.rudder_bias_deg.",
        *assumed,
    ]
    head = "".join(f"# {printable(line)}".rstrip() + "\n" for line in comments)
    return f"{head}\n{to_toml(layer)}", assumed


def _ship(result: IdentifyResult, keys: dict[str, float]) -> dict[str, Any]:
    fit, names = result.fit, ", ".join(case.source.run.name for case in result.fitted)
    return {
        "model": fit.model,
        **{
            name: significant(figure.value, 5 if result.hull else 4)
            for name, figure in fit.parameters.items()
        },
        **keys,
        "source": printable(f"hil identify --method {fit.method} on {names}: {result.verdict}"),
    }


def _gear(result: IdentifyResult) -> dict[str, Any]:
    runs = [case.source.run for case in result.fitted]
    angles = np.concatenate([part.rudder for run in runs for part in run.stretches])
    largest, rate = round(float(np.percentile(np.abs(angles), 99.9)) / DEG), rate_deg_s(runs)
    limit = {"limit_deg": min(max(float(largest), RudderSettings().limit_deg), 90.0)}
    return limit | ({"rate_deg_s": significant(rate, 2)} if rate else {})


def _loop(ship: dict[str, Any]) -> dict[str, Any]:
    settings = msgspec.convert(ship, SHIPS.get(ship["model"]) or ShipSettings)
    settings.check()
    needed = settings.min_rate_hz()
    return {"rate_hz": 10 * math.ceil(needed / 10)} if needed > LoopSettings().rate_hz else {}


def _interval(name: str, figure: FittedValue) -> str:
    ends = "95 % from {:.4g} to {:.4g}".format(*figure.interval) if figure.interval else "unbounded"
    return f"{name} {round(figure.value, 6):z.4g}, {ends}"


def rate_deg_s(runs: list[ResampledLog]) -> float | None:
    """The rate at which the rudder ramps, if its large moves share one. An order shows none."""
    rates = []
    for run in runs:
        rudder = run.busiest.rudder
        low, high = np.percentile(rudder, [0.5, 99.5])
        # Time each passage across the rudder's range, in three parts.
        levels = low + (high - low) * np.linspace(0.1, 0.9, 4)
        outside = np.flatnonzero((rudder <= levels[0]) | (rudder >= levels[-1]))
        for k in np.flatnonzero(np.diff(rudder[outside] > levels[1])):
            passage = np.sort(rudder[outside[k] : outside[k + 1] + 1])
            parts = np.diff(np.interp(levels, passage, np.arange(len(passage))))
            straight = len(passage) > 3 and np.ptp(parts) < 0.1 * parts.max()
            rates.append((levels[-1] - levels[0]) / parts.sum() / run.dt if straight else 0.0)
    fastest = max(rates, default=0.0)
    alike = [rate for rate in rates if rate > 0.9 * fastest]
    return float(np.median(alike)) / DEG if len(alike) >= max(2, len(rates) / 2) else None
