"""The track law: line of sight, with the current observed from the cross-track error."""

import cmath
import math

from hil.base.maths import FLOATS
from hil.base.units import DEG, short_way

NEW_LEG = 1 * DEG  # a larger step in the track's bearing is a new leg
MAX_DRIFT_SHARE = 0.95  # of the speed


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

    def step(
        self, track: float, cross_track: float | None, heading: float, speed: float, dt: float
    ) -> float:
        """The heading to steer. With no cross-track error, it goes by dead reckoning."""
        speed = max(speed or self._usual_speed, 1e-3)
        starboard = cmath.rect(1, track + math.pi / 2)
        self._offset += ((cmath.rect(speed, heading) + self._current) / starboard).real * dt
        if cross_track is not None:
            if self._track is None or abs(short_way(track - self._track)) > NEW_LEG:
                self._offset = cross_track
            self._track = track
            bandwidth = min(2 * speed / self._lookahead, 0.25 / max(dt, 1e-9))
            surprise = cross_track - self._offset
            self._offset += 2 * bandwidth * surprise * dt
            # Clipped, so that a jump of the position is not taken for a strong current.
            surprise = FLOATS.clip(surprise, -self._lookahead / 10, self._lookahead / 10)
            self._current += bandwidth**2 * surprise * dt * starboard
        course = track - math.atan(self._offset / self._lookahead)
        drift = (self._current / cmath.rect(speed, course)).imag
        return course - math.asin(FLOATS.clip(drift, -MAX_DRIFT_SHARE, MAX_DRIFT_SHARE))
