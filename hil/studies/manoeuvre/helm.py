"""Drive the simulation from a script of rudder orders, in calm water and with no link."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from msgspec.structs import replace

from hil.base.errors import HilError, SettingError, UsageError
from hil.base.state import Order, State
from hil.base.units import DEG
from hil.config.model import Config
from hil.realtime.settings import MAX_TICKS
from hil.studies.manoeuvre.figures import Track
from hil.trial.build import ship_alone
from hil.trial.emulator import build_emulator
from hil.trial.runner import run_one
from hil.trial.turn_time import turn_time
from hil.trial.valid_range import outside_range

# Times are in turn times, the time that full rudder takes to turn the ship 20°.
FINE_STEPS = 1000  # a reversal then comes within about 0.02° of its heading
MAX_WAIT = 300
STEADY = 1e-4  # the change over one turn time, as a share

Orders = Iterator[float]


class ScriptTimeout(HilError):
    """A script waited in vain."""

    def __init__(self, text: str, code: str = "unfinished") -> None:
        super().__init__(text)
        self.code = code


def without_backlash(config: Config) -> Config:
    """Backlash keeps a steered heading moving, and gives a stable ship a loop in its spiral."""
    return replace(config, rudder=replace(config.rudder, backlash_deg=0.0))


class ScriptedHelm:
    """One run. A script is a generator: it reads `state`, and yields a rudder angle each tick."""

    def __init__(self, config: Config, steps_a_turn: int = FINE_STEPS) -> None:
        if "rudder" not in config.ship.channels():
            raise SettingError("ship", "has no rudder to manoeuvre with. Choose another vessel.")
        # Scripts order angles, so a motor is taken to have a perfect servo around it.
        rudder = replace(config.rudder, drive="angle", dead_band=0.0)
        if "speed" in config.ship.holds() and not config.ship.speed_kn:
            raise SettingError(
                "ship.speed_kn", "cannot be 0 here: a rudder only works when the ship moves."
            )
        self.min_angle_deg = max(0.1, rudder.backlash_deg)
        self.turn_s = turn_time(replace(config, rudder=rudder), config.ship)
        if not rudder.rate_deg_s:
            steps_a_turn *= 2  # even an instant rudder takes one step to move
        rate_hz = math.ceil(max(steps_a_turn / self.turn_s, config.ship.min_rate_hz()))
        self.dt = 1 / rate_hz
        self.config = ship_alone(replace(config, rudder=rudder), rate_hz)
        self._loop = config.loop  # which the built-in autopilot is tuned for
        self.first_heading = config.ship.heading_deg * DEG
        self.state = State()  # the simulation's own, once the run has begun

    @property
    def turned(self) -> float:
        return self.state.heading - self.first_heading

    @property
    def max_wait_s(self) -> float:
        return MAX_WAIT * self.turn_s

    def angle(self, degrees: float) -> float:
        """In radians, if this gear can give it."""
        least, most = self.min_angle_deg, self.config.rudder.limit_deg
        if not least <= abs(degrees) <= most:
            raise UsageError(
                f"A rudder angle of {degrees:g}° is outside this gear's {least:g}° to "
                f"{most:g}° to either side. Change the angle, or rudder.limit_deg."
            )
        return degrees * DEG

    def until(self, done: Callable[[], bool], angle: float) -> Orders:
        deadline, heading = self.state.time + self.max_wait_s, self.state.heading
        while not done():
            if abs(self.state.heading - heading) > math.tau:
                raise ScriptTimeout(
                    "The ship diverged: it turned a full circle against the rudder.", "diverged"
                )
            if self.state.time > deadline:
                raise ScriptTimeout(f"The ship did not finish its turn in {self.max_wait_s:g} s.")
            yield angle

    def until_steady(
        self, autopilot: Callable[[], float], arrived: Callable[[], bool] = lambda: True
    ) -> Orders:
        state, slight_turn = self.state, DEG / self.turn_s
        for _ in range(MAX_WAIT):
            rate, speed = state.yaw_rate, state.speed
            for _ in range(math.ceil(self.turn_s / self.dt)):
                yield autopilot()
            if (
                abs(state.yaw_rate - rate) <= STEADY * (abs(rate) + slight_turn)
                and abs(state.speed - speed) <= STEADY * speed
                and arrived()
            ):
                return
        raise ScriptTimeout(f"The ship's motion was not steady after {self.max_wait_s:g} s.")

    def run(self, script: Iterable[float]) -> Track:
        angles, others, problem, code = iter(script), self._other_orders(), "", ""
        velocities: list[complex] = []

        def helm(state: State) -> Order | None:
            nonlocal problem, code
            self.state = state
            velocities.append(complex(state.north_rate, state.east_rate))
            try:
                return others() | {"rudder": next(angles)}
            except (StopIteration, ScriptTimeout) as end:
                problem, code = str(end), getattr(end, "code", "")
                return None

        rows, ending = run_one(self.config, helm, MAX_TICKS)
        if ending.reasons and len(velocities) == 1:
            raise SettingError(
                "ship", "passes a yaw rate of 360°/s in the first step. Check its units."
            )
        if ending.reasons:
            problem, code = ending.reasons[0], ending.code
            if self.config.ship.nomoto()[1] < 0:
                problem += " It is course-unstable, and its model does not limit the yaw rate."
        names = ("order_deg", "rudder_deg", "heading_deg", "yaw_rate_deg_s")
        order, rudder, heading, rate = (rows[name] * DEG for name in names)
        position = rows["north_m"] + 1j * rows["east_m"]
        motion = rows["t_s"], order, rudder, heading, rate, position, np.array(velocities)
        return Track(*motion, problem, code, tuple(outside_range(self.config.ship, rows)))

    def _other_orders(self) -> Callable[[], dict[str, float]]:
        """The built-in autopilot keeps any other channels, such as thrust."""
        channels = self.config.channels()
        if len(channels) == 1:
            return dict
        autopilot = build_emulator(replace(self.config, loop=self._loop))

        def orders() -> dict[str, float]:
            order = autopilot(self.state) or {}
            return {each.name: order.get(each.name, 0.0) * each.to_si for each in channels}

        return orders
