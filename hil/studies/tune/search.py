"""Gains for a ship and gear: placed poles, refined on rate-limited turns of a spread of ships,
and in the config's sea."""

import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, astuple, dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from hil.base.errors import UsageError
from hil.base.units import significant
from hil.config.layers import stack_layers
from hil.config.sources import Source, Table
from hil.control.pid import Gains
from hil.emulator.settings import EmulatorSettings
from hil.studies.tune.corner_cases import RUN_TURNS, TURNS_DEG, CornerCases, Proposal
from hil.studies.tune.seaway import Seaway, roughest_sea
from hil.trial.emulator import wave_filter_keys
from hil.trial.load import load_config

SEARCH_TICKS = 900  # a slow ship is searched on a longer step, and the best then on the real one
GOOD_PHASE_DEG, GOOD_PEAK, NEGLIGIBLE_OVERSHOOT_DEG = 45.0, 1.6, 0.1
# Of kp, ki and kd, as factors on the rule's. Higher gains would mostly answer noise.
# A lower ki would tidy every turn, but leave the ship off course for longer in a wind.
LOWEST, HIGHEST = np.array([1 / 3, 1.0, 1 / 3]), np.array([3.0, 3.0, 3.0])
# In a sea, ki may fall with kp, but only as it does under the rule for a slower loop.
LOWEST_IN_A_SEA = np.array([1 / 5, 1 / 11, 1 / 6])
ROUNDS, BEST_KEPT = 3, 10
MAX_RATE_LIMITED_PCT = 2.0  # so that other waves of the same sea stay under 5
GIVE_UP_RATE_LIMITED_PCT = 20.0  # a finer grid will not mend that
# Less than these is not worth lower gains, or higher ones.
NEGLIGIBLE_TRAVEL_DEG, NEGLIGIBLE_ERROR_DEG = 10.0, 0.5

Evaluate = Callable[[list[Gains], float], list[Proposal]]


@dataclass(frozen=True)
class Tuning:
    config: Table  # with the tuned gains
    spread: dict[str, tuple[float, float]]
    tuned: Proposal
    rule: Proposal

    @property
    def settles(self) -> bool:
        return bool(np.isfinite(self.tuned.worst.settling_s).all())

    @property
    def wave_filter(self) -> bool:
        return bool(self.config["emulator"].get("wave_filter"))

    def as_json(self) -> dict[str, Any]:
        return {"turns_deg": TURNS_DEG, "settles": self.settles} | asdict(self)


def tune(*sources: Source, sets: Iterable[str] = (), spread_pct: float = 30.0) -> Tuning:
    sets = (*sets, "loop.clock=lockstep")
    config = load_config(*sources, sets=sets)
    if config.ship.channels() != ("rudder",):
        raise UsageError("`hil tune` is for a ship that is steered by a rudder alone.")
    cases = CornerCases(config, spread_pct / 100)
    placed = EmulatorSettings().gains(config.ship, config.rudder, cases.turn_s, cases.period_s)
    sea = roughest_sea(config)

    def best(emulator: dict[str, object]) -> tuple[Proposal, Proposal]:
        seaway = sea and Seaway(config, sea, RUN_TURNS * cases.turn_s, emulator)

        def evaluate(candidates: list[Gains], rate_hz: float) -> list[Proposal]:
            calm = cases.evaluate(candidates, rate_hz)
            at_sea = seaway.evaluate(candidates) if seaway else [None] * len(calm)
            return [replace(each, sea=found) for each, found in zip(calm, at_sea, strict=True)]

        rule, *others = evaluate([placed, *_search(cases, evaluate, placed)], config.loop.rate_hz)
        return min([rule, *others], key=lambda each: _rank(each, rule)), rule

    # Gains that need no filter serve any autopilot with this law, so those come first.
    filtering = config.emulator.wave_filter
    emulator = wave_filter_keys(config) if filtering else {}
    tuned, rule = best(emulator)
    if filtering is None and _saturates_gear(tuned):
        tuned, rule = best(emulator := wave_filter_keys(config))

    given = stack_layers(*sources, sets=sets).table
    table: Table = {name: given[name] for name in ("ship", "rudder", "sensors") if name in given}
    table |= {"sea": sea.given()} if sea else {}
    table |= {"loop": {"rate_hz": config.loop.rate_hz}, "emulator": asdict(tuned.gains) | emulator}
    return Tuning(table, cases.spread, tuned, rule)


def _search(cases: CornerCases, evaluate: Evaluate, placed: Gains) -> list[Gains]:
    """A grid of factors on the rule's gains, and then finer ones about the best so far."""
    # A well-damped hull gets no rate feedback from the rule, but may gain by a little.
    scale = np.array([placed.kp, placed.ki, max(placed.kd, placed.kp * cases.turn_s / 20)])
    rate_hz = min(1 / cases.period_s, SEARCH_TICKS / (RUN_TURNS * cases.turn_s))
    tried: list[Proposal] = evaluate([placed], rate_hz)
    rule = tried[0]
    lowest = LOWEST_IN_A_SEA if rule.sea else LOWEST
    low, high = np.log(lowest), np.log(HIGHEST)
    centre, reach = (low + high) / 2, (high - low) / 2
    for _ in range(ROUNDS):
        steps = np.array(list(product(*(np.linspace(-1, 1, n) for n in (9, 3, 9)))))
        logs = (centre + steps * reach).clip(low, high)
        logs[:, 1] = np.maximum(logs[:, 1], 1.5 * np.minimum(logs[:, 0], 0))
        factors = np.exp(np.unique(logs, axis=0))
        candidates = [Gains(*(significant(g, 3) for g in each)) for each in factors * scale]
        tried += evaluate(candidates, rate_hz)
        tried.sort(key=lambda each: _rank(each, rule))
        if (sea := tried[0].sea) and sea.rate_limited_pct > GIVE_UP_RATE_LIMITED_PCT:
            break
        centre, reach = np.log(np.maximum(astuple(tried[0].gains) / scale, lowest)), reach / 2.5
    return list(dict.fromkeys(each.gains for each in tried))[:BEST_KEPT]


def _saturates_gear(proposal: Proposal) -> bool:
    return bool(proposal.sea and not proposal.sea.rate_limited_pct <= MAX_RATE_LIMITED_PCT)


def _rank(proposal: Proposal, rule: Proposal) -> tuple[int, bool, bool, float]:
    """Smaller is better: settle, be nowhere worse than the rule, spare the gear, and then be quick
    and robust. In a sea, what must be no worse is the rudder's work, and not the speed."""
    ours, theirs, sea = proposal.worst, rule.worst, proposal.sea
    phase, peak = ours.margins.phase_margin_deg or 0.0, ours.margins.peak_sensitivity
    overshoot = np.array(ours.overshoot_deg)
    slower = (
        np.greater(ours.settling_s, theirs.settling_s).any()
        or (overshoot > np.maximum(theirs.overshoot_deg, NEGLIGIBLE_OVERSHOOT_DEG)).any()
        or ours.helm_rms_deg > theirs.helm_rms_deg
    )
    more_travel = sea and rule.sea and sea.rudder_travel_deg > rule.sea.rudder_travel_deg
    worse = (
        (more_travel if sea else slower)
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
    if sea:
        cost += math.log(sea.rudder_travel_deg + NEGLIGIBLE_TRAVEL_DEG)
        cost += math.log(sea.heading_rms_deg + NEGLIGIBLE_ERROR_DEG)
    unsettled = int(np.isnan(ours.settling_s).sum())
    return unsettled, bool(worse), _saturates_gear(proposal), float(np.nan_to_num(cost, nan=1e9))
