"""A suite's pages: the index, the acceptance record to sign, and Markdown for a CI job."""

import re
import shlex
from datetime import datetime
from typing import Any

from hil.base.text import printable
from hil.record.folder import REPORT, SUMMARY, Result
from hil.report.pages import link_to, write_page
from hil.studies.suite import words
from hil.studies.suite.result import INDEX, RECORD, SuiteResult

# An underscore inside a word is no markup, and measures' names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@]|(?<![^\W_])_|_(?![^\W_])")


def write_pages(suite: SuiteResult) -> None:
    def link(result: Result) -> str:
        page = REPORT if (result.folder / REPORT).exists() else SUMMARY
        return link_to(result.folder / page, suite.folder)

    shared: dict[str, Any] = {"suite": suite, "words": words, "setup": _setup(suite)}
    write_page(suite.folder / INDEX, "studies/suite/index.html", link=link, record=RECORD, **shared)
    shared["first_start"] = _first_start(suite)
    write_page(suite.folder / RECORD, "studies/suite/record.html", **shared)


def _setup(suite: SuiteResult) -> dict[str, str]:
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


def _first_start(suite: SuiteResult) -> str:
    """A resumed suite began with the oldest trial that it kept."""
    starts = [suite.started, *(result.started for result in suite.results)]
    return min(starts, key=lambda start: datetime.fromisoformat(start).timestamp())


def markdown(suite: SuiteResult) -> str:
    lines = [f"## {_text(suite.name)}: {suite.verdict}", ""]
    lines += [f"- {_text(reason)}" for reason in suite.reasons]
    lines += [f"- {name.capitalize()}: {_text(text)}" for name, text in suite.rig.items()]
    lines += ["", "| Trial | Verdict | Why, or the nearest limit |", "| --- | --- | --- |"]
    for entry in suite.entries:
        outcome = entry.outcome if entry.outcome == "PASS" else f"**{entry.outcome}**"
        why = " ".join([words.remark(entry), *entry.notes])
        lines.append(f"| {_text(entry.name)} | {outcome} | {_text(why)} |")
    return "\n".join(lines) + "\n"


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))
