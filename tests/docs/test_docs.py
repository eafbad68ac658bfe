"""The manual's examples run, its links lead somewhere, and its reference is current."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import jsonschema
import pytest

from hil.cli import COMMANDS, main
from hil.config.reference import json_schema
from hil.config.sources import presets
from hil.trial.load import load_config
from hil.verdict.criteria import REACTIONS
from hil.verdict.limits import MARGINS
from hil.verdict.measures import MEASURES
from tests.support import run_cli

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "firmware_stub/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("toml")
def test_config_examples_load(page):
    for block in blocks(page, "toml"):
        table = tomllib.loads(block)
        if "project" not in table:  # a plugin's pyproject.toml
            assert load_config(table).loop.rate_hz > 0


@pages_with("sh")
def test_commands_run(page, tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-ec", "".join(blocks(page, "sh"))],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_python_examples_run(tmp_path):
    code = "".join(blocks(ROOT / "docs/python.md", "python"))
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.startswith("PASS")


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text("utf-8")
    names = {page.name for page in PAGES} - {"README.md"}
    assert [name for name in names if f"({name})" not in index] == []


def test_the_reference_is_current():
    stored = (ROOT / "docs/config-reference.md").read_text("utf-8")
    assert stored == run_cli("schema", "--markdown").stdout, "run `make reference`"


def test_every_measure_is_documented():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in (*MEASURES, *REACTIONS, *MARGINS) if f"`{name}`" not in manual] == []


def test_the_schema_takes_every_preset_and_refuses_a_typo():
    validator = jsonschema.Draft202012Validator(json_schema())
    for path in presets().values():
        if path.is_file():
            validator.validate(tomllib.loads(path.read_text("utf-8")))
    assert not validator.is_valid({"ship": {"model": "nomoto1", "T1": 3}})
    assert not validator.is_valid({"rudder": {"limit": 3}})


@pytest.mark.parametrize("name", [name for group in COMMANDS.values() for name in group])
def test_every_command_has_an_example_in_its_help(name):
    command = main.get_command(click.Context(main), name)
    assert re.search(rf"Examples?:\s+hil {name}", command.get_help(click.Context(command)))
