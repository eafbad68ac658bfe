import json
from datetime import datetime
from pathlib import Path

import click

from hil.base.errors import UsageError
from hil.base.text import printable
from hil.cli import options
from hil.record.folder import DEFAULT_PARENT, Result
from hil.report.terminal import console, print_table, verdict_text
from hil.studies.history.search import as_csv, find_trials
from hil.trial.caller import label_layer


@click.command()
@click.argument("folders", nargs=-1, metavar="[DIR]...", type=options.PATH)
@options.repeated(
    "--label", "labels", "NAME[=TEXT]", "Only trials with this label. May be repeated."
)
@options.repeated(
    "--measure", "measures", "NAME", "Print CSV, with this measure over time. May be repeated."
)
@options.as_json
def command(
    folders: tuple[Path, ...], labels: tuple[str, ...], measures: tuple[str, ...], as_json: bool
) -> None:
    """List the trials at any depth under each DIR, or under trials/, oldest first.

    \b
    Example:
      hil list --label firmware=1.4 --measure overshoot_deg > overshoot.csv
    """
    if as_json and measures:
        raise UsageError("--measure prints CSV, and --json has every measure. Choose one.")
    if not folders and DEFAULT_PARENT.exists():
        folders = (DEFAULT_PARENT,)
    trials, problems = find_trials(folders, label_layer(labels).table.get("labels", {}))
    for problem in problems:
        click.echo(f"Left out: {printable(problem)}", err=True)
    if as_json:
        click.echo(json.dumps([_as_json(trial) for trial in trials], indent=2))
    elif measures:
        click.echo(as_csv(trials, measures), nl=False)
    elif trials:
        rows = [
            (_when(each), verdict_text(each.verdict), str(each.folder), _labels(each))
            for each in trials
        ]
        print_table(console(), ("started", "verdict", "trial", "labels"), rows, left=4)
    else:
        where = printable(", ".join(map(str, folders or [DEFAULT_PARENT])))
        click.echo(f"No trials{' with those labels' if labels else ''} under {where}.")


def _as_json(trial: Result) -> dict[str, object]:
    names = ("started", "verdict", "reasons", "labels", "measures")
    return {"folder": str(trial.folder)} | {name: getattr(trial, name) for name in names}


def _when(trial: Result) -> str:
    return f"{datetime.fromisoformat(trial.started).astimezone():%Y-%m-%d %H:%M:%S}"


def _labels(trial: Result) -> str:
    return ", ".join(f"{name}={text}" if text else name for name, text in trial.labels.items())
