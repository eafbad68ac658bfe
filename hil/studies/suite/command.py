import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from hil.base.text import printable
from hil.cli import options, say
from hil.cli.progress import Progress
from hil.report.terminal import console
from hil.studies.suite.result import SuiteEntry, SuiteResult
from hil.studies.suite.run import SuiteObserver
from hil.studies.suite.store import suite_json
from hil.studies.suite.study import suite
from hil.studies.suite.terminal import print_procedure, print_suite
from hil.trial.control import Control, Watcher
from hil.trial.prompts import Prompter


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="FILE_OR_PRESET...")
@options.repeated("--with", "layers", "CONFIG", "Layer this over each trial.")
@options.trial
@click.option(
    "--junit", type=options.PATH, metavar="FILE", help="Also write the results as JUnit XML."
)
@options.repeated("--only", "only", "NAME", "This trial, or those that match it.")
@click.option("--resume", is_flag=True, help="Keep the trials in --out that passed or failed.")
@options.count(
    "--retry-invalid",
    "Run an INVALID trial up to N times more. A FAIL is never retried.",
    0,
    default=0,
)
@click.option(
    "--baseline", type=options.PATH, metavar="FILE", help="Fail on measures worse than these."
)
@click.option("--update-baseline", is_flag=True, help="Write that file, if the suite passes.")
@options.count(
    "--jobs",
    "Lockstep trials at a time, where each has its own autopilot; by default one a core.",
    1,
)
@click.option("--dry-run", is_flag=True, help="Print the procedure, and run nothing.")
def command(sources: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Run each file or preset as a trial. A folder stands for the .toml files in it.

    The exit code is that of the worst verdict: 0 for PASS, 1 for FAIL or a regression, and 3 for
    INVALID or when every trial is skipped. It is 2 for a wrong config, and 130 when interrupted.

    \b
    Example:
      hil suite acceptance --set loop.clock=lockstep --junit out.xml
    """
    result = suite(*sources, observer=_Terminal(), **given)
    if given["dry_run"]:
        return print_procedure(console(), result)
    if given["update_baseline"] and result.passed:
        say(f"Wrote the baseline {given['baseline']}.")
    elif given["update_baseline"]:
        say(f"The suite did not pass, so the baseline {given['baseline']} was not written.")
    if as_json:
        click.echo(suite_json(result), nl=False)
    else:
        print_suite(console(), result)
    sys.exit(result.exit_code)


class _Terminal(SuiteObserver):
    _done = 0

    @contextmanager
    def watch(self, entry: SuiteEntry, control: Control) -> Iterator[Sequence[Watcher]]:
        with Progress() as progress:
            progress.say(f"{entry.name}: {entry.title or 'running'}")
            for line in entry.config["procedure"].splitlines():
                progress.say(f"  {line}")
            yield progress, Prompter(control, progress.say)

    def done(self, entry: SuiteEntry, suite: SuiteResult) -> None:
        self._done += 1
        due = sum(bool(e.config) and e.chosen and not e.reused for e in suite.entries)
        say(f"[{self._done}/{due}] {printable(entry.name)}: {entry.outcome}")
