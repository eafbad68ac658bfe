"""How well a fitted ship predicts a run, beside guesses that need no model."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from hil.base.errors import UsageError
from hil.base.units import DEG
from hil.record.samples import Array
from hil.studies.identify.fitting.fit import Fit
from hil.studies.identify.fitting.likelihood import solve
from hil.studies.identify.fitting.model import PARAMETERS, FittedShip
from hil.studies.identify.fitting.resample import ResampledLog

GOOD, NO_GOOD = 0.3, 0.55  # of the error that no model makes, at the horizon
_MAX_STARTS = 400


@dataclass(frozen=True)
class WholeRunScore:
    """One simulation of each stretch from the logged rudder alone. Errors are RMS, in degrees."""

    kept_deg: float
    refitted_deg: float
    no_model_deg: float  # of guessing the mean heading
    offset_deg: float  # as refitted
    kept: list[Array]
    refitted: list[Array]


@dataclass(frozen=True)
class HorizonScore:
    """The heading `horizon_s` ahead, from many starts, with the offset refitted."""

    horizon_s: float
    error_deg: float
    no_model_deg: float  # the better of holding the heading and holding the rate of turn

    @property
    def grade(self) -> str:
        share = self.error_deg / self.no_model_deg
        return "good" if share <= GOOD else "rough" if share <= NO_GOOD else "no good"


def usual_horizon(ship: FittedShip, runs: list[ResampledLog]) -> float:
    """2·T, or |T| for an unstable ship, or as much of that as the shortest log has room for."""
    room = min(len(run.busiest.time) * run.dt for run in runs) / 6
    seconds = min(max(2 * ship.T, -ship.T, 5 * max(run.dt for run in runs)), room)
    return float(f"{seconds:.2g}")


def whole_run(ship: FittedShip, offset: float, run: ResampledLog) -> WholeRunScore | None:
    """None for an unstable ship, which runs away with no helmsman."""
    if ship.T < 0 and len(run.busiest.time) * run.dt > -3 * ship.T:
        return None
    pushes = [ship.push(part.rudder, run.dt)[None] for part in run.stretches]
    measured = np.concatenate([part.heading for part in run.stretches])
    known = max(4, run.swing // 2)

    def predicted(offset: float) -> list[Array]:
        return [
            ship.follow(push + offset, part.heading[None], run.dt, min(known, len(part.time)))[0]
            for push, part in zip(pushes, run.stretches, strict=True)
        ]

    best = ship.best_offset(lambda offset: np.concatenate(predicted(offset)) - measured, offset)
    kept, refitted = predicted(offset), predicted(best)
    return WholeRunScore(
        _rms_deg(np.concatenate(kept) - measured),
        _rms_deg(np.concatenate(refitted) - measured),
        _rms_deg(np.concatenate([part.heading - part.heading.mean() for part in run.stretches])),
        best / DEG,
        kept,
        refitted,
    )


def ahead(ship: FittedShip, run: ResampledLog, horizon_s: float) -> HorizonScore:
    """Each prediction knows the headings of one horizon before its start, and none after."""
    span = max(3, round(horizon_s / run.dt))
    push, heading = _windows(ship, run, span)

    def errors(offset: float) -> Array:
        return ship.follow(push + offset, heading, run.dt, span + 1)[:, -1] - heading[:, -1]

    change = heading[:, -1] - heading[:, span]
    recent = max(1, span // 4)
    carried_on = (heading[:, span] - heading[:, span - recent]) * span / recent
    return HorizonScore(
        horizon_s,
        _rms_deg(errors(ship.best_offset(errors, 0.0))),
        min(_rms_deg(change), _rms_deg(change - carried_on)),
    )


def _windows(ship: FittedShip, run: ResampledLog, span: int) -> tuple[Array, Array]:
    """Rows of two spans, near turns, in which the rudder moves: a steady turn tests no model."""
    starts = [np.flatnonzero(turning[span:-span]) for turning in run.turning()]
    count = sum(map(len, starts))
    if count < 2:
        raise UsageError(
            f"{run.name}: too short to look {span * run.dt:g} s ahead. Give a shorter --horizon-s."
        )
    stride = max(-(-count // _MAX_STARTS), min(span // 10, count // 2))
    pushes, headings = [], []
    for part, first in zip(run.stretches, starts, strict=True):
        rows = first[::stride, None] + np.arange(2 * span + 1)
        pushes.append(ship.push(part.rudder, run.dt)[rows])
        headings.append(part.mended[rows])
    push = np.vstack(pushes)
    moved = np.std(push, axis=1) >= np.std(push, axis=1).max() / 4
    return push[moved], np.vstack(headings)[moved]


def allow_for_better_model(
    fit: Fit, fitted: list[ResampledLog], judged: list[ResampledLog], horizon_s: float
) -> tuple[Fit, str | None]:
    """The fit, and the name of a model of higher order if one clearly predicts better.

    Every model is fitted by the default method here, so that only the models differ.
    """
    ships, errors = {}, {}
    for model in PARAMETERS:
        with suppress(UsageError):  # too few rows for this model
            same = (model, "likelihood") == (fit.model, fit.method)
            ship = fit.ship if same else FittedShip.of(solve(fitted, model).values)
            scores = [ahead(ship, run, horizon_s) for run in judged]
            ships[model], errors[model] = ship, sum(s.error_deg for s in scores) / len(scores)
    present = errors[fit.model]
    trifle = 0.02 * ahead(fit.ship, judged[0], horizon_s).no_model_deg
    enough = min(0.75 * present, present - trifle)
    better = [model for model in errors if model != "nomoto1" and errors[model] < enough]
    if not better:
        return fit, None
    # Intervals take the model as true. Where it is not, they reach to the better one's figures.
    best = min(better, key=errors.__getitem__)
    ship = ships[best]
    theirs = {"K": ship.K, "T": ship.T + ship.T2 - ship.T3}
    stretched = {
        name: figure.stretched_to(theirs.get(name, figure.value))
        for name, figure in fit.parameters.items()
    }
    note = (
        f"A higher order would help: --model {best} is off by {errors[best]:.2f}° "
        f"after {horizon_s:g} s, against {present:.2f}°."
    )
    return replace(fit, parameters=stretched, notes=[note, *fit.notes]), best


def _rms_deg(errors: Array) -> float:
    return float(np.sqrt(np.mean(errors**2))) / DEG
