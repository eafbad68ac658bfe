from pathlib import Path

import click

from hil.base.text import printable
from hil.record.folder import load
from hil.report.trial import write_report


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """Make a stored trial's report.html again, from its trial.json and samples.csv.

    The verdict is the stored one, so a trial that was killed stays INVALID. The report holds its
    own plotting script, and can be sent on alone.

    \b
    Example:
      hil report trials/2026-03-14_091500
    """
    result = load(folder)
    click.echo(f"{result.verdict}: {printable(str(write_report(result)))}")
