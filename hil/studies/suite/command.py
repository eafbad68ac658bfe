import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from hil.base.errors import UsageError
from hil.base.text import printable
from hil.cli import options
from hil.cli.progress import Progress
from hil.report.terminal import console
from hil.studies.suite.attempts import stored_trials
from hil.studies.suite.baseline import Baseline, read_baseline
from hil.studies.suite.outputs import remove_stale_junit, suite_json, write_file
from hil.studies.suite.plan import plan_suite
from hil.studies.suite.result import Entry, Suite
from hil.studies.suite.run import SuiteObserver, SuiteRun
from hil.studies.suite.terminal import print_procedure, print_suite
from hil.trial.control import Control, Watcher
from hil.trial.prompts import Prompter


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="FILE_OR_PRESET...")
@click.option(
    "--with", "layers", multiple=True, metavar="CONFIG", help="Layer this over each trial."
)
@options.port
@options.sets
@options.out
@options.labels
@click.option(
    "--junit", type=options.PATH, metavar="FILE", help="Also write the results as JUnit XML."
)
@click.option("--only", multiple=True, metavar="NAME", help="This trial, or those that match it.")
@click.option("--resume", is_flag=True, help="Keep the trials in --out that passed or failed.")
@click.option(
    "--retry-invalid",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Run an INVALID trial up to N times more. A FAIL is never retried.",
)
@click.option(
    "--baseline", type=options.PATH, metavar="FILE", help="Fail on measures worse than these."
)
@click.option("--update-baseline", is_flag=True, help="Write that file, if the suite passes.")
@click.option(
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Lockstep trials at a time, where each has its own autopilot; by default one a core.",
)
@options.as_json
@click.option("--dry-run", is_flag=True, help="Print the procedure, and run nothing.")
def command(
    sources: tuple[str, ...],
    layers: tuple[str, ...],
    port: str | None,
    sets: tuple[str, ...],
    out: Path | None,
    labels: tuple[str, ...],
    junit: Path | None,
    only: tuple[str, ...],
    resume: bool,
    retry_invalid: int,
    baseline: Path | None,
    update_baseline: bool,
    jobs: int | None,
    as_json: bool,
    dry_run: bool,
) -> None:
    """Run each file or preset as a trial. A folder stands for the .toml files in it.

    The exit code is that of the worst verdict: 0 for PASS, 1 for FAIL or a regression, and 3 for
    INVALID or when every trial is skipped. It is 2 for a wrong config, and 130 when interrupted.

    \b
    Example:
      hil suite acceptance --set loop.clock=lockstep --junit out.xml
    """
    if junit and not dry_run:
        remove_stale_junit(junit)
    if update_baseline and not baseline:
        raise UsageError("--update-baseline needs the file to write. Name it with --baseline.")
    stored = read_baseline(baseline, update_baseline) if baseline else Baseline()
    plan = plan_suite(
        sources,
        *layers,
        options.label_layer(labels),
        port=port,
        sets=sets,
        only=only,
        not_trials=[baseline] if baseline else [],
        stored=stored_trials(out) if out and resume and only and not dry_run else [],
    )
    if dry_run:
        return print_procedure(console(), plan.suite)
    held = Baseline() if update_baseline else stored
    observer = _Terminal(plan.suite)
    suite = SuiteRun(plan, out, junit, held, resume, retry_invalid, jobs, observer).run()
    if baseline and update_baseline:
        _update(baseline, stored, suite)
    if as_json:
        click.echo(suite_json(suite), nl=False)
    else:
        print_suite(console(), suite)
    sys.exit(suite.exit_code)


def _update(path: Path, baseline: Baseline, suite: Suite) -> None:
    if suite.verdict == "PASS":
        write_file(path, baseline.updated(suite).encode())
        _say(f"Wrote the baseline {path}.")
    else:
        _say(f"The suite did not pass, so the baseline {path} was not written.")


class _Terminal(SuiteObserver):
    def __init__(self, suite: Suite) -> None:
        self._suite, self._done = suite, 0

    @contextmanager
    def watch(self, entry: Entry, control: Control) -> Iterator[Sequence[Watcher]]:
        with Progress() as progress:
            progress.say(f"{entry.name}: {entry.title or 'running'}")
            for line in entry.config["procedure"].splitlines():
                progress.say(f"  {line}")
            yield progress, Prompter(control, progress.say)

    def done(self, entry: Entry) -> None:
        self._done += 1
        due = sum(bool(e.config) and e.chosen and not e.reused for e in self._suite.entries)
        _say(f"[{self._done}/{due}] {entry.name}: {entry.outcome}")


def _say(text: str) -> None:
    with suppress(OSError):  # a closed terminal must not cost the night's trials
        click.echo(printable(text), err=True)
