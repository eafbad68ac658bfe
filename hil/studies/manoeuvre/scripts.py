"""The rudder orders of each standard manoeuvre."""

import math

from hil.base.units import DEG
from hil.studies.manoeuvre.helm import Orders, ScriptedHelm

SPIRAL_STEPS_DEG = (60, 45, 35, 30, 25, 20, 15, 10, 7, 5, 4, 3, 2.5, 2, 1.5, 1, 0.5, 0.25)


def step(helm: ScriptedHelm, angle: float) -> Orders:
    return helm.until_steady(lambda: angle)


def turn(helm: ScriptedHelm, angle: float) -> Orders:
    yield from step(helm, angle)
    while abs(helm.turned) < math.tau and helm.state.time < helm.max_wait_s:
        yield angle


def zigzag(helm: ScriptedHelm, angle: float, overshoots: int) -> Orders:
    """The rudder reverses when the heading has changed by the rudder's own angle."""
    state = helm.state

    def crossed() -> bool:  # looking half a step ahead picks the tick nearest to the crossing
        return (helm.turned + state.yaw_rate * helm.dt / 2) / angle >= 1

    for _ in range(overshoots):
        yield from helm.until(crossed, angle)
        angle = -angle
    yield from helm.until(lambda: helm.turned / angle > 0, angle)


def spiral(helm: ScriptedHelm, angle: float) -> Orders:
    """Dieudonné's: from one side to the other and back, holding each angle until steady."""
    inner = [math.copysign(a * DEG, angle) for a in SPIRAL_STEPS_DEG if a * DEG < abs(angle)]
    across = [*inner, 0.0, *(-a for a in reversed(inner)), -angle]
    for held in (angle, *across, *(-a for a in across)):
        yield from step(helm, held)
