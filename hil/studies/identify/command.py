import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.decorators import FC

from hil.cli import options
from hil.studies.identify import MAX_VALUES, METHODS, MODELS


def _pairs(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [each.partition("=") for each in given]
    if not all(value.strip() for _, _, value in pairs):
        raise click.BadParameter(f"give it as {option.metavar}.")
    return {role.strip().lower().replace("-", "_"): value.strip() for role, _, value in pairs}


def _choice(name: str, choices: tuple[str, ...], text: str) -> Callable[[FC], FC]:
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(name, type=kind, default=choices[0], show_default=True, help=text)


def _positive(option: str, text: str) -> Callable[[FC], FC]:
    most = MAX_VALUES[option.removeprefix("--").replace("-", "_")]
    return options.number(option, text, click.FloatRange(0, most, min_open=True))


@click.command()
@click.argument("logs", nargs=-1, required=True, type=options.PATH, metavar="LOG...")
@_choice("--model", MODELS, "The ship model to fit.")
@_choice("--method", METHODS, "How to fit it.")
@options.repeated(
    "--validate", "validate", "LOG", "A log to test the fit on. May be repeated.", type=options.PATH
)
@options.repeated(
    "--column",
    "columns",
    "ROLE=NAME_OR_NUMBER",
    "The column for time, heading, rudder, yaw_rate, speed, north, east, surge or sway. "
    "Numbers start at 1. ROLE=none ignores that column.",
    callback=_pairs,
)
@options.repeated(
    "--unit",
    "units",
    "ROLE=UNIT",
    "A column's unit, such as rudder=deg, yaw_rate=deg/min or time=ms.",
    callback=_pairs,
)
@click.option("--invert-rudder", is_flag=True, help="The logs count port rudder as positive.")
@options.number("--from-s", "Use each log from this time on.")
@options.number("--to-s", "Use each log up to this time.")
@_positive("--rate-hz", "Rows or headings per second, for logs with no times.")
@_positive("--speed-kn", "The ship's speed for the config, in place of the logs' own.")
@_positive("--length-m", "The ship's length for the config. abkowitz estimates it if not given.")
@_positive("--horizon-s", "How far ahead to predict; about 2·T if not given.")
@options.out
@options.as_json
def command(logs: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Fit a ship to logs of its steering, and write ship.toml and a page of the fit.

    A LOG is a table, a log of NMEA 0183 or NMEA 2000, or a trial's folder. Several logs share the
    ship, and each has its own rudder offset. By default, the model is chosen by how well it
    predicts data that it was not fitted to.

    \b
    Example:
      hil identify zigzag20.csv --validate zigzag10.csv --out my-ship
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # threads slow the fit's small matrices down
    from hil.report.terminal import console
    from hil.studies.identify.page import print_findings
    from hil.studies.identify.study import identify

    result = identify(*logs, **given)
    if as_json:
        click.echo(result.as_json(), nl=False)
    else:
        print_findings(console(), result)
