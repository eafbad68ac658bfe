"""Plan a suite, run it, and keep its baseline."""

import os
import signal
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from threading import Lock

from hil.base.errors import HilError, UsageError
from hil.base.system import usable_cores
from hil.config.sources import Source
from hil.link.ports.command import check_command
from hil.record.folder import Result, write_file
from hil.record.lock import locked
from hil.report.junit import remove_stale_junit
from hil.studies.suite import attempts, reuse
from hil.studies.suite.baseline import Baseline, read_baseline
from hil.studies.suite.plan import SuitePlan, plan_suite
from hil.studies.suite.result import NOT_RUN, QUEUED, STARTED, SuiteEntry, SuiteResult
from hil.studies.suite.store import save
from hil.trial import programs
from hil.trial.batch import Batch, may_run_beside_others
from hil.trial.caller import PathName, as_path, check_count, label_layer, several
from hil.trial.control import Control, Watcher
from hil.trial.identity import Devices
from hil.trial.prompts import Prompter

SAVE_S_PER_TRIAL = 0.02  # the time between saves, which then take under 5 % of it


class SuiteObserver:
    """Is told how the suite goes, on the thread that runs it."""

    def watch(
        self, entry: SuiteEntry, control: Control
    ) -> AbstractContextManager[Sequence[Watcher]]:
        """Around a trial that runs alone."""
        return nullcontext([Prompter(control)])

    def done(self, entry: SuiteEntry, suite: SuiteResult) -> None:
        pass


def suite(
    *sources: PathName,
    layers: Iterable[Source] = (),
    port: str | None = None,
    sets: Iterable[str] = (),
    out: PathName | None = None,
    labels: Iterable[str] = (),
    junit: PathName | None = None,
    only: Iterable[str] = (),
    resume: bool = False,
    retry_invalid: int = 0,
    baseline: PathName | None = None,
    update_baseline: bool = False,
    jobs: int | None = None,
    dry_run: bool = False,
    observer: SuiteObserver | None = None,
) -> SuiteResult:
    """Run each file or preset as a trial, as `hil suite` does. `layers` are its `--with`.

    Ctrl-C saves the suite, and then takes its usual course unless there is an `observer`.
    """
    out, junit, baseline = as_path(out), as_path(junit), as_path(baseline)
    if junit and not dry_run:
        remove_stale_junit(junit)
    if not (sources and all(isinstance(each, str | os.PathLike) for each in sources)):
        raise UsageError("A suite needs files, folders or presets. A dict can go in layers=.")
    if update_baseline and not baseline:
        raise UsageError("--update-baseline needs the file to write. Name it with --baseline.")
    check_count("retry_invalid", retry_invalid, 0)
    check_count("jobs", jobs, 1)
    stored = read_baseline(baseline, update_baseline) if baseline else Baseline()
    earlier = attempts.read_suite(out).trials if out and resume and only and not dry_run else []
    plan = plan_suite(
        [os.fspath(each) for each in sources],
        *several(layers),
        label_layer(labels),
        port=port,
        sets=several(sets),
        only=several(only),
        not_trials=[baseline] if baseline else [],
        stored=[trial.name for trial in earlier],
    )
    if dry_run:
        return plan.suite
    held = Baseline() if update_baseline else stored
    run = _SuiteRun(plan, junit, held, retry_invalid, jobs, observer or SuiteObserver())
    result = run.run(out, resume)
    if baseline and update_baseline and result.passed:
        write_file(baseline, stored.updated(result).encode())
    if run.control.signal and not observer:
        signal.raise_signal(run.control.signal)
    return result


@dataclass
class _SuiteRun:
    """Side by side where that is safe, and otherwise one at a time."""

    plan: SuitePlan
    junit: Path | None
    baseline: Baseline
    retry_invalid: int
    jobs: int | None
    observer: SuiteObserver
    control: Control = field(default_factory=Control)
    _lock: Lock = field(default_factory=Lock, init=False)

    def run(self, out: Path | None, resume: bool) -> SuiteResult:
        suite = self.plan.suite
        for config in self.plan.configs.values():
            check_command(config.link)
        self.baseline.check_alike(suite)
        suite.folder = attempts.claim_suite_folder(out, resume)
        with locked(suite.folder), self.control.taking_signals():
            self._begin(suite)
            due = [e for e in suite.entries if e.name in self.plan.configs and not e.result]
            with closing(self._perform_all(due)) as performed:
                for entries in filter(None, performed):
                    save(suite, self.junit)
                    for entry in entries:
                        self.observer.done(entry, suite)
            suite.interrupted = self._stopping
            for entry in due:
                entry.unfinished = None
                entry.problem = NOT_RUN if entry.problem in (QUEUED, STARTED) else entry.problem
            reuse.drop_other_builds(suite.entries, suite.outputs)
            reuse.drop_other_devices(suite.entries)
            save(suite, self.junit)
        return suite

    def _begin(self, suite: SuiteResult) -> None:
        with suppress(UsageError):  # without it, more trials run again
            suite.written = attempts.read_suite(suite.folder).written
        attempts.check_none_dropped(suite.folder, suite.entries)
        suite.started = datetime.now().astimezone().isoformat(timespec="seconds")
        if self.baseline.measures:
            self.baseline.begin(suite)
        planned = [entry for entry in suite.entries if entry.config or entry.skipped]
        reuse.recall(suite.folder, planned, suite.outputs, Devices(self.control))
        for entry in suite.entries:
            if entry.result:
                self.baseline.hold(entry, entry.result)
        save(suite, self.junit)

    @property
    def _stopping(self) -> bool:
        return bool(self.control.signal or self.control.ended)

    def _perform_all(self, due: list[SuiteEntry]) -> Generator[list[SuiteEntry], None, None]:
        """Quick trials come in groups, since saving the suite takes longer than one of them."""
        configs = self.plan.configs
        unwatched = [e for e in due if not configs[e.name].output.nmea]  # a plotter shows one ship
        together = [e for e in unwatched if may_run_beside_others(configs[e.name])]
        jobs = self.jobs or usable_cores()
        with Batch(self.control, jobs, self.plan.suite.folder) as batch:
            for entry in due:  # a port in use is refused before any trial runs
                batch.plotter_ports.watchers(configs[entry.name])
            self._announce(together[:jobs], queued=together[jobs:])
            futures = [batch.threads.submit(self._perform, batch, entry) for entry in together]
            while futures:
                wait(futures, return_when=FIRST_COMPLETED)
                running = wait(futures, SAVE_S_PER_TRIAL * len(due)).not_done
                done = [future.result() for future in futures if future not in running]
                futures = [future for future in futures if future in running]
                yield [entry for entry in done if entry.result or not self._stopping]
            for entry in due:
                if entry not in together and not self._stopping:
                    self._announce([entry])
                    with self.observer.watch(entry, self.control) as watchers:
                        self._perform(batch, entry, watchers)
                    yield [entry]

    def _announce(self, started: Sequence[SuiteEntry], queued: Sequence[SuiteEntry] = ()) -> None:
        """What the pages say of these trials if the suite is killed before they end."""
        for entry in started:
            self._mark_started(entry)
        for entry in queued:
            entry.problem = QUEUED
        if started:
            save(self.plan.suite, self.junit)

    def _mark_started(self, entry: SuiteEntry) -> Path:
        entry.problem = STARTED
        entry.unfinished = attempts.next_folder(self.plan.suite.folder, entry)
        return entry.unfinished

    def _perform(
        self, batch: Batch, entry: SuiteEntry, watchers: Sequence[Watcher] = ()
    ) -> SuiteEntry:
        config = self.plan.configs[entry.name]
        for _ in range(1 + self.retry_invalid):
            if self._stopping or (entry.result and attempts.is_settled(entry.result)):
                break
            if entry.result:
                entry.earlier.append(entry.result)
            folder = self._mark_started(entry)
            stamps = programs.data_stamps(config.link.command)
            try:
                result = batch.run(config, folder, watchers)
            except HilError as error:
                entry.result, entry.problem = None, str(error)
            else:
                if attempts.is_settled(result):
                    self._note_written(programs.written_since(stamps, config.link.command))
                # Regressions first, since another thread may be saving the suite.
                self.baseline.hold(entry, result)
                entry.result = Result.of(result, result.folder)  # without its rows in memory
        return entry

    def _note_written(self, written: dict[str, bool]) -> None:
        suite = self.plan.suite
        with self._lock:  # a new table, since another thread may be saving the old one
            always = {name: was and suite.written.get(name, True) for name, was in written.items()}
            suite.written = suite.written | always
