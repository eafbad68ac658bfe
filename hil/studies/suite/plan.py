"""From files, folders and presets to a suite whose every config has been loaded."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path
from typing import NamedTuple

from hil.base.errors import Mismatch, SettingError, Unperformable, UsageError, suggest
from hil.config.layers import stack_layers
from hil.config.model import Config
from hil.config.sources import Layer, Source, find, read_layer, read_toml
from hil.studies.suite.clauses import CLAUSES_FILE, read_clauses
from hil.studies.suite.result import SuiteEntry, SuiteResult
from hil.trial import describe
from hil.trial.load import load_config


class SuitePlan(NamedTuple):
    suite: SuiteResult
    configs: dict[str, Config]  # by name, for the chosen trials that can be performed


class _TrialFile(NamedTuple):
    path: Path
    shown: str  # as the user would name it


def plan_suite(
    sources: Sequence[str],
    *layers: Source,
    port: str | None = None,
    sets: Sequence[str] = (),
    only: Sequence[str] = (),
    not_trials: Collection[Path] = (),
    stored: Collection[str] = (),
) -> SuitePlan:
    """`layers` go over each trial. They and `not_trials` may lie in a suite's folder.

    `only` chooses what runs. The `stored` trials of a resumed suite count all the same.
    """
    over = [read_layer(layer) for layer in layers]
    others = [*not_trials, *(find(layer) for layer in layers if isinstance(layer, str | Path))]
    files = [file for source in sources for file in _files(source, others)]
    named = dict(zip(_names(files), files, strict=True))
    chosen = _chosen(named, only)
    counted = [name for name in named if name in chosen or name in stored]
    plan = SuitePlan(
        SuiteResult(", ".join(sources), [], [name for name in named if name not in counted]), {}
    )
    for source in filter(lambda source: find(source).is_dir(), sources):
        plan.suite.listed_clauses += read_clauses(find(source), source)
    for name in counted:
        entry = SuiteEntry(name, folder_name(name), chosen=name in chosen)
        trial = Layer(named[name].shown, read_toml(*named[name]), named[name].path.parent)
        try:
            config = _load(entry, trial, over, port, sets)
            if entry.chosen:
                plan.configs[name] = config
            else:
                entry.problem = "No stored result counts, and --only left the trial out."
        except SettingError as error:
            if not (why := _reason_to_skip(error, trial, over, sets)):
                if trial.name in error.file:
                    raise
                raise UsageError(f"In the trial {trial.name}: {error}") from None
            entry.skipped = f"{why}: {error.key}: {error.problem}"
            entry.title = str(trial.table.get("title", ""))
            entry.requirement = str(trial.table.get("requirement", ""))
        clause = stack_layers(trial, *over, sets=sets).table.get("clause", [])
        entry.clauses = [clause] if isinstance(clause, str) else clause
        plan.suite.entries.append(entry)
    return plan


def _reason_to_skip(
    error: SettingError, trial: Layer, over: list[Layer], sets: Sequence[str]
) -> str:
    """Empty for a mistake. A trial does not apply to a vessel or route that was put over it."""
    if not isinstance(error, Mismatch):
        return "This wiring cannot perform it" if isinstance(error, Unperformable) else ""
    origins = stack_layers(trial, *over, sets=sets).origins
    chosen_by = next((origins[key] for key in origins if key.startswith(error.other)), trial.name)
    is_mistake = chosen_by == trial.name or trial.name not in error.file
    return "" if is_mistake else f"It does not apply to this {error.part}"


def _load(
    entry: SuiteEntry, trial: Layer, over: list[Layer], port: str | None, sets: Sequence[str]
) -> Config:
    config = load_config(trial, *over, port=port, sets=sets)
    if not config.loop.duration_s:
        raise SettingError("loop.duration_s", "0 never ends, which a suite needs. Give a duration.")
    entry.title, entry.requirement = config.title, config.requirement
    entry.config = config.as_layer()
    # The duration is part of the procedure, and not of the set-up.
    entry.setup = describe.setup(config, but=["ship.heading_deg"])
    entry.setup["clock"] = describe.clock_and_rate(config)
    if config.ship.heading_deg:  # apart, or each would repeat the whole ship
        entry.setup["first heading"] = f"{config.ship.heading_deg:g}°"
    return config


def _files(source: str, others: Collection[Path]) -> list[_TrialFile]:
    path = find(source)
    if not path.is_dir():
        return [_TrialFile(path, source)]
    left_alone = {other.resolve() for other in others}
    try:
        inside = sorted(path.iterdir())
    except OSError as error:
        raise UsageError(f"{source} cannot be read: {error.strerror}.") from error
    files = [
        _TrialFile(file, str(Path(source, file.name)))
        for file in inside
        if file.suffix.lower() == ".toml"
        and not file.name.startswith(".")
        and file.name != CLAUSES_FILE
        and file.resolve() not in left_alone
    ]
    if not files:
        raise UsageError(f"{source} is an empty suite. Put a .toml file in it for each trial.")
    return files


def _names(files: Sequence[_TrialFile]) -> list[str]:
    """Each file's stem. Those that clash get their folder's name, and at last a number."""
    stems = Counter(file.path.stem for file in files)
    names: dict[str, str] = {}
    for path, _ in files:
        wanted = (
            path.stem if stems[path.stem] == 1 else f"{path.absolute().parent.name}/{path.stem}"
        )
        candidates = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
        name = next(each for each in candidates if folder_name(each).casefold() not in names)
        names[folder_name(name).casefold()] = name
    return list(names.values())


def folder_name(name: str) -> str:
    """With no dot, so that it cannot be one of the suite's own files, or a later attempt."""
    return re.sub(r"[^\w-]", "-", name)


def _chosen(names: Collection[str], only: Sequence[str]) -> list[str]:
    chosen = set() if only else set(names)
    for pattern in only:
        matches = [name for name in names if fnmatchcase(name.lower(), f"*{pattern.lower()}*")]
        if pattern in names:
            matches = [pattern]
        if not (pattern and matches):
            raise UsageError(f"--only {pattern} matches no trial. {suggest(pattern, names)}")
        chosen.update(matches)
    return [name for name in names if name in chosen]
