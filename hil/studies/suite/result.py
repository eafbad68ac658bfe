"""A suite's trials and what came of each. Every output of a suite is made from this."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import asdict

from hil.record.folder import Result, device_facts, program_facts
from hil.record.summary import EXIT_CODES, EXIT_INTERRUPTED, FORMAT, Cause, Verdict, worst
from hil.report.measure_descriptions import title_of
from hil.report.reasons import sentence
from hil.studies.suite.clauses import Clause, ClauseRow, clause_table

EntryVerdict = Verdict | Literal["SKIPPED"]
KNOWN_AFTER_RUN = ("files", "device")  # parts of the set-up that only a trial that ran can tell

NOT_RUN = "The trial was not run: the suite was stopped before it, or is still running."
QUEUED = "When this was written, the trial had not started. The suite was killed, or still runs."
STARTED = "The trial was started, and has no result: the suite was killed, or is still running."


@dataclass(eq=False)
class SuiteEntry:
    """One trial of a suite. Until it has a result it is INVALID, so a killed suite is no pass."""

    name: str
    folder_name: str = ""
    title: str = ""
    requirement: str = ""
    clauses: list[str] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)  # empty if it cannot be run
    setup: dict[str, str] = field(default_factory=dict)
    skipped: str = ""  # why this wiring cannot perform it
    problem: str = NOT_RUN
    result: Result | None = None
    unfinished: Path | None = None  # the folder of an attempt that has no result yet
    reused: bool = False
    chosen: bool = True  # false if only its stored result may count
    earlier: list[Result] = field(default_factory=list)  # attempts that no longer count
    device_change: str = ""  # why an earlier attempt was of another device
    regressions: list[str] = field(default_factory=list)
    not_compared: list[str] = field(default_factory=list)  # measures that the baseline has

    @property
    def outcome(self) -> EntryVerdict:
        if self.regressions:
            return "FAIL"
        if self.skipped:
            return "SKIPPED"
        return self.result.verdict if self.result else "INVALID"

    @property
    def reasons(self) -> list[str]:
        if self.result:
            own = [] if self.result.passed and self.regressions else self.result.reasons
        else:
            own = [self.skipped or self.problem] if self.skipped or self.config else []
        return [*own, *self.regressions]

    def reasons_with(self, *codes: str) -> list[str]:
        coded = zip(self.result.codes, self.result.reasons, strict=False) if self.result else ()
        return [reason for code, reason in coded if code in codes]

    @property
    def notes(self) -> list[str]:
        """What else a reader must know of how the result was come by."""
        notes = ["Kept from an earlier run."] if self.reused else []
        if self.device_change and not self.reused:
            notes.append(f"The device changed after an earlier attempt: {self.device_change}.")
        if self.not_compared:
            notes.append(
                "Not compared with the baseline, since the trial had another length or gave only "
                f"a bound: {', '.join(map(title_of, self.not_compared))}."
            )
        return notes + [
            f"The attempt {each.folder.name} was {each.verdict}: {' '.join(each.reasons[:1])}"
            for each in self.earlier
        ]


@dataclass(repr=False)
class SuiteResult:
    name: str
    entries: list[SuiteEntry]
    left_out: list[str] = field(default_factory=list)  # by --only
    folder: Path = Path()
    started: str = ""
    interrupted: bool = False
    baseline_notes: list[str] = field(default_factory=list)
    # For each data file that a `link.command` names, whether it was written in every trial.
    written: dict[str, bool] = field(default_factory=dict)

    listed_clauses: list[Clause] = field(default_factory=list)

    @property
    def clauses(self) -> list[ClauseRow]:
        trials = ((entry.clauses, entry.name, entry.outcome) for entry in self.entries)
        return clause_table(self.listed_clauses, trials)

    @property
    def outputs(self) -> set[str]:
        """The files that the program itself writes. A person's edit falls in only some trials."""
        return {name for name, always in self.written.items() if always}

    @property
    def results(self) -> list[Result]:
        return [entry.result for entry in self.entries if entry.result]

    @property
    def counts(self) -> Counter[EntryVerdict]:
        return Counter(entry.outcome for entry in self.entries)

    @property
    def verdict(self) -> Verdict:
        if self.interrupted:
            return "INVALID"
        return worst(outcome for outcome in self.counts if outcome != "SKIPPED")

    @property
    def passed(self) -> bool:
        return self.verdict == "PASS"

    @property
    def trials(self) -> dict[str, SuiteEntry]:
        return {entry.name: entry for entry in self.entries}

    @property
    def exit_code(self) -> int:
        return EXIT_INTERRUPTED if self.interrupted else EXIT_CODES[self.verdict]

    @property
    def reasons(self) -> list[str]:
        counts = self.counts
        reasons = [f"{counts['PASS']} of {len(self.entries)} trials passed."]
        if self.interrupted:
            reasons.append("The suite was interrupted. Finish it with --resume.")
        for words in ("Failed", "Invalid", "No result", "Skipped, so not tested"):
            if names := [entry.name for entry in self.entries if _group(entry) == words]:
                reasons.append(f"{words}: {', '.join(names)}.")
        if self.left_out:
            reasons.append(f"Left out by --only: {', '.join(self.left_out)}.")
        if untested := [row.clause.name for row in self.clauses if not row.tested]:
            reasons.append(f"Clauses not tested: {'; '.join(untested)}.")
        vouched = [text for entry in self.entries for text in entry.reasons_with("clock-vouched")]
        return reasons + self.baseline_notes + self._scope() + vouched[:1]

    @property
    def setup(self) -> dict[str, str]:
        """The set-up. Where trials differ, it says which had what."""
        setups = {entry.name: self.setup_of(entry) for entry in self.entries if entry.setup}
        ran = {entry.name for entry in self.entries if entry.result}
        return {
            part: _by_trial(
                {
                    n: r.get(part, "")
                    for n, r in setups.items()
                    if part not in KNOWN_AFTER_RUN or n in ran
                }
            )
            for part in dict.fromkeys(part for each in setups.values() for part in each)
        }

    def __repr__(self) -> str:
        return f"<{self.verdict} in {self.folder}>"

    def setup_of(self, entry: SuiteEntry) -> dict[str, str]:
        programs = entry.result.programs if entry.result else {}
        tested = {name: digest for name, digest in programs.items() if name not in self.outputs}
        device = entry.result.link.device if entry.result else {}
        return entry.setup | program_facts(tested) | device_facts(device)

    def shared(self, table: str) -> dict[str, str]:
        """One table of the trials' configs. Where they differ, every value is given."""
        tables = [entry.config.get(table, {}) for entry in self.entries]
        return {
            name: "; ".join(dict.fromkeys(str(each[name]) for each in tables if each.get(name)))
            for name in dict.fromkeys(name for each in tables for name in each)
        }

    def as_json(self) -> bytes:
        trials = [
            {
                "name": entry.name,
                "verdict": entry.outcome,
                "reasons": entry.reasons,
                "folder": entry.result.folder.name if entry.result else None,
                "measures": entry.result.measures if entry.result else {},
                "regressions": entry.regressions,
                "reused": entry.reused,
                "earlier": [each.folder.name for each in entry.earlier],
                "for_pages": _for_pages(entry),
            }
            for entry in self.entries
        ]
        table: dict[str, Any] = {"format": FORMAT, "name": self.name, "started": self.started}
        table |= {"setup": self.setup, "written": self.written}
        table |= {"verdict": self.verdict, "reasons": self.reasons, "trials": trials}
        if self.clauses:
            table["clauses"] = [
                asdict(row.clause) | {"trials": dict(row.trials)} for row in self.clauses
            ]
        return json.dumps(table, indent=2).encode() + b"\n"

    def _scope(self) -> list[str]:
        links = [result.config["link"] for result in self.results]
        emulated = sum(link["port"] == "loopback" and not link["command"] for link in links)
        if not emulated:
            return []
        if emulated == len(links):
            return [sentence(Cause("emulated"))]
        return [f"The built-in emulator steered in {emulated} of them, and no device."]


def _for_pages(entry: SuiteEntry) -> dict[str, Any]:
    """What `hil report` needs, and cannot read from the trial's own folder."""
    names = ("title", "requirement", "setup", "device_change", "not_compared")
    stored = {name: getattr(entry, name) for name in names + (() if entry.result else ("config",))}
    given = {name: value for name, value in stored.items() if value}
    return msgspec.json.decode(msgspec.json.encode(given), type=dict[str, Any])  # as in trial.json


def _group(entry: SuiteEntry) -> str:
    invalid = "Invalid" if entry.result else "No result"
    words = {"FAIL": "Failed", "INVALID": invalid, "SKIPPED": "Skipped, so not tested"}
    return words.get(entry.outcome, "")


def _by_trial(texts: dict[str, str]) -> str:
    """What most trials had, and then what each of the others had."""
    trials: dict[str, list[str]] = {}
    for name, text in texts.items():
        trials.setdefault(text, []).append(name)
    usual = next((text for text, names in trials.items() if 2 * len(names) > len(texts)), None)
    others = [
        f"In {', '.join(names)}: {text or 'the defaults'}"
        for text, names in trials.items()
        if text != usual
    ]
    return ". ".join(filter(None, [usual, *others]))
