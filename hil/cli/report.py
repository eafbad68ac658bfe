from pathlib import Path

import click

from hil.base.errors import UsageError
from hil.base.text import printable
from hil.cli import options
from hil.record.folder import SUITE, load, reading_config
from hil.report.trial import write_report


@click.command()
@options.folder
def command(folder: Path) -> None:
    """Make a stored trial's report.html again, from its trial.json and samples.csv.

    The verdict is the stored one, so a trial that was killed stays INVALID. The report holds its
    own plotting script, and can be sent on alone.

    \b
    Example:
      hil report trials/2026-03-14_091500
    """
    if (folder / SUITE).is_file():
        raise UsageError(
            f"{folder} holds a suite. To make its index and record again, repeat its `hil suite` "
            f"command with `--resume --out {folder}`, which runs only the trials that have no "
            f"standing result. For one trial's report, run `hil report {folder / 'TRIAL'}`."
        )
    result = load(folder)
    with reading_config(result):
        page = write_report(result)
    click.echo(f"{result.verdict}: {printable(str(page))}")
