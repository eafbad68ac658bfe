"""Fit a model to runs, and say how sure each figure is."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from hil.base.errors import UsageError
from hil.base.units import DEG
from hil.record.samples import Array
from hil.studies.identify.fitting import methods
from hil.studies.identify.fitting.choice import Candidate, ModelComparison
from hil.studies.identify.fitting.likelihood import Solution, solve
from hil.studies.identify.fitting.model import COEFFICIENTS, DELAY, PARAMETERS, FittedShip, figures
from hil.studies.identify.fitting.resample import ResampledLog
from hil.studies.identify.fitting.screen import CERTAIN, certainty_of, screen

_SHIP = len(COEFFICIENTS)


@dataclass(frozen=True)
class FittedValue:
    value: float
    interval: tuple[float, float] | None  # 95 %; None where the logs set no bounds

    def stretched_to(self, *values: float) -> "FittedValue":
        if self.interval is None:
            return self
        ends = (*self.interval, *values)
        return FittedValue(self.value, (min(ends), max(ends)))


@dataclass(frozen=True)
class Choice:
    code: str  # asked, simplest, weather, best or nonlinear
    unseen: str  # what the candidates were scored on
    candidates: dict[str, Candidate]
    better_model: str | None = None  # than the one that was asked for


@dataclass(frozen=True)
class Fit:
    model: str
    method: str
    ship: FittedShip
    parameters: dict[str, FittedValue]  # the keys of the model's config
    derived: dict[str, FittedValue]  # the delay, K/T, and K and T where they are no keys
    offsets_deg: list[FittedValue]
    choice: Choice
    notes: list[str]
    drifts: list[methods.Drift]


def fit(
    runs: list[ResampledLog],
    model: str = "auto",
    method: str = "auto",
    others: Sequence[ResampledLog] = (),
) -> Fit:
    """The runs share the ship, and each has its own offset. `others` only help to choose."""
    model = "nomoto1" if model == "auto" and method != "auto" else model
    if model != "nomoto1" and method not in ("auto", "likelihood", "response"):
        raise UsageError(f"--method {method} fits only nomoto1. Leave out --method or --model.")
    alone = [screen(run) for run in runs]
    for run in others:
        screen(run)
    if not (sure := [own for own in alone if certainty_of(own) > CERTAIN]):
        raise UsageError(
            f"{runs[0].name}: a turning circle alone does not show how quickly this ship responds "
            "to its rudder. Add a zig-zag."
        )
    first = np.median([own.values[:_SHIP] for own in sure], axis=0)
    comparison, delay_s = ModelComparison(runs, list(others), first), float(first[DELAY])

    @cache
    def maximum_likelihood(name: str) -> Solution:
        return alone[0] if len(runs) == 1 and name == "nomoto1" else solve(runs, name, delay_s)

    chosen, code = comparison.choose()
    if chosen != "nomoto1" and not comparison.beyond_first_order:
        # A higher order can also follow gusts, and a few parts held back may not show that.
        higher = dict.fromkeys([chosen, "nomoto2", "norrbin"])
        with suppress(UsageError):  # too few rows for the likelihood of nomoto2
            if not any(_has_higher_order(maximum_likelihood(name)) for name in higher):
                chosen, code = "nomoto1", "weather"
    model, code = (chosen, code) if model == "auto" else (model, "asked")
    better = chosen if comparison.clearly_better(chosen, model) else None
    candidate, solution = comparison.candidates[model], maximum_likelihood(model)
    if method == "auto":
        # Where a linear model is true, the likelihood is the more exact in wind and waves.
        level = model != "norrbin" and comparison.predicts_as_well(
            FittedShip.of(solution.values), model
        )
        method = "likelihood" if level and solution.values[1] > 0 else "response"
    response = candidate.ship.coefficients()
    by_method: dict[str, Callable[[], Array]] = {
        "likelihood": lambda: solution.values,
        "response": lambda: np.r_[response, candidate.offsets * response[1]],
        "differences": lambda: methods.differences(runs),
        "recursive": lambda: methods.recursive(runs, solution.values),
        "step": lambda: methods.step(runs),
    }
    values = by_method[method]()
    if values[1] <= 0:
        raise UsageError(
            f"{model} by --method {method} does not fit these logs: the fitted ship turns against "
            "its rudder. Leave out --method and --model."
        )
    found, notes = _figures(model, solution, values, max(run.dt for run in runs), code)
    if model == "nomoto2" and found["T2"].interval is None:
        # A lag and a lead that may cancel can take some of K with them.
        gains = [float(own.values[1] / own.values[0]) * s for own in alone for s in (0.98, 1.02)]
        found["K"] = found["K"].stretched_to(*gains)
    if better:  # intervals take the model as true, so they must reach to a better one's figures
        theirs = figures(comparison.candidates[better].ship.coefficients())
        found |= {name: found[name].stretched_to(float(theirs[name])) for name in ("K", "T")}
    if len(runs) > 1:
        each = alone if model == "nomoto1" else [solve([run], model, delay_s) for run in runs]
        notes += _allow_for_disagreement(found, model, each, runs)
    return Fit(
        model,
        method,
        FittedShip.of(values),
        {name: found.pop(name) for name in PARAMETERS[model]},
        {name: found[name] for name in ("T", "delay_s", "K_over_T") if name in found},
        [found[f"offset {k}"] for k in range(len(runs))],
        Choice(code, comparison.unseen, comparison.candidates, better),
        notes,
        [
            methods.drift(run, own.values[[0, 1, _SHIP]], own.values[DELAY])
            for run, own in zip(runs, alone, strict=True)
        ],
    )


def _has_higher_order(solution: Solution) -> bool:
    drawn = figures(solution.draws)
    return bool(max(np.mean(drawn["T3"] > drawn["T2"]), np.mean(solution.draws[4] > 0)) > 0.99)


def _named(values: Array) -> dict[str, Array]:
    offsets = {f"offset {k}": c / values[1] / DEG for k, c in enumerate(values[_SHIP:])}
    return figures(values) | offsets


def _figures(
    model: str, solution: Solution, values: Array, dt: float, code: str = "asked"
) -> tuple[dict[str, FittedValue], list[str]]:
    """Only the likelihood knows its own error, so its intervals serve the others too."""
    named = _named(solution.draws)
    unbounded, notes = _unbounded(model, solution.draws, named, code)
    # However clean the log, what happened between its samples is unknown.
    least = 0.002 + (dt * float(solution.values[0])) ** 2 / 4
    found = {}
    for name, estimate in _named(values).items():
        value, (low, high) = float(estimate), np.percentile(named[name], [2.5, 97.5]).tolist()
        margin = 0.005 if name.startswith("offset") else abs(value) * least
        figure = FittedValue(value, None if name in unbounded else (low, high))
        found[name] = figure.stretched_to(value - margin, value + margin)
    return found, notes


def _unbounded(
    model: str, draws: Array, named: dict[str, Array], code: str
) -> tuple[set[str], list[str]]:
    def may_be_zero(values: Array) -> bool:
        return bool(0.025 < np.mean(values > 0) < 0.975)

    names, notes, advice = set(), [], "; try --model nomoto1" if code == "asked" else ""
    if may_be_zero(draws[0]):
        names |= {"K", "T", "T1", "n3"}
        notes.append(
            "These logs do not show whether the ship is course-stable, so they give K/T but not "
            "K or T. Add a log in which the rudder is held until the rate of turn settles."
        )
    if model == "nomoto2" and any(
        map(may_be_zero, (draws[2], named["T3"] - named["T2"], 1 - named["T3"] / named["T1"]))
    ):
        names |= {"T1", "T2", "T3"}
        notes.append(f"These logs do not clearly show a second time constant{advice}.")
    if model == "norrbin" and code == "asked" and np.mean(draws[4] > 0) < 0.975:
        notes.append(f"These logs do not clearly show cubic damping{advice}.")
    return names, notes


def _allow_for_disagreement(
    found: dict[str, FittedValue], model: str, each: list[Solution], runs: list[ResampledLog]
) -> list[str]:
    """Where one log alone rules out the shared figure, stretch its interval to that log's."""
    alone = [
        _figures(model, own, own.values, run.dt)[0] for own, run in zip(each, runs, strict=True)
    ]
    notes = []
    for name in PARAMETERS[model]:
        bounded = [own[name] for own in alone if own[name].interval]
        ends = [figure.interval for figure in bounded if figure.interval]
        if ends and max(low for low, _ in ends) > min(high for _, high in ends):
            values = [figure.value for figure in bounded]
            found[name] = found[name].stretched_to(*values)
            notes.append(
                f"The logs disagree on {name}, from {min(values):.3g} to {max(values):.3g}, and "
                "its interval covers both. Speed, draught or rudder angle may differ between them."
            )
    return notes
