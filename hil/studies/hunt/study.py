"""Run a hunt, for the command and for Python."""

import os
import signal
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from itertools import chain, islice
from pathlib import Path

from hil.base.errors import UsageError
from hil.config.sources import DEFAULT_PRESET, Source
from hil.link.ports.command import check_command
from hil.record.lock import locked
from hil.report.junit import remove_stale_junit
from hil.studies.hunt import draw, store
from hil.studies.hunt.case import Case
from hil.studies.hunt.findings import Findings
from hil.studies.hunt.result import Finding, HuntResult
from hil.studies.hunt.rig import Rig, rig_of
from hil.studies.hunt.rules import trial_of
from hil.studies.hunt.runs import CannotJudge, Interrupted, Runs, run_on_cluster, run_table
from hil.studies.hunt.search import Search
from hil.trial import describe
from hil.trial.batch import Batch, may_run_beside_others
from hil.trial.caller import PathName, as_path, check_count, several
from hil.trial.cluster import check_cluster, cluster_client
from hil.trial.control import Control
from hil.trial.law import Law, resetting, wiring_for

RUNS, RUNS_IN_REAL_TIME = draw.CASES_A_DECK + 1, 8


class HuntObserver:
    """The Python API asks nothing and prints nothing."""

    reraises_signals = True

    def may_start(self, warning: str) -> bool:
        raise UsageError(f"{warning} To go on, pass yes=True.")

    def status(self, text: str) -> None:
        pass

    def found(self, finding: Finding) -> None:
        pass


def hunt(
    *configs: Source,
    port: str | None = None,
    sets: Iterable[str] = (),
    autopilot: Law | None = None,
    runs: int | None = None,
    out: PathName | None = None,
    junit: PathName | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    yes: bool = False,
    observer: HuntObserver | None = None,
) -> HuntResult:
    """Look for bugs in an autopilot, as `hil hunt` does. An `autopilot` is as for `hil.run`."""
    observer, folder, junit = observer or HuntObserver(), as_path(out), as_path(junit)
    check_count("runs", runs, 0)
    check_count("jobs", jobs, 1)
    if junit:
        remove_stale_junit(junit)
    layers, earlier = store.split_sources(configs)
    sets = several(sets)
    sources: list[Source] = [*layers] or [DEFAULT_PRESET]
    if autopilot is not None:
        sources.append(wiring_for(autopilot, port))
    elif not (layers or port or sets) and earlier:
        sources = [store.wiring_of(earlier[0], configs)]
    rig = rig_of(sources, port, sets)
    if autopilot is None:
        check_command(rig.config.link)
    if scheduler:
        check_cluster(rig.config)
    rig.find_what_it_lacks()
    count = runs if runs is not None else RUNS if rig.config.loop.lockstep else RUNS_IN_REAL_TIME
    earlier = store.distinct([*earlier, *(store.findings_of_hunt(folder) if folder else ())])
    if rig.is_device and not (yes or observer.may_start(_warning(rig, count, len(earlier)))):
        raise UsageError("The hunt was not started, and nothing was sent.")

    folder, control = store.hunt_folder(folder), Control()
    with ExitStack() as stack:
        stack.enter_context(control.taking_signals())
        stack.enter_context(locked(folder))
        store.set_earlier_aside(folder)
        result = _unfinished(rig, folder)
        store.save(result, junit, page=False)

        jobs = (jobs or os.cpu_count() or 1) if may_run_beside_others(rig.config) else 1
        pilot = resetting(autopilot) if autopilot else None
        batch = stack.enter_context(Batch(control, jobs, folder, pilot))
        runner = Runs(batch.threads, partial(run_table, batch), jobs, control)
        if scheduler:
            client = stack.enter_context(cluster_client(scheduler))
            jobs = max(sum(client.nthreads().values()), 1)
            runner = Runs(client.get_executor(pure=False), run_on_cluster, jobs, control)

        def announce(finding: Finding) -> None:
            store.save(result, junit, page=False)
            observer.found(finding)

        found = Findings(result, rig, runner, batch, observer.status, announce)
        search, started, trouble = Search(rig, runner, found, observer.status), time.monotonic(), ""
        try:
            search.run(earlier, _cases(rig, count), count)
        except Interrupted:
            result.interrupted = True
        except CannotJudge as error:
            trouble = str(error)
        result.wall_s = round(time.monotonic() - started, 3)
        search.conclude(result, trouble)
        store.save(result, junit)
        control.end()  # any runs that were started ahead
    if result.interrupted and control.signal and observer.reraises_signals:
        signal.raise_signal(control.signal)
    return result


def _cases(rig: Rig, count: int) -> Iterator[Case]:
    """The long run goes first, so that the other jobs have work while it lasts."""
    drawn, facts = draw.draw(rig.config.seed), rig.facts
    if count < RUNS:
        rig.left_out["a long run"] = f"It needs --runs {RUNS} or more."
        return islice(drawn, count)
    long_run = draw.long_run(1 / facts.rate_hz / facts.time_scale, rig.config.seed)
    return islice(chain([long_run], drawn), count)


def _warning(rig: Rig, count: int, earlier: int) -> str:
    facts, sample = rig.facts._replace(twin_deg=1.0), min(count, 10 * RUNS)
    trials = [trial_of(rig.fitted(case), facts) for case in _cases(rig, sample)]
    planned_s = sum(each["loop"]["duration_s"] * (1 + ("twin" in each)) for each in trials)
    seconds = (planned_s * count / max(sample, 1) + 300) * facts.time_scale
    clock = "of ship time, in lockstep" if rig.config.loop.lockstep else "in real time"
    given = {f"earlier findings ({earlier})": earlier, "your own trial": rig.own_trial}
    more = "".join(f" Add the time of {what}." for what, is_run in given.items() if is_run)
    return (
        f"The hunt will send a plain turn and {count} scenarios to {rig.config.link.port}, most of "
        "them twice: made-up headings, turns of up to 180°, sensor faults and junk. "
        f"A real gear will move, up to its stops. That is at least {seconds / 60:.0f} min {clock}, "
        f"and more for a slow autopilot or a finding.{more}"
    )


def _unfinished(rig: Rig, folder: Path) -> HuntResult:
    setup = describe.setup(rig.config) | {"clock": describe.clock_and_rate(rig.config)}
    started = datetime.now().astimezone().isoformat(timespec="milliseconds")
    return HuntResult(seed=rig.config.seed, setup=setup, started=started, folder=folder)
