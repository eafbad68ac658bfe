"""The files that a suite writes beside its trials. They are true of the run at every moment."""

import json
from pathlib import Path

from hil.base.errors import LogError, UsageError
from hil.record.folder import SUITE, write_atomically
from hil.studies.suite.junit import junit_xml
from hil.studies.suite.page import markdown, write_pages
from hil.studies.suite.result import MARKDOWN, SuiteResult


def suite_json(suite: SuiteResult) -> bytes:
    return json.dumps(suite.as_json(), indent=2).encode() + b"\n"


def save(suite: SuiteResult, junit: Path | None) -> None:
    write_atomically(suite.folder / SUITE, suite_json(suite))
    write_atomically(suite.folder / MARKDOWN, markdown(suite).encode())
    write_pages(suite)
    if junit:
        write_file(junit, junit_xml(suite))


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
