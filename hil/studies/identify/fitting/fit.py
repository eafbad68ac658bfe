"""Fit a model to runs, and say how sure each figure is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, stats

from hil.base.errors import UsageError
from hil.base.units import DEG
from hil.record.samples import Array
from hil.studies.identify.fitting import methods
from hil.studies.identify.fitting.likelihood import COEFFICIENTS, Solution, solve
from hil.studies.identify.fitting.model import FittedShip, parameters
from hil.studies.identify.fitting.resample import ResampledLog

_SHIP = len(COEFFICIENTS)

_ADVICE = "Log a zig-zag, a rudder step or a few course changes of 10° or more."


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
class Fit:
    model: str
    method: str
    ship: FittedShip
    parameters: dict[str, FittedValue]
    K_over_T: FittedValue
    offsets_deg: list[FittedValue]
    drifts: list[methods.Drift]
    notes: list[str]


def fit(runs: list[ResampledLog], model: str = "nomoto1", method: str = "likelihood") -> Fit:
    """The runs share the ship, and each has its own offset."""
    if model != "nomoto1" and method not in ("likelihood", "response"):
        raise UsageError(f"--method {method} fits only nomoto1. Leave out --method or --model.")
    alone = [screen(run) for run in runs]
    solution = alone[0] if len(runs) == 1 and model == "nomoto1" else solve(runs, model)
    by_method: dict[str, Callable[[], Array]] = {
        "likelihood": lambda: solution.values,
        "response": lambda: methods.response(runs, model, solution.values),
        "differences": lambda: methods.differences(runs),
        "recursive": lambda: methods.recursive(runs, solution.values),
        "step": lambda: methods.step(runs),
    }
    values = by_method[method]()
    if values[1] <= 0:
        raise UsageError(
            f"{model} by --method {method} does not fit these logs: it has the ship turn against "
            "its rudder. Leave out --method and --model."
        )
    figures, notes = _figures(model, solution, values, max(run.dt for run in runs))
    if model == "nomoto2" and figures["T2"].interval is None:
        # A lag and a lead that may cancel can take some of K with them.
        gains = [float(own.values[1] / own.values[0]) * s for own in alone for s in (0.98, 1.02)]
        figures["K"] = figures["K"].stretched_to(*gains)
    if len(runs) > 1:
        each = alone if model == "nomoto1" else [solve([run], model) for run in runs]
        notes += _allow_for_disagreement(figures, model, each, runs)
    return Fit(
        model,
        method,
        FittedShip.of(values),
        K_over_T=figures.pop("K/T"),
        offsets_deg=[figures.pop(f"offset {k}") for k in range(len(runs))],
        parameters=figures,
        drifts=list(map(methods.drift, runs, (own.values[[0, 1, _SHIP]] for own in alone))),
        notes=notes,
    )


def _named(model: str, values: Array) -> dict[str, Array]:
    offsets = {f"offset {k}": c / values[1] / DEG for k, c in enumerate(values[_SHIP:])}
    lag = 1 / values[0] - values[3] / values[1]  # T1 + T2 − T3
    return parameters(model, values) | {"K/T": values[1] / values[0] / lag} | offsets


def _figures(
    model: str, solution: Solution, values: Array, dt: float
) -> tuple[dict[str, FittedValue], list[str]]:
    """Only the default method knows its own error, so its intervals serve the others too."""
    draws = stats.multivariate_t.rvs(
        shape=np.eye(len(values)), df=solution.freedom, size=20_000, random_state=0
    )
    sizes = np.sqrt(np.diag(solution.covariance)) + 1e-300
    shares, axes = np.linalg.eigh(solution.covariance / sizes / sizes[:, None])
    draws = (solution.values + draws * np.sqrt(shares.clip(0)) @ axes.T * sizes).T
    named = _named(model, draws)
    unbounded, notes = _unbounded(model, draws, named)
    # However clean the log, what happened between its samples is unknown.
    least = 0.002 + (dt * float(solution.values[0])) ** 2 / 4
    figures = {}
    for name, estimate in _named(model, values).items():
        value, (low, high) = float(estimate), np.percentile(named[name], [2.5, 97.5]).tolist()
        margin = 0.005 if name.startswith("offset") else abs(value) * least
        figure = FittedValue(value, None if name in unbounded else (low, high))
        figures[name] = figure.stretched_to(value - margin, value + margin)
    return figures, notes


def _unbounded(model: str, draws: Array, named: dict[str, Array]) -> tuple[set[str], list[str]]:
    def may_be_zero(values: Array) -> bool:
        return bool(0.025 < np.mean(values > 0) < 0.975)

    names, notes = set(), []
    if may_be_zero(draws[0]):
        names |= {"K", "T", "T1", "n3"}
        notes.append(
            "These logs cannot tell whether the ship is course-stable, so they fix K/T but neither "
            "K nor T. Add a log in which the rudder is held until the rate of turn settles."
        )
    if model == "nomoto2" and any(
        map(may_be_zero, (draws[2], named["T3"] - named["T2"], 1 - named["T3"] / named["T1"]))
    ):
        names |= {"T1", "T2", "T3"}
        notes.append("These logs show no second time constant for certain; nomoto1 may do.")
    if model == "norrbin" and np.mean(draws[4] > 0) < 0.975:
        notes.append("These logs show no cubic damping for certain; nomoto1 may do.")
    return names, notes


def _allow_for_disagreement(
    figures: dict[str, FittedValue], model: str, each: list[Solution], runs: list[ResampledLog]
) -> list[str]:
    """Where one log alone rules out the shared figure, stretch its interval to that log's."""
    alone = [
        _figures(model, own, own.values, run.dt)[0] for own, run in zip(each, runs, strict=True)
    ]
    notes = []
    for name in parameters(model, each[0].values):
        bounded = [own[name] for own in alone if own[name].interval]
        ends = [figure.interval for figure in bounded if figure.interval]
        if ends and max(low for low, _ in ends) > min(high for _, high in ends):
            values = [figure.value for figure in bounded]
            figures[name] = figures[name].stretched_to(*values)
            notes.append(
                f"The logs disagree on {name}, from {min(values):.3g} to {max(values):.3g}, and "
                "its interval spans that. Speed, draught or rudder angle may differ between them."
            )
    return notes


def screen(run: ResampledLog) -> Solution:
    """The first-order fit of this run alone, unless any number from it would be wrong."""
    for name, least, values in (
        ("rudder", 1.0, [part.rudder for part in run.stretches]),
        ("heading", 2.0, [part.mended for part in run.stretches]),
    ):
        moved = max(np.ptp(ndimage.median_filter(part, 5, mode="mirror")) for part in values) / DEG
        if moved < least:
            raise UsageError(
                f"{run.name}: no steering in this log: the {name} moves by only {moved:.1f}°. "
                f"Check the column, its unit and the window. {_ADVICE}"
            )
    if _only_keeps_course(run):
        raise UsageError(
            f"{run.name}: no steering in this log but course keeping. The rudder only answers "
            f"the heading, so a fit would describe the autopilot and not the ship. {_ADVICE}"
        )
    solution = solve([run], "nomoto1")
    certainty = solution.values[1] / np.sqrt(solution.covariance[1, 1])
    if not abs(certainty) > 3.5:
        raise UsageError(
            f"{run.name}: no steering that stands out from the noise: the heading does not "
            f"follow the rudder clearly enough. Check the columns. {_ADVICE}"
        )
    if certainty < 0:
        raise UsageError(
            f"{run.name}: the rudder's sign looks reversed: positive rudder turns the ship to "
            "port. If the log counts port as positive, add --invert-rudder; if you gave that, "
            "leave it out."
        )
    return solution


def _only_keeps_course(run: ResampledLog) -> bool:
    """Whether the heading wanders about one course, and a PID law explains the rudder."""
    part = run.busiest
    heading, rudder = (
        ndimage.uniform_filter1d(values - values.mean(), max(run.grain, 3))
        for values in (part.mended, part.rudder)
    )
    # Noise is small and bell-shaped. A lone turn in a long log is far more peaked than that.
    if np.std(heading) > 6 * DEG or stats.kurtosis(heading) > 3:
        return False
    law = np.column_stack([heading, np.gradient(heading), np.cumsum(heading)])
    law = stats.zscore(law)
    gains = np.linalg.lstsq(law, rudder)[0]
    explained = np.var(law @ gains) / np.var(rudder)
    # Rudder that drives a turn goes with the yaw rate; rudder that checks one goes against it.
    return bool(explained > 0.5 and gains[1] < 0.2 * np.std(rudder))
