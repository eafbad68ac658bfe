"""The files that a suite writes beside its trials. They are true of the run at every moment."""

import re
from pathlib import Path

from hil.base.text import printable
from hil.record.folder import SUITE, write_atomically, write_file
from hil.report.junit import JunitCase, junit_xml
from hil.report.links import standings
from hil.studies.suite import words
from hil.studies.suite.pages import update_trial_pages, write_suite_pages
from hil.studies.suite.result import SuiteEntry, SuiteResult

MARKDOWN = "summary.md"

# An underscore inside a word is no markup, and measures' names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@]|(?<![^\W_])_|_(?![^\W_])")


def save(suite: SuiteResult, junit: Path | None) -> None:
    before = standings(suite.folder)
    write_atomically(suite.folder / SUITE, suite.as_json())
    write_atomically(suite.folder / MARKDOWN, _markdown(suite).encode())
    write_suite_pages(suite)
    update_trial_pages(suite.folder, before)
    if junit:
        write_file(junit, _junit_xml(suite))


def _markdown(suite: SuiteResult) -> str:
    lines = [f"## {_text(suite.name)}: {suite.verdict}", ""]
    lines += [f"- {_text(reason)}" for reason in suite.reasons]
    lines += [f"- {name.capitalize()}: {_text(text)}" for name, text in suite.setup.items()]
    lines += ["", "| Trial | Verdict | Why, or the nearest limit |", "| --- | --- | --- |"]
    for entry in suite.entries:
        outcome = entry.outcome if entry.outcome == "PASS" else f"**{entry.outcome}**"
        why = " ".join([*words.remarks(entry), *entry.notes])
        lines.append(f"| {_text(entry.name)} | {outcome} | {_text(why)} |")
    return "\n".join(lines) + "\n"


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def _junit_xml(suite: SuiteResult) -> bytes:
    labels = {f"label.{name}": text for name, text in suite.shared("labels").items()}
    wall_s = sum(result.timing.wall_s for result in suite.results)
    whole = JunitCase(suite.name, suite.verdict, suite.reasons, wall_s, suite.setup | labels)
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
