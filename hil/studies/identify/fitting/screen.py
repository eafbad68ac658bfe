"""Refuse a log from which any fit would be wrong."""

import numpy as np
from scipy import ndimage, stats

from hil.base.errors import UsageError
from hil.base.units import DEG
from hil.studies.identify.fitting.likelihood import Solution, solve
from hil.studies.identify.fitting.model import DELAY
from hil.studies.identify.fitting.resample import ResampledLog

CERTAIN = 3.5  # standard deviations
_ADVICE = "Log a zig-zag, a rudder step or a few course changes of 10° or more."


def screen(run: ResampledLog) -> Solution:
    """The first-order fit of this run alone, unless any number from it would be wrong."""
    for name, least, values in (
        ("rudder", 1.0, [part.rudder for part in run.stretches]),
        ("heading", 2.0, [part.despiked for part in run.stretches]),
    ):
        moved = max(np.ptp(ndimage.median_filter(part, 5, mode="mirror")) for part in values) / DEG
        if moved < least:
            raise UsageError(
                f"{run.name}: no steering in this log: the {name} moves by only {moved:.1f}°. "
                f"Check the column, its unit and the window. {_ADVICE}"
            )
    if _only_keeps_course(run):
        raise UsageError(
            f"{run.name}: no steering in this log, only course keeping. The rudder only follows "
            f"the heading, so a fit would describe the autopilot and not the ship. {_ADVICE}"
        )
    solution = solve([run], "nomoto1")
    certainty = certainty_of(solution)
    if abs(certainty) <= CERTAIN and (side := _circles(run)):
        certainty = side * np.inf
    if not abs(certainty) > CERTAIN:
        raise UsageError(
            f"{run.name}: no steering that is larger than the noise: the heading does not "
            f"follow the rudder clearly enough. Check the columns. {_ADVICE}"
        )
    if certainty < 0:
        raise UsageError(
            f"{run.name}: the rudder's sign looks reversed: positive rudder turns the ship to "
            "port. If the log counts port as positive, add --invert-rudder; if you gave that, "
            "leave it out."
        )
    return solution


def certainty_of(solution: Solution) -> float:
    """That starboard rudder starts a turn to starboard, if the delay is known."""
    (variance, shared), (_, of_delay) = solution.covariance[np.ix_([1, DELAY], [1, DELAY])]
    return float(solution.values[1] / np.sqrt(variance - shared**2 / of_delay))


def _circles(run: ResampledLog) -> float:
    """1 for a turning circle to the rudder's side, and −1 for the other. It is steering, although
    its one rudder move says little of the first-order ship."""
    part = run.busiest
    turned, held = part.despiked[-1] - part.despiked[0], np.median(part.rudder)
    return float(np.sign(turned * held)) if abs(turned) > np.pi and abs(held) > 5 * DEG else 0.0


def _only_keeps_course(run: ResampledLog) -> bool:
    """Whether the heading wanders about one course, and a PID law explains the rudder."""
    part = run.busiest
    heading, rudder = (
        ndimage.uniform_filter1d(values - values.mean(), max(run.smoothing, 3))
        for values in (part.despiked, part.rudder)
    )
    # Noise is small and bell-shaped. A lone turn in a long log is far more peaked than that.
    if np.std(heading) > 6 * DEG or stats.kurtosis(heading) > 3:
        return False
    if stats.kurtosis(rudder) < -1.2 and np.std(rudder) > 2 * DEG:  # from side to side: a zig-zag
        return False
    law = np.column_stack([heading, np.gradient(heading), np.cumsum(heading)])
    law = stats.zscore(law)
    gains = np.linalg.lstsq(law, rudder)[0]
    explained = np.var(law @ gains) / np.var(rudder)
    # Rudder that drives a turn goes with the yaw rate; rudder that checks one goes against it.
    return bool(explained > 0.5 and gains[1] < 0.2 * np.std(rudder))
