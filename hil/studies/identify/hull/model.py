"""The polynomials of `hil.plant.ships.abkowitz`, for many hulls at once from any state.

A log shows only force over mass, so a coefficient here is an acceleration over U²/L.
"""

import numpy as np

from hil.plant.ships.abkowitz_derivatives import EVEN_TERMS, ODD_TERMS
from hil.plant.ships.linear_steering import LinearSteering
from hil.record.samples import Array

NAMES = [f"X{term}" for term in EVEN_TERMS] + [axis + term for axis in "YN" for term in ODD_TERMS]
AXES = np.array([[name[0] == axis for name in NAMES] for axis in "XYN"], float)
_FACTORS = np.array([["0uvrd".index(each) for each in name[1:].ljust(4, "0")] for name in NAMES]).T

# Of a usual cargo ship, over ½ρL³. They scale the derivatives, and cancel in calm water.
MASSES = {"m": 0.01, "Iz": 0.0006, "Xudot": -0.0005, "Yvdot": -0.009, "Nrdot": -0.0005}
INERTIAS = AXES.T @ [
    MASSES[mass] - MASSES[added]
    for mass, added in (("m", "Xudot"), ("m", "Yvdot"), ("Iz", "Nrdot"))
]


def steering(coefficients: Array, speed: float, length: float) -> LinearSteering:
    """On a straight course. The second state is the sway over L."""
    linear = coefficients[[NAMES.index(name) for name in ("Nr", "Nv", "Nd", "Yr", "Yv", "Yd")]]
    return LinearSteering(*(linear * (speed / length) ** np.tile([1, 1, 2], 2)).tolist())


def terms(motion: Array, rudder: Array, steady: Array, length: float) -> tuple[Array, Array]:
    """Each derivative's term, and U²/L. `motion` is surge, sway and the yaw rate times L."""
    speed = np.hypot(motion[0], motion[1]) + 1e-9
    factors = np.empty((5, *speed.shape))
    factors[0], factors[1:4], factors[4] = 1, motion / speed, rudder
    factors[1] -= steady / speed
    return factors[_FACTORS].prod(axis=0), speed * speed / length


def simulate(
    coefficients: Array, motion: Array, rudder: Array, steady: Array, dt: Array, length: float
) -> tuple[Array, Array]:
    """The change of heading, and of position as ahead + i·starboard, by the midpoint rule.

    Each column is a run of its own. `rudder` has a row for each step, which is its mean.
    """

    def change(motion: Array, angle: Array) -> Array:
        values, scale = terms(motion, angle, steady, length)
        return np.asarray(AXES @ (coefficients * values) * (scale * dt))

    midway, most = np.empty((len(rudder), *motion.shape)), 3 * steady
    for k, angle in enumerate(rudder):
        midway[k] = (motion + change(motion, angle) / 2).clip(-most, most)  # if it runs away
        motion = (motion + change(midway[k], angle)).clip(-most, most)
    surge, sway, turn = midway.swapaxes(0, 1) * dt
    heading = np.cumsum(turn / length, axis=0)
    moved = np.cumsum((surge + 1j * sway) * np.exp(1j * (heading - turn / length / 2)), axis=0)
    return np.pad(heading, ((1, 0), (0, 0))), np.pad(moved, ((1, 0), (0, 0)))
