"""Turn a merged table into settings, and msgspec's complaints into plain sentences."""

import copy
import re
from typing import Any, TypeVar

import msgspec

from hil.base.errors import SettingError
from hil.config.layers import CHOSEN, Stack
from hil.config.model import Config
from hil.verdict.limits import Limit

T = TypeVar("T")

_KINDS = {
    "float": "a number",
    "int": "a whole number",
    "str": "text",
    "bool": "true or false",
    "object": "a table",
    "array": "a list",
}


def decode(stack: Stack) -> Config:
    table = dict(stack.table)
    parts = {name: convert(table.pop(name), stack.settings_class(name), name) for name in CHOSEN}
    criteria = convert(table.pop("criteria", {}), dict, "criteria")
    limit: Any = Limit | list[Limit] | bool
    for name, given in criteria.items():
        if isinstance(given, int | float) and given is not False:
            example = f"{name} = {{ max = {5 if given is True else given} }}"
            raise SettingError(f"criteria.{name}", f"needs its bound, as in `{example}`.")
        criteria[name] = convert(given, limit, f"criteria.{name}")
    return msgspec.structs.replace(convert(table, Config, ""), criteria=criteria, **parts)


def convert(value: object, settings: type[T], key: str) -> T:
    try:
        return msgspec.convert(value, settings)
    except msgspec.ValidationError as error:
        complaint, _, path = str(error).partition(" - at `$")
        if "[...]" in path:
            path = _with_entry_name(value, settings, path, str(error))
        key = (key + path.rstrip("`")).lstrip(".")
        if missing := re.fullmatch("Object missing required field `(.*)`", complaint):
            raise SettingError(f"{key}.{missing[1]}", "is missing. Add it.") from None
        raise SettingError(key, _plain(complaint)) from None


def _with_entry_name(value: object, settings: type, path: str, message: str) -> str:
    """msgspec does not say which entry of a table is wrong, so try them one at a time."""
    trial = copy.deepcopy(value)
    table: Any = trial
    for name, index in re.findall(r"\.(\w+)|\[(\d+)]", path.partition("[...]")[0]):
        table = table[name or int(index)]
    for name, entry in list(table.items()):
        table.clear()
        table[name] = entry
        try:
            msgspec.convert(trial, settings)
        except msgspec.ValidationError as error:
            if str(error) == message:
                return path.replace("[...]", f".{name}", 1)
    return path


def _plain(complaint: str) -> str:
    def kinds(match: re.Match[str]) -> str:
        names = [name for name in match[1].split(" | ") if name != "null"]
        if "float" in names and "int" in names:
            names.remove("int")
        return " or ".join(_KINDS.get(name, name) for name in names)

    sentence = re.sub("`([^`]*)`", kinds, complaint).replace("Expected", "must be")
    sentence = sentence.replace("Invalid enum value", "cannot be").replace(", got ", ", not ")
    if sentence.endswith("whole number, not a number"):
        return "must be a whole number. Write it with no decimal point."
    if sentence.endswith("number, not text"):
        return f"{sentence}. Write it with no quotes, no unit and no comma."
    if sentence.startswith("must be text"):
        return f"{sentence}. Put it in quotes."
    return f"{sentence}. Change it, or remove it for the default."
