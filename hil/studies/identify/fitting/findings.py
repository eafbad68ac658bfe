"""Everything that identifying a ship found, and the verdict on it."""

from dataclasses import dataclass, replace
from typing import Any

from hil.base.units import DEG
from hil.studies.identify.fitting import validate
from hil.studies.identify.fitting.fit import Figure, Fit, fit
from hil.studies.identify.fitting.run import Run
from hil.studies.identify.fitting.screen import screen

UNITS = {"K": "1/s", "T": "s", "T1": "s", "T2": "s", "T3": "s", "n3": "(s/°)²"}
_GRADES = ("good", "rough", "no good")


@dataclass(frozen=True)
class Source:
    """A run, and what its reader has to say of it."""

    run: Run
    taken: dict[str, str]
    notes: list[str]
    speed_kn: float | None

    @property
    def window_s(self) -> tuple[float, float]:
        return float(self.run.stretches[0].time[0]), float(self.run.stretches[-1].time[-1])

    def as_dict(self) -> dict[str, Any]:
        return {
            "log": self.run.name,
            "columns": self.taken,
            "window_s": [round(end, 6) for end in self.window_s],
            "speed_kn": self.speed_kn,
            "notes": self.notes,
        }


@dataclass(frozen=True)
class Case:
    source: Source
    score: validate.Score
    offset_deg: Figure | None = None  # only a fitted log has its own

    def as_dict(self) -> dict[str, Any]:
        whole, ahead = self.score.whole, self.score.ahead
        own = self.offset_deg
        return self.source.as_dict() | {
            "offset_deg": own.value if own else whole and whole.offset_deg,
            "offset_interval_95": own and own.interval,
            "rms_offset_kept_deg": whole and whole.kept_deg,
            "rms_offset_refitted_deg": whole and whole.refitted_deg,
            "rms_no_model_deg": whole and whole.no_model_deg,
            "horizon_s": ahead.horizon_s,
            "horizon_rms_deg": ahead.error_deg,
            "horizon_no_model_deg": ahead.no_model_deg,
            "grade": self.score.grade,
        }


@dataclass(frozen=True)
class Findings:
    fit: Fit
    fitted: list[Case]
    validated: list[Case]
    better_model: str | None

    @property
    def cases(self) -> list[Case]:
        return self.fitted + self.validated

    @property
    def figures(self) -> dict[str, Figure]:
        """With several logs, the offset is their mean."""
        offsets = self.fit.offsets_deg
        mean = Figure(sum(each.value for each in offsets) / len(offsets), offsets[0].interval)
        offset = mean.stretched_to(*(end for each in offsets for end in each.interval or ()))
        return self.fit.parameters | {"K_over_T": self.fit.K_over_T, "offset_deg": offset}

    @property
    def verdict(self) -> str:
        worst = max((case.score.grade for case in self.cases), key=_GRADES.index)
        return worst if self.validated or worst == "no good" else "not validated"

    @property
    def reasons(self) -> list[str]:
        judged = self.validated + [
            case for case in self.fitted if not self.validated or case.score.grade != "good"
        ]
        reasons = [_reason(case) for case in judged]
        if not self.validated:
            reasons.append("Only other data can validate a fit: give another run with --validate.")
        return reasons + self.fit.notes

    def as_dict(self) -> dict[str, Any]:
        return {
            "model": self.fit.model,
            "method": self.fit.method,
            **{name: figure.value for name, figure in self.figures.items()},
            "interval_95": {name: figure.interval for name, figure in self.figures.items()},
            "verdict": self.verdict,
            "reasons": self.reasons,
            "better_model": self.better_model,
            "logs": [case.as_dict() for case in self.fitted],
            "validation": [case.as_dict() for case in self.validated],
        }


def _reason(case: Case) -> str:
    ahead, whole = case.score.ahead, case.score.whole
    opening = {
        "good": "The model follows",
        "rough": "The model is only a rough guide to",
        "no good": "The model is no good for",
    }[case.score.grade]
    sentence = (
        f"{opening} {case.source.run.name}: {ahead.horizon_s:g} s ahead it is off by "
        f"{ahead.error_deg:.2f}°, against {ahead.no_model_deg:.2f}° with no model."
    )
    if whole and whole.refitted_deg > whole.no_model_deg:
        sentence += " Over the whole run it does worse than no model."
    return sentence


def find(
    fitted: list[Source], others: list[Source], model: str, method: str, horizon_s: float | None
) -> Findings:
    runs, other_runs = [each.run for each in fitted], [each.run for each in others]
    for run in other_runs:
        screen(run)
    result = fit(runs, model, method)
    horizon_s = horizon_s or validate.usual_horizon(result.ship, runs + other_runs)

    def score(source: Source, offset_deg: float) -> validate.Score:
        return validate.score(result.ship, offset_deg * DEG, source.run, horizon_s)

    if richer := validate.richer_model(result, runs, other_runs or runs, horizon_s):
        result = _allow_for(richer, result, horizon_s)
    offsets = result.offsets_deg
    kept = sum(each.value for each in offsets) / len(offsets)
    return Findings(
        result,
        [Case(one, score(one, own.value), own) for one, own in zip(fitted, offsets, strict=True)],
        [Case(one, score(one, kept)) for one in others],
        richer.model if richer else None,
    )


def _allow_for(richer: validate.Richer, result: Fit, horizon_s: float) -> Fit:
    """Intervals take the model as true. Where it is not, they reach to the better one's figures."""
    ship = richer.ship
    theirs = {"K": ship.K, "T": ship.T + ship.T2 - ship.T3}
    stretched = {
        name: figure.stretched_to(theirs.get(name, figure.value))
        for name, figure in result.parameters.items()
    }
    note = (
        f"A higher order would help: --model {richer.model} is off by {richer.error_deg:.2f}° "
        f"after {horizon_s:g} s, against {richer.present_error_deg:.2f}°."
    )
    return replace(result, parameters=stretched, notes=[note, *result.notes])
