"""A margins study as `margins.json` has it, for `hil report`."""

from pathlib import Path

import msgspec

from hil.base.errors import UsageError
from hil.record.folder import REPORT, load, read_json
from hil.studies.margins.finding import MarginsFinding, Status
from hil.studies.margins.judging import stored_finding
from hil.studies.margins.page import write_margins_page
from hil.studies.margins.result import MarginsResult
from hil.trial.pages import inside, probed_config, reading
from hil.verdict.limits import MARGINS


class _Run(msgspec.Struct):
    trial: str
    status: str
    purpose: str


class _Study(msgspec.Struct):
    status: Status
    reasons: list[str]
    trial: str
    runs: list[_Run]


def remake(folder: Path) -> tuple[str, Path]:
    path = folder / "margins.json"
    with reading(path):
        stored = msgspec.convert(read_json(path), _Study)
        runs = {r.trial: (load(inside(folder, r.trial)), r.status, r.purpose) for r in stored.runs}
        trial = runs[stored.trial][0]
        finding = MarginsFinding(stored.status)
        if MARGINS[0] in trial.measures:
            if not (config := probed_config(trial)):
                raise UsageError(
                    f"The page of {folder} needs its ship's program or plug-in. "
                    "Repeat its `hil margins` command."
                )
            finding = stored_finding(config, trial, trial.samples)
        notes = stored.reasons[len(trial.reasons) :]
        result = MarginsResult(trial, finding, folder, notes, list(runs.values()))
        return result.verdict, write_margins_page(folder / REPORT, result, None)
