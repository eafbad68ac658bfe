import sys
from typing import Any, NoReturn

import click

from hil.cli import options
from hil.report.terminal import console
from hil.studies.manoeuvre.page import print_manoeuvre
from hil.studies.manoeuvre.result import ManoeuvreResult
from hil.studies.manoeuvre.study import MANOEUVRES, manoeuvre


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
def command(kind: str, configs: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Run a standard manoeuvre in calm water, with no autopilot, and plot it.

    imo runs the turn and both zig-zags to each side, and compares them with the limits of
    MSC.137(76). The exit code is 1 if the ship diverged or a run never finished.

    \b
    Example:
      hil manoeuvre zigzag kvlcc2 --rudder-deg 20
    """
    show_and_exit(manoeuvre(kind, *configs, **given), as_json)


def show_and_exit(result: ManoeuvreResult, as_json: bool) -> NoReturn:
    if as_json:
        click.echo(result.as_json(), nl=False)
    else:
        print_manoeuvre(console(), result)
    sys.exit(1 if result.problems else 0)
