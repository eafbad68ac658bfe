"""The config reference and the JSON Schema, both made from the settings classes."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import msgspec
from msgspec import inspect as shapes

from hil.base.settings import Settings
from hil.base.toml import inline
from hil.config.decode import dotted, shape_of
from hil.config.layers import CHOSEN
from hil.config.model import Config


@cache
def descriptions(settings: type) -> dict[str, str]:
    """The string under each field, also from the base classes."""
    found = {}
    for each in reversed(settings.__mro__):
        if issubclass(each, Settings):
            definition = ast.parse(textwrap.dedent(inspect.getsource(each))).body[0]
            assert isinstance(definition, ast.ClassDef)
            for pair in pairwise(definition.body):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found[name] = " ".join(text.split())
    return found


def _structs_in(shape: shapes.Type) -> Iterator[shapes.StructType]:
    if isinstance(shape, shapes.StructType):
        yield shape
    held = (getattr(shape, name, None) for name in ("type", "item_type", "value_type"))
    for inner in (*filter(None, held), *getattr(shape, "types", ())):
        yield from _structs_in(inner)


def _choices(table: str) -> dict[str, type]:
    registry = CHOSEN[table][1]
    return {name: registry.get(name) or Settings for name in registry.built_in}


def _fields(settings: type) -> tuple[shapes.Field, ...]:
    fields = next(_structs_in(shape_of(settings))).fields
    return tuple(f for f in fields if f.name not in getattr(settings, "filled_by_loader", ()))


def json_schema() -> dict[str, Any]:
    """For one layer: nothing is required, since another layer may give it."""
    choices = {table: _choices(table) for table in CHOSEN}
    roots = [Config, *(settings for each in choices.values() for settings in each.values())]
    _, definitions = msgspec.json.schema_components(roots)
    pending = list(roots)
    for settings in pending:
        definition = definitions[settings.__name__]
        definition.pop("required", None)
        for name in getattr(settings, "filled_by_loader", ()):
            del definition["properties"][name]
        for field in _fields(settings):
            if text := descriptions(settings).get(field.name):
                definition["properties"][field.encode_name]["description"] = text
            pending += [s.cls for s in _structs_in(field.type) if s.cls not in pending]
    schema = definitions.pop(Config.__name__)
    for table, (selector, _) in CHOSEN.items():
        for name, settings in choices[table].items():
            definitions[settings.__name__]["properties"][selector] |= {"const": name}
        options = [{"$ref": f"#/$defs/{each.__name__}"} for each in choices[table].values()]
        schema["properties"][table] = {"anyOf": options}
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **schema, "title": "hil-bench config", "$defs": definitions}


def markdown() -> str:
    """Every table, with its keys, defaults and meanings."""
    return "\n".join(_sections(Config, "", "Top level", {}))


def _sections(
    settings: type,
    key: str,
    heading: str,
    seen: dict[type, str],
    skip: frozenset[str] = frozenset(),
) -> Iterator[str]:
    if settings in seen:
        if seen[settings] != heading:
            yield f"## {heading}\n\nThe same keys as {seen[settings]}.\n"
        return
    seen[settings] = heading
    fields = [field for field in _fields(settings) if field.name not in skip]
    described = descriptions(settings)
    rows = [_row(field, described[field.name]) for field in fields if field.name in described]
    table = ["| key | default | meaning |", "| --- | --- | --- |", *rows, ""] if rows else []
    summary = " ".join((settings.__doc__ or "").split("\n\n")[0].split())
    yield "\n".join([f"## {heading}", "", summary, "", *table])
    for field in fields:
        inner_key = dotted(key, field.name)
        for inner in dict.fromkeys(struct.cls for struct in _structs_in(field.type)):
            yield from _sections(inner, inner_key, _heading(inner_key, field.type), seen)
            if inner_key in CHOSEN:
                yield from _choice_sections(inner_key, inner, seen)


def _choice_sections(table: str, base: type, seen: dict[type, str]) -> Iterator[str]:
    """Keys that several models or protocols share stand once, with the first of them."""
    selector, _ = CHOSEN[table]
    shown = dict.fromkeys(descriptions(base).items(), "")
    for name, settings in _choices(table).items():
        entries = descriptions(settings).items()
        earlier = {key: shown[key, text] for key, text in entries if (key, text) in shown}
        sections = _sections(
            settings, table, f'`[{table}]` with `{selector} = "{name}"`', seen, frozenset(earlier)
        )
        yield next(sections)
        for owner in dict.fromkeys(filter(None, earlier.values())):
            keys = ", ".join(f"`{key}`" for key, first in earlier.items() if first == owner)
            yield f"As for `{owner}`: {keys}.\n"
        yield from sections
        shown = dict.fromkeys(entries, name) | shown


def _heading(key: str, shape: shapes.Type) -> str:
    if isinstance(shape, shapes.ListType):
        return f"`[[{key}]]`"
    return f"`[{key}]` entries" if isinstance(shape, shapes.DictType) else f"`[{key}]`"


def _row(field: shapes.Field, meaning: str) -> str:
    default = "required" if field.required else ""
    if field.default not in (msgspec.NODEFAULT, None, ""):
        default = f"`{inline(msgspec.to_builtins(field.default))}`"
    words = [
        f"`{word}`"
        for shape in getattr(field.type, "types", [field.type])
        if isinstance(shape, shapes.LiteralType)
        for word in shape.values
    ]
    if not all(word in meaning for word in words):
        meaning += f" One of {', '.join(words)}."
    return f"| `{field.encode_name}` | {default} | {meaning.replace('|', '&#124;')} |"
