"""The fitted hull as a ship of the bench, and how well it predicts a run."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize

from hil.base.errors import UsageError
from hil.base.units import DEG, KNOT, significant
from hil.record.samples import Array
from hil.studies.identify.fitting import validate
from hil.studies.identify.fitting.fit import Fit, FittedValue
from hil.studies.identify.fitting.resample import ResampledLog
from hil.studies.identify.hull.fit import OWN, SPREADS, first_guess, fit_hull, predict
from hil.studies.identify.hull.legs import SMOOTHED, LoggedLeg, legs_of, mean_speed
from hil.studies.identify.hull.model import INERTIAS, MASSES, NAMES, simulate, steering

_STEADY, _OFFSET = OWN.index("steady"), OWN.index("offset")


@dataclass(frozen=True)
class FittedHull:
    coefficients: Array
    delay_s: float
    length_m: float
    speed: float  # on a straight course
    largest_rudder_deg: float
    not_fixed: list[str]

    def keys(self) -> dict[str, float]:
        """Those of its config, beside the derivatives."""
        keys = {"speed_kn": self.speed / KNOT, "length_m": self.length_m}
        return keys | {"valid_rudder_deg": self.largest_rudder_deg} | MASSES

    def whole_run(self, offset: float, run: ResampledLog) -> validate.WholeRunScore:
        legs = legs_of(run, self.length_m)
        kept, refitted, best = [], [], []
        for leg in legs:
            own = first_guess(leg)
            own[[_STEADY, _OFFSET]] = self.speed, offset
            own = self._refit(leg, own, [0, 1, 2], SMOOTHED)
            kept.append(self._predict(leg, own[None]))
            best.append(self._refit(leg, own, [_STEADY, _OFFSET], len(leg.time)))
            refitted.append(self._predict(leg, best[-1][None]))

        def off(found: list[tuple[Array, Array]], k: int) -> float:
            pairs = zip(found, legs, strict=True)
            errors = [each[k][:, 0] - (leg.heading, leg.track)[k] for each, leg in pairs]
            return float(np.sqrt(np.mean(np.abs(np.concatenate(errors)) ** 2)))

        def plotted(found: list[tuple[Array, Array]]) -> list[Array]:
            headings = {id(part): np.full(len(part.time), np.nan) for part in run.stretches}
            for leg, (heading, _) in zip(legs, found, strict=True):
                line = np.interp(leg.part.time, leg.time, heading[:, 0], np.nan, np.nan)
                headings[id(leg.part)] = np.fmax(headings[id(leg.part)], line)
            return list(headings.values())

        return validate.WholeRunScore(
            off(kept, 0) / DEG,
            off(refitted, 0) / DEG,
            validate.rms_deg(np.concatenate([leg.heading - leg.heading.mean() for leg in legs])),
            float(np.mean(best, axis=0)[_OFFSET]) / DEG,
            plotted(kept),
            plotted(refitted),
            (off(kept, 1), off(refitted, 1)),
        )

    def _predict(self, leg: LoggedLeg, own: Array) -> tuple[Array, Array]:
        hulls, delays = np.tile(self.coefficients, (len(own), 1)), np.full(len(own), self.delay_s)
        return predict([leg], self.length_m, hulls, delays, own[None])[0]

    def _refit(self, leg: LoggedLeg, own: Array, free: list[int], steps: int) -> Array:
        """Gauss–Newton on the first steps. A length off the track counts as 20° of heading."""
        leg, own = replace(leg, time=leg.time[:steps]), own.copy()
        deltas = np.vstack([np.zeros(len(OWN)), np.eye(len(OWN))[free]]) * 1e-6

        def table(x: Array) -> Array:
            own[free] = x
            heading, track = self._predict(leg, own + deltas)
            off = (track - leg.track[:steps, None]) * 20 * DEG / self.length_m
            return np.vstack([heading - leg.heading[:steps, None], off.real, off.imag])

        own[free] = optimize.least_squares(
            lambda x: table(x)[:, 0],
            own[free],
            lambda x: np.diff(table(x)).cumsum(axis=1) / 1e-6,
            x_scale="jac",
            ftol=1e-2,
            max_nfev=8,
        ).x
        return own

    def ahead(self, run: ResampledLog, horizon_s: float) -> validate.HorizonScore:
        """Each prediction starts from the motion that the headings and track before it show."""
        span = max(3, round(horizon_s / run.dt))
        windows, starts, headings = validate.windows(run, span), [], []
        legs = legs_of(run, self.length_m)
        steps = np.arange(round(span * run.dt / legs[0].dt) + SMOOTHED + 2)
        for leg in legs:
            rows = next(r for r, p in zip(windows, run.stretches, strict=True) if p is leg.part)
            for row in rows:
                now, end = leg.part.time[row[[span, -1]]]
                k = int((now - leg.time[0]) / leg.dt) - SMOOTHED
                if 0 <= k < len(leg.time) - SMOOTHED:
                    times = leg.time[k] + steps * leg.dt
                    ends = np.interp([now, end], times, steps)
                    starts.append((leg.motion[:, k], leg.rudder(times - self.delay_s), ends))
                    headings.append(leg.part.despiked[row])
        if len(starts) < 2:
            raise UsageError(f"{run.name}: too short for abkowitz. Give a shorter --horizon-s.")
        motion, rudder, ends = (np.array(each).T for each in zip(*starts, strict=True))
        heading, steady = np.array(headings), np.full(len(starts), first_guess(legs[0])[_STEADY])

        def errors(offset: float) -> Array:
            hull, dt = self.coefficients[:, None], np.array(legs[0].dt)
            turned = simulate(hull, motion, rudder + offset, steady, dt, self.length_m)[0]
            pairs = [np.interp(at, steps, each) for at, each in zip(ends.T, turned.T, strict=True)]
            return np.asarray(np.diff(pairs)[:, 0] - heading[:, -1] + heading[:, span])

        return validate.horizon_score(horizon_s, errors(validate.best_offset(errors)), heading)


def fit_abkowitz(
    runs: list[ResampledLog], first: Fit, length_m: float | None
) -> tuple[Fit, FittedHull]:
    """`first` is a fit of the heading alone. Its K/T is about (U/L)², if the length is unknown."""
    speed = float(np.median([mean_speed(run) for run in runs]))
    rough = first.choice.candidates["nomoto1"].ship
    length_m = length_m or significant(speed / (rough.K / rough.T) ** 0.5, 2)
    each = [legs_of(run, length_m) for run in runs]
    found = fit_hull([leg for legs in each for leg in legs], length_m)
    means, deviations = found.values, np.sqrt(np.diag(found.covariance))

    def scaled(k: int, by: float) -> FittedValue:
        mean, reach = float(means[k] * by), float(2 * deviations[k] * by)
        return FittedValue(mean, (mean - reach, mean + reach))

    count = len(NAMES)
    own = np.arange(count + 1, len(means)).reshape(-1, len(OWN))
    speed = float(means[own[:, _STEADY]].mean())
    delay = float(means[count]) * bool(means[count] > 2 * deviations[count])
    open_ended = 2 * deviations[:count] > np.maximum(np.abs(means[:count]) / 2, SPREADS / 5)
    rudder = max(np.percentile(np.abs(p.rudder), 99) for run in runs for p in run.stretches)
    not_fixed = [name for name, is_open in zip(NAMES, open_ended, strict=True) if is_open]
    hull = FittedHull(means[:count], delay, length_m, speed, round(rudder / DEG) + 5.0, not_fixed)

    draws = np.random.default_rng(0).multivariate_normal(
        means, found.covariance, 400, method="eigh"
    )
    K, T = np.array([steering(x, speed, length_m).nomoto() for x in (means, *draws)]).T
    derived = {
        name: FittedValue(float(figure[0]), (*np.percentile(figure, [2.5, 97.5]).tolist(),))
        for name, figure in (("K", K), ("T", T), ("K_over_T", K / T))
    }
    if np.mean(K * K[0] < 0) > 0.025:  # the ship may be course-stable or not
        derived |= {name: FittedValue(derived[name].value, None) for name in ("K", "T")}
    derived["delay_s"] = FittedValue(delay, (0.0, delay + 2 * float(deviations[count])))
    note = (
        f"The logs could not determine {len(not_fixed)} of the {count} derivatives: "
        f"{', '.join(not_fixed)}. Their values are valid only together, and in similar manoeuvres."
    )
    firsts = np.cumsum([0, *map(len, each)])[:-1]
    return replace(
        first,
        model="abkowitz",
        method="response",
        parameters={name: scaled(k, float(INERTIAS[k])) for k, name in enumerate(NAMES)},
        derived=derived,
        offsets_deg=[scaled(k, 1 / DEG) for k in own[firsts, _OFFSET]],
        choice=replace(first.choice, code="asked", better_model=None),
        notes=[note] if not_fixed else [],
    ), hull
