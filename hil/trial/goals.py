"""What the autopilot is asked to reach and hold. The default criteria and duration cover each."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, TypeVar

from hil.base.state import TARGETS
from hil.base.units import DEG, KNOT, short_way, significant
from hil.config.model import Config
from hil.sim.demands import with_demands_as_channels
from hil.trial.build import initial_ship
from hil.verdict.limits import Limit

T = TypeVar("T")

FINAL_ERROR_DEG = 5.0
FINAL_POSITION_ERROR_M = 2.0
FINAL_DEPTH_ERROR_M = 0.5
FINAL_SPEED_ERROR_SHARE = 0.1
SETTLING_TURNS, FORCE_SHARE, DIVE_ANGLE = 3.0, 1 / 3, 13 * DEG


@dataclass(frozen=True)
class Goal(Generic[T]):
    target: str
    first: T
    changes: list[tuple[float, T]]  # the time of each, and the new target
    distance: Callable[[T, T], float]
    usual_limit: float
    min_time_s: float  # in which any autopilot can be seen to set off
    time_to_reach: Callable[[float], float]  # a target so far off, and settle

    @property
    def measure(self) -> str:
        return TARGETS[self.target].measure

    def limit(self) -> float:
        """A vessel that stays as it was must not pass."""
        largest = max(self._steps(), default=0.0)
        return min(self.usual_limit, largest / 2) if largest else self.usual_limit

    def criterion(self) -> Limit | list[Limit]:
        final = Limit(max=self.limit())
        returns = self.changes and self.distance(self.first, self.changes[-1][1]) <= self.limit()
        halfway = self._halfway_limit() if returns else None
        return [final, halfway] if halfway else final

    def settled_by(self, last_event_s: float) -> float:
        arrival = 0.0
        for (at_s, _), step in zip(self.changes, self._steps(), strict=True):
            arrival = max(arrival, at_s + self.time_to_reach(step))
        return max(arrival, last_event_s + self.time_to_reach(0.0))

    def _steps(self) -> list[float]:
        targets = [self.first, *(target for _, target in self.changes)]
        return [self.distance(*pair) for pair in pairwise(targets)]

    def _halfway_limit(self) -> Limit | None:
        """Changes that end where they began would pass a vessel that never moved. So on the
        longest stretch away from there, it must at least have set off."""
        stretches = [
            (end - start, start, end, away)
            for (start, target), (end, _) in pairwise(self.changes)
            if (away := self.distance(self.first, target)) and end - start >= self.min_time_s
        ]
        if not stretches:
            return None
        _, start, end, away = max(stretches)
        return Limit(max=away - min(away / 4, self.usual_limit), from_s=start, to_s=end)


def setpoints(config: Config) -> list[tuple[float, float]]:
    """The time of each change of set-point, and the heading that it asks for, in degrees."""
    changes, heading = [], config.ship.heading_deg
    for event in config.events_in_order():
        heading = heading if event.hand_heading_deg is None else event.hand_heading_deg
        if event.changes_setpoint:
            turned = heading + (event.turn_deg or 0.0)
            heading = turned if event.setpoint_deg is None else event.setpoint_deg
            changes.append((event.at_s, heading % 360))
    return changes


def turn_size_deg(before_deg: float, after_deg: float) -> float:
    return round(abs(short_way((after_deg - before_deg) * DEG)) / DEG, 9)


def goals(config: Config, turn_s: float) -> Iterator[Goal[float] | Goal[complex]]:
    """Times are those of the hull, with a third of its force, and then time to settle."""
    config = with_demands_as_channels(config)
    holds, gears = config.ship.holds(), config.actuators().values()
    slowest_gear_s = max(gear.hard_over_s + gear.lag_s for gear in gears)
    settling_s = SETTLING_TURNS * max(turn_s, 3 * slowest_gear_s)

    def time_to_move(distance: float, target: str) -> float:
        axes = (_axis(config, channel) for channel in holds[target])
        return settling_s + max(distance * c + 2 * math.sqrt(distance * m) for m, c in axes)

    def time_to_turn(degrees: float) -> float:
        if holds["heading"] != ("rudder",):
            return time_to_move(degrees * DEG, "heading")
        return turn_s * (2.6 + max(degrees - 20, 0) / 40)

    yield Goal(
        *("heading", config.ship.heading_deg, setpoints(config), turn_size_deg),
        FINAL_ERROR_DEG,
        min_time_s=turn_s,
        time_to_reach=time_to_turn,
    )
    if "position" in holds:
        yield Goal(
            *("position", 0j, _positions(config), _distance),
            FINAL_POSITION_ERROR_M,
            min_time_s=settling_s / 2,
            time_to_reach=lambda distance: time_to_move(distance, "position"),
        )
    if "depth" in holds:
        sinking = config.ship_at(min).speed_kn * KNOT * math.sin(DIVE_ANGLE)
        yield Goal(
            *("depth", initial_ship(config).depth, _targets(config, "depth_m"), _distance),
            FINAL_DEPTH_ERROR_M,
            min_time_s=settling_s,
            time_to_reach=lambda distance: distance / sinking + 2 * settling_s,
        )
    if "speed" in holds:
        yield _speed(config, settling_s)


def _axis(config: Config, channel: str) -> tuple[float, float]:
    """Its inertia and damping, over the force that a move is planned with."""
    force = FORCE_SHARE * config.actuators()[channel].channel(channel).limit
    inertia, damping = config.ship_at(max).response(channel)
    return inertia / force, max(damping, 0.0) / force


def _speed(config: Config, settling_s: float) -> Goal[float]:
    changes, fastest = _targets(config, "speed_kn"), config.ship_at(max)
    (channel,) = config.ship.holds()["speed"]
    last_kn = changes[-1][1] if changes else config.ship.speed_kn
    # Time for a vessel with no thrust to lose a third of its speed, so that it shows.
    momentum = fastest.response(channel)[0] * fastest.speed_kn * KNOT
    settling_s = max(settling_s, 0.5 * momentum / (fastest.holding_thrust() or math.inf))
    mass, _ = _axis(config, channel)
    return Goal(
        *("speed", config.ship.speed_kn, changes, _distance),
        significant(FINAL_SPEED_ERROR_SHARE * (last_kn or 1.0), 3),
        min_time_s=settling_s,
        time_to_reach=lambda kn: settling_s + kn * KNOT * mass,
    )


def _distance(one: complex, other: complex) -> float:
    return round(abs(one - other), 6)


def _targets(config: Config, key: str) -> list[tuple[float, float]]:
    return [(e.at_s, v) for e in config.events_in_order() if (v := getattr(e, key)) is not None]


def _positions(config: Config) -> list[tuple[float, complex]]:
    """As north + east·j."""
    changes, north, east = [], 0.0, 0.0
    for event in config.events_in_order():
        if event.changes("position"):
            north = north if event.north_m is None else event.north_m
            east = east if event.east_m is None else event.east_m
            changes.append((event.at_s, complex(north, east)))
    return changes
