"""Margins with their uncertainty, or the bound that is left of one."""

import math

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator

from hil.control.margins import DB, Complex, Margins, read_margins
from hil.record.samples import Array
from hil.studies.margins.response import Indices, LoopResponse
from hil.verdict.estimate import Estimate
from hil.verdict.limits import MARGINS

DRAWS = 200
COVERAGE = 2.2  # 95 %, with a noise level that is itself an estimate
POINTS = 800
BIAS = 4.0  # a dead band shifts the response by about this many times the distortion that it shows
MAX_UNCERTAINTY = {"phase_margin_deg": 10.0, "gain_margin_db": 3.0, "downward_gain_margin_db": 3.0}
MAX_UNCERTAINTY_SHARE = 0.3  # for the others


def curve(
    rad_s: Array, loop: Complex, nyquist_rad_s: float, spline: type = CubicSpline
) -> tuple[Array, Complex]:
    """A smooth response through the lines. `loop` may hold several, along its first axis."""
    if rad_s[-1] > 0.85 * nyquist_rad_s:  # a sampled loop's response is mirrored there
        rad_s = np.append(rad_s, 2 * nyquist_rad_s - rad_s[-1])
        loop = np.concatenate([loop, loop[..., -1:].conj()], axis=-1)
    log_w = np.linspace(np.log(rad_s[0]), np.log(rad_s[-1]), POINTS)
    gain, phase = (
        spline(np.log(rad_s), part, axis=-1)(log_w)
        for part in (np.log(np.abs(loop)), np.unwrap(np.angle(loop)))
    )
    return np.exp(log_w), np.exp(gain + 1j * phase)


def estimate(response: LoopResponse, lines: Indices, nyquist_rad_s: float) -> dict[str, Estimate]:
    """From the clear `lines`, which must take in the crossover."""
    rad_s, loop, error = response.rad_s[lines], response.loop[lines], response.error[lines]

    def read(loops: Complex, spline: type = CubicSpline) -> list[Margins]:
        dense, curves = curve(rad_s, np.atleast_2d(loops), nyquist_rad_s, spline)
        return [read_margins(dense, each) for each in curves]

    (best,) = read(loop)
    noise = np.random.default_rng(0).normal(size=(2, DRAWS, len(lines))) * error / np.sqrt(2)
    draws = read(loop + noise[0] + 1j * noise[1])
    # What no averaging removes: the curve between the lines, the gear, and a nonlinear law.
    others = [
        *read(loop, PchipInterpolator),
        *read(loop * response.gear[lines]),
        *read(loop * np.exp(BIAS * response.distortion * (1 + 1j))),
    ]
    found = {name: _spread(name, best, draws, others) for name in MARGINS}
    return _with_what_lies_outside(found, response, lines, nyquist_rad_s)


def _spread(name: str, best: Margins, draws: list[Margins], others: list[Margins]) -> Estimate:
    value = getattr(best, name)
    drawn, shifted = (
        np.array([getattr(each, name) for each in group], dtype=float) for group in (draws, others)
    )
    if value is None:  # a crossing that the noise may hide still sets the bound
        every = np.concatenate([drawn, shifted])
        return Estimate(at_least=None if np.isnan(every).all() else float(np.nanmin(every)))
    random = COVERAGE * math.sqrt(np.nanmean(np.append(drawn - value, 0.0) ** 2))
    uncertainty = math.hypot(random, *np.nan_to_num(shifted - value), 0.002 * value)
    if np.isnan(drawn).mean() > 0.05:
        return Estimate(at_least=value - uncertainty)
    if uncertainty > MAX_UNCERTAINTY.get(name, MAX_UNCERTAINTY_SHARE * abs(value)):
        return Estimate(at_least=value - uncertainty, at_most=value + uncertainty)
    return Estimate(value, uncertainty)


def _with_what_lies_outside(
    found: dict[str, Estimate], response: LoopResponse, lines: Indices, nyquist_rad_s: float
) -> dict[str, Estimate]:
    """Outside the clear lines the phase could be anything, but the gain is bounded: a ship's
    response falls with frequency, unless a line shows otherwise."""
    size, error, first, last = np.abs(response.loop), response.error, lines[0], lines[-1]
    above = float(max(size[last] + 2 * error[last], (size - 4 * error)[last:].max()))
    if response.rad_s[last] > 0.85 * nyquist_rad_s and found["gain_margin_db"].value is not None:
        above = 1e-9
    below = size[first] - 2 * error[first]
    found = found | {
        "gain_margin_db": _capped(found["gain_margin_db"], -DB * math.log(above)),
        "downward_gain_margin_db": _capped(found["downward_gain_margin_db"], DB * math.log(below)),
    }
    peak, highest = found["peak_sensitivity"], 1 / max(1 - above, 1e-3)
    if peak.value is not None and highest <= 1.15 * peak.value:
        wider = max(peak.span[1], highest) - peak.value
        return found | {"peak_sensitivity": Estimate(peak.value, wider)}
    low, high = peak.span
    return found | {"peak_sensitivity": Estimate(at_least=max(low, 1), at_most=max(high, highest))}


def _capped(margin: Estimate, outside_db: float) -> Estimate:
    """A crossing outside the lines could give a margin as small as `outside_db`."""
    low, high = margin.span
    if margin.value is not None and outside_db >= low - 1:
        return margin
    least = max(min(outside_db, low) if low > -math.inf else outside_db, 0.0)
    return Estimate(at_least=least, at_most=high if high < math.inf else None)
