"""Results as JUnit XML, for CI. FAIL is a failure, and INVALID an error."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hil.base.errors import LogError, UsageError
from hil.base.text import printable

_TAGS = {"FAIL": "failure", "INVALID": "error", "SKIPPED": "skipped"}


class JunitCase(NamedTuple):
    name: str
    outcome: str  # a verdict, or SKIPPED
    reasons: Sequence[str]
    wall_s: float = 0.0
    properties: Mapping[str, object] | None = None
    output: Sequence[str] = ()


def junit_xml(whole: JunitCase, started: str, cases: Sequence[JunitCase]) -> bytes:
    root = Element("testsuites")
    group = _add(root, "testsuite", name=whole.name, timestamp=started[:19])
    _add_properties(group, {"verdict": whole.outcome, **(whole.properties or {})})
    for case in cases:
        _add_case(group, whole.name, case)
    _add(group, "system-out").text = _lines(whole.reasons)
    totals = {
        "tests": len(cases),
        "failures": len(group.findall("testcase/failure")),
        "errors": len(group.findall("testcase/error")),
        "skipped": len(group.findall("testcase/skipped")),
        "time": f"{whole.wall_s:.3f}",
    }
    for element in (root, group):
        element.attrib |= {name: str(total) for name, total in totals.items()}
    indent(root)
    xml: bytes = tostring(root, "utf-8", xml_declaration=True)
    return xml + b"\n"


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


def _add_case(group: Element, group_name: str, case: JunitCase) -> None:
    time = f"{case.wall_s:.3f}"
    element = _add(group, "testcase", classname=group_name, name=case.name, time=time)
    if case.properties is not None:
        _add_properties(element, case.properties)
    if case.outcome in _TAGS:
        message = " ".join(case.reasons)
        problem = _add(element, _TAGS[case.outcome], message=message, type=case.outcome)
        problem.text = _lines(case.reasons)
    if case.output:
        _add(element, "system-out").text = _lines(case.output)


def _add_properties(parent: Element, values: Mapping[str, object]) -> None:
    properties = _add(parent, "properties")
    for name, value in values.items():
        _add(properties, "property", name=name, value=str(value))


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    """XML has no way to hold most control characters, so they are spelled out."""
    return SubElement(parent, tag, {key: printable(text) for key, text in attributes.items()})


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(map(printable, lines))
