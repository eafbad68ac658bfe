"""A suite's two pages: the index, and the acceptance record to print and sign."""

import shlex
from datetime import datetime
from typing import Any

from hil.record.folder import REPORT, SUMMARY, Result
from hil.report.pages import link_to, write_page
from hil.studies.suite import words as suite_words
from hil.studies.suite.result import INDEX, RECORD, Suite


def write_pages(suite: Suite) -> None:
    def link(result: Result) -> str:
        page = REPORT if (result.folder / REPORT).exists() else SUMMARY
        return link_to(result.folder / page, suite.folder)

    shared: dict[str, Any] = {"suite": suite, "words": suite_words, "setup": _setup(suite)}
    write_page(suite.folder / INDEX, "studies/suite/index.html", link=link, record=RECORD, **shared)
    write_page(
        suite.folder / RECORD,
        "studies/suite/record.html",
        first_start=_first_start(suite),
        **shared,
    )


def _setup(suite: Suite) -> dict[str, str]:
    sources = [entry.config["ship"]["source"] for entry in suite.entries if entry.config]
    commands = [entry.config["link"]["command"] for entry in suite.entries if entry.config]
    benches = [
        f"hil-bench {result.versions.get('hil-bench')} on {result.host.get('name')}"
        for result in suite.results
    ]
    facts = {name.capitalize(): text for name, text in suite.rig.items()} | {
        "Command under test": "; ".join(dict.fromkeys(shlex.join(c) for c in commands if c)),
        "Source of the ship's data": "; ".join(dict.fromkeys(s or "Not stated" for s in sources)),
        "Labels": ", ".join(f"{name}: {text}" for name, text in suite.shared("labels").items()),
        "Bench": "; ".join(dict.fromkeys(benches)),
    }
    return {name: text for name, text in facts.items() if text}


def _first_start(suite: Suite) -> str:
    """A resumed suite began with the oldest trial that it kept."""
    starts = [suite.started, *(result.started for result in suite.results)]
    return min(starts, key=lambda start: datetime.fromisoformat(start).timestamp())
