"""The clauses that a suite is written to, and which of its trials bear on each."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from hil.base.errors import SettingError
from hil.base.settings import Settings
from hil.config.decode import convert, respell, shape_of
from hil.config.sources import read_toml

CLAUSES_FILE = "_clauses.toml"


class Clause(Settings, kw_only=True):
    name: str
    requirement: str = ""
    not_tested: str = ""  # what of it no trial shows, and why


class _ClauseFile(Settings, kw_only=True):
    clause: list[Clause]


class ClauseRow(NamedTuple):
    clause: Clause
    trials: list[tuple[str, str]]  # each one's name and result

    @property
    def tested(self) -> bool:
        return any(result in ("PASS", "FAIL") for _, result in self.trials)


def read_clauses(folder: Path, shown: str) -> list[Clause]:
    path, shown = folder / CLAUSES_FILE, str(Path(shown, CLAUSES_FILE))
    if not path.is_file():
        return []
    try:
        return convert(
            respell(read_toml(path, shown), shape_of(_ClauseFile), ""), _ClauseFile, ""
        ).clause
    except SettingError as error:
        raise SettingError(error.key, error.problem, shown) from None


def clause_table(
    listed: Iterable[Clause], trials: Iterable[tuple[Sequence[str], str, str]]
) -> list[ClauseRow]:
    """`trials` gives the clauses, name and result of each. A clause need not have been listed."""
    rows = {clause.name: ClauseRow(clause, []) for clause in listed}
    for clauses, name, result in trials:
        for clause in clauses:
            rows.setdefault(clause, ClauseRow(Clause(name=clause), [])).trials.append(
                (name, result)
            )
    return list(rows.values())
