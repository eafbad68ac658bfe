"""A fitted ship, and the headings that it predicts for a logged rudder.

The ships in `hil.plant` go a tick at a time from rest. A fit needs whole arrays from any state.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import signal

from hil.base.units import DEG
from hil.record.samples import Array

PARAMETERS = {
    "nomoto1": ("K", "T"),
    "nomoto2": ("K", "T1", "T2", "T3"),
    "norrbin": ("K", "T", "n3"),
}


def parameters(model: str, coefficients: Array) -> dict[str, Any]:
    """The keys of a ship config, from the equation's a, b, e, g and n, or from rows of them."""
    a, b, e, g, n = coefficients[:5]  # each log's c may follow
    fast = _fast_lag(a, e)
    slow = 1 / a - fast
    every = {"K": b / a, "T": slow, "T1": slow, "T2": fast, "T3": g / b, "n3": n / a * DEG**2}
    return {name: every[name] for name in PARAMETERS[model]}


def _fast_lag(a: Any, e: Any) -> Any:
    """T2. A ship that would oscillate becomes the nearest one that does not, with T1 = T2."""
    real = 4 * a * e < 1
    return np.where(real, 2 * e / (1 + np.sqrt(np.abs(1 - 4 * a * e))), 1 / (2 * a))


@dataclass(frozen=True)
class FittedShip:
    """T·ṙ + r + n3·r³ = K·w, where w is the rudder through (1 + T3·s) / (1 + T2·s)."""

    K: float
    T: float
    T2: float = 0.0
    T3: float = 0.0
    n3: float = 0.0  # for r in rad/s

    @classmethod
    def of(cls, coefficients: Array) -> "FittedShip":
        a, b, e, g, n = map(float, coefficients[:5])
        fast = float(_fast_lag(a, e))
        return cls(b / a, 1 / a - fast, fast, g / b, n / a)

    def push(self, rudder: Array, dt: float) -> Array:
        """w, for a rudder that stood still before its first sample."""
        if not self.T2:
            return rudder
        lead, lag = 2 * self.T3 / dt, 2 * self.T2 / dt
        moved = signal.lfilter([1 + lead, 1 - lead], [1 + lag, 1 - lag], rudder - rudder[0])
        return np.asarray(rudder[0] + moved)

    def turn(self, push: Array, dt: float, rate: Array) -> Array:
        """The change of heading along each row of `push`, from each row's first yaw rate."""
        mean = (push[:, 1:] + push[:, :-1]) / 2
        if self.n3:
            later = self._cubic_rates(mean, dt, rate)
        else:
            keep = (2 * self.T - dt) / (2 * self.T + dt)
            later = signal.lfilter(
                [self.K * (1 - keep)], [1, -keep], mean, zi=keep * rate[:, None]
            )[0]
        rates = np.column_stack([rate, later])
        return np.asarray((np.cumsum(rates, axis=1) - (rates + rates[:, :1]) / 2) * dt)

    def _cubic_rates(self, mean: Array, dt: float, start: Array) -> Array:
        """The bilinear rule, linearised at each step. A single row goes faster as floats."""
        single = len(mean) == 1
        rate: Any = float(start[0]) if single else start
        rates, K, n3, ratio = [], self.K, self.n3, self.T / dt
        for push in mean[0].tolist() if single else mean.T:
            cubic = n3 * rate * rate
            rate = rate + (K * push - rate * (1 + cubic)) / (ratio + 0.5 + 1.5 * cubic)
            rates.append(rate)
        return np.array(rates).T.reshape(mean.shape)

    def follow(self, push: Array, heading: Array, dt: float, known: int) -> Array:
        """Each row's predicted heading, from the start that best fits its first `known` samples."""
        seen, early = heading[:, :known], push[:, :known]
        rate, nudge = (seen[:, -1] - seen[:, 0]) / (dt * known), 1e-6
        for _ in range(4 if self.n3 else 1):
            turned = self.turn(early, dt, rate)
            slope = (self.turn(early, dt, rate + nudge) - turned) / nudge
            slope -= slope.mean(axis=1, keepdims=True)
            rate = rate + np.sum(slope * (seen - turned), axis=1) / np.sum(slope**2, axis=1)
        turned = self.turn(push, dt, rate)
        return np.asarray(turned + np.mean(seen - turned[:, :known], axis=1, keepdims=True))

    def best_offset(self, errors: Callable[[float], Array], offset: float) -> float:
        """The rudder offset that makes `errors` least, by Gauss-Newton steps from `offset`."""
        nudge = 1e-5
        for _ in range(4 if self.n3 else 1):
            here = errors(offset)
            slope = (errors(offset + nudge) - here) / nudge
            offset -= float(slope @ here / (slope @ slope))
        return offset
