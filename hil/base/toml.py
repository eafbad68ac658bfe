"""Print a config as TOML that loads again, with where each value came from."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from hil.base.text import printable


def to_toml(layer: Mapping[str, Any], origins: Mapping[str, str] | None = None) -> str:
    """With `origins`, each line says which layer set it."""

    def line(text: str, key: str) -> str:
        if origins is None:
            return text
        return f"{text:<40} # {printable(origins.get(key, 'default'))}"

    tables = {name: value for name, value in layer.items() if isinstance(value, Mapping)}
    events = layer.get("event")
    plain = {k: v for k, v in layer.items() if k not in tables and not (k == "event" and v)}
    lines = [line(f"{key} = {inline(value)}", key) for key, value in plain.items()]
    for name, table in tables.items():
        if table:
            lines += ["", f"[{name}]"]
            lines += [line(text, f"{name}.{key}") for key, text in _assignments(table)]
    for index, event in enumerate(events or ()):
        lines += ["", line("[[event]]", f"event[{index}]")]
        lines += [text for _, text in _assignments(event)]
    return "\n".join(lines).lstrip("\n") + "\n"


def inline(value: Any) -> str:
    """One value, on one line."""
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{_key(key)} = {inline(each)}" for key, each in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inline, value))}]"
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)


def _assignments(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        key = prefix + _key(name)
        if isinstance(value, Mapping) and value:
            yield from _assignments(value, f"{key}.")
        else:
            yield key, f"{key} = {inline(value)}"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else inline(name)
