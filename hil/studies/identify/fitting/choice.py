"""Fit each model to the simulated heading, and choose by what it predicts of unseen data."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, signal

from hil.base.units import DEG
from hil.record.samples import Array
from hil.studies.identify.fitting.model import PARAMETERS, FittedShip
from hil.studies.identify.fitting.resample import ResampledLog
from hil.studies.identify.fitting.response import ResponseFit
from hil.studies.identify.fitting.spans import Spans
from hil.studies.identify.fitting.validate import rms_deg

# These were set on the first fleet of benchmarks/identify_cases.py.
CLEAR_GAIN = 0.7  # of a simpler model's error; above this, two models are level
NEGLIGIBLE = 0.003  # of the heading's spread; a smaller difference counts for nothing
LARGE_GAIN = 0.45  # the same, for nomoto2 on turns of one size, where it can follow the wind too
MAX_CUBIC_MISFIT = (
    1.3  # times the first-order misfit, at which cubic damping does not suit the ship
)
NONLINEAR_LIKELY, NONLINEAR_CERTAIN = 2, 5  # values of _nonlinearity
_PARTS, _LAGS = 3, 6


@dataclass(frozen=True)
class Candidate:
    ship: FittedShip
    offsets: Array  # for each fitted log
    unseen_deg: float  # RMS error of the heading that it was not fitted to
    fitted_deg: float  # the same of the heading that it was
    leaves_noise: bool  # and no slow error


class ModelComparison:
    """`others` are never fitted. Without them, each log or part is held back in turn."""

    def __init__(self, runs: list[ResampledLog], others: list[ResampledLog], first: Array) -> None:
        """`first` has the coefficients of the first-order ship that is likeliest."""
        a, b = first[:2]
        self._spans = spans = Spans(runs + others, a)
        self._fit, fitted = ResponseFit(spans, a, b), spans.used & (spans.log < len(runs))
        self._negligible = NEGLIGIBLE * self._rms(spans.heading - spans.mean(spans.heading))
        if others:
            self.unseen, self._held = "the validation logs", (spans.used & ~fitted)[None]
        else:
            rows = np.cumsum(fitted.T).reshape(fitted.T.shape).T - 1
            part = spans.log % 4 if len(runs) > 1 else rows * _PARTS // fitted.sum()
            self._held = np.array([fitted & (part == k) for k in np.unique(part)])
            self.unseen = "logs held back" if len(runs) > 1 else "parts of the log held back"

        models = [(model, late) for model in PARAMETERS for late in (False, True)]
        found = self._fit.fit(models, fitted)
        self._own, folds = found.own[0], len(self._held)
        each = found[np.repeat(np.arange(len(models)), folds)]
        held = np.tile(self._held, (len(models), 1, 1))
        ships = each.ships if others else self._fit.refit(each, fitted & ~held, 10).ships
        squares = np.sum(self._fit.follow(ships, each.own).errors ** 2 * held, axis=(1, 2))
        unseen = np.sqrt(squares.reshape(-1, folds).sum(axis=1) / self._held.sum()) / DEG

        self.candidates: dict[str, Candidate] = {}
        for k, model in enumerate(PARAMETERS):
            best = 2 * k + int(unseen[2 * k + 1] < 0.9 * unseen[2 * k] - self._negligible / 10)
            errors = found.errors[best] * fitted
            slow = self._rms(ndimage.uniform_filter1d(errors, 9, axis=0))
            offsets = [
                np.average(found.own[best, :, 1], weights=spans.lengths * (spans.log == log))
                for log in range(len(runs))
            ]
            self.candidates[model] = Candidate(
                FittedShip.from_rates(*found.ships[best]),
                np.array(offsets),
                float(unseen[best]),
                self._rms(errors),
                slow < max(0.55 * self._rms(errors), self._negligible / 2),
            )
        # If the ship is of the first order, its short-term and long-term fits agree in any weather.
        self._nonlinearity = _nonlinearity(spans)
        agree = self.predicts_as_well(FittedShip.of(first), "nomoto1")
        self.beyond_first_order = self._nonlinearity > NONLINEAR_CERTAIN or not agree

    def choose(self) -> tuple[str, str]:
        """The model, and the code of the reason."""
        first, cubic, second = (self.candidates[m] for m in ("nomoto1", "norrbin", "nomoto2"))
        best = "norrbin" if self.clearly_better("norrbin", "nomoto1") else "nomoto1"
        # Turns of one size cannot show how a model does on others. There a linear model that
        # follows a hull closely is further off than norrbin.
        tested = second.leaves_noise or self._sizes_differ()
        if self.clearly_better("nomoto2", best, CLEAR_GAIN if tested else LARGE_GAIN):
            best = "nomoto2"
        likely = self._nonlinearity > NONLINEAR_LIKELY and self.clearly_better("nomoto2", "nomoto1")
        doubtful = {"nomoto1": not first.leaves_noise, "nomoto2": not tested}.get(best, False)
        suits = cubic.fitted_deg < MAX_CUBIC_MISFIT * first.fitted_deg
        if doubtful and suits and (likely or self.beyond_first_order):
            return "norrbin", "nonlinear"
        return best, "simplest" if best == "nomoto1" else "best"

    def clearly_better(self, model: str, than: str, share: float = CLEAR_GAIN) -> bool:
        errors = {name: each.unseen_deg for name, each in self.candidates.items()}
        return errors[model] < min(share * errors[than], errors[than] - self._negligible)

    def predicts_as_well(self, ship: FittedShip, model: str) -> bool:
        """Whether a ship from another method predicts about as well as this model's own."""
        errors = self._fit.follow(np.array([ship.rates()]), self._own[None]).errors[0]
        error = rms_deg(errors[self._held.any(axis=0)])
        return CLEAR_GAIN * error < self.candidates[model].unseen_deg + self._negligible

    def _sizes_differ(self) -> bool:
        spans = self._spans
        squares = spans.mean((spans.rudder - spans.mean(spans.rudder)) ** 2)
        sizes = [np.sqrt(squares[spans.log == log].max()) for log in np.unique(spans.log)]
        return bool(max(sizes) > 1.4 * min(sizes))

    def _rms(self, errors: Array) -> float:
        return rms_deg(errors[self._spans.used])


def _nonlinearity(spans: Spans) -> float:
    """The F statistic of terms for a hard turn and the speed that it costs, beside a linear model
    of high order that predicts each step's turn. Wind and waves leave it near 1."""
    tables = []
    for k, (length, dt) in enumerate(zip(spans.lengths, spans.dt, strict=True)):
        heading, rudder = spans.heading[:length, k], spans.rudder[:length, k]
        turn = np.diff(heading, prepend=heading[0]) / dt / spans.top_rate
        rate, share = signal.lfilter(np.ones(3) / 3, 1, turn), dt / spans.turn_time_s / 2
        slowed = signal.lfilter([share], [1, -np.exp(-share)], rate**2)
        rows = np.arange(_LAGS + 1, length - 1)
        columns = [turn[rows - lag] for lag in range(_LAGS + 1)]
        columns += [rudder[rows - lag] for lag in range(-1, _LAGS)]
        columns += [np.full(len(rows), float(k == other)) for other in range(len(spans.dt))]
        terms = rate**3, rate**2 * rudder, slowed * rate, slowed * rudder
        tables.append(np.column_stack(columns + [term[rows - 1] for term in terms]))
    table = np.vstack(tables)

    def misfit(columns: Array) -> float:
        left = table[:, 0] - columns @ np.linalg.lstsq(columns, table[:, 0])[0]
        return float(left @ left) + 1e-30

    freedom = max(len(table) - table.shape[1], 0)
    return float(misfit(table[:, 1:-4]) / misfit(table[:, 1:]) - 1) * freedom / 4
