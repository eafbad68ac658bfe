"""Find stored trials, and follow one measure over them."""

import csv
import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from hil.base.errors import UsageError, suggest
from hil.base.text import printable
from hil.record.folder import SUMMARY, Result, load
from hil.trial.regression import KNOWN, TrialFigure, figures


class History(NamedTuple):
    trials: list[Result]  # oldest first
    problems: list[str]  # of folders that could not be read


def find_trials(folders: Iterable[Path], labels: Mapping[str, str]) -> History:
    """All at any depth that have the labels. A label with no text matches any text."""
    dated, problems = [], list[str]()
    found = {
        path.resolve(): path for folder in folders for path in _trial_folders(folder, problems)
    }
    for path in found.values():
        try:
            result = load(path)
        except UsageError as error:
            problems.append(str(error))
        else:
            if all(_has_label(result, name, text) for name, text in labels.items()):
                started = datetime.fromisoformat(result.started).timestamp()
                dated.append((started, Result.of(result, path)))  # without a killed trial's rows
    return History([result for _, result in sorted(dated, key=lambda pair: pair[0])], problems)


def as_csv(trials: Sequence[Result], measures: Sequence[str]) -> str:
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
        writer.writerow(
            [
                *map(_as_text, words),
                *(found[name].value if name in found else None for name in columns),
            ]
        )
    return text.getvalue()


def _columns(measure: str, values: Sequence[Mapping[str, TrialFigure]]) -> list[str]:
    windows = dict.fromkeys(n for each in values for n in each if each[n].measure == measure)
    return [measure] if measure in windows or not windows else list(windows)


def _as_text(text: str) -> str:
    """A spreadsheet would run a cell that looks like a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _has_label(result: Result, name: str, text: str) -> bool:
    return name in result.labels and text in ("", result.labels[name])


def _trial_folders(folder: Path, problems: list[str]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        problems.append(f"{error.filename} cannot be read: {error.strerror}.")

    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Name the one that holds your trials.")
    for path, inner, files in os.walk(folder, onerror=note):
        inner.sort()
        if SUMMARY in files:
            yield Path(path)
