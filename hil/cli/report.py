from pathlib import Path
from pkgutil import resolve_name

import click

from hil.base.errors import UsageError
from hil.base.text import printable
from hil.cli import options
from hil.record.folder import SUMMARY, load
from hil.report.links import verdict_in_suite
from hil.trial.pages import remake_pages

# By the file that marks a study's folder. Each `remake` gives the verdict and the main page.
STUDIES = {
    "suite.json": "hil.studies.suite.stored:remake",
    "sweep.json": "hil.studies.sweep.page:remake",
    "hunt.json": "hil.studies.hunt.page:remake",
    "margins.json": "hil.studies.margins.stored:remake",
}


@click.command()
@options.folder
def command(folder: Path) -> None:
    """Make the pages of a stored trial, suite, sweep, hunt or margins study again.

    Nothing is run or judged, so a trial that was killed stays INVALID. The report of a single
    trial holds its own plotting script, and can be sent on alone.

    \b
    Example:
      hil report trials/2026-03-14_091500
    """
    study = next((name for marker, name in STUDIES.items() if (folder / marker).is_file()), None)
    if study:
        outcome, page = resolve_name(study)(folder)
    elif (folder / SUMMARY).exists():
        trial = load(folder)
        outcome, page = verdict_in_suite(trial)[0], remake_pages(trial)
    else:
        raise UsageError(
            f"{folder} has no {SUMMARY}. Name the folder of a trial, a suite, a sweep, a hunt or "
            "margins. To make any other page again, repeat its command."
        )
    click.echo(printable(f"{outcome}: {page}"))
