"""A hunt's page: each finding, with its plots and the config that repeats it."""

from pathlib import Path

import msgspec

from hil.base.text import command_line
from hil.link.keys import PYTHON
from hil.record.folder import load, read_json
from hil.record.lock import locked
from hil.report.links import link_to_trial
from hil.report.pages import INDEX, write_page
from hil.report.trial import steering_plots
from hil.report.trial_criteria import criterion_plots
from hil.report.trial_events import entries
from hil.studies.hunt.result import HUNT, Finding, HuntResult
from hil.trial.pages import inside, reading, remake_pages


def write_hunt_page(result: HuntResult) -> Path:
    return write_page(
        result.folder / INDEX,
        "studies/hunt/page.html",
        script_folder=result.folder,
        result=result,
        findings=[_shown(result.folder, finding) for finding in result.findings],
    )


def remake(folder: Path) -> tuple[str, Path]:
    with locked(folder), reading(folder / HUNT):
        result = msgspec.convert(read_json(folder / HUNT) | {"folder": folder}, HuntResult)
        for finding in result.findings:
            remake_pages(load(inside(folder, finding.trial)), folder)
        return result.verdict, write_hunt_page(result)


def _shown(folder: Path, finding: Finding) -> dict[str, object]:
    trial = load(inside(folder, finding.trial))
    missed = criterion_plots(trial) if trial.verdict == "FAIL" else []
    return {
        "finding": finding,
        "config": inside(folder, finding.config).read_text("utf-8"),
        "command": _command(str(folder / finding.config), trial.config["link"]["port"]),
        "events": entries(trial),
        "missed": [plot for plot in missed if plot.check.measure == finding.symptom][:1],
        "plots": steering_plots(trial) if trial.ticks > 1 else None,
        "has_twin": bool(trial.twin),
        "report": link_to_trial(trial.folder, folder),
    }


def _command(config: str, port: str) -> str:
    if port.startswith(f"{PYTHON}://"):
        return f"hil.run({config!r}, autopilot=…)"
    return command_line(["hil", "run", config])
