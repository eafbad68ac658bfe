"""Arguments from a caller, checked alike for the command line and for Python."""

import math
import numbers
from collections.abc import Collection, Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from hil.base.errors import UsageError, suggest

if TYPE_CHECKING:
    from hil.config.sources import Layer

PathName = str | PathLike[str]
Item = TypeVar("Item")


def as_path(name: PathName | None) -> Path | None:
    if not isinstance(name, str | PathLike | None):
        raise UsageError(f"{name!r} is not a path. Give a string or a Path.")
    return None if name is None else Path(name)


def several(given: Iterable[Item]) -> tuple[Item, ...]:
    """One string, path or table counts as a list of one."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str | dict)
    return tuple(given) if is_list else (given,)  # type: ignore[return-value]


def check_choice(name: str, given: str, choices: Collection[str]) -> None:
    if not isinstance(given, str) or given not in choices:
        raise UsageError(f"{given!r} is not a {name}. {suggest(str(given), choices)}")


def check_count(name: str, given: int | None, least: int, most: float = math.inf) -> None:
    if given is not None and not (isinstance(given, numbers.Integral) and least <= given <= most):
        span = f"from {least} to {most}" if most < math.inf else f"of {least} or more"
        raise UsageError(f"{name} is {given!r}. Give a whole number {span}.")


def check_number(name: str, given: float | None, most: float | None = None) -> None:
    """With a `most`, it must also be above 0."""
    if given is None:
        return
    if not (isinstance(given, numbers.Real) and math.isfinite(given)):
        raise UsageError(f"{name} is {given!r}. Give a finite number.")
    if most and not 0 < float(given) <= most:
        raise UsageError(f"{name} is {given!r}. Give a number above 0, and at most {most:g}.")


def label_layer(given: Iterable[str]) -> "Layer":
    """A label with no `=` is a name with no text."""
    from hil.config.sources import Layer  # a sweep starts its workers before it loads this

    if isinstance(given, dict):
        return Layer("--label", {"labels": given})
    parts = (str(each).partition("=") for each in several(given))
    pairs = {name.strip(): text for name, _, text in parts}
    if "" in pairs:
        raise UsageError("--label needs a name, as in --label firmware=1.4.")
    return Layer("--label", {"labels": pairs} if pairs else {})
