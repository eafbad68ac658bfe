"""The files that a suite writes beside its trials. They are true of the run at every moment."""

import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hil.base.errors import LogError, UsageError
from hil.base.text import command_line, printable
from hil.record.folder import REPORT, SUITE, SUMMARY, Result, write_atomically
from hil.report.pages import link_to, write_page
from hil.studies.suite import words
from hil.studies.suite.result import SuiteEntry, SuiteResult

INDEX, RECORD, MARKDOWN = "index.html", "record.html", "summary.md"

# An underscore inside a word is no markup, and measures' names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@]|(?<![^\W_])_|_(?![^\W_])")
_TAGS = {"FAIL": "failure", "INVALID": "error", "SKIPPED": "skipped"}


def save(suite: SuiteResult, junit: Path | None) -> None:
    write_atomically(suite.folder / SUITE, suite.as_json())
    write_atomically(suite.folder / MARKDOWN, _markdown(suite).encode())
    _write_pages(suite)
    if junit:
        write_file(junit, _junit_xml(suite))


def write_file(path: Path, content: bytes) -> None:
    """To a place of the user's choice."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LogError(path, error) from error
    write_atomically(path.resolve(), content)


def remove_stale_junit(path: Path) -> None:
    """Whatever stops this run, CI must not find the results of an earlier one."""
    if ".toml" in (path.suffix.lower(), path.resolve().suffix.lower()) or (
        path.exists() and not path.is_file()
    ):
        raise UsageError(f"--junit {path} would replace that. Name a file such as junit.xml.")
    try:
        path.resolve().unlink(missing_ok=True)
    except OSError as error:
        raise LogError(path, error) from error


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
    """FAIL is a failure, and INVALID an error."""
    root = Element("testsuites")
    group = _add(root, "testsuite", name=suite.name, timestamp=suite.started[:19])
    labels = {f"label.{name}": text for name, text in suite.shared("labels").items()}
    _add_properties(group, {"verdict": suite.verdict} | suite.rig | labels)
    for entry in suite.entries:
        _add_case(group, suite.name, entry)
    _add(group, "system-out").text = _lines(suite.reasons)
    totals = {
        "tests": len(suite.entries),
        "failures": len(group.findall("testcase/failure")),
        "errors": len(group.findall("testcase/error")),
        "skipped": len(group.findall("testcase/skipped")),
        "time": f"{sum(result.timing.wall_s for result in suite.results):.3f}",
    }
    for element in (root, group):
        element.attrib |= {name: str(total) for name, total in totals.items()}
    indent(root)
    xml: bytes = tostring(root, "utf-8", xml_declaration=True)
    return xml + b"\n"


def _add_case(group: Element, suite_name: str, entry: SuiteEntry) -> None:
    result, outcome = entry.result, entry.outcome
    time = f"{result.timing.wall_s if result else 0:.3f}"
    case = _add(group, "testcase", classname=suite_name, name=entry.name, time=time)
    if result:
        _add_properties(case, {k: v for k, v in result.measures.items() if v is not None})
    if outcome in _TAGS:
        problem = _add(case, _TAGS[outcome], message=" ".join(entry.reasons), type=outcome)
        problem.text = _lines(entry.reasons)
    if result:
        _add(case, "system-out").text = _lines([*result.reasons, *entry.notes, str(result.folder)])


def _add_properties(parent: Element, values: Mapping[str, object]) -> None:
    properties = _add(parent, "properties")
    for name, value in values.items():
        _add(properties, "property", name=name, value=str(value))


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    """XML has no way to hold most control characters, so they are spelled out."""
    return SubElement(parent, tag, {key: printable(text) for key, text in attributes.items()})


def _lines(lines: list[str]) -> str:
    return "\n".join(map(printable, lines))
