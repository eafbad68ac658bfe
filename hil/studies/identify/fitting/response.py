"""Least squares of the simulated heading, for many models and parts of the logs at once.

Each span has its own first heading, first rate of turn and offset.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from hil.record.samples import Array
from hil.studies.identify.fitting.spans import HISTORY, Spans

MAX_DELAY_S = 60.0  # the most that a config takes
FIGURES = 6  # a, b, n, T2, T3 and the delay, as in spans.py
_FREE = {"nomoto1": [0, 1], "norrbin": [0, 1, 2], "nomoto2": [0, 1, 3, 4]}

# Turns of one size hardly tell cubic damping from linear. But n·√b has no unit, and lies between
# 3 and 10 on the bench's hulls, whatever their size. As far as its misfit leaves them open, norrbin
# leans towards this value, towards the b of the ship's first answer, and away from instability.
USUAL_CUBIC = 4.0
_PRIOR_WEIGHTS = np.array([0.2, 10.0, 30.0])
_DELTA = 1e-5

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Responses:
    """Each array has a row for each fit."""

    ships: Array
    free: Mask
    own: Array  # for each span, the first rate and the offset
    errors: Array  # by step and span

    def __getitem__(self, rows: NDArray[np.intp]) -> "Responses":
        return Responses(self.ships[rows], self.free[rows], self.own[rows], self.errors[rows])


class ResponseFit:
    def __init__(self, spans: Spans, a: float, b: float) -> None:
        """`a` and `b` are those of a first-order fit to the equation."""
        self.spans, self._first = spans, np.array([max(a, 0.1 / spans.turn_time_s), b, 0, 0, 0, 0])
        turn_s, rate = spans.turn_time_s, spans.top_rate
        self._sizes = np.r_[1 / turn_s, b, 1 / turn_s / rate**2, np.full(3, turn_s / 4)]
        self._own_sizes = np.array([rate, rate / turn_s / b])
        longest = min((HISTORY - 1) * spans.dt.min(), MAX_DELAY_S)
        self._low = np.array([-1 / turn_s, b / 10, 0, spans.dt.max() / 10, 0, 0])
        self._high = np.array([np.inf, np.inf, np.inf, turn_s / 2, 2 * turn_s, longest])
        self._prior_scale = 0.0

    def fit(self, models: list[tuple[str, bool]], fitted: Mask) -> Responses:
        """A fit for each model, with a delay or without."""
        free = np.array([np.isin(range(FIGURES), _FREE[m] + [5] * late) for m, late in models])
        own = np.column_stack([self.spans.rate[2], 0 * self.spans.dt])
        plain = np.arange(FIGURES)[None] < 2
        first = self.refit(Responses(self._first[None], plain, own[None], own[None]), fitted[None])
        start = first[np.zeros(len(models), int)]
        start.ships[free[:, 3], 3:5] = np.array([1 / 6, 1 / 5]) * self.spans.turn_time_s
        fitted = np.repeat(fitted[None], len(models), axis=0)
        found = self.refit(Responses(start.ships, free, start.own, start.errors), fitted)
        # Only slow errors count as misfit. Noise averages out, and leaves nothing open.
        slow = ndimage.uniform_filter1d(found.errors * fitted, 9, axis=1)
        self._prior_scale = float(np.sum(slow**2 * fitted, axis=(1, 2))[~free[:, 3]].min())
        return self.refit(found, fitted)

    def follow(self, ships: Array, own: Array) -> Responses:
        """The errors of these ships as they are, with each span's start and offset refitted."""
        start = Responses(ships, np.zeros(ships.shape, bool), own, own)
        return self.refit(start, np.repeat(self.spans.used[None], len(ships), axis=0), 6)

    def refit(self, start: Responses, fitted: Mask, steps: int = 25) -> Responses:
        """Levenberg–Marquardt on all the fits together, since a step costs little more for many."""
        ships, own, free = start.ships.copy(), start.own.copy(), start.free
        errors, products = self._linearise(ships, free, own, fitted)
        damping, live = np.full(len(ships), 1e-3), np.arange(len(ships))
        for _ in range(steps):
            tried = self._step(ships[live], free[live], own[live], products[live], damping[live])
            new_errors, new = self._linearise(tried[0], free[live], tried[1], fitted[live])
            gain = 1 - new[..., 0, 0].sum(1) / (products[live, :, 0, 0].sum(1) + 1e-300)
            for old, values in zip(
                (ships, own, errors, products), (*tried, new_errors, new), strict=True
            ):
                old[live[gain > 0]] = values[gain > 0]
            done = (np.abs(gain) < 1e-3) & (damping[live] < 0.01) | (damping[live] > 1e3)
            damping[live] *= np.where(gain > 0, 0.1, 10)
            if not len(live := live[~done]):
                break
        return Responses(ships, free, own, errors)

    def _linearise(self, ships: Array, free: Mask, own: Array, fitted: Mask) -> tuple[Array, Array]:
        """The errors, and for each span the products of those and their slopes with each other."""
        deltas = np.eye(FIGURES + 3)[:, 1:] * _DELTA
        perturbed = np.moveaxis(ships[:, None] + deltas[:, :FIGURES] * self._sizes, -1, 0)
        starts = np.moveaxis(own[:, None] + (deltas[:, FIGURES:] * self._own_sizes)[:, None], -1, 0)
        with np.errstate(all="ignore"):
            turned = self.spans.turned(perturbed[..., None], *starts)
        terms = np.nan_to_num(turned, nan=1e6).clip(-1e6, 1e6) - self.spans.heading[:, None, None]
        terms, kept = terms.transpose(1, 3, 2, 0), fitted.transpose(0, 2, 1)[:, :, None]
        terms = terms - (terms * kept).sum(-1, keepdims=True) / kept.sum(-1, keepdims=True).clip(1)
        a, b, n = perturbed[:3]
        cubic, gain = n * np.sqrt(b) - USUAL_CUBIC, np.log(b / self._first[1])
        prior = np.stack([cubic, gain, a.clip(max=0) / np.sqrt(b)], -1) * free[:, None, 2:3]
        for each in (terms.swapaxes(1, 2), prior):
            each[:, 1:] = (each[:, 1:] - each[:, :1]) / _DELTA
        products = (terms * kept) @ terms.swapaxes(-1, -2)
        products[:, 0] += (self._prior_scale * _PRIOR_WEIGHTS * prior) @ prior.swapaxes(-1, -2)
        return terms[:, :, 0].transpose(0, 2, 1), products

    def _step(
        self, ships: Array, free: Mask, own: Array, products: Array, damping: Array
    ) -> tuple[Array, Array]:
        """Each span's own figures are eliminated first, which leaves a small system."""

        def solve(matrix: Array, right: Array) -> Array:
            extra = (matrix.T * damping).T + 1e-12
            return np.asarray(np.linalg.solve(matrix + extra * np.eye(matrix.shape[-1]), right))

        k = FIGURES + 1
        by_ship = solve(products[..., k:, k:], products[..., k:, :k])
        reduced = (products[..., :k, :k] - products[..., :k, k:] @ by_ship).sum(1)
        slope = reduced[:, 1:, 0]
        moves = free & np.where(slope > 0, ships > self._low, ships < self._high)
        step = solve(
            reduced[:, 1:, 1:] * moves[:, None] * moves[..., None], (slope * moves)[..., None]
        )
        moved = np.where(
            free, (ships - step[..., 0] * self._sizes).clip(self._low, self._high), ships
        )
        taken = np.column_stack([np.ones(len(ships)), (moved - ships) / self._sizes])
        return moved, own - (by_ship @ taken[:, None, :, None])[..., 0] * self._own_sizes
