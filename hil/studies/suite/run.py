"""Run a planned suite: side by side where that is safe, and otherwise one at a time."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from hil.base.errors import HilError
from hil.base.system import usable_cores
from hil.link.ports import check_command
from hil.record.folder import Result
from hil.record.suite import Entry, Suite
from hil.studies.sharing import may_run_beside_others
from hil.studies.suite.attempts import (
    check_none_dropped,
    claim_suite_folder,
    is_settled,
    next_folder,
    recall,
)
from hil.studies.suite.baseline import Baseline
from hil.studies.suite.outputs import save
from hil.studies.suite.plan import Plan
from hil.trial.control import Control, Watcher
from hil.trial.run import run_trial


class Onlooker:
    """Is told how the suite goes, on the thread that runs it."""

    def watch(self, entry: Entry, control: Control) -> AbstractContextManager[Sequence[Watcher]]:
        """Around a trial that runs alone."""
        return nullcontext(())

    def done(self, entry: Entry) -> None:
        pass


@dataclass
class SuiteRun:
    plan: Plan
    out: Path | None = None
    junit: Path | None = None
    baseline: Baseline = field(default_factory=Baseline)
    resume: bool = False
    retry_invalid: int = 0
    jobs: int | None = None
    onlooker: Onlooker = field(default_factory=Onlooker)
    control: Control = field(default_factory=Control)

    def run(self) -> Suite:
        suite = self.plan.suite
        for config in self.plan.configs.values():
            check_command(config.link)
        with self.control.taking_signals():
            self._begin(suite)
            due = [e for e in suite.entries if e.name in self.plan.configs and not e.result]
            with closing(self._perform_all(due)) as performed:
                for entry in performed:
                    save(suite, self.junit)
                    self.onlooker.done(entry)
            if self._stopping:
                suite.interrupted = True
                save(suite, self.junit)
        return suite

    def _begin(self, suite: Suite) -> None:
        suite.folder = claim_suite_folder(self.out, self.resume)
        check_none_dropped(suite.folder, suite.entries)
        suite.started = datetime.now().astimezone().isoformat(timespec="seconds")
        if self.baseline.measures:
            self.baseline.begin(suite)
        for entry in suite.entries:
            if entry.config or entry.skipped:
                recall(suite.folder, entry)
            if entry.result:
                entry.regressions = self.baseline.regressions(entry.name, entry.result)
        save(suite, self.junit)

    @property
    def _stopping(self) -> bool:
        return bool(self.control.signal or self.control.ended)

    def _perform_all(self, due: list[Entry]) -> Generator[Entry, None, None]:
        together = [e for e in due if may_run_beside_others(self.plan.configs[e.name])]
        with ThreadPoolExecutor(self.jobs or usable_cores()) as pool:
            try:
                for future in as_completed([pool.submit(self._perform, e) for e in together]):
                    entry = future.result()
                    if entry.result or not self._stopping:
                        yield entry
            except BaseException:
                self.control.end()  # or the pool would wait for all that are queued
                raise
        for entry in due:
            if entry not in together and not self._stopping:
                with self.onlooker.watch(entry, self.control) as watchers:
                    self._perform(entry, watchers)
                yield entry

    def _perform(self, entry: Entry, watchers: Sequence[Watcher] = ()) -> Entry:
        folder = self.plan.suite.folder
        for _ in range(1 + self.retry_invalid):
            if self._stopping or (entry.result and is_settled(entry.result)):
                break
            if entry.result:
                entry.earlier.append(entry.result)
            try:
                result = run_trial(
                    self.plan.configs[entry.name],
                    next_folder(folder, entry),
                    control=self.control,
                    watchers=watchers,
                    script_folder=folder,
                )
            except HilError as error:
                entry.result, entry.problem = None, str(error)
            else:
                # Regressions first, since another thread may be saving the suite.
                entry.regressions = self.baseline.regressions(entry.name, result)
                entry.result = Result.of(result, result.folder)  # without its rows in memory
        return entry
