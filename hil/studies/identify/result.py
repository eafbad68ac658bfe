"""Everything that identifying a ship found, and the verdict on it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hil.base.json_text import json_text
from hil.record.folder import REPORT
from hil.studies.identify.fitting import validate
from hil.studies.identify.fitting.fit import Fit, FittedValue
from hil.studies.identify.fitting.model import PARAMETERS, figures
from hil.studies.identify.fitting.resample import ResampledLog
from hil.studies.identify.hull.ship import FittedHull

UNITS = {"K": "1/s", "T": "s", "T1": "s", "T2": "s", "T3": "s", "n3": "(s/°)²"}
UNITS |= {"delay_s": "s", "K_over_T": "1/s²"}
_GRADES = ("good", "rough", "no good")


@dataclass(frozen=True)
class LogSource:
    """A run, and what its reader has to say of it."""

    run: ResampledLog
    taken: dict[str, str]
    notes: list[str]
    speed_kn: float | None
    trial_config: dict[str, Any] = field(default_factory=dict)  # empty for other logs
    seconds_assumed: bool = False

    @property
    def window_s(self) -> tuple[float, float]:
        return float(self.run.stretches[0].time[0]), float(self.run.stretches[-1].time[-1])


@dataclass(frozen=True)
class ScoredLog:
    source: LogSource
    whole: validate.WholeRunScore | None
    ahead: validate.HorizonScore
    offset_deg: FittedValue | None = None  # only a fitted log has its own

    def as_dict(self) -> dict[str, Any]:
        source, whole, ahead, own = self.source, self.whole, self.ahead, self.offset_deg
        position = (whole and whole.position_m) or (None, None)
        return {
            "log": source.run.name,
            "columns": source.taken,
            "window_s": [round(end, 6) for end in source.window_s],
            "speed_kn": source.speed_kn,
            "notes": source.notes,
            "offset_deg": own.value if own else whole and whole.offset_deg,
            "offset_interval_95": own and own.interval,
            "rms_offset_kept_deg": whole and whole.kept_deg,
            "rms_offset_refitted_deg": whole and whole.refitted_deg,
            "rms_no_model_deg": whole and whole.no_model_deg,
            "rms_position_kept_m": position[0],
            "rms_position_refitted_m": position[1],
            "horizon_s": ahead.horizon_s,
            "horizon_rms_deg": ahead.error_deg,
            "horizon_no_model_deg": ahead.no_model_deg,
            "grade": ahead.grade,
        }


@dataclass
class IdentifyResult:
    fit: Fit = field(repr=False)
    fitted: list[ScoredLog] = field(repr=False)
    validated: list[ScoredLog] = field(repr=False)
    hull: FittedHull | None = field(repr=False)  # for abkowitz
    assumed: list[str] = field(default_factory=list)  # in the config, but not from the logs
    folder: Path = Path()

    @property
    def cases(self) -> list[ScoredLog]:
        return self.fitted + self.validated

    @property
    def estimates(self) -> dict[str, FittedValue]:
        """With several logs, the offset is their mean."""
        offsets = self.fit.offsets_deg
        mean = FittedValue(sum(each.value for each in offsets) / len(offsets), offsets[0].interval)
        offset = mean.stretched_to(*(end for each in offsets for end in each.interval or ()))
        return self.fit.parameters | self.fit.derived | {"offset_deg": offset}

    @property
    def main_estimates(self) -> dict[str, FittedValue]:
        """Without the derivatives that the logs could not fix."""
        left_out = self.hull.not_fixed if self.hull else []
        return {name: each for name, each in self.estimates.items() if name not in left_out}

    @property
    def model(self) -> str:
        return self.fit.model

    @property
    def figures(self) -> dict[str, float]:
        return {name: figure.value for name, figure in self.estimates.items()}

    @property
    def intervals(self) -> dict[str, tuple[float, float] | None]:
        return {name: figure.interval for name, figure in self.estimates.items()}

    @property
    def files(self) -> dict[str, Path]:
        return {"config": self.folder / "ship.toml", "report": self.folder / REPORT}

    @property
    def verdict(self) -> str:
        worst = max((case.ahead.grade for case in self.cases), key=_GRADES.index)
        return worst if self.validated or worst == "no good" else "not validated"

    @property
    def reasons(self) -> list[str]:
        judged = self.validated + [
            case for case in self.fitted if not self.validated or case.ahead.grade != "good"
        ]
        reasons = [_reason(case) for case in judged]
        if not self.validated:
            reasons.append("Only other data can validate a fit: give another run with --validate.")
        if better := self.fit.choice.better_model:
            reasons.append(f"Another model would help: --model {better} predicts clearly better.")
        return reasons + self.fit.notes

    @property
    def why_chosen(self) -> str:
        model, choice = self.fit.model, self.fit.choice
        errors = ", ".join(f"{m} {each.unseen_deg:.2f}°" for m, each in choice.candidates.items())
        why = {
            "asked": "was asked for.",
            "simplest": "was chosen: it is the simplest, and no other predicts clearly better.",
            "weather": "was chosen: it is the simplest, and wind may be why others fit better.",
            "best": "was chosen: it predicts clearly better than any simpler model.",
            "nonlinear": "was chosen: the ship's response to its rudder is nonlinear, so a "
            "linear model would have larger errors in larger or smaller turns. To test that, "
            "add a log with another rudder angle.",
        }[choice.code]
        return f"{model} {why} RMS heading error on {choice.unseen}: {errors}."

    def _candidates(self) -> dict[str, dict[str, float]]:
        table = {}
        for model, each in self.fit.choice.candidates.items():
            found = figures(each.ship.coefficients())
            table[model] = {name: float(found[name]) for name in (*PARAMETERS[model], "delay_s")}
            table[model]["unseen_rms_deg"] = each.unseen_deg
        return table

    def as_json(self) -> bytes:
        table = {
            "model": self.fit.model,
            "method": self.fit.method,
            **self.figures,
            "interval_95": self.intervals,
            "not_fixed": self.hull.not_fixed if self.hull else [],
            "verdict": self.verdict,
            "reasons": self.reasons,
            "choice": {"code": self.fit.choice.code, "reason": self.why_chosen},
            "candidates": self._candidates(),
            "better_model": self.fit.choice.better_model,
            "logs": [case.as_dict() for case in self.fitted],
            "validation": [case.as_dict() for case in self.validated],
            "assumed": self.assumed,
        }
        return json_text(table | {name: str(path) for name, path in self.files.items()})


def _reason(case: ScoredLog) -> str:
    ahead, whole = case.ahead, case.whole
    opening = {
        "good": "The model follows",
        "rough": "The model only roughly follows",
        "no good": "The model does not follow",
    }[case.ahead.grade]
    sentence = (
        f"{opening} {case.source.run.name}: {ahead.horizon_s:g} s ahead its error is "
        f"{ahead.error_deg:.2f}°, compared with {ahead.no_model_deg:.2f}° with no model."
    )
    if whole and whole.position_m:
        sentence += f" Over the whole run its position error is {whole.position_m[1]:.3g} m."
    if whole and whole.refitted_deg > whole.no_model_deg:
        sentence += " Over the whole run it does worse than no model."
    return sentence
