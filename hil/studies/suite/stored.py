"""A suite as `suite.json` has it, for `hil report`. Its verdicts are the stored ones."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from hil.base.errors import UsageError
from hil.record.folder import SUITE, SUMMARY, Result, load, read_json
from hil.record.lock import locked
from hil.record.summary import Verdict
from hil.report.pages import INDEX
from hil.report.reasons import current_reasons
from hil.studies.suite.attempts import folders_of
from hil.studies.suite.clauses import Clause
from hil.studies.suite.pages import write_suite_pages
from hil.studies.suite.plan import folder_name
from hil.studies.suite.result import QUEUED, STARTED, EntryVerdict, SuiteEntry, SuiteResult
from hil.trial.pages import inside, reading, remake_pages

_RESUME = "Finish the suite with --resume."


class _ForPages(msgspec.Struct):
    title: str = ""
    requirement: str = ""
    setup: dict[str, str] = {}
    device_change: str = ""
    not_compared: list[str] = []
    config: dict[str, Any] = {}


class _Trial(msgspec.Struct):
    name: str
    verdict: EntryVerdict
    reasons: list[str]
    folder: str | None = None
    regressions: list[str] = []
    reused: bool = False
    earlier: list[str] = []
    for_pages: _ForPages = msgspec.field(default_factory=_ForPages)  # not before 0.3.0


class _Clause(msgspec.Struct):
    name: str
    requirement: str = ""
    not_tested: str = ""
    trials: dict[str, str] = {}


class _Suite(msgspec.Struct):
    name: str
    started: datetime
    verdict: Verdict
    reasons: list[str]
    trials: list[_Trial]
    written: dict[str, bool] = {}
    clauses: list[_Clause] = []


@dataclass(eq=False, kw_only=True)
class _StoredEntry(SuiteEntry):
    stored_verdict: EntryVerdict
    stored_reasons: list[str] = field(default_factory=list)

    @property
    def outcome(self) -> EntryVerdict:
        return self.stored_verdict

    @property
    def reasons(self) -> list[str]:
        return super().reasons if self.result else self.stored_reasons


@dataclass(repr=False, kw_only=True)
class _StoredSuite(SuiteResult):
    stored: _Suite

    @property
    def verdict(self) -> Verdict:
        return self.stored.verdict

    @property
    def reasons(self) -> list[str]:
        return self.stored.reasons


def remake(folder: Path) -> tuple[str, Path]:
    with locked(folder), reading(folder / SUITE):
        stored = msgspec.convert(read_json(folder / SUITE), _Suite)
        suite = _StoredSuite(
            stored.name,
            [_entry(folder, trial, stored.clauses) for trial in stored.trials],
            folder=folder,
            started=stored.started.isoformat(),
            written=stored.written,
            listed_clauses=[
                Clause(name=each.name, requirement=each.requirement, not_tested=each.not_tested)
                for each in stored.clauses
            ],
            stored=stored,
        )
        for entry in suite.entries:
            for attempt in folders_of(folder, entry).values():
                if (attempt / SUMMARY).exists():  # each is loaded anew, to let go of its rows
                    remake_pages(load(inside(folder, attempt.name)), folder)
        write_suite_pages(suite)
    return suite.verdict, folder / INDEX


def _entry(parent: Path, trial: _Trial, clauses: list[_Clause]) -> SuiteEntry:
    entry = _StoredEntry(
        trial.name,
        folder_name(trial.name),
        clauses=[clause.name for clause in clauses if trial.name in clause.trials],
        reused=trial.reused,
        earlier=[each for name in trial.earlier if (each := _load(parent, name))],
        regressions=trial.regressions,
        stored_verdict=trial.verdict,
        stored_reasons=trial.reasons,
        **msgspec.structs.asdict(trial.for_pages),
    )
    if not trial.folder:
        _find_unfinished(parent, entry, trial)
    elif result := _load(parent, trial.folder):
        if trial.verdict != ("FAIL" if trial.regressions else result.verdict):
            raise UsageError(
                f"{result.folder} is {result.verdict}, but {SUITE} has {trial.verdict} for it. "
                "Restore the folder as the suite wrote it."
            )
        entry.result, entry.config = result, result.config
        entry.title = result.config.get("title", "")
        entry.requirement = result.config.get("requirement", "")
        entry.setup = entry.setup or result.setup
    else:
        entry.stored_reasons = [*trial.reasons, f"Its folder {trial.folder} is missing."]
    return entry


def _find_unfinished(parent: Path, entry: _StoredEntry, trial: _Trial) -> None:
    """A killed suite cannot say how far it got, but its folders can."""
    folders = [path for _, path in sorted(folders_of(parent, entry).items())]
    last = folders[-1].name if folders else None
    unrecorded = _load(parent, last) if last and last not in trial.earlier else None
    if unrecorded and trial.verdict == "INVALID":
        logged_s = max(unrecorded.samples.get("t_s", ())[-1:], default=0)
        entry.unfinished = unrecorded.folder
        when = "before it could count the result"
        if unrecorded.ending.kind == "unfinished":
            when = f"{logged_s:g} s into it"
        entry.stored_reasons = [
            f"The trial was started, and the suite was killed {when}. {_RESUME}"
        ]
    elif trial.reasons in ([QUEUED], [STARTED]):
        entry.stored_reasons = [f"The trial was not run: the suite ended before it. {_RESUME}"]


def _load(parent: Path, name: str) -> Result | None:
    if not (parent / name / SUMMARY).exists():
        return None
    result = load(inside(parent, name))
    result.reasons = current_reasons(result)
    return result
