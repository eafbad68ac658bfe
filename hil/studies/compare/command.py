import json
import sys
from pathlib import Path
from typing import Any

import click

from hil.base.errors import UsageError
from hil.cli import options
from hil.record.folder import claim_folder, load, reading_config
from hil.record.summary import EXIT_CODES
from hil.report.terminal import (
    console,
    print_paths,
)
from hil.studies.compare.changes import compare
from hil.studies.compare.page import print_comparison, write_comparison_page
from hil.trial.regression import DEFAULT_TOLERANCE_PCT, Tolerances


@click.command()
@click.argument("before", metavar="A", type=options.PATH)
@click.argument("after", metavar="B", type=options.PATH)
@click.option(
    "--tolerance-pct",
    type=float,
    default=DEFAULT_TOLERANCE_PCT,
    show_default=True,
    help="How much worse a measure may get, as a share of its value in A, or of one unit if more.",
)
@options.repeated(
    "--tolerance",
    "tolerance",
    "MEASURE=AMOUNT",
    "The same for one measure, in its own unit. May be repeated.",
)
@options.out
@options.as_json
def command(before: Path, after: Path, out: Path | None, as_json: bool, **table: Any) -> None:
    """Show what got better and worse from trial A to trial B, with their plots overlaid.

    The exit code is 1 if B is worse past a tolerance or newly fails, 3 if either trial is INVALID
    or the two were asked different things, and otherwise 0.

    \b
    Example:
      hil compare trials/old trials/new --tolerance overshoot_deg=0.5
    """
    table["tolerance"] = dict(map(_amount, table["tolerance"]))
    allowed, trials = Tolerances.of(table), (load(before), load(after))
    with reading_config(*trials):
        comparison = compare(*trials, allowed)
    page = write_comparison_page(comparison, claim_folder(out, "compare"))
    if as_json:
        click.echo(json.dumps(comparison.as_json() | {"report": str(page)}, indent=2))
    else:
        print_comparison(console(), comparison)
        print_paths(console(), report=page)
    sys.exit(EXIT_CODES[comparison.verdict])


def _amount(text: str) -> tuple[str, float]:
    measure, _, amount = text.partition("=")
    try:
        return measure.strip().lower(), float(amount)
    except ValueError:
        raise UsageError(
            f"--tolerance {text}: write MEASURE=AMOUNT, such as overshoot_deg=0.5. "
            "For a share of every measure, use --tolerance-pct."
        ) from None
