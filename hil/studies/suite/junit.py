"""A suite as JUnit XML. FAIL is a failure, and INVALID an error."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hil.base.text import printable
from hil.studies.suite.result import SuiteEntry, SuiteResult

_TAGS = {"FAIL": "failure", "INVALID": "error", "SKIPPED": "skipped"}


def junit_xml(suite: SuiteResult) -> bytes:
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
