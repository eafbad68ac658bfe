"""The steering equation, weighted by noise that is fitted along with it.

This is a prediction-error fit. Since it models what disturbs the ship, an autopilot's answer to
those disturbances does not mislead it, and its intervals allow for correlated residuals.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, optimize, special, stats

from hil.base.errors import UsageError
from hil.record.samples import Array
from hil.studies.identify.fitting import equation
from hil.studies.identify.fitting.equation import Smoother
from hil.studies.identify.fitting.model import COEFFICIENTS, DELAY, FREE
from hil.studies.identify.fitting.resample import ResampledLog

MIN_STEPS = 20

_MAX_SHIFTS = 8


@dataclass(frozen=True)
class Solution:
    values: Array  # COEFFICIENTS, then c for each log
    covariance: Array
    freedom: int

    @cached_property
    def draws(self) -> Array:
        """Values as likely as these, with a column for each draw."""
        draws = stats.multivariate_t.rvs(
            shape=np.eye(len(self.values)), df=self.freedom, size=20_000, random_state=0
        )
        sizes = np.sqrt(np.diag(self.covariance)) + 1e-300
        shares, axes = np.linalg.eigh(self.covariance / sizes / sizes[:, None])
        draws = (self.values + draws * np.sqrt(shares.clip(0)) @ axes.T * sizes).T
        draws[DELAY] = draws[DELAY].clip(0)
        return np.asarray(draws)


class _LogBlocks:
    """One run's terms, laid out as blocks of equal length."""

    def __init__(self, run: ResampledLog, order: int, shift_s: float) -> None:
        self._shift_s = shift_s
        self.smoother = Smoother(run.dt, max(1, run.smoothing // (order - 1)), order)
        parts = [table[:-1] for table in self.smoother.terms(run, shift_s)]
        blocks = [
            block
            for part in parts
            for block in np.array_split(part, -(-part.shape[1] // equation.BLOCK), axis=1)
        ]
        if sum(block.shape[1] for block in blocks) < MIN_STEPS:
            raise UsageError(
                f"{run.name}: too little steering to fit. The log needs several samples within "
                "each turn, and must continue until the ship has responded to the rudder."
            )
        lengths = np.array([block.shape[1] for block in blocks])
        self.used = np.arange(lengths.max()) < lengths[:, None]
        self.terms = np.zeros((len(parts[0]), *self.used.shape))
        self.terms[:, self.used] = np.hstack(blocks)
        self.rows = int(lengths.sum())
        self._squared_rate = float(np.mean(self.terms[1, self.used] ** 2))
        self._noise = equation.NoiseModel(self.smoother, int(lengths.max()))

    def residuals(self, ship: Array, c: float, skew: float, shape: Array) -> tuple[Array, float]:
        """Uncorrelated residuals, and the scale that turns their squares into a likelihood.

        `skew` is how many samples the rudder's clock runs ahead of those in the other logs.
        """
        a, b, e, g, n, delay = ship
        lead = skew * self.smoother.dt + self._shift_s - delay  # small, so a series holds
        on_heading = np.array([0, a, 1, e][: self.smoother.order + 1])
        weights = np.r_[on_heading, -b, -g - b * lead, -(g + b * lead / 2) * lead, n, -c]
        damping = a + 3 * n * self._squared_rate  # what noise on the heading meets, on average
        factor = self._noise.factor(np.r_[0, damping, on_heading[2:]], shape)
        misfit = np.tensordot(weights, self.terms, 1)
        white = linalg.solve_triangular(factor, misfit.T, lower=True, check_finite=False).T
        scale = np.exp(self.used.sum(axis=0) @ np.log(np.diag(factor)) / self.rows)
        return white[self.used], float(scale) / _gain(damping, e, self.smoother.step)

    def first_guess(self) -> Array:
        """a, b and c by plain least squares."""
        terms = self.terms[:, self.used]
        rudder = terms[self.smoother.order + 1]
        columns = np.column_stack([-terms[1], rudder, terms[-1]])
        return np.asarray(np.linalg.lstsq(columns, terms[2])[0])


def _gain(a: float, e: float, step: float) -> float:
    """How strongly the newest heading enters a residual: the likelihood's Jacobian.

    Without it, a ship that is pushed about would seem less damped than it is.
    """
    poles = np.roots([e, 1, a or 1e-12]) * step
    return float(abs((a or 1e-12) / np.prod(np.expm1(poles.real.clip(max=50) + 1j * poles.imag))))


class _Likelihood:
    """The unknowns are the free coefficients, each log's c and skew, and the noise's shape."""

    def __init__(self, runs: list[ResampledLog], model: str, shift_s: float) -> None:
        self.free, self._shift_s = FREE[model], shift_s
        order = 3 if COEFFICIENTS.index("e") in self.free else 2
        self.logs = [_LogBlocks(run, order, shift_s) for run in runs]
        self.rows = sum(log.rows for log in self.logs)
        self.cuts = np.cumsum([len(self.free), len(runs), len(runs)])
        guesses = np.array([log.first_guess() for log in self.logs])
        a, b, _ = np.median(guesses, axis=0)
        self.step = step = float(np.median([log.smoother.step for log in self.logs]))
        rate = max(np.abs(log.terms[1]).max() for log in self.logs)
        ship = np.array([a, b, step, 1.5 * abs(b) * step, 0.002 / step / rate**2, shift_s])
        sizes = np.r_[0.02 / step, abs(b) / 10, step, abs(b) * step, 0.02 / step / rate**2, step]
        each = np.ones(len(runs))
        self._start = np.r_[ship[self.free], guesses[:, 2], 0 * each]
        self._sizes = np.r_[sizes[self.free], each * abs(b) / 100, each]

    def _parts(self, x: Array) -> list[tuple[Array, float]]:
        free, offsets, skews, shape = np.split(x, self.cuts)
        ship = np.zeros(len(COEFFICIENTS))
        ship[self.free] = free
        return [
            log.residuals(ship, c, skew, shape)
            for log, c, skew in zip(self.logs, offsets, skews - skews.mean(), strict=True)
        ]

    def _misfit(self, x: Array) -> Array:
        """Residuals whose least squares is the greatest likelihood, with a noise level per log."""
        parts = self._parts(x)
        level = sum(len(white) * np.log(_rms(white) * scale) for white, scale in parts)
        units = [white / _rms(white) for white, _ in parts]
        skews = 2 * x[self.cuts[1] : self.cuts[2]]  # half a sample either way is to be expected
        # Under an autopilot, an unbounded delay and strong gusts could explain anything.
        delay = [(x[self.cuts[0] - 1] - self._shift_s) / self.step * 3]
        return np.asarray(np.concatenate([*units, skews, delay]) * np.exp(level / self.rows))

    def maximum_likelihood(self) -> Array:
        def size(x: Array) -> float:
            return _rms(self._misfit(x))

        seas = equation.noise_starts(self.step)
        starts = [min((np.r_[self._start, shape] for shape in sea), key=size) for sea in seas]
        return min(map(self.descend, starts), key=size)

    def descend(self, start: Array) -> Array:
        each = np.ones(len(self.logs))
        # A rudder that is logged a sample late must not shorten T.
        earliest = max(-max(log.smoother.dt for log in self.logs), self._shift_s - self.step)
        latest = self._shift_s + self.step
        least = np.array([-np.inf, -np.inf, self.step / 10, 0, 0, earliest])[self.free]
        most = np.r_[np.full(DELAY, np.inf), latest][self.free]
        calmest, roughest = equation.noise_bounds(self.step)
        low = np.r_[least, -np.inf * each, -each, calmest]
        high = np.r_[most, np.inf * each, each, roughest]
        size = _rms(self._misfit(start))
        fit = optimize.least_squares(
            lambda x: self._misfit(x) / size,
            start.clip(low, high),
            bounds=(low, high),
            x_scale=np.r_[self._sizes, np.ones_like(calmest)],
            ftol=0.02 / self.rows,
            max_nfev=60,
        )
        return np.asarray(fit.x)

    def covariance(self, x: Array) -> Array:
        """Of the coefficients and offsets, averaged over every wind that the log leaves possible.

        A short log often looks as if nothing pushed the ship. Taking that at its word would
        make the intervals far too narrow.
        """
        known, shape = np.split(x, self.cuts[-1:])
        weights, spreads, strength = [], [], 0.0
        for wind in np.arange(-1.5, 40, 1.5):
            windy = shape + wind * equation.WIND
            evidence, spread = self._refit(known, windy)
            # Beforehand, any strength of wind is as likely as any other.
            level = _rms(np.concatenate([white for white, _ in self._parts(np.r_[known, windy])]))
            weaker, strength = strength, level * np.exp(wind / 2)
            weights.append(
                evidence + np.log(np.clip(strength - weaker, strength / 500, strength / 2))
            )
            spreads.append(spread)
            if weights[-1] < max(weights) - 5:
                break
        mean = np.tensordot(special.softmax(weights), np.array(spreads), 1)
        return np.asarray(mean * np.outer(self._sizes, self._sizes))[: self.cuts[1], : self.cuts[1]]

    def _refit(self, known: Array, shape: Array) -> tuple[float, Array]:
        """Under this noise: the log of its evidence, and the mean square error of `known`."""

        def misfit(scaled: Array) -> Array:
            return self._misfit(np.r_[scaled * self._sizes, shape])

        errors = misfit(known / self._sizes)
        slopes = optimize.approx_fprime(known / self._sizes, misfit, 1e-5)
        inverse = np.linalg.inv(slopes.T @ slopes + 1e-9 * _rms(errors) ** 2 * np.eye(len(known)))
        shift = inverse @ slopes.T @ errors
        variance = np.sum((errors - slopes @ shift) ** 2) / max(self.rows - len(known), 2)
        evidence = (np.linalg.slogdet(inverse * variance)[1] - self.rows * np.log(variance)) / 2
        return float(evidence), inverse * variance + np.outer(shift, shift)


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2))) + 1e-30


def solve(runs: list[ResampledLog], model: str, delay_s: float = 0.0) -> Solution:
    """The rudder is shifted by `delay_s`, and again until little of the delay is left."""
    problem = _Likelihood(runs, model, delay_s)
    x = problem.maximum_likelihood()
    for _ in range(_MAX_SHIFTS):
        found = float(x[len(problem.free) - 1])
        if found < 0 or abs(found - delay_s) < problem.step / 4:
            break
        delay_s, problem = found, _Likelihood(runs, model, found)
        x = problem.descend(x)
    places = np.r_[problem.free, len(COEFFICIENTS) + np.arange(len(runs))]
    values = np.zeros(len(COEFFICIENTS) + len(runs))
    values[places] = x[: len(places)]
    covariance = np.zeros((len(values), len(values)))
    covariance[np.ix_(places, places)] = _with_allowances(problem.covariance(x), problem.logs)
    return Solution(
        _without_doubtful_delay(values, covariance), covariance, max(problem.rows // 8, 4)
    )


def _without_doubtful_delay(values: Array, covariance: Array) -> Array:
    """The best values with no delay, unless the logs show one. The covariance keeps the doubt."""
    delay, variance = values[DELAY], covariance[DELAY, DELAY]
    if delay > 0 and delay**2 < 6 * variance:
        moved = values - covariance[DELAY] / variance * delay
        values = np.where(np.isin(np.arange(len(values)), [2, 3, 4]), moved.clip(values / 4), moved)
    values[DELAY] = delay if delay > 0 and delay**2 >= 6 * variance else 0.0
    return values


def _with_allowances(covariance: Array, logs: list[_LogBlocks]) -> Array:
    """Two errors that the likelihood cannot see. Their sizes were set on synthetic logs.

    The noise's shape was fitted to the same rows, which flatters a short log. And an autopilot
    answers noise within one smoothed step, which leaves a bias in a that no length of log removes.
    """
    bias = 0.2 * covariance[0] * sum(log.rows * log.smoother.step for log in logs)
    covariance = covariance * (1 + 40 / sum(log.rows for log in logs))
    uncovered = max(0.0, 1 - covariance[0, 0] / bias[0] ** 2)
    return np.asarray(covariance + uncovered * np.outer(bias, bias))
