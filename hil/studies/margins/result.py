"""What the margins study gives, and `margins.json`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hil.base.json_text import json_text
from hil.record.folder import Result
from hil.record.summary import Verdict
from hil.report.measure_descriptions import DESCRIPTIONS
from hil.studies.margins.finding import MarginsFinding
from hil.verdict.estimate import Estimate
from hil.verdict.limits import MARGINS


@dataclass(frozen=True)
class MarginsResult:
    trial: Result  # the one that the figures are from
    finding: MarginsFinding = field(repr=False)
    folder: Path
    notes: Sequence[str] = ()
    runs: Sequence[tuple[Result, str, str]] = ()  # every trial, with its status and purpose

    @property
    def reasons(self) -> list[str]:
        return [*self.trial.reasons, *self.notes]

    @property
    def verdict(self) -> Verdict:
        return self.trial.verdict

    @property
    def passed(self) -> bool:
        return self.trial.passed

    @property
    def status(self) -> str:
        return self.finding.status

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {name: self.finding.margins.get(name, Estimate()) for name in MARGINS}

    @property
    def figures(self) -> dict[str, float | None]:
        return {name: margin.value for name, margin in self.estimates.items()}

    @property
    def table(self) -> list[tuple[str, str, str]]:
        """Name, value and meaning. Most loops have no downward margin to speak of."""
        wanted = {check.measure for check in self.trial.criteria}
        return [
            (name, str(margin), DESCRIPTIONS[name])
            for name, margin in self.finding.margins.items()
            if not name.startswith("downward") or margin.span[1] < np.inf or name in wanted
        ]

    @property
    def scope(self) -> str:
        assert self.finding.response
        band = self.finding.response.rad_s[self.finding.lines]
        tick_ms = 1000 / self.trial.config["loop"]["rate_hz"]
        push_deg = abs(self.trial.config["probe"].get("push_deg", 0))  # release 0.1.0 had none
        pushed = f" The heading error did not keep growing under a steady push of {push_deg:g}°."
        return (
            f"Measured from {band[0]:.2g} to {band[-1]:.3g} rad/s, with uncertainties at 95 %. "
            f"The bench's own tick of delay, {tick_ms:g} ms, is part of the loop."
            + pushed
            * bool(push_deg)
        )

    def as_json(self) -> bytes:
        trial, margins, response = self.trial, self.estimates, self.finding.response
        points = []
        if response and self.finding.margins:
            columns = response.rad_s, response.loop.real, response.loop.imag, response.error
            points = np.column_stack(columns)[self.finding.lines].tolist()
        table = {
            "format": 1,
            "verdict": self.verdict,
            "status": self.status,
            "reasons": self.reasons,
            **self.figures,
            "uncertainty": {name: margin.uncertainty for name, margin in margins.items()},
            "bounds": {
                name: {"at_least": margin.at_least, "at_most": margin.at_most}
                for name, margin in margins.items()
                if margin.at_least is not None
            },
            "criteria": trial.criteria,
            "bench_delay_s": 1 / trial.config["loop"]["rate_hz"],
            "setup": trial.facts,
            "trial": trial.folder.name,
            "runs": [
                {"trial": run.folder.name, "status": status, "purpose": purpose}
                for run, status, purpose in self.runs
            ],
            "response": [{"rad_s": w, "real": x, "imag": y, "error": e} for w, x, y, e in points],
        }
        return json_text(table)
