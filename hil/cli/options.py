"""Arguments and options that several commands share."""

import math
from collections.abc import Callable
from pathlib import Path

import click
from click.decorators import FC

from hil.base.errors import UsageError
from hil.config.sources import Layer

PATH = click.Path(path_type=Path)

folder = click.argument("folder", metavar="DIR", type=PATH)
configs = click.argument("configs", nargs=-1, metavar="[CONFIG]...")
port = click.option(
    "--port", metavar="PORT", help="A serial device, usb:SERIAL, tcp://HOST:PORT or loopback."
)
sets = click.option(
    "--set", "sets", multiple=True, metavar="KEY=VALUE", help="Change one setting. May be repeated."
)
out = click.option(
    "--out",
    type=PATH,
    metavar="DIR",
    help="A new or empty folder for the results, in place of a dated one under trials/.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON, alone.")
labels = click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="NAME=TEXT",
    help="A mark of your own, such as firmware=1.4. May be repeated.",
)


def finite(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    """An option's callback. NaN would pass any range."""
    if value is not None and not math.isfinite(value):
        raise click.BadParameter(f"{value} is not a number that can be used. Give a finite one.")
    return value


def number(name: str, text: str, within: click.FloatRange | None = None) -> Callable[[FC], FC]:
    return click.option(name, type=within or float, callback=finite, metavar="N", help=text)


def label_layer(given: tuple[str, ...]) -> Layer:
    """A label with no `=` is a name with no text."""
    pairs = {name.strip(): text for name, _, text in (each.partition("=") for each in given)}
    if "" in pairs:
        raise UsageError("--label needs a name, as in --label firmware=1.4.")
    return Layer("--label", {"labels": pairs} if pairs else {})
