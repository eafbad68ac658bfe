"""The figures of open-loop manoeuvres, and their limits in IMO resolution MSC.137(76).

Crossings are interpolated between rows.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from hil.base.units import DEG, KNOT
from hil.record.samples import Array
from hil.record.summary import Cause

SIDES = {"starboard": 1, "port": -1}

Points = NDArray[np.complex128]


@dataclass(frozen=True)
class Track:
    """One run from a steady straight course, in radians and SI. The order comes at time 0."""

    time: Array
    order: Array
    rudder: Array
    heading: Array  # not wrapped
    yaw_rate: Array
    position: Points  # north + i·east
    velocity: Points
    problem: str = ""  # why the run ended early
    code: str = ""  # of that problem
    outside_range: tuple[Cause, ...] = ()  # how it left the range in which the model holds

    @property
    def samples(self) -> dict[str, Array]:
        """In the units of a trial's columns."""
        return {
            "t_s": self.time,
            "order_deg": self.order / DEG,
            "rudder_deg": self.rudder / DEG,
            "heading_deg": self.heading / DEG,
            "yaw_rate_deg_s": self.yaw_rate / DEG,
            "north_m": self.position.real,
            "east_m": self.position.imag,
            "speed_kn": np.asarray(abs(self.velocity) / KNOT),
        }

    @property
    def dt(self) -> float:
        return float(self.time[1])

    @property
    def swing(self) -> Array:
        """The change of heading, positive to the side of the first order."""
        return np.asarray((self.heading - self.heading[0]) * np.sign(self.order[1]))

    @property
    def from_start(self) -> Points:
        """Distance along the first course + i·distance to starboard of it."""
        return np.asarray(self.position * np.exp(-1j * self.heading[0]))

    def thinned(self, most: int) -> range:
        """Evenly spaced rows."""
        return range(0, len(self.time), math.ceil(len(self.time) / most))

    def at_swing(self, degrees: float, values: Array) -> float | None:
        """One of the series, at the moment that the heading has first changed this much."""
        swing = self.swing
        row = int((swing >= degrees * DEG).argmax())
        if row == 0:
            return None
        return float(np.interp(degrees * DEG, swing[row - 1 : row + 1], values[row - 1 : row + 1]))


class StepFigures(msgspec.Struct):
    """K and T as they are read from a step: steady rate over rudder, and the time to 63.2 %."""

    steady_yaw_rate_deg_s: float | None
    K: float | None
    time_to_63_pct_s: float | None


class TurnFigures(msgspec.Struct):
    advance_m: float | None
    transfer_m: float | None
    tactical_diameter_m: float | None
    steady_diameter_m: float | None
    time_to_90_s: float | None
    time_to_180_s: float | None
    steady_yaw_rate_deg_s: float | None
    steady_speed_kn: float | None


class ZigzagFigures(msgspec.Struct):
    overshoots_deg: list[float]
    reversals_s: list[float]
    initial_turning_m: float | None  # along the track, up to the first reversal


class SpiralFigures(msgspec.Struct):
    """A course-unstable ship has a loop: two steady yaw rates for the same rudder angle."""

    rudder_angles_deg: list[float]
    yaw_rates_deg_s: list[float]
    course_stable: bool | None = None
    loop_height_deg_s: float | None = None
    loop_width_deg: float | None = None


def measure_step(track: Track) -> StepFigures:
    if track.problem:
        return StepFigures(None, None, None)
    steady = float(track.yaw_rate[-1])
    shares, share = track.yaw_rate / steady, 1 - np.exp(-1)
    row = int((shares >= share).argmax())
    time = np.interp(share, shares[row - 1 : row + 1], track.time[row - 1 : row + 1])
    return StepFigures(steady / DEG, steady / float(track.rudder[-1]), float(time))


def measure_turn(track: Track) -> TurnFigures:
    ahead, aside = track.from_start.real, track.from_start.imag * np.sign(track.order[1])
    rate, speed = float(track.yaw_rate[-1]), float(abs(track.velocity[-1]))
    steady = not track.problem
    return TurnFigures(
        advance_m=track.at_swing(90, ahead),
        transfer_m=track.at_swing(90, aside),
        tactical_diameter_m=track.at_swing(180, aside),
        steady_diameter_m=2 * speed / abs(rate) if steady else None,
        time_to_90_s=track.at_swing(90, track.time),
        time_to_180_s=track.at_swing(180, track.time),
        steady_yaw_rate_deg_s=rate / DEG if steady else None,
        steady_speed_kn=speed / KNOT if steady else None,
    )


def measure_zigzag(track: Track, switch_deg: float) -> ZigzagFigures:
    """Each overshoot is the farthest swing after a reversal, if the ship came back from it."""
    last_before = np.flatnonzero(np.diff(track.order[1:])) + 1
    overshoots = []
    for number, leg in enumerate(np.split(track.swing, last_before)[1:]):
        swing = leg * (-1) ** number
        if swing[-1] < swing.max():
            overshoots.append(float(swing.max() / DEG - switch_deg))
    sailed = np.r_[0, np.cumsum(abs(np.diff(track.position)))]
    return ZigzagFigures(
        overshoots, track.time[last_before].tolist(), track.at_swing(switch_deg, sailed)
    )


def measure_spiral(track: Track) -> SpiralFigures:
    """The rudder went in steps from one side to the other and back, each held until steady."""
    ends = np.flatnonzero(np.diff(track.order[1:])) + 1
    if not track.problem:
        ends = np.r_[ends, -1]
    angles, rates = track.order[ends] / DEG, track.yaw_rate[ends] / DEG
    points = angles.round(6).tolist(), rates.tolist()
    if track.problem:
        return SpiralFigures(*points)
    side = np.sign(angles[0])
    going, returning = rates[angles == 0] * side
    if going - returning < 0.01 * abs(rates).max():
        return SpiralFigures(*points, course_stable=True, loop_height_deg_s=0.0, loop_width_deg=0.0)
    # The ship jumps to the other side somewhere between two steps.
    jumps = np.flatnonzero(np.diff(np.sign(rates)))
    edges = (angles[jumps] + angles[jumps + 1]) / 2
    width = float(np.ptp(edges)) if len(edges) == 2 else None
    return SpiralFigures(*points, False, float(going - returning), width)


class ImoLimit(msgspec.Struct):
    """A figure that has no value has not met its limit. `met` is None if it is not judged."""

    name: str
    starboard: float | None
    port: float | None
    limit: float
    unit: str  # "L" for ship lengths, or "deg"
    met: bool | None


def imo_limits(
    turns: list[TurnFigures],
    tens: list[ZigzagFigures],
    twenties: list[ZigzagFigures],
    length: float,
    length_s: float,
    unjudged: Collection[str] = (),
) -> list[ImoLimit]:
    """Each list has starboard, then port. `length_s` is L/V at full scale. `unjudged` names
    those of "turn", "10/10" and "20/20" that left the model's range."""
    length_s = min(max(length_s, 10), 30)

    def lengths(name: str, distances: list[float | None], limit: float) -> ImoLimit:
        return _limit(name, [d if d is None else d / length for d in distances], limit, "L")

    def overshoot(name: str, zigzags: list[ZigzagFigures], index: int, limit: float) -> ImoLimit:
        angles = [dict(enumerate(zigzag.overshoots_deg)).get(index) for zigzag in zigzags]
        return _limit(name, angles, limit, "deg")

    by_test = {
        "turn": [
            lengths("advance", [turn.advance_m for turn in turns], 4.5),
            lengths("tactical diameter", [turn.tactical_diameter_m for turn in turns], 5.0),
        ],
        "10/10": [
            lengths("initial turning", [zigzag.initial_turning_m for zigzag in tens], 2.5),
            overshoot("10/10 first overshoot", tens, 0, 5 + 0.5 * length_s),
            overshoot("10/10 second overshoot", tens, 1, 17.5 + 0.75 * length_s),
        ],
        "20/20": [overshoot("20/20 first overshoot", twenties, 0, 25.0)],
    }
    return [
        msgspec.structs.replace(limit, met=None) if test in unjudged else limit
        for test, limits in by_test.items()
        for limit in limits
    ]


def _limit(name: str, values: list[float | None], limit: float, unit: str) -> ImoLimit:
    starboard, port = values
    met = all(value is not None and value <= limit for value in values)
    return ImoLimit(name, starboard, port, limit, unit, met)
