"""A turn at a set rate: a reference heading that the heading law follows."""

import math

from hil.base.units import short_way


class TurnReference:
    """It gathers its rate over `ramp_s`, and loses it again so as to stop on the set-point."""

    def __init__(self, heading: float, ramp_s: float) -> None:
        self.heading, self.rate, self.acceleration = heading, 0.0, 0.0
        self._ramp_s = ramp_s

    def step(self, setpoint: float, max_rate: float, dt: float) -> None:
        if not dt:
            return
        to_go, most = short_way(setpoint - self.heading), max_rate / self._ramp_s
        stopping = min(math.sqrt(2 * most * abs(to_go)), abs(to_go) * 4 / self._ramp_s)
        wanted = math.copysign(min(max_rate, stopping), to_go)
        self.acceleration = min(max((wanted - self.rate) / dt, -1.5 * most), 1.5 * most)
        self.rate += self.acceleration * dt
        self.heading += self.rate * dt
