"""The loop's frequency response, from whole periods of a probed trial."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hil.base.units import significant
from hil.control.margins import Complex
from hil.record.samples import Array

Indices = NDArray[np.intp]

NOISE_BINS, DISTORTION_BINS = 14, 4  # how many beside a line show its error
MAX_ERROR = 0.25  # past this share of its size, a line's phase means little
LONGEST_GAP = 2.6  # between neighbouring lines' frequencies, for a curve to be drawn across
MAX_TURN = 2.0  # and the same between their phases, in radians


@dataclass(frozen=True)
class ProbeSignals:
    """Whole periods of the probe, in degrees."""

    rate_hz: float
    periods: int
    pushed: bool  # whether the loop is also settling under a steady push
    probe: Array
    off_course: Array
    order: Array  # what comes back round the loop
    rudder: Array  # what the gear made of order + probe
    ideal_rudder: Array  # and what it would have, with no limits and no play

    @property
    def demand(self) -> Array:
        return self.order + self.probe


@dataclass(frozen=True)
class LoopResponse:
    """L at each line of the probe."""

    rad_s: Array
    loop: Complex  # for small signals, which the gear's limits do not touch
    error: Array  # RMS of the complex error, from noise and distortion
    gear: Complex  # what the gear's limits and play multiplied that by in this trial
    distortion: float  # share of the order, up to a few times the crossover, that is not linear
    autopilot_lead_deg: float  # of its answer to the heading, at the lowest line; 90 is rate alone

    @property
    def gear_effect(self) -> float:
        """The share by which the gear's limits and play changed L, at the crossover."""
        above = np.flatnonzero(np.abs(self.loop) - 3 * self.error > 1)
        near = slice(above[-1], above[-1] + 2) if len(above) else slice(2, 6)
        return float(np.abs(self.gear[near] - 1).mean())

    def clear_lines(self, highest_rad_s: float) -> Indices:
        """The longest run of lines that stand out of the noise and can be joined by a curve."""
        clear = self.error < MAX_ERROR * np.abs(self.loop)
        lines = np.flatnonzero(clear & (self.rad_s <= highest_rad_s))
        gaps = self.rad_s[lines[1:]] / self.rad_s[lines[:-1]] > LONGEST_GAP
        turns = np.abs(np.angle(self.loop[lines[1:]] / self.loop[lines[:-1]])) > MAX_TURN
        runs = np.split(lines, np.flatnonzero(gaps | turns) + 1)
        crossing = [run for run in runs if len(set(np.abs(self.loop[run]) > 1)) == 2]
        return max(crossing or runs, key=len)


def frequency_response(signals: ProbeSignals, harmonics: list[int]) -> LoopResponse:
    periods, lines = signals.periods, np.array(harmonics) * signals.periods
    logged = signals.order, signals.demand, signals.rudder, signals.ideal_rudder, signals.off_course
    time = np.linspace(-1, 1, len(signals.order))
    powers = tuple(time**n for n in range(1, 5 if signals.pushed else 3))  # a push bends the drift
    drifts, spectra = (_spectra(each, lines[-1]) for each in (powers, logged))
    order, demand, rudder, ideal, heading = spectra - _drift_in(spectra, drifts, periods)
    bins = np.arange(len(order))

    def unexplained() -> Complex:
        """Between the lines, a linear autopilot in a quiet, settled loop leaves no residual."""
        around = _between(bins, lines, -order[lines] / _not_zero(rudder[lines]))
        return np.asarray(order + around * rudder)

    # A loop that still rings ends in another state than it began in, and that too looks like drift.
    for _ in range(3):
        order = order - _drift_in(unexplained()[np.newaxis], drifts, periods)[0]
    left_over = np.abs(unexplained()) ** 2
    if signals.pushed:  # so many terms of drift take some of the noise with them
        between = bins % periods > 0
        shapes = np.linalg.qr(_as_real(drifts[:, between]))[0]
        left_over[between] /= 1 - (shapes**2).sum(axis=1).reshape(2, -1).mean(axis=0)

    # From the rudder to the order, so that the gear's limits do not enter.
    ideal_gear = ideal[lines] / _not_zero(demand[lines])
    loop = -order[lines] / _not_zero(rudder[lines]) * ideal_gear
    quiet = np.setdiff1d(bins[1:], lines)
    gaps = quiet[quiet % periods == 0]
    power = np.maximum(
        _mean_near(lines, quiet, left_over, NOISE_BINS),
        _mean_near(lines, gaps, left_over, DISTORTION_BINS),
    )
    band = 4 * max(lines[np.abs(loop) > 1].max(initial=0), lines[3])
    return LoopResponse(
        rad_s=2 * np.pi * lines * signals.rate_hz / len(signals.order),
        loop=loop,
        error=np.sqrt(power) * np.abs(ideal_gear / _not_zero(rudder[lines])),
        gear=rudder[lines] / _not_zero(ideal[lines]),
        distortion=_distortion(left_over, gaps[gaps <= band], order[lines]),
        autopilot_lead_deg=float(np.angle(-order[lines[0]] * heading[lines[0]].conj(), deg=True)),
    )


def order_interval_s(signals: ProbeSignals) -> float | None:
    """The time between an autopilot's orders, if they come at a rate slower than the ticks."""
    moves = np.abs(np.diff(signals.order[-(1 << 16) :]))
    if np.count_nonzero(moves) < 20:
        return None
    size = 4 * len(moves)
    beat = np.abs(np.fft.rfft(moves, size)) / moves.sum()
    beat[:32] = 0
    if not len(strong := np.flatnonzero(beat > 0.6)):
        return None
    peak = int(strong[0] + beat[strong[0] : strong[0] + 8].argmax())
    return significant(size / peak / signals.rate_hz, 3)


def _spectra(signals: tuple[Array, ...], last_bin: int) -> Complex:
    return np.array([np.fft.rfft(each)[: last_bin + 2] for each in signals])


def _drift_in(spectra: Complex, drifts: Complex, periods: int) -> Complex:
    """Such as a slow integral leaves. It shows in the bins of what does not repeat."""
    between = np.arange(drifts.shape[1]) % periods > 0
    weights = np.linalg.lstsq(_as_real(drifts[:, between]), _as_real(spectra[:, between]))[0]
    return np.asarray(weights.T @ drifts)


def _as_real(rows: Complex) -> Array:
    return np.hstack([rows.real, rows.imag]).T


def _not_zero(values: Complex) -> Complex:
    return np.where(values == 0, 1e-30, values)


def _between(bins: Indices, lines: Indices, values: Complex) -> Complex:
    logs = np.log(np.abs(_not_zero(values))) + 1j * np.unwrap(np.angle(values))
    return np.asarray(np.exp(np.interp(np.log(np.maximum(bins, 1)), np.log(lines), logs)))


def _mean_near(lines: Indices, bins: Indices, power: Array, count: int) -> Array:
    return np.array([power[bins[np.argsort(abs(bins - line))[:count]]].mean() for line in lines])


def _distortion(left_over: Array, gaps: Indices, answer: Complex) -> float:
    """Distortion repeats with the probe, so it lands on its harmonics. Noise lands between too."""
    noise = (left_over[gaps - 1] + left_over[gaps + 1]) / 2
    excess = (left_over[gaps] - noise).sum() - 3 * np.linalg.norm(noise)
    return float(np.sqrt(max(excess, 0.0) / max((np.abs(answer) ** 2).sum(), 1e-30)))
