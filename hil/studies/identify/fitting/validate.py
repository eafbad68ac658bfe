"""How well a fitted ship predicts a run, beside guesses that need no model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hil.base.errors import UsageError
from hil.base.units import DEG, significant
from hil.record.samples import Array
from hil.studies.identify.fitting.model import FittedShip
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
    position_m: tuple[float, float] | None = None  # kept and refitted, for a model with a track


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
    return significant(seconds, 2)


def whole_run(ship: FittedShip, offset: float, run: ResampledLog) -> WholeRunScore | None:
    """None for an unstable linear ship, which runs away with no helmsman."""
    if ship.is_linear and ship.T < 0 and len(run.busiest.time) * run.dt > -3 * ship.T:
        return None
    pushes = [ship.push(part.rudder, run.dt)[None] for part in run.stretches]
    measured = np.concatenate([part.heading for part in run.stretches])
    known = max(4, run.turn_samples // 2)

    def predicted(offset: float) -> list[Array]:
        return [
            ship.follow(push + offset, part.heading[None], run.dt, min(known, len(part.time)))[0]
            for push, part in zip(pushes, run.stretches, strict=True)
        ]

    best = best_offset(lambda at: np.concatenate(predicted(at)) - measured, offset, ship.is_linear)
    kept, refitted = predicted(offset), predicted(best)
    return WholeRunScore(
        rms_deg(np.concatenate(kept) - measured),
        rms_deg(np.concatenate(refitted) - measured),
        rms_deg(np.concatenate([part.heading - part.heading.mean() for part in run.stretches])),
        best / DEG,
        kept,
        refitted,
    )


def ahead(ship: FittedShip, run: ResampledLog, horizon_s: float) -> HorizonScore:
    """Each prediction knows the headings of one horizon before its start, and none after."""
    span = max(3, round(horizon_s / run.dt))
    parts = list(zip(run.stretches, windows(run, span), strict=True))
    push = np.vstack([ship.push(part.rudder, run.dt)[rows] for part, rows in parts])
    heading = np.vstack([part.despiked[rows] for part, rows in parts])

    def errors(offset: float) -> Array:
        return ship.follow(push + offset, heading, run.dt, span + 1)[:, -1] - heading[:, -1]

    return horizon_score(horizon_s, errors(best_offset(errors, 0.0, ship.is_linear)), heading)


def horizon_score(horizon_s: float, errors: Array, heading: Array) -> HorizonScore:
    """`heading` has a row for each of the `windows`."""
    span = heading.shape[1] // 2
    change, recent = heading[:, -1] - heading[:, span], max(1, span // 4)
    carried_on = (heading[:, span] - heading[:, span - recent]) * span / recent
    no_model = min(rms_deg(change), rms_deg(change - carried_on))
    return HorizonScore(horizon_s, rms_deg(errors), no_model)


def windows(run: ResampledLog, span: int) -> list[NDArray[np.intp]]:
    """By stretch, rows of two spans in which the rudder moves: a steady turn tests nothing."""
    starts = [np.flatnonzero(turning[span:-span]) for turning in run.turning()]
    count = sum(map(len, starts))
    if count < 2:
        raise UsageError(
            f"{run.name}: too short to look {span * run.dt:g} s ahead. Give a shorter --horizon-s."
        )
    stride = max(-(-count // _MAX_STARTS), min(span // 10, count // 2))
    rows = [first[::stride, None] + np.arange(2 * span + 1) for first in starts]
    moved = [np.std(p.rudder[each], axis=1) for p, each in zip(run.stretches, rows, strict=True)]
    least = np.concatenate(moved).max() / 4
    return [each[moves >= least] for each, moves in zip(rows, moved, strict=True)]


def best_offset(
    errors: Callable[[float], Array], offset: float = 0.0, linear: bool = False
) -> float:
    """The rudder offset that makes `errors` least, by Gauss-Newton steps from `offset`."""
    delta, most = 1e-5, np.inf if linear else 3 * DEG
    here = errors(offset)
    for _ in range(1 if linear else 6):
        slope = (errors(offset + delta) - here) / delta
        step = float(np.clip(slope @ here / (slope @ slope + 1e-300), -most, most))
        there = errors(offset - step)
        if there @ there < here @ here:
            offset, here = offset - step, there
        most = most if here is there else abs(step) / 3
        if abs(step) < 0.001 * DEG:
            break
    return offset


def rms_deg(errors: Array) -> float:
    return float(np.sqrt(np.mean(errors**2))) / DEG
