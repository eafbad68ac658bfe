"""Dotted keys such as `event.0.turn_deg`: find them in a config, and give them other values."""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from hil.base.errors import SettingError
from hil.base.nesting import MAX_DEPTH, TOO_DEEP
from hil.config.decode import spelled

T = TypeVar("T")


def with_values(whole: T, values: Mapping[str, Any]) -> T:
    """A copy of a table or of settings. Nothing is checked, so settings may be given arrays."""
    for key, value in values.items():
        if key.count(".") >= MAX_DEPTH:
            raise SettingError(key[:40], f"{TOO_DEEP}. Name a setting.", "--vary")
        whole = _with_value(whole, key.split("."), value, key)
    return whole


def look_up(layer: Mapping[str, Any], key: str) -> tuple[str, Any]:
    """The key as the config spells it, and its value, which is None if it has none."""
    names = []
    value: Any = layer
    for name in key.split("."):
        if isinstance(value, list):
            names.append(str(int(name)))
            value = value[int(name)]
        elif isinstance(value, dict):
            names.append(spelled(name, value) or name)
            value = value.get(names[-1])
    return ".".join(names), value


def _with_value(whole: Any, path: list[str], value: Any, key: str) -> Any:
    if not path:
        return value
    name, *rest = path
    if isinstance(whole, msgspec.Struct):
        inner = _with_value(getattr(whole, name), rest, value, key)
        return msgspec.structs.replace(whole, **{name: inner})
    if isinstance(whole, list | tuple):
        if not (name.isdecimal() and int(name) < len(whole)):
            places = f"Use 0 to {len(whole) - 1}" if whole else "The list is empty"
            raise SettingError(key, f"{name} is not an index of that list. {places}.", "--vary")
        items = list(whole)
        items[int(name)] = _with_value(items[int(name)], rest, value, key)
        return items
    table = whole if isinstance(whole, dict) else {}
    name = spelled(name, table) or name
    return table | {name: _with_value(table.get(name), rest, value, key)}
