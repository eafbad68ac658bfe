"""Hold one layer's keys and words to the settings classes, forgiving letter case."""

import math
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from msgspec import inspect

from hil.base.errors import SettingError, suggest

LARGEST_NUMBER = 1e15


@cache
def shape_of(settings: type) -> inspect.Type:
    return inspect.type_info(settings)


def spelled(word: str, valid: Collection[str]) -> str | None:
    if word in valid:
        return word
    return next((each for each in valid if each.lower() == word.lower()), None)


def respell(value: Any, shape: inspect.Type, key: str) -> Any:
    """The value in the classes' own spelling. Wrong types are left for the decoder to name."""
    shape = _alternative_for(value, shape)
    if isinstance(value, Mapping):
        return _respell_table(value, shape, key)
    if isinstance(value, list | tuple):
        item = getattr(shape, "item_type", inspect.AnyType())
        return [respell(each, item, f"{key}[{index}]") for index, each in enumerate(value)]
    if isinstance(value, str) and isinstance(shape, inspect.LiteralType):
        words = [str(word) for word in shape.values]
        if word := spelled(value, words):
            return word
        raise SettingError(key, f"cannot be {value!r}. {suggest(value, words)}")
    if isinstance(value, str) and isinstance(shape, inspect.BoolType):
        return {"true": True, "false": False}.get(value.lower(), value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    if isinstance(shape, inspect.StrType) and isinstance(value, int):
        return str(value)  # a serial number, say
    if isinstance(value, int) and isinstance(shape, inspect.IntType):
        return value
    if not abs(value) <= LARGEST_NUMBER:
        problem = "is too large" if value == value and abs(value) != math.inf else f"is {value}"
        raise SettingError(key, f"{problem}. Give a finite number within ±{LARGEST_NUMBER:g}.")
    return float(value) if isinstance(value, float) else value  # numpy's floats are subclasses


def _alternative_for(value: Any, shape: inspect.Type) -> inspect.Type:
    if isinstance(shape, inspect.Metadata):
        shape = shape.type
    if not isinstance(shape, inspect.UnionType):
        return shape
    fits: tuple[type, ...] = (inspect.FloatType, inspect.IntType)
    if isinstance(value, Mapping):
        fits = (inspect.StructType, inspect.DictType)
    elif isinstance(value, list | tuple):
        fits = (inspect.ListType, inspect.TupleType, inspect.VarTupleType)
    elif isinstance(value, str):
        fits = (inspect.LiteralType, inspect.BoolType)
    return next((each for each in shape.types if isinstance(each, fits)), shape)


def _respell_table(table: Mapping[Any, Any], shape: inspect.Type, key: str) -> dict[str, Any]:
    fields = None
    if isinstance(shape, inspect.StructType):
        fields = {field.encode_name: field.type for field in shape.fields}
    respelled = {}
    for given, value in table.items():
        name, inner = str(given), getattr(shape, "value_type", inspect.AnyType())
        if fields is not None:
            name = spelled(name, fields) or _refuse_unknown(name, fields, key)
            inner = fields[name]
        if name in respelled:
            raise SettingError(dotted(key, name), "is given twice, in two spellings. Keep one.")
        if value is not None:
            respelled[name] = respell(value, inner, dotted(key, name))
    return respelled


def _refuse_unknown(name: str, fields: Mapping[str, inspect.Type], key: str) -> str:
    homes = [
        f"[{dotted(key, table)}]"
        for table, shape in fields.items()
        if spelled(name, [field.name for field in getattr(shape, "fields", ())])
    ]
    advice = f"It belongs under {' or '.join(homes)}." if homes else suggest(name, fields)
    raise SettingError(dotted(key, name), f"is not a known key. {advice}")


def dotted(key: str, name: str) -> str:
    return f"{key}.{name}" if key else name
