"""Gains for a ship and gear: placed poles, refined on rate-limited turns of a spread of ships."""

import math
from collections.abc import Iterable
from dataclasses import asdict, astuple, dataclass
from itertools import product
from typing import Any

import numpy as np

from hil.base.errors import UsageError
from hil.config.layers import stack_layers
from hil.config.sources import Source, Table
from hil.control.pid import Gains
from hil.emulator.settings import EmulatorSettings
from hil.studies.tune.corner_cases import RUN_TURNS, TURNS_DEG, CornerCases, Proposal
from hil.trial.load import load_config

SEARCH_TICKS = 900  # a slow ship is searched on a longer step, and the best then on the real one
GOOD_PHASE_DEG, GOOD_PEAK, UNSEEN_OVERSHOOT_DEG = 45.0, 1.6, 0.1
# Of kp, ki and kd, as factors on the rule's. Higher gains would mostly answer noise and waves.
# A lower ki would tidy every turn, but leave the ship off course for longer in a wind.
LOWEST, HIGHEST = np.array([1 / 3, 1.0, 1 / 3]), np.array([3.0, 3.0, 3.0])
ROUNDS, FINALISTS = 3, 10


@dataclass(frozen=True)
class Tuning:
    config: Table  # with the tuned gains
    spread: dict[str, tuple[float, float]]
    tuned: Proposal
    rule: Proposal

    @property
    def settles(self) -> bool:
        return bool(np.isfinite(self.tuned.worst.settling_s).all())

    def as_json(self) -> dict[str, Any]:
        return {"turns_deg": TURNS_DEG, "settles": self.settles} | asdict(self)


def tune(*sources: Source, sets: Iterable[str] = (), spread_pct: float = 30.0) -> Tuning:
    sets = (*sets, "loop.clock=lockstep")
    config = load_config(*sources, sets=sets)
    if config.ship.channels() != ("rudder",):
        raise UsageError("`hil tune` is for a ship that is steered by a rudder alone.")
    cases = CornerCases(config, spread_pct / 100)
    placed = EmulatorSettings().gains(config.ship, config.rudder, cases.turn_s, cases.period_s)
    finalists = _search(cases, placed)
    rule, *others = cases.try_out([placed, *finalists], config.loop.rate_hz)
    tuned = min([rule, *others], key=lambda each: _rank(each, rule))

    given = stack_layers(*sources, sets=sets).table
    table: Table = {name: given[name] for name in ("ship", "rudder", "sensors") if name in given}
    table |= {"loop": {"rate_hz": config.loop.rate_hz}, "emulator": asdict(tuned.gains)}
    return Tuning(table, cases.spread, tuned, rule)


def _search(cases: CornerCases, placed: Gains) -> list[Gains]:
    """A grid of factors on the rule's gains, and then finer ones about the best so far."""
    # A well-damped hull gets no rate feedback from the rule, but may gain by a little.
    scale = np.array([placed.kp, placed.ki, max(placed.kd, placed.kp * cases.turn_s / 20)])
    low, high = np.log(LOWEST), np.log(HIGHEST)
    centre, reach = (low + high) / 2, (high - low) / 2
    rate_hz = min(1 / cases.period_s, SEARCH_TICKS / (RUN_TURNS * cases.turn_s))
    tried: list[Proposal] = cases.try_out([placed], rate_hz)
    rule = tried[0]
    for _ in range(ROUNDS):
        steps = np.array(list(product(*(np.linspace(-1, 1, n) for n in (9, 3, 9)))))
        factors = np.exp(np.unique((centre + steps * reach).clip(low, high), axis=0))
        candidates = [Gains(*(float(f"{g:.3g}") for g in each)) for each in factors * scale]
        tried += cases.try_out(candidates, rate_hz)
        tried.sort(key=lambda each: _rank(each, rule))
        centre, reach = np.log(np.maximum(astuple(tried[0].gains) / scale, LOWEST)), reach / 2.5
    return list(dict.fromkeys(each.gains for each in tried))[:FINALISTS]


def _rank(proposal: Proposal, rule: Proposal) -> tuple[int, bool, float]:
    """Smaller is better: settle, be nowhere worse than the rule, and then be quick and robust."""
    ours, theirs = proposal.worst, rule.worst
    phase, peak = ours.margins.phase_margin_deg or 0.0, ours.margins.peak_sensitivity
    overshoot = np.array(ours.overshoot_deg)
    worse = (
        np.greater(ours.settling_s, theirs.settling_s).any()
        or (overshoot > np.maximum(theirs.overshoot_deg, UNSEEN_OVERSHOOT_DEG)).any()
        or ours.helm_rms_deg > theirs.helm_rms_deg
        or phase < min(theirs.margins.phase_margin_deg or 0.0, GOOD_PHASE_DEG)
        or peak > max(theirs.margins.peak_sensitivity, GOOD_PEAK)
    )
    cost = (
        np.nansum(np.log1p(ours.settling_s)) / len(TURNS_DEG)
        + 2 * np.nansum(overshoot / TURNS_DEG)
        + 0.1 * math.log(ours.helm_rms_deg + 1e-6)
        + max(1 - phase / GOOD_PHASE_DEG, 0) * 4
        + max(math.log(peak / GOOD_PEAK), 0) * 4
    )
    return int(np.isnan(ours.settling_s).sum()), bool(worse), float(np.nan_to_num(cost, nan=1e9))
