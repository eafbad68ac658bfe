import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click
from rich.console import Console

from hil.base.text import printable
from hil.cli import options, say
from hil.cli.progress import Progress
from hil.report.pages import INDEX
from hil.report.terminal import (
    console,
    print_facts,
    print_paths,
    print_table,
    print_verdict,
    verdict_text,
)
from hil.studies.suite.pages import RECORD
from hil.studies.suite.result import SuiteEntry, SuiteResult
from hil.studies.suite.study import SuiteObserver, suite
from hil.studies.suite.words import limits, may_run_on, procedure, remarks
from hil.trial.control import Control, Watcher
from hil.trial.prompts import Prompter


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="FILE_OR_PRESET...")
@options.repeated("--with", "layers", "CONFIG", "Layer this over each trial.")
@options.trial
@options.junit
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
    result = suite(*sources, observer=_SuiteProgress(), **given)
    if given["dry_run"]:
        return _print_procedure(console(), result)
    if given["update_baseline"] and result.passed:
        say(f"Wrote the baseline {given['baseline']}.")
    elif given["update_baseline"]:
        say(f"The suite did not pass, so the baseline {given['baseline']} was not written.")
    if as_json:
        click.echo(result.as_json(), nl=False)
    else:
        _print_suite(console(), result)
    sys.exit(result.exit_code)


class _SuiteProgress(SuiteObserver):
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


def _print_suite(out: Console, suite: SuiteResult) -> None:
    print_facts(out, suite.setup)
    out.print()
    rows = [
        (entry.name, verdict_text(entry.outcome), " ".join([*remarks(entry), *entry.notes]))
        for entry in suite.entries
    ]
    print_table(out, ("trial", "verdict", "why, or the nearest limit"), rows, left=3)
    out.print()
    print_verdict(out, suite.verdict, suite.reasons)
    print_paths(out, index=suite.folder / INDEX, record=suite.folder / RECORD)


def _print_procedure(out: Console, suite: SuiteResult) -> None:
    print_facts(out, {k.replace("_", " "): v for k, v in suite.shared("report").items() if v})
    print_facts(out, suite.setup)
    for number, entry in enumerate(suite.entries, 1):
        heading = f"{entry.title} ({entry.name})" if entry.title else entry.name
        out.print(f"\n{number}. {printable(heading)}", style="bold")
        rows = [("requirement", entry.requirement), ("SKIPPED", entry.skipped)]
        rows += _under("procedure", entry.config.get("procedure", "").splitlines())
        rows += [(f"at {time}", words) for time, words in procedure(entry)]
        rows += _under("must meet", limits(entry))
        print_table(out, ("", ""), [(f"   {a:<11}", b) for a, b in rows if b], left=2)
    loops = [entry.config["loop"] for entry in suite.entries if entry.config]
    minutes = sum(loop["duration_s"] for loop in loops) / 60
    more = ", or more if they run on" if any(map(may_run_on, loops)) else ""
    out.print(f"\nTrials to run: {len(loops)}, with {minutes:.1f} min of ship time{more}.")


def _under(label: str, lines: list[str]) -> list[tuple[str, str]]:
    return [("" if index else label, line) for index, line in enumerate(lines)]
