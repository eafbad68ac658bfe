"""The track law: line of sight that begins each turn early, with the current observed from the
cross-track error."""

import cmath
import math

from hil.base.maths import FLOATS
from hil.base.state import Leg
from hil.base.units import DEG, short_way

NEW_LEG = 1 * DEG  # a larger step in the track's bearing is a new leg
MAX_DRIFT_SHARE = 0.95  # of the speed
LEAD_SHARE = 1 / 3  # of the look-ahead: about the distance by which a heading loop lags


def wheel_over_distance(leg: Leg) -> float:
    """Along the leg to where its turn begins. NaN if the link does not tell enough."""
    turn = abs(short_way(leg.next_bearing - leg.bearing))
    to_run = leg.distance_to_go * math.cos(leg.bearing_to_go - leg.bearing)
    return to_run - leg.turn_radius * math.tan(turn / 2)


def turn_ahead(leg: Leg, track: float, distance: float) -> float:
    """How far the track turns from its present bearing within this distance."""
    to_wheel_over = wheel_over_distance(leg)
    if not leg.turn_radius > 0 or math.isnan(to_wheel_over):
        return 0.0
    turn, to_leg = short_way(leg.next_bearing - leg.bearing), short_way(leg.bearing - track)
    most = distance / leg.turn_radius
    if to_wheel_over <= 0 and to_leg * turn <= 0:  # in the first half of the arc
        return float(FLOATS.clip(turn + to_leg, -most, most))
    begun = FLOATS.clip((distance - to_wheel_over) / leg.turn_radius, 0.0, most)
    return float(FLOATS.clip(to_leg, -most, most) + FLOATS.clip(turn, -begun, begun))


class TrackLaw:
    """It needs no course over the ground, so it works on any link that carries a track."""

    def __init__(self, lookahead: float, speed: float) -> None:
        """`speed` serves where the link carries none."""
        self._lookahead, self._usual_speed = lookahead, speed
        self.reset()

    def reset(self) -> None:
        self._current = 0j  # north + east·j
        self._offset = 0.0  # the estimate of the cross-track error
        self._track: float | None = None
        self._ahead = self._aim = self._lag = 0.0  # the reference lags the aim on an arc
        self.rate = self.acceleration = 0.0
        """Of the heading that an arc asks for."""

    def step(self, track: float, leg: Leg | None, heading: float, speed: float, dt: float) -> float:
        """The heading to steer. With no leg, it goes by dead reckoning."""
        speed = max(speed or self._usual_speed, 1e-3)
        starboard = cmath.rect(1, track + math.pi / 2)
        self._offset += ((cmath.rect(speed, heading) + self._current) / starboard).real * dt
        lead, on_arcs = LEAD_SHARE * self._lookahead, False
        if leg:
            cross_track, self._ahead = leg.cross_track, turn_ahead(leg, track, lead)
            on_arcs = (
                self._track is not None and leg.turn_radius > 0 and not math.isnan(leg.next_bearing)
            )
            if self._track is None or abs(short_way(track - self._track)) > NEW_LEG:
                self._offset = cross_track
            self._track = track
            bandwidth = min(2 * speed / self._lookahead, 0.25 / max(dt, 1e-9))
            innovation = cross_track - self._offset
            self._offset += 2 * bandwidth * innovation * dt
            # Clipped, so that a jump of the position is not taken for a strong current.
            innovation = FLOATS.clip(innovation, -self._lookahead / 10, self._lookahead / 10)
            self._current += bandwidth**2 * innovation * dt * starboard
        reference = self._reference(track + self._ahead, on_arcs, 2 * speed / lead, dt)
        course = reference - math.atan(self._offset / self._lookahead)
        drift = (self._current / cmath.rect(speed, course)).imag
        return course - math.asin(FLOATS.clip(drift, -MAX_DRIFT_SHARE, MAX_DRIFT_SHARE))

    def _reference(self, aim: float, on_arcs: bool, bandwidth: float, dt: float) -> float:
        """No ship can gain its rate of turn at once. A critically damped filter spreads that about
        the start of the arc, since it delays the aim by as much as the aim leads."""
        self._lag -= short_way(aim - self._aim) * on_arcs
        self._aim, bandwidth = aim, min(bandwidth, 0.5 / max(dt, 1e-9))
        self.acceleration = -bandwidth * (bandwidth * self._lag + 2 * self.rate)
        self.rate += self.acceleration * dt
        self._lag += self.rate * dt
        return aim + self._lag
