"""The files that a suite writes beside its trials. They are true of the run at every moment."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any

from hil.base.text import command_line, printable
from hil.record.folder import REPORT, SUITE, SUMMARY, Result, write_atomically, write_file
from hil.report.junit import JunitCase, junit_xml
from hil.report.pages import link_to, write_page
from hil.studies.suite import words
from hil.studies.suite.result import SuiteEntry, SuiteResult

INDEX, RECORD, MARKDOWN = "index.html", "record.html", "summary.md"

# An underscore inside a word is no markup, and measures' names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@]|(?<![^\W_])_|_(?![^\W_])")


def save(suite: SuiteResult, junit: Path | None) -> None:
    write_atomically(suite.folder / SUITE, suite.as_json())
    write_atomically(suite.folder / MARKDOWN, _markdown(suite).encode())
    _write_pages(suite)
    if junit:
        write_file(junit, _junit_xml(suite))


def _write_pages(suite: SuiteResult) -> None:
    def link(result: Result) -> str:
        page = REPORT if (result.folder / REPORT).exists() else SUMMARY
        return link_to(result.folder / page, suite.folder)

    shared: dict[str, Any] = {"suite": suite, "words": words, "setup": _setup(suite)}
    write_page(suite.folder / INDEX, "studies/suite/index.html", link=link, record=RECORD, **shared)
    # A resumed suite began with the oldest trial that it kept.
    starts = [suite.started, *(result.started for result in suite.results)]
    shared["first_start"] = min(starts, key=lambda each: datetime.fromisoformat(each).timestamp())
    write_page(suite.folder / RECORD, "studies/suite/record.html", **shared)


def _setup(suite: SuiteResult) -> dict[str, str]:
    sources = [entry.config["ship"]["source"] for entry in suite.entries if entry.config]
    commands = [entry.config["link"]["command"] for entry in suite.entries if entry.config]
    benches = [
        f"hil-bench {result.versions.get('hil-bench')} on {result.host.get('name')}"
        for result in suite.results
    ]
    facts = {name.capitalize(): text for name, text in suite.rig.items()} | {
        "Command under test": "; ".join(dict.fromkeys(command_line(c) for c in commands if c)),
        "Source of the ship's data": "; ".join(dict.fromkeys(s or "Not stated" for s in sources)),
        "Labels": ", ".join(f"{name}: {text}" for name, text in suite.shared("labels").items()),
        "Bench": "; ".join(dict.fromkeys(benches)),
    }
    return {name: text for name, text in facts.items() if text}


def _markdown(suite: SuiteResult) -> str:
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


def _junit_xml(suite: SuiteResult) -> bytes:
    labels = {f"label.{name}": text for name, text in suite.shared("labels").items()}
    wall_s = sum(result.timing.wall_s for result in suite.results)
    whole = JunitCase(suite.name, suite.verdict, suite.reasons, wall_s, suite.rig | labels)
    return junit_xml(whole, suite.started, list(map(_junit_case, suite.entries)))


def _junit_case(entry: SuiteEntry) -> JunitCase:
    case = JunitCase(entry.name, entry.outcome, entry.reasons)
    if not (result := entry.result):
        return case
    return case._replace(
        wall_s=result.timing.wall_s,
        properties={name: value for name, value in result.measures.items() if value is not None},
        output=[*result.reasons, *entry.notes, str(result.folder)],
    )
