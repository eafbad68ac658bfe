"""Merge layers into one config, and remember where each value came from."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from hil.base.errors import SettingError, suggest
from hil.base.registry import Registry
from hil.config.decode import convert, dotted, respell, shape_of, spelled
from hil.config.model import Config
from hil.config.ship_presets import default_ship, with_linear_presets
from hil.config.sources import (
    DEFAULT_PRESET,
    Cleared,
    Layer,
    Source,
    Table,
    command_line_layer,
    read_layer,
)
from hil.link.protocols import PROTOCOLS
from hil.plant.ships import SHIPS
from hil.plant.ships.interface import ShipSettings, ValidRange
from hil.plant.thrusters import numbered
from hil.verdict.limits import Limit

# Tables whose keys depend on one of their own values.
CHOSEN: dict[str, tuple[str, Registry[Any]]] = {
    "ship": ("model", SHIPS),
    "link": ("protocol", PROTOCOLS),
}
ROUTE_FORMS = ("file", "waypoints", "waypoints_m")

# What a layer says of its own ship's figures, and so not of those that a later layer gives.
_SHIP_SPECIFIC_KEYS = ("design_speed_kn", *(f"valid_{name}" for name in ValidRange._fields))


class Stack:
    def __init__(self) -> None:
        self.table: Table = {"ship": {"model": "nomoto1"}, "link": {"protocol": "nmea"}}
        self.origins: dict[str, str] = {}
        self.replaced_routes: set[str] = set()  # the layers whose waypoints a later one replaced
        self._names: list[str] = []
        self._event_numbers: list[int] = []  # each one's place in its own file

    def settings_class(self, name: str) -> Any:
        selector, registry = CHOSEN[name]
        return registry.get(self.table[name][selector])

    def push(self, layer: Layer) -> None:
        if layer.table:
            self._names.append(layer.name)
        try:
            for given, value in layer.table.items():
                if chosen := spelled(str(given), CHOSEN):
                    self._push_chosen(chosen, value, layer.name)
                else:
                    self._push_plain({given: value}, isinstance(value, Cleared), layer)
        except SettingError as error:
            key = re.sub(r"^event\[(\d+)]", lambda m: f"event #{int(m[1]) + 1}", error.key)
            raise SettingError(key, error.problem, layer.name) from None

    def with_origin(self, error: SettingError) -> SettingError:
        """The same error, naming the file that its key came from."""
        key = error.key
        related = [
            origin
            for path, origin in self.origins.items()
            if _within(key, path) or _within(path, key)
        ]
        file = ", ".join(dict.fromkeys(related or self._names))
        if match := re.match(r"event\[(\d+)]", key):
            numbered = self._event_numbers and f"event #{self._event_numbers[int(match[1])]}"
            key = (numbered or "the default event") + key[match.end() :]
        return type(error)(key, error.problem, file)

    def _push_plain(self, table: Table, replace_events: bool, layer: Layer) -> None:
        table, origin = respell(table, shape_of(Config), ""), layer.name
        if isinstance(table.get("route"), dict):
            self._replace_route(table["route"], layer.folder)
        if isinstance(criteria := table.get("criteria"), dict):
            table["criteria"] = {name.lower(): limit for name, limit in criteria.items()}
        if "event" in table:
            self._push_events(table.pop("event"), replace_events, origin)
        loop, earlier = table.get("loop"), self.table.get("loop")
        if isinstance(loop, dict) and "duration_s" in loop and isinstance(earlier, dict):
            # A duration that is given is the whole of it, also over a stored trial that ran on.
            earlier.pop("max_duration_s", None)
            self._forget("loop.max_duration_s")
        self._merge(self.table, table, "", origin)

    def _replace_route(self, route: Table, folder: Path) -> None:
        """Waypoints in any form replace those of earlier layers."""
        if len(forms := [form for form in ROUTE_FORMS if form in route]) > 1:
            raise SettingError("route", f"has both {forms[0]} and {forms[1]}. Keep one.")
        if isinstance(route.get("file"), str):
            route["file"] = str(folder / os.path.expanduser(route["file"]))
        if forms and isinstance(earlier := self.table.get("route"), dict):
            keeps_start = forms == ["waypoints_m"]
            replaced = (*ROUTE_FORMS, "source", *(() if keeps_start else ("start_m",)))
            had = {self.origins.get(f"route.{form}", "") for form in ROUTE_FORMS if form in earlier}
            self.replaced_routes |= had
            for key in (*replaced, *(["name", "scale_to_ship"] if had else [])):
                earlier.pop(key, None)
                self._forget(f"route.{key}")

    def read_route_file(self) -> None:
        """Put its waypoints in its place, so that nothing later needs the file."""
        route = self.table.get("route")
        if not (isinstance(route, dict) and "file" in route):
            return
        from hil.config.route_file import read_route

        try:
            path = Path(convert(route["file"], str, "route.file"))
            name = str(route.pop("name")) if "name" in route else None
            route["waypoints"] = read_route(path, name)
        except SettingError as error:
            raise self.with_origin(error) from None
        del route["file"]
        route.setdefault("source", path.name)
        for key in ("route.waypoints", "route.source"):
            self.origins.setdefault(key, self.origins["route.file"])

    def _push_events(self, events: Any, replace: bool, origin: str) -> None:
        if not isinstance(events, list):
            raise SettingError(
                "event", "must be a list. Start each event with [[event]], in two brackets."
            )
        if replace or not events:
            self.table["event"], self._event_numbers = [], []
            self._forget("event")
        for number, event in enumerate(events, 1):
            self.origins[f"event[{len(self._event_numbers)}]"] = origin
            self.table.setdefault("event", []).append(event)
            self._event_numbers.append(number)

    def _push_chosen(self, name: str, table: Any, origin: str) -> None:
        selector, registry = CHOSEN[name]
        if not isinstance(table, Mapping):
            raise SettingError(name, f"must be a table, such as [{name}] with `{selector} = …`.")
        table = dict(table)
        if given := spelled(selector, table):
            word = str(table.pop(given))
            choice = word if word in registry.built_in else spelled(word, registry.names())
            if not choice:
                advice = suggest(word, registry.names())
                raise SettingError(f"{name}.{selector}", f"cannot be {word!r}. {advice}")
            self._choose(name, choice)
            table[selector] = choice
        settings = self.settings_class(name)
        try:
            table = respell(table, shape_of(settings), name)
        except SettingError as error:
            raise self._with_other_choices(name, error) from None
        if name == "link" and isinstance(table.get("command"), str):  # a program's path alone
            table["command"] = [os.path.expanduser(table["command"])]
        symbols = getattr(settings, "symbols", None)
        if name == "ship" and (given or (symbols and table.keys() >= {"speed_kn", *symbols})):
            self._drop(name, _SHIP_SPECIFIC_KEYS)
        self._merge(self.table[name], table, name, origin)

    def _choose(self, name: str, choice: str) -> None:
        selector, _ = CHOSEN[name]
        table = self.table[name]
        if table[selector] == choice:
            return
        table[selector] = choice
        kept = set(self.settings_class(name).__struct_fields__)
        if name == "ship":  # two models' K are not the same K
            kept = set(ShipSettings.__struct_fields__) - {"method", "model_scale", "source"}
        self._drop(name, table.keys() - kept)

    def _drop(self, name: str, keys: Iterable[str]) -> None:
        for key in keys:
            self.table[name].pop(key, None)
            self._forget(f"{name}.{key}")

    def _with_other_choices(self, name: str, error: SettingError) -> SettingError:
        """Add which model or protocol has a key that the chosen one lacks."""
        selector, registry = CHOSEN[name]
        key = error.key.removeprefix(f"{name}.")
        if spelled(key, self.settings_class(name).__struct_fields__):
            return error
        owners = [
            choice
            for choice in registry.built_in
            if key in getattr(registry.get(choice), "__struct_fields__", ())
        ]
        if not owners:
            return error
        hint = f"It needs {name}.{selector} = {' or '.join(owners)}, in this layer or before."
        return SettingError(error.key, f"is not a key of {self.table[name][selector]}. {hint}")

    def _merge(self, into: Table, table: Table, key: str, origin: str) -> None:
        for name, value in table.items():
            path = dotted(key, name)
            if isinstance(value, dict):
                if not isinstance(into.get(name), dict):
                    into[name] = {}
                    self._forget(path)
                self._merge(into[name], value, path, origin)
            else:
                if isinstance(into.get(name), dict):
                    self._forget(path)
                into[name], self.origins[path] = value, origin

    def _forget(self, key: str) -> None:
        self.origins = {path: name for path, name in self.origins.items() if not _within(path, key)}


def stack_layers(*sources: Source, port: str | None = None, sets: Iterable[str] = ()) -> Stack:
    """The layers merged and the route's file read, with nothing checked or filled in."""
    stack = Stack()
    layers = [*map(read_layer, sources or (DEFAULT_PRESET,)), command_line_layer(sets)]
    for layer in with_linear_presets([*default_ship(layers), *layers]):
        stack.push(layer)
    if port is not None:
        stack.push(Layer("--port", {"link": {"port": str(port)}}))
    stack.read_route_file()
    return stack


def decode(stack: Stack) -> Config:
    table = dict(stack.table)
    parts = {name: convert(table.pop(name), stack.settings_class(name), name) for name in CHOSEN}
    criteria = convert(table.pop("criteria", {}), dict, "criteria")
    limit: Any = Limit | list[Limit] | bool
    for name, given in criteria.items():
        if isinstance(given, int | float) and given is not False:
            example = f"{name} = {{ max = {5 if given is True else given} }}"
            raise SettingError(f"criteria.{name}", f"needs max or min, as in `{example}`.")
        criteria[name] = convert(given, limit, f"criteria.{name}")
    config = msgspec.structs.replace(convert(table, Config, ""), criteria=criteria, **parts)
    if "thruster" in stack.table["ship"]:
        raise SettingError(
            "ship.thruster", "does not belong in [ship]. Start each with [[thruster]]."
        )
    if config.thruster:
        config.thruster = numbered(config.thruster)
        config.ship = config.ship.with_actuators(config.ship.channels(), config.thruster)
    return config


def _within(key: str, parent: str) -> bool:
    return key == parent or key.startswith((f"{parent}.", f"{parent}["))
