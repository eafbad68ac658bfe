"""Fixed-step integrators. Inputs are given at both ends of the step, and are linear between."""

from collections.abc import Callable, Sequence

Vector = Sequence[float]
Derivative = Callable[[Vector, Vector], Vector]
Integrator = Callable[[Derivative, Vector, Vector, Vector, float], Vector]


def _moved(state: Vector, slope: Vector, dt: float) -> Vector:
    return [x + dt * dx for x, dx in zip(state, slope, strict=True)]


def euler(slope: Derivative, state: Vector, before: Vector, after: Vector, dt: float) -> Vector:
    return _moved(state, slope(state, before), dt)


def rk4(slope: Derivative, state: Vector, before: Vector, after: Vector, dt: float) -> Vector:
    midway = [(a + b) / 2 for a, b in zip(before, after, strict=True)]
    k1 = slope(state, before)
    k2 = slope(_moved(state, k1, dt / 2), midway)
    k3 = slope(_moved(state, k2, dt / 2), midway)
    k4 = slope(_moved(state, k3, dt), after)
    mean = [(a + 2 * (b + c) + d) / 6 for a, b, c, d in zip(k1, k2, k3, k4, strict=True)]
    return _moved(state, mean, dt)


INTEGRATORS: dict[str, Integrator] = {"euler": euler, "rk4": rk4}
