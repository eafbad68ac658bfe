"""Drive the simulation from a script of rudder orders, in calm water and with no link."""

import math
from array import array
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from msgspec.structs import replace

from hil.analysis.manoeuvre import Track
from hil.base.errors import HilError, SettingError, UsageError
from hil.base.units import DEG
from hil.config.model import Config
from hil.plant.pace import turn_time
from hil.plant.sea import SeaSettings
from hil.plant.sensors import SensorsSettings
from hil.sim.simulation import Diverged, Simulation

# Times are in paces, the time that full rudder takes to turn the ship 20°.
FINE_STEPS = 1000  # a reversal then comes within about 0.02° of its heading
LONGEST_WAIT = 300
STEADY = 1e-4  # the change over one pace, as a share

Orders = Iterator[float]


class NeverHappened(HilError):
    """A script waited in vain."""


def without_backlash(config: Config) -> Config:
    """Play keeps a steered heading wandering, and gives a stable ship a loop in its spiral."""
    return replace(config, rudder=replace(config.rudder, backlash_deg=0.0))


class Helm:
    """One run. A script is a generator: it reads `state`, and yields a rudder angle each tick."""

    def __init__(self, config: Config, steps_a_pace: int = FINE_STEPS) -> None:
        if "rudder" not in config.ship.channels():
            raise SettingError("ship", "has no rudder to manoeuvre with. Choose another vessel.")
        # Scripts order angles, so a motor is taken to have a perfect servo around it.
        rudder = replace(config.rudder, drive="angle", dead_band=0.0)
        self.config = replace(
            config,
            rudder=rudder,
            sea=SeaSettings(),
            sensors=SensorsSettings(),
            route=None,
            probe=None,
            event=[],
        )
        self.least_deg = max(0.1, rudder.backlash_deg)
        self.pace_s = turn_time(config.ship, rudder)
        if not rudder.rate_deg_s:
            steps_a_pace *= 2  # even an instant rudder takes one step to move
        rate_hz = math.ceil(max(steps_a_pace / self.pace_s, 10 * config.ship.fastest_pole()))
        self.dt = 1 / rate_hz
        self._simulation = Simulation(self.config, rate_hz)
        self._simulation.start()
        self.state = self._simulation.state
        self.first_heading = self.state.heading

    @property
    def turned(self) -> float:
        return self.state.heading - self.first_heading

    @property
    def longest_wait_s(self) -> float:
        return LONGEST_WAIT * self.pace_s

    def angle(self, degrees: float) -> float:
        """In radians, if this gear can give it."""
        least, most = self.least_deg, self.config.rudder.limit_deg
        if not least <= abs(degrees) <= most:
            raise UsageError(
                f"A rudder angle of {degrees:g}° is outside this gear's {least:g}° to "
                f"{most:g}° to either side. Change the angle, or rudder.limit_deg."
            )
        return degrees * DEG

    def until(self, done: Callable[[], bool], angle: float) -> Orders:
        deadline, heading = self.state.time + self.longest_wait_s, self.state.heading
        while not done():
            if abs(self.state.heading - heading) > math.tau:
                raise NeverHappened("The ship diverged: it swung a full circle against the rudder.")
            if self.state.time > deadline:
                raise NeverHappened(f"The ship did not come round in {self.longest_wait_s:g} s.")
            yield angle

    def until_steady(
        self, pilot: Callable[[], float], arrived: Callable[[], bool] = lambda: True
    ) -> Orders:
        state, slight_turn = self.state, DEG / self.pace_s
        for _ in range(LONGEST_WAIT):
            rate, speed = state.yaw_rate, state.speed
            for _ in range(math.ceil(self.pace_s / self.dt)):
                yield pilot()
            if (
                abs(state.yaw_rate - rate) <= STEADY * (abs(rate) + slight_turn)
                and abs(state.speed - speed) <= STEADY * speed
                and arrived()
            ):
                return
        raise NeverHappened(f"The ship's motion was not steady after {self.longest_wait_s:g} s.")

    def sail(self, script: Iterable[float]) -> Track:
        rows, problem, others = array("d"), "", self._other_orders()
        self._record(rows, 0.0)
        try:
            for angle in script:
                self._simulation.step(others() | {"rudder": angle})
                self._record(rows, angle)
        except Diverged as error:
            problem = str(error)
            if self._simulation.tick == 1:
                raise SettingError("ship", "spins at once. Check its figures' units.") from error
            if self.config.ship.nomoto()[1] < 0:
                problem += " It is course-unstable, and its model does not limit the yaw rate."
        except NeverHappened as error:
            problem = str(error)
        time, order, rudder, heading, rate, *place = np.frombuffer(rows).reshape(-1, 9).T
        position, velocity = place[0] + 1j * place[1], place[2] + 1j * place[3]
        return Track(time, order, rudder, heading, rate, position, velocity, problem)

    def _other_orders(self) -> Callable[[], dict[str, float]]:
        """The built-in autopilot keeps any other channels, such as thrust."""
        channels = self.config.channels()
        if len(channels) == 1:
            return dict
        pilot = self.config.pilot()

        def orders() -> dict[str, float]:
            order = pilot(self.state) or {}
            return {each.name: order.get(each.name, 0.0) * each.to_si for each in channels}

        return orders

    def _record(self, rows: "array[float]", order: float) -> None:
        state = self.state
        rows.extend((state.time, order, state.rudder, state.heading, state.yaw_rate))
        rows.extend((state.north, state.east, state.north_rate, state.east_rate))
