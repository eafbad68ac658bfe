"""Ridge regression of the accelerations, then least squares of the simulated track.

The first is least-squares support-vector regression with a linear kernel, in its primal form.
Both lean towards a plain hull, so a derivative that the logs leave open stays small.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from hil.base.units import DEG
from hil.record.samples import Array
from hil.studies.identify.hull.legs import LoggedLeg
from hil.studies.identify.hull.model import AXES, NAMES, simulate, steering, terms

_PRIOR = {"Xu": -0.2, "Xrv": 1, "Yv": -0.7, "Yr": -0.4, "Yd": -0.1, "Nv": -3, "Nr": -2.5, "Nd": 1}
PRIOR_HULL = np.array([_PRIOR.get(name, 0.0) for name in NAMES])

# How far a hull may differ from it: by these shares of each axis's acceleration, in a hard turn.
_HARD_TURN = {"0": 1.0, "u": 0.4, "v": 0.25, "r": 0.6, "d": 0.6}
_SHARES = {"X": 0.03, "Y": 0.04, "N": 0.25}
SPREADS = np.array(
    [
        _SHARES[name[0]]
        * (3 if name in _PRIOR else 0.2 if name[1] == "0" else 1)
        / np.prod([_HARD_TURN[letter] for letter in name[1:]])
        for name in NAMES
    ]
)

# What each leg has of its own, and how far that may lie from its first guess. Speeds are shares.
OWN = ("surge", "sway", "rate", "steady", "offset", "rotation", "north", "east")
_OWN_SPREADS = np.array([0.05, 0.05, 0.2, 0.1, 0.1 * DEG, 0.2 * DEG, 0.002, 0.002])
_WEATHER = ([4], [5], [6, 7])  # these spreads start as in a calm, and widen to what the logs show
_DELAY = len(NAMES)
_DELTA = 1e-5
_DAMPINGS = np.logspace(-1, 6, 8)[:, None]


@dataclass(frozen=True)
class HullFit:
    values: Array  # the coefficients, the delay, and OWN for each leg
    covariance: Array


def first_guess(leg: LoggedLeg) -> Array:
    """The steady speed is the highest that it holds. The last two are the current."""
    return np.asarray(np.r_[leg.motion[:, 0], np.percentile(leg.motion[0], 95), 0, 0, 0, 0])


def predict(
    legs: list[LoggedLeg], length: float, coefficients: Array, delays: Array, own: Array
) -> list[tuple[Array, Array]]:
    """Each leg's heading and track from its start, with a column for each of several hulls.

    `own` is by leg, hull and OWN.
    """
    count, steps = len(delays), np.arange(max(len(leg.time) for leg in legs))[:, None]
    rudder = np.hstack([leg.rudder(leg.time[0] + steps * leg.dt - delays) for leg in legs])
    *motion, steady, offset, rotation, north, east = own.reshape(-1, len(OWN)).T
    dt, first = np.repeat([(leg.dt, leg.heading[0]) for leg in legs], count, axis=0).T
    hulls = np.tile(coefficients.T, len(legs))
    with np.errstate(all="ignore"):
        turned, moved = simulate(hulls, np.array(motion), rudder + offset, steady, dt, length)
    track = moved * np.exp(1j * (first + rotation)) + (north + 1j * east) * steps * dt
    both = (np.split(np.nan_to_num(each), len(legs), axis=1) for each in (turned + first, track))
    return [(h[: len(leg.time)], t[: len(leg.time)]) for leg, h, t in zip(legs, *both, strict=True)]


def fit_hull(legs: list[LoggedLeg], length: float) -> HullFit:
    problem = _TrackFit(legs, length)
    starts = np.tile(problem.guess, (3, 1))
    starts[:, :_DELAY] = [_regress(legs, length, strength) for strength in (1, 10, 100)]
    x = min(starts, key=problem.weigh)
    # A poor start has small weights, which would keep it poor. So they are first overstated.
    for _ in range(2):
        for data_weight in (1, 10, 10, 3, 1):
            problem.weigh(x, data_weight)
            x, information = problem.descend(x)
        if not problem.allow_for_wind(x):
            break
    # Where the logs give no ship that the bench can run, the plain hull gets more of a say.
    for data_weight in np.geomspace(0.3, 1e-4, 8):
        if x[NAMES.index("Xu")] < 0 and x[NAMES.index("Nd")] > 0 and steering(x, 1, 1).steers:
            break
        problem.weigh(x, data_weight)
        x, information = problem.descend(x)
    return HullFit(x, np.linalg.inv(information) * np.outer(problem.spreads, problem.spreads))


def _regress(legs: list[LoggedLeg], length: float, strength: float) -> Array:
    columns, seen = [], []
    for leg in legs:
        rudder = leg.rudder(np.append(leg.time, leg.time[-1] + leg.dt) - leg.dt / 2)
        rudder = ndimage.uniform_filter1d(rudder, 13, mode="nearest")  # as the motion is smoothed
        values, scale = terms(leg.motion, rudder, first_guess(leg)[3], length)
        columns.append(values.T)
        seen.append(leg.acceleration / scale)
    table, x = np.vstack(columns), np.zeros(len(NAMES))
    for axis, acceleration, share in zip(AXES > 0, np.hstack(seen), _SHARES.values(), strict=True):
        scaled = table[:, axis] * SPREADS[axis]
        ridge = strength * len(table) * (share / 30) ** 2 * np.eye(axis.sum())
        left = acceleration - table[:, axis] @ PRIOR_HULL[axis]
        x[axis] = np.linalg.solve(scaled.T @ scaled + ridge, scaled.T @ left)
    return np.asarray(PRIOR_HULL + x * SPREADS)


class _TrackFit:
    """The unknowns are the coefficients, the delay, and each leg's OWN."""

    def __init__(self, legs: list[LoggedLeg], length: float) -> None:
        self._legs, self._length = legs, length
        guesses = np.array([first_guess(leg) for leg in legs])
        self._calm = _OWN_SPREADS * np.where(
            np.isin(OWN, ["offset", "rotation"]), 1, guesses[:, 3:4]
        )
        self.guess = np.r_[PRIOR_HULL, 0, guesses.ravel()]
        self.spreads = np.r_[SPREADS, 2 * legs[0].dt, self._calm.ravel()]
        self._weights = np.ones((len(legs), 3, 1, 1))

    def _misfits(self, rows: Array) -> list[Array]:
        """For each leg: by heading, north and east, then by step, then by row of unknowns."""
        own = rows[:, _DELAY + 1 :].reshape(len(rows), -1, len(OWN)).swapaxes(0, 1)
        found = predict(self._legs, self._length, rows[:, :_DELAY], rows[:, _DELAY], own)
        misfits = []
        for leg, (heading, track) in zip(self._legs, found, strict=True):
            off = track - leg.track[:, None]
            each = np.array([heading - leg.heading[:, None], off.real, off.imag])
            misfits.append(each - each.mean(axis=1, keepdims=True))
        return misfits

    def weigh(self, x: Array, data_weight: float = 1) -> float:
        """Weight each signal by its misfit here, and return how large that is in all.

        A slow misfit says the same thing many times, and so counts for less than noise.
        """
        for weights, misfit in zip(self._weights, self._misfits(x[None]), strict=True):
            slow = ndimage.uniform_filter1d(misfit, 15, axis=1)
            squares = np.mean(misfit**2 + 30 * slow**2, axis=(1, 2))
            squares[1:] = squares[1:].mean() + (self._length / 3000) ** 2
            weights[:, 0, 0] = data_weight / np.sqrt(squares + (0.02 * DEG) ** 2)
        own, spreads = (each[_DELAY + 1 :].reshape(-1, len(OWN)) for each in (x, self.spreads))
        for kind in _WEATHER:
            spreads[:, kind] = self._calm[:, kind].clip(np.abs(own[:, kind]).max())
        return float(-np.log(self._weights).sum())

    def allow_for_wind(self, x: Array) -> bool:
        """If the heading cannot be followed closely, let each leg have an offset that large."""
        misfit = np.median([np.std(each[0]) for each in self._misfits(x[None])])
        if windy := bool(misfit > 3 * DEG):
            self._calm[:, OWN.index("offset")] = misfit
        return windy

    def _errors(self, rows: Array) -> list[Array]:
        weighted = map(np.multiply, self._misfits(rows), self._weights)
        return [each.reshape(-1, len(rows)) for each in weighted]

    def _slopes(self, x: Array) -> tuple[Array, Array]:
        """The errors, and their slopes by spreads. One nudge serves every leg's own unknown."""
        legs, shared = len(self._legs), _DELAY + 1
        deltas = np.eye(shared + len(OWN) + 1)[:, 1:] * _DELTA
        deltas = np.hstack([deltas[:, :shared], np.tile(deltas[:, shared:], legs)])
        errors, slopes = [(x - self.guess) / self.spreads], [np.eye(len(x))]
        for own, table in zip(np.eye(legs), self._errors(x + deltas * self.spreads), strict=True):
            change = (table[:, 1:] - table[:, :1]) / _DELTA
            errors.append(table[:, 0])
            slopes.append(np.hstack([change[:, :shared], np.kron(own, change[:, shared:])]))
        return np.concatenate(errors), np.vstack(slopes)

    def descend(self, x: Array) -> tuple[Array, Array]:
        """Levenberg–Marquardt. The second result is the information, in spreads.

        Many dampings are tried at once. Each step is corrected twice, since the valley is curved.
        """
        for _ in range(4):
            errors, slopes = self._slopes(x)
            information, cost = slopes.T @ slopes, errors @ errors
            if x[_DELAY] <= 0 and slopes[:, _DELAY] @ errors > 0:
                slopes[:, _DELAY] = 0
            sizes, axes = np.linalg.eigh(slopes.T @ slopes)
            tried, left, found = x, errors[None], [(cost, x)]
            for _ in range(3):
                tried = tried - (left @ slopes @ axes / (sizes + _DAMPINGS)) @ axes.T * self.spreads
                tried[:, _DELAY] = tried[:, _DELAY].clip(0)
                left = np.vstack([((tried - self.guess) / self.spreads).T, *self._errors(tried)]).T
                found += zip(np.sum(left**2, axis=1), tried, strict=True)
            least, x = min(found, key=lambda each: each[0])
            if least > 0.98 * cost:
                break
        return x, information
