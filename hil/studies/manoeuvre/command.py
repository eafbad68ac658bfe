import sys
from pathlib import Path
from typing import NoReturn

import click

from hil.cli import options
from hil.config.model import Config
from hil.record.folder import REPORT
from hil.report.terminal import console, print_facts
from hil.studies.manoeuvre.page import print_manoeuvre
from hil.studies.manoeuvre.result import Manoeuvre
from hil.studies.manoeuvre.standard import MANOEUVRES
from hil.studies.manoeuvre.store import setup, store, summary
from hil.trial.load import load_config


@click.command()
@click.argument("kind", type=click.Choice(list(MANOEUVRES), case_sensitive=False))
@options.configs
@click.option(
    "--rudder-deg",
    type=float,
    metavar="ANGLE",
    help="Negative for port. By default 10 for step and zigzag, 35 for turn and 25 for spiral.",
)
@options.sets
@options.out
@options.as_json
def command(
    kind: str,
    configs: tuple[str, ...],
    rudder_deg: float | None,
    sets: tuple[str, ...],
    out: Path | None,
    as_json: bool,
) -> None:
    """Run a standard manoeuvre in calm water, with no autopilot, and plot it.

    imo runs the turn and both zig-zags to each side, and sets them beside the limits of
    MSC.137(76). The exit code is 1 if the ship diverged or a run never finished.

    \b
    Example:
      hil manoeuvre zigzag kvlcc2 --rudder-deg 20
    """
    config = load_config(*configs, sets=sets)
    show_and_exit(config, MANOEUVRES[kind](config, rudder_deg), out, as_json)


def show_and_exit(config: Config, result: Manoeuvre, out: Path | None, as_json: bool) -> NoReturn:
    folder = store(config, result, out)
    if as_json:
        click.echo(summary(config, result, folder), nl=False)
    else:
        terminal = console()
        print_manoeuvre(terminal, result, setup(config, result), config.ship.length_m)
        terminal.print()
        report = {"report": folder / REPORT} if config.output.report else {}
        print_facts(terminal, {"folder": folder} | report)
    sys.exit(1 if result.problems else 0)
