"""A run's track at a step that suits the hull, and the motion that it shows."""

from dataclasses import dataclass

import numpy as np
from scipy import integrate, ndimage, signal

from hil.base.errors import UsageError
from hil.base.units import DEG
from hil.record.samples import Array
from hil.studies.identify.fitting.resample import ResampledLog, Stretch

STEP = 0.1  # of the time that the ship takes to sail its length
MAX_STEPS, MAX_LEGS = 800, 3  # for each log; these bound the work, however long it is
SMOOTHED = 8  # steps to each side


@dataclass(frozen=True)
class LoggedLeg:
    """Part of a stretch. Its track is north + i·east, turned to agree with the compass."""

    part: Stretch
    time: Array
    heading: Array
    track: Array
    motion: Array  # a row each for surge, sway and the yaw rate times L
    acceleration: Array

    @property
    def dt(self) -> float:
        return float(self.time[1] - self.time[0])

    def rudder(self, edges: Array) -> Array:
        """The mean between each time and the next, along the first axis."""
        time, angle = self.part.time, self.part.rudder
        area = integrate.cumulative_trapezoid(angle, time, initial=0)
        beyond = angle[0] * (edges - time[0]).clip(max=0) + angle[-1] * (edges - time[-1]).clip(0)
        return np.asarray(np.diff(np.interp(edges, time, area) + beyond, axis=0) / self.dt)


def mean_speed(run: ResampledLog) -> float:
    stride = max(1, run.turn_samples // 4)
    steps = np.abs(np.diff(_track(run.busiest)[::stride]))
    if not np.median(steps) > 0:
        raise UsageError(f"{run.name}: the position does not change. Check its columns.")
    return float(np.median(steps)) / (stride * run.dt)


def legs_of(run: ResampledLog, length: float) -> list[LoggedLeg]:
    step_s = STEP * length / mean_speed(run)
    if not 1 / 30 < step_s / (run.smoothing * run.dt) < 30:
        raise UsageError(
            f"{run.name}: a ship of {length:g} m does not turn like this at {mean_speed(run):.3g} "
            "m/s. Check --length-m, and the units of the track."
        )
    width = max(1, min(round(step_s / run.dt), run.smoothing))
    dt = min(width * run.dt, 1.5 * step_s)
    pieces = []
    for part in run.stretches:
        time = np.arange(part.time[0], part.time[-1], dt)
        if len(time) > 4 * SMOOTHED:
            pieces += [(part, each) for each in np.array_split(time, -(-len(time) // MAX_STEPS))]
    if not pieces:
        raise UsageError(f"{run.name}: too short for abkowitz. Log a whole zig-zag or turn.")
    pieces.sort(key=lambda p: -len(p[1]) * np.std(np.interp(p[1], p[0].time, p[0].rudder)))
    return [_leg(run.name, part, time, width, length) for part, time in pieces[:MAX_LEGS]]


def _leg(name: str, part: Stretch, time: Array, width: int, length: float) -> LoggedLeg:
    def coarse(values: Array) -> Array:
        padded = np.pad(values, width, "reflect", reflect_type="odd")
        mean = ndimage.uniform_filter1d(padded, width | 1)[width:-width]
        return np.asarray(np.interp(time, part.time, mean))

    def slope(values: Array) -> Array:
        window, dt = 2 * SMOOTHED + 1, time[1] - time[0]
        return np.asarray(signal.savgol_filter(values, window, 2, deriv=1, delta=dt))

    heading, track = coarse(part.despiked), coarse(_track(part))
    rate = slope(heading)
    velocity = (slope(track.real) + 1j * slope(track.imag)) * np.exp(-1j * heading)
    mirrored = velocity.conj() * np.exp(-2j * heading)
    if abs(velocity.mean()) < max(abs(mirrored.mean()), 0.7 * np.abs(velocity).mean()):
        raise UsageError(
            f"{name}: the track does not follow the heading. East must lie to starboard of north: "
            "check --column north=… and --column east=…."
        )
    # A ship that does not turn does not drift. What is left is variation, or a basin's own axes.
    turning = rate * length / np.abs(velocity).clip(1e-9)
    angle = np.angle(np.sum(velocity * np.exp(0.3j * turning) / (0.01 + turning**2)))
    rotation = np.exp(-1j * angle * (abs(angle) > 3 * DEG))
    velocity *= rotation
    motion = np.array([velocity.real, velocity.imag, rate * length])
    return LoggedLeg(part, time, heading, (track - track[0]) * rotation, motion, slope(motion))


def _track(part: Stretch) -> Array:
    assert part.track is not None
    return part.track
