import csv
import io
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

import click

from hil.base.errors import UsageError, suggest
from hil.base.text import printable
from hil.cli import options
from hil.record.folder import DEFAULT_PARENT, SUMMARY, Result, load
from hil.report.terminal import console, print_table, verdict_text
from hil.trial.caller import label_layer
from hil.trial.regression import KNOWN, TrialFigure, figures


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
    trials = _find_trials(folders, label_layer(labels).table.get("labels", {}))
    if as_json:
        click.echo(json.dumps([_as_json(trial) for trial in trials], indent=2))
    elif measures:
        click.echo(_as_csv(trials, measures).encode(errors="backslashreplace"), nl=False)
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


def _find_trials(folders: Iterable[Path], labels: Mapping[str, str]) -> list[Result]:
    """All at any depth that have the labels, oldest first. Those that cannot be read are named."""
    trials, problems = [], list[str]()
    found = {
        path.resolve(): path for folder in folders for path in _trial_folders(folder, problems)
    }
    for path in found.values():
        try:
            result = load(path)
        except UsageError as error:
            problems.append(str(error))
        else:
            has = result.labels  # a label that is asked for with no text matches any text
            if all(name in has and text in ("", has[name]) for name, text in labels.items()):
                trials.append(Result.of(result, path))  # without a killed trial's rows
    for problem in problems:
        click.echo(f"Left out: {printable(problem)}", err=True)
    return sorted(trials, key=lambda trial: datetime.fromisoformat(trial.started).timestamp())


def _as_csv(trials: Sequence[Result], measures: Sequence[str]) -> str:
    """A row for each trial, with a column for each label and measure."""
    values = [figures(trial) for trial in trials]
    known = dict.fromkeys([*KNOWN, *(name for each in values for name in each)])
    for name in measures:
        if name not in known:
            raise UsageError(f"--measure {name} is not a measure. {suggest(name, known)}")
    # A measure that only criteria have, such as recovery_s, has a column for each window.
    columns = [column for name in measures for column in _columns(name, values)]
    labels = list(dict.fromkeys(name for trial in trials for name in trial.labels))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    head = ["started", "trial", "verdict"]
    titles = [f"label {name}" if name in (*head, *columns) else name for name in labels]
    writer.writerow(map(_as_text, [*head, *titles, *columns]))
    for trial, found in zip(trials, values, strict=True):
        words = [trial.started, str(trial.folder), trial.verdict]
        words += [trial.labels.get(name, "") for name in labels]
        numbers = [found[name].value if name in found else None for name in columns]
        writer.writerow([*map(_as_text, words), *numbers])
    return text.getvalue()


def _columns(measure: str, values: Sequence[Mapping[str, TrialFigure]]) -> list[str]:
    windows = dict.fromkeys(n for each in values for n in each if each[n].measure == measure)
    return [measure] if measure in windows or not windows else list(windows)


def _as_text(text: str) -> str:
    """A spreadsheet would run a cell that looks like a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _trial_folders(folder: Path, problems: list[str]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        problems.append(f"{error.filename} cannot be read: {error.strerror}.")

    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Name the one that holds your trials.")
    for path, inner, files in os.walk(folder, onerror=note):
        inner.sort()
        if SUMMARY in files:
            yield Path(path)
