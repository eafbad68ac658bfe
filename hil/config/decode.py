"""Check a table against the settings classes: ignore letter case, and reword msgspec's errors."""

import copy
import math
import re
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from hil.base.errors import SettingError, suggest

LARGEST_NUMBER = 1e15

T = TypeVar("T")

_KINDS = {
    "float": "a number",
    "int": "a whole number",
    "str": "text",
    "bool": "true or false",
    "object": "a table",
    "array": "a list",
}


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
    fields, usual = None, str
    if isinstance(shape, inspect.StructType):
        fields = {field.encode_name: field.type for field in shape.fields}
        usual = getattr(shape.cls, "usual_spelling", str)
    respelled = {}
    for given, value in table.items():
        name, inner = str(given), getattr(shape, "value_type", inspect.AnyType())
        if fields is not None:
            name = spelled(usual(name), fields) or _refuse_unknown(name, fields, key)
            inner = fields[name]
        if name in respelled:
            raise SettingError(dotted(key, name), "is given twice, in two spellings. Keep one.")
        if value is not None:
            respelled[name] = respell(value, inner, dotted(key, name))
    return respelled


def _refuse_unknown(name: str, fields: Mapping[str, inspect.Type], key: str) -> str:
    tables = [
        f"[{dotted(key, table)}]"
        for table, shape in fields.items()
        if spelled(name, [field.name for field in getattr(shape, "fields", ())])
    ]
    advice = f"It belongs under {' or '.join(tables)}." if tables else suggest(name, fields)
    raise SettingError(dotted(key, name), f"is not a known key. {advice}")


def dotted(key: str, name: str) -> str:
    return f"{key}.{name}" if key else name


def convert(value: object, settings: type[T], key: str) -> T:
    try:
        return msgspec.convert(value, settings)
    except msgspec.ValidationError as error:
        message, _, path = str(error).partition(" - at `$")
        if "[...]" in path:
            path = _with_entry_name(value, settings, path, str(error))
        key = (key + path.rstrip("`")).lstrip(".")
        if missing := re.fullmatch("Object missing required field `(.*)`", message):
            raise SettingError(f"{key}.{missing[1]}", "is missing. Add it.") from None
        raise SettingError(key, _reworded(message)) from None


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


def _reworded(message: str) -> str:
    def kinds(match: re.Match[str]) -> str:
        names = [name for name in match[1].split(" | ") if name != "null"]
        if "float" in names and "int" in names:
            names.remove("int")
        return " or ".join(_KINDS.get(name, name) for name in names)

    sentence = re.sub("`([^`]*)`", kinds, message).replace("Expected", "must be")
    sentence = sentence.replace("Invalid enum value", "cannot be").replace(", got ", ", not ")
    if sentence.endswith("whole number, not a number"):
        return "must be a whole number. Write it with no decimal point."
    if sentence.endswith("number, not text"):
        return f"{sentence}. Write it with no quotes, no unit and no comma."
    if sentence.startswith("must be text"):
        return f"{sentence}. Put it in quotes."
    return f"{sentence}. Change it, or remove it for the default."
