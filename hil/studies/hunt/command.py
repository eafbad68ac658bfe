import sys
import time
from contextlib import suppress
from typing import Any

import click
from rich.console import Console

from hil.base.errors import UsageError
from hil.base.text import command_line, printable
from hil.cli import leave, options
from hil.cli.progress import PLAIN_LINE_S, Progress
from hil.report.pages import INDEX
from hil.report.terminal import console, print_facts, print_paths, print_verdict
from hil.studies.hunt.result import Finding, HuntResult
from hil.studies.hunt.store import FINDINGS
from hil.studies.hunt.study import RUNS, RUNS_IN_REAL_TIME, HuntObserver, hunt


@click.command()
@options.configs
@options.port
@options.sets
@options.count("--runs", f"Scenarios to draw; {RUNS}, or {RUNS_IN_REAL_TIME} in real time.", 0)
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="A new or empty folder, or that of an earlier hunt, whose findings are then tried first.",
)
@options.junit
@options.as_json
@options.count("--jobs", "Runs at a time, where each has its own autopilot; one a core.", 1)
@options.scheduler
@click.option("-y", "--yes", is_flag=True, help="Start on a device without asking.")
def command(configs: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Look for bugs in an autopilot. The configs give the ship and the wiring. A finding's file, or
    an earlier hunt's folder, is tried first.

    The exit code is 0 if nothing was found, 1 for findings, 2 for a wrong config, 3 for INVALID
    and 130 when interrupted.

    \b
    Example:
      hil hunt wiring.toml --set seed=2
    """
    with Progress() as progress:
        result = hunt(*configs, observer=_HuntTerminal(progress), **given)
    with suppress(OSError):  # the result is stored, and stands whoever is reading
        if as_json:
            click.echo(result.as_json(), nl=False)
        else:
            _print_hunt(console(), result)
    leave(result.exit_code)


class _HuntTerminal(HuntObserver):
    reraises_signals = False

    def __init__(self, progress: Progress) -> None:
        self._progress, self._next_line = progress, 0.0
        self._period_s = 0.0 if console(stderr=True).is_terminal else PLAIN_LINE_S

    def may_start(self, warning: str) -> bool:
        click.echo(f"{printable(warning)}\nGo on? [y/N] ", nl=False, err=True)
        if not (answer := sys.stdin and sys.stdin.readline()):
            raise UsageError(
                "Nobody answered, and nothing was sent. To skip this question, give --yes."
            )
        return answer.strip().lower() in ("y", "yes")

    def status(self, text: str) -> None:
        if time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + self._period_s
            self._progress.status(text)

    def found(self, finding: Finding) -> None:
        self._progress.say(f"Found: {finding.sentence}")


def _print_hunt(out: Console, result: HuntResult) -> None:
    print_facts(out, result.setup)
    out.print()
    covered = ", ".join(f"{what} ({count})" for what, count in result.covered.items())
    if covered:
        out.print(f"Covered: {covered}.")
    by_reason: dict[str, list[str]] = {}
    for what, why in result.left_out.items():
        by_reason.setdefault(why, []).append(what)
    for why, names in by_reason.items():
        out.print(printable(f"Left out: {', '.join(names)}. {why}"))
    out.print()
    print_verdict(out, result.verdict, result.reasons)
    for number, finding in enumerate(result.findings, 1):
        out.print(f"\n{number}. {printable(finding.sentence)}", style="bold", soft_wrap=True)
        repeat = command_line(["hil", "run", str(result.folder / finding.config)])
        out.print(f"   {printable(repeat)}", soft_wrap=True)
    print_paths(out, page=result.folder / INDEX, findings=result.folder / FINDINGS)
