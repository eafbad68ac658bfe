"""The allocator, against the pseudo-inverse and against scipy's general solver."""

import numpy as np
import pytest
from scipy.optimize import minimize

from hil.control.allocation import FIRST, SECOND, allocate, capability, total

SUPPLY = [[(0, 2e5, 2e5 * x)] for x in (30, 22, -22, -30)] + [[(8e5, 0, 8e5 * y)] for y in (8, -8)]
SLACK = SECOND, SECOND, FIRST


def test_within_the_limits_it_is_the_pseudo_inverse():
    demand = 2e5, -1e5, 3e6
    expected = np.linalg.pinv(np.vstack(SUPPLY).T) @ demand
    assert np.ravel(allocate(SUPPLY, demand, SLACK)) == pytest.approx(expected, abs=1e-4)


def test_the_heading_comes_before_the_position():
    bow_and_stern = [[(0, 2e5, 6e6)], [(0, 2e5, -6e6)]]
    _, sway, moment = total(bow_and_stern, allocate(bow_and_stern, (0, 4e5, 6e6), SLACK))
    assert (sway, moment) == pytest.approx((2e5, 6e6), rel=0.03)


def test_capability_on_one_axis():
    assert [capability(SUPPLY, axis, (0, 1, 2)) for axis in range(3)] == pytest.approx(
        [1.6e6, 8e5, 2e5 * 104 + 8e5 * 16], rel=1e-3
    )
    stern_tunnel_alone = [[(0, 1e5, -3e6)]]
    assert capability(stern_tunnel_alone, 2, (1, 2)) == pytest.approx(0, abs=1e3)
    assert capability(stern_tunnel_alone, 2, (2,)) == pytest.approx(3e6)


@pytest.mark.parametrize("seed", range(20))
def test_no_other_allocation_within_the_limits_costs_less(seed):
    rng = np.random.default_rng(seed)
    actuators = []
    for _ in range(rng.integers(2, 7)):
        limit, x, y = rng.uniform(1e5, 5e5), rng.uniform(-40, 40), rng.uniform(-8, 8)
        both = [(limit, 0, -y * limit), (0, limit, x * limit)]
        actuators.append([both[:1], both[1:], both][rng.integers(3)])
    matrix = np.vstack(actuators).T
    scales = np.maximum(np.linalg.norm(matrix, axis=1), 1)
    demand = rng.normal(size=3) * scales * 1.5
    cuts = np.cumsum([len(each) for each in actuators])[:-1]

    def cost(u):
        return FIRST * (u @ u + (((matrix @ u - demand) / scales) ** 2 / SLACK).sum())

    def room(u):
        return np.array([1 - each @ each for each in np.split(u, cuts)])

    limits = {"type": "ineq", "fun": room}
    best = minimize(cost, np.zeros(matrix.shape[1]), constraints=limits, tol=1e-14).x
    best = np.concatenate([each / max(np.linalg.norm(each), 1) for each in np.split(best, cuts)])
    ours = np.concatenate(allocate(actuators, demand.tolist(), SLACK))
    assert room(ours).min() > -1e-12
    assert cost(ours) <= cost(best) * (1 + 1e-5)
