"""A fitted ship, and the headings that it predicts for a logged rudder.

The ships in `hil.plant` go a tick at a time from rest. A fit needs whole arrays from any state.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import signal

from hil.base.units import DEG
from hil.record.samples import Array
from hil.studies.identify.fitting.resample import delayed

COEFFICIENTS = ("a", "b", "e", "g", "n", "delay")  # see equation.py; each log adds its own c
DELAY = COEFFICIENTS.index("delay")
FREE = {
    "nomoto1": [0, 1, DELAY],
    "norrbin": [0, 1, 4, DELAY],
    "nomoto2": [0, 1, 2, 3, DELAY],
}
PARAMETERS = {  # the simpler first
    "nomoto1": ("K", "T"),
    "norrbin": ("K", "T", "n3"),
    "nomoto2": ("K", "T1", "T2", "T3"),
}


def figures(coefficients: Array) -> dict[str, Any]:
    """Every model's figures, from the equation's coefficients or from rows of them.

    T is that of the first-order ship that steers most alike, as in the bench's gain rules.
    """
    a, b, e, g, n, delay = coefficients[: len(COEFFICIENTS)]
    T2, T3 = _fast_lag(a, e), g / b
    K, T1 = b / a, 1 / a - T2
    T = np.where((T1 > 0) & (T3 > T1), T1 * T2 / (T3 + 1e-300), T1 + T2 - T3)
    lags = {"T": T, "T1": T1, "T2": T2, "T3": T3}
    return {"K": K, **lags, "n3": n / a * DEG**2, "delay_s": delay, "K_over_T": K / T}


def _fast_lag(a: Any, e: Any) -> Any:
    """T2. A ship that would oscillate becomes the nearest one that does not, with T1 = T2."""
    real = 4 * a * e < 1
    return np.where(real, 2 * e / (1 + np.sqrt(np.abs(1 - 4 * a * e))), 1 / (2 * a))


@dataclass(frozen=True)
class FittedShip:
    """T·ṙ + r + n3·r³ = K·w, where w is the delayed rudder through (1 + T3·s) / (1 + T2·s)."""

    K: float
    T: float
    T2: float = 0.0
    T3: float = 0.0
    n3: float = 0.0  # for r in rad/s
    delay_s: float = 0.0

    @property
    def is_linear(self) -> bool:
        return not self.n3

    @classmethod
    def of(cls, coefficients: Array) -> "FittedShip":
        a, b, e, g, n, delay = map(float, coefficients[: len(COEFFICIENTS)])
        fast = float(_fast_lag(a, e))
        return cls(b / a, 1 / a - fast, fast, g / b, n / a, delay)

    def coefficients(self) -> Array:
        terms = np.array([1, self.K, self.T * self.T2, self.K * self.T3, self.n3])
        return np.append(terms / (self.T + self.T2), self.delay_s)

    @classmethod
    def from_rates(cls, *rates: float) -> "FittedShip":
        """From the figures of spans.py."""
        a, b, n, T2, T3, delay_s = map(float, rates)
        return cls(b / a, 1 / a, T2, T3, n / a, delay_s)

    def rates(self) -> list[float]:
        return [1 / self.T, self.K / self.T, self.n3 / self.T, self.T2, self.T3, self.delay_s]

    def push(self, rudder: Array, dt: float) -> Array:
        """w, for a rudder that stood still before its first sample."""
        rudder = delayed(rudder, self.delay_s / dt)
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
        rate, delta = (seen[:, -1] - seen[:, 0]) / (dt * known), 1e-6
        for _ in range(4 if self.n3 else 1):
            turned = self.turn(early, dt, rate)
            slope = (self.turn(early, dt, rate + delta) - turned) / delta
            slope -= slope.mean(axis=1, keepdims=True)
            rate = rate + np.sum(slope * (seen - turned), axis=1) / np.sum(slope**2, axis=1)
        turned = self.turn(push, dt, rate)
        return np.asarray(turned + np.mean(seen - turned[:, :known], axis=1, keepdims=True))
