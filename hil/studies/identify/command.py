import os
from pathlib import Path
from typing import Any

import click

from hil.cli import options


def _pairs(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [each.partition("=") for each in given]
    if not all(value.strip() for _, _, value in pairs):
        raise click.BadParameter(f"give it as {option.metavar}.")
    return {role.strip().lower().replace("-", "_"): value.strip() for role, _, value in pairs}


def _up_to(most: float) -> click.FloatRange:
    return click.FloatRange(0, most, min_open=True)


@click.command()
@click.argument("logs", nargs=-1, required=True, type=options.PATH, metavar="LOG...")
@click.option(
    "--model",
    type=click.Choice(["nomoto1", "nomoto2", "norrbin"], case_sensitive=False),
    default="nomoto1",
    show_default=True,
)
@click.option(
    "--method",
    type=click.Choice(
        ["likelihood", "response", "differences", "recursive", "step"], case_sensitive=False
    ),
    default="likelihood",
    show_default=True,
)
@click.option(
    "--validate",
    multiple=True,
    type=options.PATH,
    metavar="LOG",
    help="Another run to predict. May be repeated.",
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    callback=_pairs,
    metavar="ROLE=NAME_OR_NUMBER",
    help="The column, from 1, for time, heading, rudder, yaw_rate or speed; none leaves it out.",
)
@click.option(
    "--unit",
    "units",
    multiple=True,
    callback=_pairs,
    metavar="ROLE=UNIT",
    help="A column's unit, such as rudder=deg, yaw_rate=deg/min or time=ms.",
)
@click.option("--invert-rudder", is_flag=True, help="The logs count port rudder as positive.")
@options.number("--from-s", "Start of the window, on each log's clock.")
@options.number("--to-s", "End of the window.")
@options.number("--rate-hz", "Rows or headings a second, for logs with no times.", _up_to(100_000))
@options.number(
    "--speed-kn", "The ship's speed for the config, in place of the logs' own.", _up_to(200)
)
@options.number("--horizon-s", "How far ahead to predict; about 2·T if not given.", _up_to(100_000))
@options.out
@options.as_json
def command(
    logs: tuple[Path, ...],
    model: str,
    method: str,
    validate: tuple[Path, ...],
    speed_kn: float | None,
    horizon_s: float | None,
    out: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Fit a ship to logs of its steering, and write ship.toml and a page of the fit.

    A LOG is a table, a file of NMEA sentences or a trial's folder. Several logs share the ship,
    and each has its own rudder offset.

    \b
    Example:
      hil identify zigzag20.csv --validate zigzag10.csv --out my-ship
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # threads slow the fit's small matrices down
    from hil.report.terminal import console, print_facts
    from hil.studies.identify import identify
    from hil.studies.identify.logs.column import Choices
    from hil.studies.identify.page import print_findings

    result = identify(
        *logs,
        validate=validate,
        model=model,
        method=method,
        choices=Choices(**choices),
        speed_kn=speed_kn,
        horizon_s=horizon_s,
        out=out,
    )
    if as_json:
        click.echo(result.json(), nl=False)
    else:
        print_findings(console(), result.findings, result.assumed)
        print_facts(console(), result.files)
