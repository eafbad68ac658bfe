"""A suite's index and its acceptance record."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from hil.base.errors import UsageError
from hil.base.text import command_line
from hil.record.folder import REPORT, load
from hil.report.links import (
    MARGINS_PAGE,
    ONLY_REGRESSED,
    Standing,
    link_to_trial,
    standings,
    store_standing,
)
from hil.report.pages import INDEX, link_to, write_page
from hil.studies.suite import words
from hil.studies.suite.result import SuiteEntry, SuiteResult
from hil.trial.pages import inside, remake_pages

RECORD = "record.html"


def write_suite_pages(suite: SuiteResult) -> None:
    # A resumed suite began with the oldest trial that it kept.
    starts = [suite.started, *(result.started for result in suite.results)]
    context: dict[str, Any] = {
        "suite": suite,
        "words": words,
        "only_regressed": ONLY_REGRESSED,
        "setup": _setup(suite),
        "first_start": min(starts, key=lambda each: datetime.fromisoformat(each).timestamp()),
        "reports": {entry.name: _report(entry, suite.folder) for entry in suite.entries},
        "other_pages": {entry.name: _other_pages(entry, suite.folder) for entry in suite.entries},
    }
    for page, links in (
        (INDEX, {"Acceptance record, to print and sign": RECORD}),
        (RECORD, {"Suite": INDEX}),
    ):
        write_page(suite.folder / page, f"studies/suite/{page}", links=links, **context)


def update_trial_pages(folder: Path, before: Mapping[str, Standing]) -> None:
    """A trial writes its pages before the suite knows of a regression, or of a later attempt."""
    now = standings(folder)
    for name in now.keys() | before.keys():
        if now.get(name) != before.get(name) and (folder / name).is_dir():
            with suppress(UsageError):  # an attempt is also replaced because it is damaged
                store_standing(trial := inside(folder, name), now.get(name))
                if (trial / REPORT).exists():
                    remake_pages(load(trial), folder)


def _report(entry: SuiteEntry, folder: Path) -> str:
    trial = entry.result.folder if entry.result else entry.unfinished
    return link_to_trial(trial, folder) if trial else ""


def _other_pages(entry: SuiteEntry, folder: Path) -> dict[str, str]:
    pages = {f"Attempt {e.folder.name}": link_to_trial(e.folder, folder) for e in entry.earlier}
    if entry.result and (margins := entry.result.folder / MARGINS_PAGE).exists():
        return {"Stability margins": link_to(margins, folder)} | pages
    return pages


def _setup(suite: SuiteResult) -> dict[str, str]:
    sources = [entry.config["ship"]["source"] for entry in suite.entries if entry.config]
    commands = [entry.config["link"]["command"] for entry in suite.entries if entry.config]
    benches = [
        f"hil-bench {result.versions.get('hil-bench')} on {result.host.get('name')}"
        for result in suite.results
    ]
    facts = {name.capitalize(): text for name, text in suite.setup.items()} | {
        "Command under test": "; ".join(dict.fromkeys(command_line(c) for c in commands if c)),
        "Source of the ship's data": "; ".join(dict.fromkeys(s or "Not stated" for s in sources)),
        "Labels": ", ".join(f"{name}: {text}" for name, text in suite.shared("labels").items()),
        "Bench": "; ".join(dict.fromkeys(benches)),
    }
    return {name: text for name, text in facts.items() if text}
