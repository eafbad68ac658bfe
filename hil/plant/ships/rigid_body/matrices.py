"""The little linear algebra that the model needs. The loop's process does without numpy."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import mul

from hil.base.maths import FLOATS, Maths
from hil.plant.integrators import Vector

Matrix = Sequence[Vector]

_SQUARINGS = 30


def times(matrix: Matrix, vector: Vector) -> list[float]:
    return [sum(map(mul, row, vector)) for row in matrix]


def transposed(matrix: Matrix) -> Matrix:
    return list(zip(*matrix, strict=True))


def pivots(matrix: Matrix) -> Iterator[float]:
    """Those of Gaussian elimination. A symmetric matrix is positive definite if all are above 0."""
    while matrix:
        (pivot, *top), *below = matrix
        yield pivot
        matrix = [
            [x - first / pivot * y for x, y in zip(rest, top, strict=True)]
            for first, *rest in below
        ]


def inverse(matrix: Matrix, axes: Sequence[int]) -> Matrix:
    """Of the positive definite part on these axes, with zeros on the others."""
    size = len(matrix)
    rows = {i: [*matrix[i], *(float(i == j) for j in range(size))] for i in axes}
    for i in axes:
        top = [x / rows[i][i] for x in rows[i]]
        rows = {
            k: [x - row[i] * y for x, y in zip(row, top, strict=True)] for k, row in rows.items()
        }
        rows[i] = top
    return [rows[i][size:] if i in rows else [0.0] * size for i in range(size)]


def spectral_radius(matrix: Matrix, xp: Maths = FLOATS) -> float:
    """The largest |λ|, as the n-th root of the size of the n-th power."""
    radius = 1.0
    for squarings in range(_SQUARINGS):
        size = reduce(xp.maximum, (abs(x) for row in matrix for x in row))
        radius, size = radius * size ** (0.5**squarings), xp.where(size > 0, size, 1.0)
        scaled = [[x / size for x in row] for row in matrix]
        columns = transposed(scaled)
        matrix = [times(columns, row) for row in scaled]
    return radius
