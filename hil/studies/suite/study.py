"""Plan a suite, run it, and keep its baseline."""

import os
import signal
from collections.abc import Iterable

from hil.base.errors import UsageError
from hil.config.sources import Source
from hil.studies.suite.attempts import stored_trials
from hil.studies.suite.baseline import Baseline, read_baseline
from hil.studies.suite.plan import plan_suite
from hil.studies.suite.result import SuiteResult
from hil.studies.suite.run import SuiteObserver, SuiteRun
from hil.studies.suite.store import remove_stale_junit, write_file
from hil.trial.caller import PathName, as_path, check_count, label_layer, several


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
    plan = plan_suite(
        [os.fspath(each) for each in sources],
        *several(layers),
        label_layer(labels),
        port=port,
        sets=several(sets),
        only=several(only),
        not_trials=[baseline] if baseline else [],
        stored=stored_trials(out) if out and resume and only and not dry_run else [],
    )
    if dry_run:
        return plan.suite
    held = Baseline() if update_baseline else stored
    run = SuiteRun(plan, out, junit, held, resume, retry_invalid, jobs, observer or SuiteObserver())
    result = run.run()
    if baseline and update_baseline and result.passed:
        write_file(baseline, stored.updated(result).encode())
    if run.control.signal and not observer:
        signal.raise_signal(run.control.signal)
    return result
