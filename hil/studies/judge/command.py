import sys
from pathlib import Path

import click

from hil.cli import options
from hil.record.folder import load, summary_json
from hil.record.summary import EXIT_CODES
from hil.report.terminal import console, print_criteria, print_facts, print_verdict
from hil.studies.judge.study import judge_again


@click.command()
@options.folder
@options.configs
@options.sets
@options.as_json
def command(folder: Path, configs: tuple[str, ...], sets: tuple[str, ...], as_json: bool) -> None:
    """Hold a stored trial to new criteria, which are layered over its own. It stays unchanged.

    The exit code is 0 for PASS, 1 for FAIL, 2 for a wrong config and 3 for INVALID.

    \b
    Example:
      hil judge trials/2026-03-02_101500 stricter.toml
    """
    stored = load(folder)
    result = judge_again(stored, *configs, sets=sets)
    if as_json:
        click.echo(summary_json(result), nl=False)
    else:
        out = console()
        print_verdict(out, result.verdict, result.reasons)
        if result.criteria and result.verdict != "INVALID":
            out.print()
            print_criteria(out, result.criteria)
        out.print()
        print_facts(out, {"trial": folder, "stored verdict": f"{stored.verdict}, which stays"})
    sys.exit(EXIT_CODES[result.verdict])
