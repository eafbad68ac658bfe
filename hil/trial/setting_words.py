"""The settings of any table that differ from its defaults, in words."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import msgspec

from hil.base.toml import inline

MAX_LIST_CHARACTERS = 300

UNITS = {  # by the ending of a key's name
    "deg": "°",
    "deg_s": "°/s",
    "hz": " Hz",
    "kg": " kg",
    "kn": " kn",
    "m": " m",
    "m2": " m²",
    "m3": " m³",
    "m_s": " m/s",
    "n": " N",
    "n_s": " N/s",
    "nm": " N·m",
    "nm_s": " N·m/s",
    "pct": " %",
    "s": " s",
}
_WORDS_AND_UNIT = re.compile(rf"([a-z]{{3,}}(?:_[a-z]{{2,}})*?)(?:_({'|'.join(UNITS)}))?")


def differences(table: msgspec.Struct, key: str, but: Collection[str] = ()) -> Iterator[str]:
    """`key` is the table's own, and `but` has dotted keys to leave out."""
    for field in msgspec.structs.fields(table):
        default = field.default
        if field.default_factory is not msgspec.NODEFAULT:
            default = field.default_factory()
        yield from _difference(key, field.encode_name, getattr(table, field.name), default, but)


def _difference(
    parent: str, name: str, value: Any, default: Any, but: Collection[str]
) -> Iterator[str]:
    key = f"{parent}.{name}"
    if key in but or value == default:
        return
    if isinstance(value, msgspec.Struct):
        inner = list(differences(value, key, but))
    elif isinstance(value, Mapping) and value:
        usual = default if isinstance(default, Mapping) else {}
        inner = [w for k, v in value.items() for w in _difference(key, k, v, usual.get(k), but)]
    else:
        yield _in_words(name, value)
        return
    if inner:
        yield f"{name.replace('_', ' ')} ({', '.join(inner)})"


def _in_words(name: str, value: Any) -> str:
    """`delay_s` becomes "delay 0.5 s". A symbol such as `Y_v` stays as it is."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        if match := _WORDS_AND_UNIT.fullmatch(name):
            return f"{match[1].replace('_', ' ')} {value:.6g}{UNITS.get(match[2], '')}"
        return f"{name} {value:.6g}"
    text = inline(msgspec.to_builtins(value))
    if isinstance(value, list) and len(text) > MAX_LIST_CHARACTERS:
        text = f"{text[:MAX_LIST_CHARACTERS]} … ({len(value)} in all)"
    return f"{name} = {text}"
