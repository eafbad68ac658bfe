"""Share a surge force, a sway force and a yaw moment among actuators that have limits."""

import math
from collections.abc import Sequence
from operator import mul

Vector = Sequence[float]
Columns = Sequence[Vector]
"""What one actuator gives at its limit: one (X, Y, N), or two if it can push in any direction."""

# How readily an axis is left short when the actuators cannot do it all.
FIRST, SECOND, FREE = 1e-6, 1e-4, 1e9
MAX_STEPS = 60


def allocate(actuators: Sequence[Columns], demand: Vector, slack: Vector) -> list[list[float]]:
    """For each actuator the shares u of its columns, with |u| ≤ 1, that minimise
    Σ|u|² + Σ shortfall²/slack. An axis's shortfall counts as a share of what they can give on it.

    Within the limits this is the pseudo-inverse. The dual problem has only three unknowns λ, with
    u = columns·λ cut to length 1, and Newton's method solves it.
    """
    scales = [math.hypot(*(c[i] for each in actuators for c in each)) or 1.0 for i in range(3)]
    scaled = [[[x / s for x, s in zip(c, scales, strict=True)] for c in each] for each in actuators]
    wanted = [x / s for x, s in zip(demand, scales, strict=True)]

    def cost(dual: Vector) -> float:
        sizes = (math.hypot(*(_dot(c, dual) for c in each)) for each in scaled)
        own = sum(x * (e * x / 2 - w) for x, e, w in zip(dual, slack, wanted, strict=True))
        return own + sum(size * size / 2 if size < 1 else size - 0.5 for size in sizes)

    dual, least = [0.0] * 3, 0.0
    for _ in range(MAX_STEPS):
        shares, slope, curvature = _at(scaled, dual, wanted, slack)
        if max(map(abs, slope)) < 1e-8:
            break
        step = _solve(curvature, slope)
        for halvings in range(MAX_STEPS):
            tried = [x - dx * 0.5**halvings for x, dx in zip(dual, step, strict=True)]
            if (new := cost(tried)) < least - 1e-4 * 0.5**halvings * _dot(step, slope):
                dual, least = tried, new
                break
        else:
            break  # as near as floats come
    return shares


def total(actuators: Sequence[Columns], shares: Sequence[Vector]) -> list[float]:
    """The X, Y and N that these shares give."""
    columns, flat = [c for each in actuators for c in each], [u for each in shares for u in each]
    return [_dot([column[axis] for column in columns], flat) for axis in range(3)]


def capability(actuators: Sequence[Columns], axis: int, held: Sequence[int]) -> float:
    """The most that they can give on one axis, with nothing on the other axes among `held`."""
    demand, slack = [0.0] * 3, [FIRST / 10 if i in held else FREE for i in range(3)]
    demand[axis] = 2 * sum(abs(column[axis]) for each in actuators for column in each)
    slack[axis] = 1e-2
    return total(actuators, allocate(actuators, demand, slack))[axis]


def _at(
    actuators: Sequence[Columns], dual: Vector, wanted: Vector, slack: Vector
) -> tuple[list[list[float]], list[float], list[list[float]]]:
    """The shares at this λ, and the first and second derivatives of the dual cost."""
    shares, parts = [], []
    for columns in actuators:
        u = [_dot(column, dual) for column in columns]
        if (size := math.hypot(*u)) <= 1:
            parts += [(1.0, column) for column in columns]
        else:
            u = [x / size for x in u]
            if len(columns) == 2:  # at its limit it can still turn
                across = [b * u[0] - a * u[1] for a, b in zip(*columns, strict=True)]
                parts.append((1 / size, across))
        shares.append(u)
    given = total(actuators, shares)
    slope = [given[i] + slack[i] * dual[i] - wanted[i] for i in range(3)]
    curvature = [
        [sum(weight * c[i] * c[j] for weight, c in parts) + slack[i] * (i == j) for j in range(3)]
        for i in range(3)
    ]
    return shares, slope, curvature


def _solve(matrix: Sequence[Vector], right: Vector) -> list[float]:
    """By Gaussian elimination, which needs no pivots for a positive definite matrix."""
    if not matrix:
        return []
    (pivot, *top), *below = matrix
    rest = _solve(
        [[x - row[0] / pivot * y for x, y in zip(row[1:], top, strict=True)] for row in below],
        [x - row[0] / pivot * right[0] for x, row in zip(right[1:], below, strict=True)],
    )
    return [(right[0] - _dot(top, rest)) / pivot, *rest]


def _dot(one: Vector, other: Vector) -> float:
    return sum(map(mul, one, other))  # type: ignore[no-any-return]
