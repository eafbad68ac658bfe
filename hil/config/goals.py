"""What a trial asks the pilot to reach and hold. The default criteria and duration cover each."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, TypeVar

from hil.analysis.limits import Limit
from hil.base.units import DEG, KNOT, short_way
from hil.config.model import Config
from hil.control.motion import Axis
from hil.emulator.vessel import Laws

T = TypeVar("T")

FINAL_ERROR_DEG = 5.0
FINAL_POSITION_ERROR_M = 2.0
FINAL_DEPTH_ERROR_M = 0.5
FINAL_SPEED_ERROR_SHARE = 0.1

FINAL_MEASURES = {
    "final_error_deg": ("turn_deg", "setpoint_deg"),
    "final_position_error_m": ("north_m", "east_m"),
    "final_depth_error_m": ("depth_m",),
    "final_speed_error_kn": ("speed_kn",),
}
"""The keys of an event that change each one's target."""


@dataclass(frozen=True)
class Goal(Generic[T]):
    measure: str
    first: T
    changes: list[tuple[float, T]]  # the time of each, and the new target
    apart: Callable[[T, T], float]
    usual_limit: float
    least_time_s: float  # in which any pilot can be seen to set off
    time_to_reach: Callable[[float], float]  # a target so far off, and settle

    def limit(self) -> float:
        """A vessel that stays as it was must not pass."""
        largest = max(self._steps(), default=0.0)
        return min(self.usual_limit, largest / 2) if largest else self.usual_limit

    def criterion(self) -> Limit | list[Limit]:
        final = Limit(max=self.limit())
        blind = self.changes and self.apart(self.first, self.changes[-1][1]) <= self.limit()
        halfway = self._proof_of_moving() if blind else None
        return [final, halfway] if halfway else final

    def settled_by(self, last_event_s: float) -> float:
        arrival = 0.0
        for (at_s, _), step in zip(self.changes, self._steps(), strict=True):
            arrival = max(arrival, at_s + self.time_to_reach(step))
        return max(arrival, last_event_s + self.time_to_reach(0.0))

    def _steps(self) -> list[float]:
        targets = [self.first, *(target for _, target in self.changes)]
        return [self.apart(*pair) for pair in pairwise(targets)]

    def _proof_of_moving(self) -> Limit | None:
        """Changes that end where they began would pass a vessel that never moved. So on the
        longest stretch away from there, it must at least have set off."""
        stretches = [
            (end - start, start, end, away)
            for (start, target), (end, _) in pairwise(self.changes)
            if (away := self.apart(self.first, target)) and end - start >= self.least_time_s
        ]
        if not stretches:
            return None
        _, start, end, away = max(stretches)
        return Limit(max=away - min(away / 4, self.usual_limit), from_s=start, to_s=end)


def setpoints(config: Config) -> list[tuple[float, float]]:
    """The time of each change of set-point, and the heading that it asks for, in degrees."""
    changes, heading = [], config.ship.heading_deg
    for event in sorted(config.event, key=lambda event: event.at_s):
        if event.changes_setpoint:
            turned = heading + (event.turn_deg or 0.0)
            heading = turned if event.setpoint_deg is None else event.setpoint_deg
            changes.append((event.at_s, heading % 360))
    return changes


def turn_between(before_deg: float, after_deg: float) -> float:
    return round(abs(short_way((after_deg - before_deg) * DEG)) / DEG, 9)


def goals(config: Config, turn_s: float) -> Iterator[Goal[float] | Goal[complex]]:
    """Times allow for what the built-in pilot needs, whatever the link."""
    laws = None
    if config.ship.channels() != ("rudder",):
        laws = Laws(config.ship_at(max), config.actuators(), period_s=0.0)
    yield _heading(config, turn_s, laws)
    if laws and laws.station:
        moves, limit = _positions(config), FINAL_POSITION_ERROR_M
        reach = laws.station.time_to_move
        yield Goal("final_position_error_m", 0j, moves, _gap, limit, reach(limit) / 2, reach)
    if laws and laws.depth:
        law, speed = laws.depth, config.ship_at(min).speed_kn * KNOT
        dives, limit = _targets(config, "depth_m"), FINAL_DEPTH_ERROR_M
        yield Goal(
            *("final_depth_error_m", config.first_depth_m(), dives, _gap, limit),
            least_time_s=law.time_to_move(limit, speed) / 2,
            time_to_reach=lambda distance: law.time_to_move(distance, speed),
        )
    if laws and laws.speed:
        yield _speed(config, laws.speed.axis)


def _heading(config: Config, turn_s: float, laws: Laws | None) -> Goal[float]:
    def time_to_turn(degrees: float) -> float:
        if laws and laws.heading:
            return laws.heading.axis.time_to_move(degrees * DEG)
        return turn_s * (2.6 + max(degrees - 20, 0) / 40)

    return Goal(
        "final_error_deg",
        config.ship.heading_deg,
        setpoints(config),
        turn_between,
        FINAL_ERROR_DEG,
        least_time_s=turn_s,
        time_to_reach=time_to_turn,
    )


def _speed(config: Config, surge: Axis) -> Goal[float]:
    changes, fastest = _targets(config, "speed_kn"), config.ship_at(max)
    last_kn = changes[-1][1] if changes else config.ship.speed_kn
    # Time for a vessel with no thrust to lose a third of its speed, so that it shows.
    coasting_s = (
        0.5 * surge.inertia * fastest.speed_kn * KNOT / (fastest.holding_thrust() or math.inf)
    )
    settling_s = max(4 / surge.bandwidth, coasting_s)
    spare = surge.limit - fastest.holding_thrust()
    return Goal(
        "final_speed_error_kn",
        config.ship.speed_kn,
        changes,
        _gap,
        float(f"{FINAL_SPEED_ERROR_SHARE * (last_kn or 1.0):.3g}"),
        least_time_s=settling_s,
        time_to_reach=lambda kn: (
            settling_s + kn * KNOT * surge.inertia / max(spare, surge.limit / 10)
        ),
    )


def _gap(one: complex, other: complex) -> float:
    return round(abs(one - other), 6)


def _targets(config: Config, key: str) -> list[tuple[float, float]]:
    events = sorted(config.event, key=lambda event: event.at_s)
    return [(e.at_s, getattr(e, key)) for e in events if getattr(e, key) is not None]


def _positions(config: Config) -> list[tuple[float, complex]]:
    """As north + east·j."""
    changes, north, east = [], 0.0, 0.0
    for event in sorted(config.event, key=lambda event: event.at_s):
        if event.north_m is not None or event.east_m is not None:
            north = north if event.north_m is None else event.north_m
            east = east if event.east_m is None else event.east_m
            changes.append((event.at_s, complex(north, east)))
    return changes
