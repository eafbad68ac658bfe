"""Arguments and options that several commands share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.decorators import FC

PATH = click.Path(path_type=Path)


def repeated(name: str, into: str, metavar: str, text: str, **more: Any) -> Callable[[FC], FC]:
    return click.option(name, into, multiple=True, metavar=metavar, help=text, **more)


folder = click.argument("folder", metavar="DIR", type=PATH)
configs = click.argument("configs", nargs=-1, metavar="[CONFIG]...")
port = click.option(
    "--port", metavar="PORT", help="A serial device, usb:SERIAL, tcp://HOST:PORT or loopback."
)
sets = repeated("--set", "sets", "KEY=VALUE", "Change one setting. May be repeated.")
out = click.option(
    "--out",
    type=PATH,
    metavar="DIR",
    help="A new or empty folder for the results, in place of a dated one under trials/.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print only the result, as JSON.")
junit = click.option(
    "--junit", type=PATH, metavar="FILE", help="Also write the results as JUnit XML."
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Send the work to a Dask cluster.")
labels = repeated(
    "--label", "labels", "NAME=TEXT", "Your own label, such as firmware=1.4. May be repeated."
)


def finite(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    """An option's callback. NaN would pass any range."""
    if value is not None and not math.isfinite(value):
        raise click.BadParameter(f"{value} cannot be used. Give a finite number.")
    return value


def number(name: str, text: str, within: click.FloatRange | None = None) -> Callable[[FC], FC]:
    return click.option(name, type=within or float, callback=finite, metavar="N", help=text)


def count(
    name: str, text: str, lowest: int, highest: int | None = None, **more: Any
) -> Callable[[FC], FC]:
    more.setdefault("metavar", "N")
    return click.option(name, type=click.IntRange(lowest, highest), help=text, **more)


def trial(command: FC) -> FC:
    """The options of every command that runs trials and stores them."""
    return port(sets(out(labels(as_json(command)))))
